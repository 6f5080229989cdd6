"""A pygame game that breaks its routine in one way after another. It prints what it finds."""

import json
import os
import sys
import time

import pygame

import framescope as fs
from framescope.core.model.records import SPAN
from framescope.runtime import runtime

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))
from harness.python_calls import our_calls_in

fs.attach(overlay="hidden", trace=True)
screen, clock = pygame.display.set_mode((320, 240)), pygame.time.Clock()
routine, profiler = runtime.attachment.stage.routine, runtime.profiler
got, found = [], {}


def frame(*presents):
    got.extend(event.type for event in pygame.event.get())
    pygame.mouse.get_pos()
    screen.fill("blue")
    for present in presents or [pygame.display.flip]:
        present()
    clock.tick(240)


def settle():
    """Play until a frame has run none of our Python."""
    until_s = time.monotonic() + 60
    while our_calls_in(frame):
        assert time.monotonic() < until_s, "no frame is routine"


def frames_ended_by(play):
    settle()
    before = profiler.frame_number
    play()
    return profiler.frame_number - before


def view():
    return runtime.attachment.stage.window_overlay.refresher.view


found["one frame each"] = frames_ended_by(lambda: [frame() for _ in range(5)])
settle()
capture = fs.snapshot()
last = capture.frames[-1]
sites = [capture.sites[site] for _, _, site, _ in SPAN.iter_unpack(last.blocks[0].records)]
found["spans"] = {site.name: os.path.basename(site.file) for site in sites}
found["has own time"], found["budget"] = last.overlay_ns > 0, last.columns["budget_ns"]

found["flip and update"] = frames_ended_by(
    lambda: frame(pygame.display.flip, pygame.display.update)
)
found["flip and frame()"] = frames_ended_by(lambda: frame(pygame.display.flip, fs.frame))

settle()
pygame.event.post(pygame.event.Event(pygame.USEREVENT))
pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_F3, window=None))
got.clear()
frame()
found["events"], found["after F3"] = got == [pygame.USEREVENT], view().mode

view().set_mode("hud")
settle()
found["pastes"] = routine.paste is not None
found["game's pixels"] = pygame.mask.from_threshold(screen, "blue", (1, 1, 1)).count()
fs.pause()
frame()
found["paused"] = view().paused
fs.resume()

settle()
routine.paste = lambda: 1 / 0
before = profiler.frame_number
for _ in range(3):
    frame()
found["with a fault"] = profiler.frame_number - before
found["overlay lives"] = not runtime.attachment.stage.window_overlay.boundary.failed

routine.boundary.failed = False
settle()
display_window, other = routine.window, pygame.Window(size=(320, 240))
other.get_surface()
while routine.window is display_window or not routine.is_open:
    frame(other.flip)
for _ in range(3):
    frame()
found["back in the display"] = runtime.attachment.stage.window is display_window
other.destroy()

settle()
pygame.event.post(pygame.event.Event(pygame.WINDOWSIZECHANGED))
pygame.event.clear()
found["sees a cleared resize"] = not routine.is_open

settle()
pygame.display.quit()
try:
    pygame.display.flip()
except pygame.error:
    found["game's error"] = True
print(json.dumps(found))
