"""Each rule for pygame, on a planted fault, on the mended program and on lookalikes."""

import textwrap

import pytest

from framescope.core.model.silencing import ADVICE_IDS
from harness.advised import Advised
from harness.driver import other_version

IDS = set(ADVICE_IDS) - {"leak", "growing-work"}  # the programs share a process and its history
HEAD = "import pygame; from small_pygame import *"
SPRITE = 'image = pygame.image.load(picture_file("sprite.png", (64, 64), alpha=128))'
BACKDROP = 'image = pygame.image.load(picture_file("back.tga", (1280, 720), alpha={}))'
RECTS = "rects = [pygame.Rect(n * 37 % 1270, n * 53 % 710, 6, 6) for n in range({})]"
BALLS = """class Ball(pygame.Vector2):
            def update(self): self.x += 1
            def collides(self, other): return abs(self.x - other.x) + abs(self.y - other.y) < 9
            def pull(self, other): return self.x - other.x
        balls = [Ball(n * 37 % 1270, n * 53 % 710) for n in range(150)]"""

PROGRAMS = {
    "unconverted": f"""
        {SPRITE}
        group = sprites(60, pygame.transform.scale(image, (48, 48)))
        blit, fblits = screen.blit, getattr(screen, "fblits", screen.blits)
        for _ in frames():
            for n in range(40): blit(image, (n, n))  # <- unconverted-surface
            group.draw(screen)  # <- unconverted-surface
            screen.blits([(image, (n, 9)) for n in range(40)])  # <- unconverted-surface
            fblits([(image, (9, 9))] * 40)  # <- unconverted-surface
    """,
    "unconverted_mended": f"""
        {SPRITE}.convert_alpha()
        group = sprites(200, image)
        for _ in frames():
            for n in range(200): screen.blit(image, (n, n))
            group.draw(screen)
    """,
    "unconverted_lookalikes": f"""
        {SPRITE}
        pixels, canvas = bytes(640 * 480 * 3), pygame.Surface((640, 480), 0, 24)
        for frame in frames():
            screen.blit(image, (0, 0), (0, 0, 8, 8))  # cheap
            screen.blit(pygame.image.frombuffer(pixels, (640, 480), "RGB"), (0, 0))  # a film
            canvas.fill(frame, (0, 0, 9, 9))
            for _ in range(3): screen.blit(canvas, (0, 0))
    """,
    "opaque": f"""
        {BACKDROP.format(255)}.convert_alpha()
        for _ in frames():
            for _ in range(4): screen.blit(image, (0, 0))  # <- opaque-alpha
    """,
    "opaque_mended_and_lookalike": f"""
        {BACKDROP.format(255)}.convert_alpha()
        mended = image.convert()
        image.set_at((1279, 719), (0, 0, 0, 254))
        for _ in frames():
            for _ in range(2): screen.blit(mended, (0, 0))
            for _ in range(2): screen.blit(image, (0, 0))
    """,
    "load": """
        name = picture_file("big.png", (400, 400))
        for _ in frames():
            image = pygame.image.load(name).convert()  # <- load-in-loop
            for _ in range(6):
                font = pygame.font.Font(None, 20)  # <- load-in-loop
                font.render("The quick brown fox", True, "red")
            for _ in range(20): pygame.font.Font(None, 30).render("Hi", 1, "red") # <- load-in-loop
    """,
    "load_mended_and_lookalike": """
        import functools, shutil
        name = picture_file("big.png", (400, 400))
        film = [shutil.copy(name, f"film{n}.png") for n in range(MOST_FRAMES)]
        load = functools.cache(pygame.image.load)
        for frame in frames():
            image = load(name)
            image = pygame.image.load(film[frame])
    """,
    "text": """
        font = pygame.font.Font(None, 60)
        for _ in frames():
            for n in range(150): font.render(f"Item number {n}", True, "red")  # <- repeated-text
    """,
    "text_mended_and_lookalike": """
        import functools
        font = pygame.font.Font(None, 60)
        label = functools.cache(font.render)
        for frame in frames():
            for n in range(60): label(f"Item number {n}", True, "red")
            for n in range(60): font.render(f"Item {n} at {frame}", True, "red")
            for n in range(60): font.render(f"Item number {n}", True, pygame.Color(frame, 9, 9))
    """,
    "transform": f"""
        from pygame.transform import rotate
        {SPRITE}.convert_alpha()
        for _ in frames():
            big = pygame.transform.smoothscale(image, (1600, 900))  # <- repeated-transform
            for n in range(150): rotate(image, n + 0.5)  # <- repeated-transform
    """,
    "transform_mended_and_lookalikes": f"""
        import functools
        {SPRITE}.convert_alpha()
        rotated, canvas = functools.cache(pygame.transform.rotate), pygame.Surface((320, 180))
        for frame in frames():
            for n in range(100): rotated(image, n)
            for n in range(100): pygame.transform.rotate(image, n + frame / 128)
            canvas.fill("navy")  # the same each time, but drawn afresh
            pygame.transform.scale(canvas, (1280, 720), screen)
            pygame.PixelArray(painted := globals().get("painted", canvas.copy()))[frame, 9] = 255
            pygame.transform.scale(painted, (1280, 720), screen)
    """,
    "made": """
        for _ in frames():
            for _ in range(3):
                tint = pygame.Surface((1280, 720), pygame.SRCALPHA)  # <- made-each-frame
                tint.fill((0, 0, 40, 80))
    """,
    "made_mended_and_lookalike": """
        import collections
        tint, replay = pygame.Surface((1920, 1080)), collections.deque(maxlen=3)
        for _ in frames():
            tint.fill((0, 0, 40))
            replay.append(pygame.Surface((1920, 1080)))
            replay[-1].fill("red")
            for _ in range(400): pygame.Surface((16, 16)).fill("red")
    """,
    "off_screen": """
        tile = pygame.Surface((64, 64))
        tiles = [(tile, (x * 64, y * 64)) for y in range(90) for x in range(90)]
        for _ in frames():
            for each in tiles: screen.blit(*each)  # <- off-screen
            screen.blits(iter(tiles))  # <- off-screen
    """,
    "off_screen_mended_and_lookalike": """
        tile = pygame.Surface((16, 16))
        tiles = [(tile, (x * 16 - 8, y * 16 - 8)) for y in range(48) for x in range(84)]
        world = pygame.Surface((4000, 400))
        for _ in frames():
            for each in tiles: screen.blit(*each)
            screen.blits(tiles)
            for x in range(0, 4000, 2): world.blit(tile, (x, 0))
    """,
    "pairs": f"""
        {RECTS.format(200)}
        group = sprites(200, pygame.Surface((6, 6)))
        for _ in frames():
            hits = [(a, b) for a in rects for b in rects if a.colliderect(b)]  # <- all-pairs
            pygame.sprite.groupcollide(group, group, False, False)  # <- all-pairs
    """,
    "pairs_mended_and_lookalikes": f"""
        {RECTS.format(20_000)}
        some, player = rects[:400], rects[0]
        crowd = [each.inflate(900, 900) for each in rects[:150]]
        for _ in frames():
            hits = [each.collidelistall(some) for each in some]
            hits = [each for each in rects if player.colliderect(each)]
            hits = [1 for a in crowd for b in crowd if a.colliderect(b)]
    """,
    "own_pairs": f"""
        {BALLS}
        for _ in range(40):
            for ball in balls: ball.update()
            hits = [a for a in balls for b in balls if a.collides(b)]  # <- all-pairs
            pygame.display.flip()
    """,
    "own_pairs_mended_and_lookalike": f"""
        {BALLS}
        for _ in range(20):
            for ball in balls: ball.update()
            hits = [a for n, a in enumerate(balls) for b in balls[n : n + 20] if a.collides(b)]
            pulls = [a.pull(b) for a in balls for b in balls]  # gravity needs each pair
            pygame.display.flip()
    """,
    "masks": f"""
        {SPRITE}.convert_alpha()
        first, *others = sprites(200, image)
        for _ in frames():
            hits = [pygame.sprite.collide_mask(first, each) for each in others]  # <- mask-rebuilt
    """,
    "masks_mended_and_lookalike": f"""
        {SPRITE}.convert_alpha()
        first, *others = group = sprites(900, image)
        for each in group: each.mask = pygame.mask.from_surface(image)
        ground = pygame.Surface((640, 480), pygame.SRCALPHA)
        for frame in frames():
            hits = [pygame.sprite.collide_mask(first, each) for each in others]
            pygame.draw.circle(ground, "red", (frame * 5, 99), 9)
            mask = pygame.mask.from_surface(ground)
    """,
    "pixels": """
        for _ in frames():
            for n in range(10_000): screen.set_at((n % 100, n // 100), n)  # <- pixel-loop
    """,
    "pixels_mended_and_lookalike": """
        import numpy
        canvas, pixels = pygame.Surface((640, 480)), numpy.zeros((640, 480, 3), "u1")
        for _ in frames():
            pygame.surfarray.blit_array(canvas, pixels)
            for n in range(3000): screen.set_at((n % 100, n // 100), "white")  # stars
    """,
}
ON_PYGAME = ("unconverted", "opaque", "load", "transform", "off_screen", "pairs", "masks")


