"""The answer for programs that really run, with the real sampler and tracer."""

import json

from harness.driver import framescope

BLITS = """\
import pygame
screen, tile = pygame.display.set_mode((320, 240)), pygame.Surface((48, 48), pygame.SRCALPHA)
tile.fill((200, 50, 50, 128))
def draw():
    for n in range(3000):
        screen.blit(tile, (n % 200, 9))
for _ in range(60):
    draw()
    pygame.display.flip()
"""
COLLECTIONS = """\
import gc, pygame
pygame.display.set_mode((64, 64))
before = gc.get_stats()[2]["collections"]
pygame.display.flip()
print(gc.get_stats()[2]["collections"] - before)
"""
SHARED_LINE = """import zlib, framescope as fs
def step(data):
    for _ in range(2000): zlib.crc32(data, zlib.adler32(b""))
for number in range(40):
    step(bytes(5000 if number > 2 else 0))  # it grows costly only once both are muted
    fs.frame()
"""
NO_FRAMES = """\
import time
def crunch():
    until_s = time.process_time() + 0.4
    while time.process_time() < until_s: sum(range(9999))
crunch()
"""


def test_muted_blits_head_the_summary_and_the_report(tmp_path):
    (tmp_path / "game.py").write_text(BLITS)
    options = ["--overlay=off", "--budget=1000", "--save", "run.fscope"]
    done = framescope("run", *options, "game.py", cwd=tmp_path, SDL_VIDEODRIVER="dummy")
    assert "Surface.blit at game.py:6." in done.stderr
    found = json.loads(framescope("report", "--json", tmp_path / "run.fscope").stdout)
    assert (found["lines"][0]["line"], found["lines"][0]["call"]) == (6, "Surface.blit")
    scopes = {scope["name"]: scope for scope in found["scopes"]}
    blit, draw = scopes["Surface.blit"], scopes["draw"]
    assert blit["estimated"] and blit["total_ms"] > draw["total_ms"] / 2 > draw["self_ms"]


def test_calls_that_share_a_line_are_told_apart_by_their_columns(tmp_path):
    (tmp_path / "game.py").write_text(SHARED_LINE)
    framescope("run", "--overlay=off", "--save", "run.fscope", "game.py", cwd=tmp_path)
    found = json.loads(framescope("report", "--json", tmp_path / "run.fscope").stdout)
    assert found["lines"][0]["call"] == "crc32"
    totals_ms = {scope["name"]: scope["total_ms"] for scope in found["scopes"]}
    assert totals_ms["crc32"] > totals_ms["step"] / 2 > 3 * totals_ms.get("adler32", 0)


def test_a_program_without_frames_ends_with_its_lines(tmp_path):
    (tmp_path / "game.py").write_text(NO_FRAMES)
    done = framescope("run", "--overlay=off", "game.py", cwd=tmp_path)
    assert "framescope: No frames: " in done.stderr and "game.py:4  crunch" in done.stderr


def test_the_full_collection_that_we_make_due_is_part_of_start_up(tmp_path):
    (tmp_path / "game.py").write_text(COLLECTIONS)
    done = framescope("run", "--overlay=off", "game.py", cwd=tmp_path, SDL_VIDEODRIVER="dummy")
    assert done.stdout.split()[-1] == "1", done.stderr
