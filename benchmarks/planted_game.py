"""A game for comparing.py. Its argument is a function to slow by a tenth, `spin` or `sleep`."""

import math
import sys
import time

import pygame

FREEZE_PERIOD, FREEZE_S = 100, 0.05
planted = sys.argv[1]
screen, clock = pygame.display.set_mode((320, 240)), pygame.time.Clock()


def amount(name: str, usual: int) -> range:
    return range(usual + usual // 10 if name == planted else usual)


def physics() -> None:
    x = speed = 0.0
    for _ in amount("physics", 30_000):
        speed = 0.99 * speed + 0.1
        x += speed / 60


def think() -> None:
    seen = {}
    for number in amount("think", 14_000):
        seen[number % 97, number % 13] = number


def animate() -> None:
    angle = 0.0
    for number in amount("animate", 18_000):
        angle = (angle + number * math.pi) % math.tau


def draw() -> None:
    for number in amount("draw", 100):
        screen.fill((number, 90, 120), (0, 0, 200, 200))


def load_chunk() -> None:
    until_s = time.perf_counter() + FREEZE_S
    if planted == "sleep":
        time.sleep(FREEZE_S)
    while time.perf_counter() < until_s:
        pass


frame = 0
while not pygame.event.get(pygame.QUIT):
    physics()
    think()
    animate()
    draw()
    if planted in ("spin", "sleep") and frame % FREEZE_PERIOD == FREEZE_PERIOD // 2:
        load_chunk()
    pygame.display.flip()
    clock.tick(60)
    frame += 1
