"""What the small programs of the advice tests share: a screen, pictures in files, and a loop."""

import random
import sys
from pathlib import Path

import pygame

from framescope.core.model.findings import FINDINGS, Finding
from framescope.core.tracing.probing import schedule
from framescope.runtime import runtime

schedule.ALLOWANCE_NS = 10**9  # one program after another needs a probe
schedule.SCOUTED_FRAMES = 6
LEAST_FRAMES, MOST_FRAMES, SETTLING_FRAMES = 20, 100, 5

pygame.font.init()
screen = pygame.display.set_mode((1280, 720))


def picture_file(name, size, alpha=None):
    """Write a picture. With `alpha` it has that channel, and that value in one corner."""
    surface = pygame.Surface(size, 0 if alpha is None else pygame.SRCALPHA, 32 if alpha else 24)
    surface.fill((200, 120, 40))
    surface.fill((9, 99, 199, alpha or 255), (size[0] // 2, size[1] // 2, *size))
    pygame.image.save(surface, name)
    return name


def sprites(count, image):
    pick, group = random.Random(1), pygame.sprite.Group()
    for _ in range(count):
        sprite = pygame.sprite.Sprite(group)
        sprite.image = image
        sprite.rect = image.get_rect(topleft=(pick.randrange(1200), pick.randrange(650)))
    return group


def frames():
    """Yield frames' numbers until the caller's marked lines, or else some, have had a probe."""
    file, table = sys._getframe(1).f_code.co_filename, runtime.profiler.state.tables[FINDINGS]
    lines = enumerate(Path(file).read_text().split("\n"), 1)
    awaited = {number for number, line in lines if "# <- " in line}
    seen, last = len(table), MOST_FRAMES
    for number in range(MOST_FRAMES):
        yield number
        pygame.display.flip()
        found = {row.line for row in map(Finding._make, table.rows(seen)) if row.file == file}
        awaited -= found
        if found and not awaited:
            last = max(LEAST_FRAMES, number + SETTLING_FRAMES)
        seen = len(table)
        if number >= last:
            return
