"""Rules for pygame's blits: pictures in the wrong format, and pictures that nobody sees."""

from collections.abc import Iterator

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import MATERIAL_NS, Advice
from framescope.core.analysis.advice.probed import Suspect, suspects
from framescope.core.model.findings import Trait

BLITS = ("Surface.blit", "Surface.blits", "Surface.fblits")
MOST_REMEDIED_PERMILLE = 850  # a smaller gain on a copy may be noise
# Testing each sprite in Python costs as much as a blit that draws nothing.
LEAST_OFF_SCREEN_CALLS, LEAST_OFF_SCREEN_SHARE = 1000, 0.6


def _saved_ns(suspect: Suspect) -> float:
    """Return what converting saves a frame, going by the trial on a copy."""
    permille = suspect.finding.remedied_permille
    if not 0 <= permille <= MOST_REMEDIED_PERMILLE:
        return 0
    return min(suspect.cost_ns, suspect.finding.calls_ns) * (1 - permille / 1000)


def _blits_of(suspect: Suspect) -> str:
    count = suspect.how_many.capitalize()
    blits = "1 blit" if suspect.finding.calls == 1 else f"{count} blits"
    return f"{blits} a frame of a {suspect.finding.subject} surface"


def unconverted_surface(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.UNCONVERTED, Trait.UNCONVERTED_ALPHA), BLITS):
        finding = suspect.finding
        if _saved_ns(suspect) < MATERIAL_NS / 2:
            continue
        method = "convert_alpha()" if finding.trait == Trait.UNCONVERTED_ALPHA else "convert()"
        whose = "the file's pixel format" if finding.origin_file else "another pixel format"
        yield Advice(
            "unconverted-surface",
            "An image is not in the screen's pixel format",
            finding.file,
            finding.line,
            suspect.cost_ns,
            f"{_blits_of(suspect)} in {whose}{suspect.loaded_at}.",
            f"Call {method} once, after set_mode(), and keep its result.",
            f"image = pygame.image.load(path).{method}"
            if finding.origin_file
            else f"image = image.{method}",
            _saved_ns(suspect) if finding.is_trial_whole else None,
        )


def opaque_alpha(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.OPAQUE,), BLITS):
        yield Advice(
            "opaque-alpha",
            "An opaque picture is blended",
            suspect.finding.file,
            suspect.finding.line,
            suspect.cost_ns,
            f"{_blits_of(suspect)} with an alpha channel{suspect.loaded_at}. "
            "All its pixels are opaque.",
            "Give it convert() in place of convert_alpha() or SRCALPHA, so that it is copied.",
            "background = background.convert()",
        )


def off_screen(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.OFF_SCREEN,), BLITS):
        finding = suspect.finding
        if finding.calls >= LEAST_OFF_SCREEN_CALLS and suspect.share >= LEAST_OFF_SCREEN_SHARE:
            most = "Nearly all" if suspect.share > 0.95 else f"About {round(suspect.share, 1):.0%}"
            yield Advice(
                "off-screen",
                "Much of what is drawn is off screen",
                finding.file,
                finding.line,
                suspect.cost_ns,
                f"{most} of this line's {suspect.total.calls:,} blits a frame draw nothing.",
                "Keep things in a grid, and loop only over the cells that the camera sees.",
                "for y in range(camera.top // TILE, camera.bottom // TILE + 1):\n"
                "    for x in range(camera.left // TILE, camera.right // TILE + 1):",
            )
