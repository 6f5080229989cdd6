"""A pygame game that presents on one thread and reads events on another. It prints its findings."""

import json
import threading

import pygame

import framescope as fs
from framescope.runtime import runtime

fs.attach()
screen = pygame.display.set_mode((640, 480))
stage, found = runtime.attachment.stage, {}


def elsewhere(function):
    (thread := threading.Thread(target=function)).start()
    return thread


def frame():
    pygame.event.get()
    screen.fill("blue")
    pygame.display.flip()


def is_idle_after_many_looks():
    for _ in range(20):
        pygame.event.get()
    return runtime.profiler.closer.is_idle


while not stage.routine.is_open:  # the main thread shows a loading screen
    frame()
elsewhere(frame).join()
found["idle while another thread presents"] = is_idle_after_many_looks()
frame()
found["idle on one thread"] = is_idle_after_many_looks()

refresher, readers = stage.window_overlay.refresher, []
catch_up = refresher.catch_up


def catch_up_as_a_key_comes():
    refresher.catch_up = catch_up
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_F3, window=None))
    readers.append(elsewhere(pygame.event.get))
    readers[0].join(0.2)
    found["mode in a refresh"] = refresher.view.mode
    catch_up()


refresher.catch_up = catch_up_as_a_key_comes
while not readers:
    frame()
readers[0].join()
found["mode after it"] = refresher.view.mode
print(json.dumps(found))