def run_all(folder, names, **environment):
    programs = {name: HEAD + textwrap.dedent(PROGRAMS[name]) for name in names}
    return Advised(folder, programs, {"budget_ms": 500}, **environment)


@pytest.fixture(scope="module")
def on_pygame_ce(tmp_path_factory):
    return run_all(tmp_path_factory.mktemp("ce"), PROGRAMS)


def test_each_program_gets_its_advice_and_no_other(on_pygame_ce):
    advice = {name: on_pygame_ce.check(name, IDS) for name in PROGRAMS}
    by_line = {piece.line: piece for piece in advice["unconverted"]}
    assert by_line[6].evidence.startswith("40 blits a frame of a 64×64 surface in the file's pixel")
    assert "48×48" in by_line[7].evidence
    assert all("loaded at unconverted.py:2." in piece.evidence for piece in by_line.values())
    assert all("convert_alpha()" in piece.code for piece in by_line.values())
    assert all(0.2 * piece.cost_ns < piece.gain_ns < piece.cost_ns for piece in by_line.values())
    assert advice["opaque"][0].gain_ns is None  # it is too large to copy
    assert all(each.evidence.startswith("40,000 collision tests") for each in advice["pairs"])


def test_pygame_gets_the_same(tmp_path):
    advised = run_all(tmp_path, ON_PYGAME, PYTHONPATH=other_version("pygame"))
    for name in ON_PYGAME:
        advised.check(name, IDS)
