"""Colours and ImGui's style."""

import math
import operator
import zlib
from collections.abc import Callable

from framescope.core.analysis.pace.parts import Part
from framescope.core.model.sites import Kind, Site
from framescope.dear_imgui.library import imgui


def rgb(code: int, alpha: float = 1.0) -> int:
    """Return the colour 0xRRGGBB, packed as ImGui wants it."""
    return round(alpha * 255) << 24 | (code & 0xFF) << 16 | code & 0xFF00 | code >> 16


def faded(colour: int, alpha: float) -> int:
    return round(alpha * 255) << 24 | colour & 0xFFFFFF


PANEL = rgb(0x10131A)
POPUP = rgb(0x1B202B)
WELL = rgb(0x000000, 0.26)
LINE = rgb(0xFFFFFF, 0.08)
GRID = rgb(0xFFFFFF, 0.035)
STRIPE = rgb(0xFFFFFF, 0.025)
BOUNDARY = rgb(0xFFFFFF, 0.2)
TEXT = rgb(0xEEF1F6)
CODE = rgb(0xC9D0DD)
STRING = rgb(0xB5CFA5)
HEAT = rgb(0xFF7A3D)
DIM = rgb(0x9AA3B5)
FAINT = rgb(0x7C869A)
ACCENT = rgb(0x6CB4FF)
GOOD = rgb(0x55C793)
WARN = rgb(0xF0B755)
BAD = rgb(0xF2685F)
GPU = rgb(0xA792F5)
BLOCKED = rgb(0x5B9BE0)
WORK = rgb(0x45B383)
GARBAGE = rgb(0xD9823B)
FRAME = rgb(0x262C3A)
GAME_CODE = rgb(0x3F8F6E, 0.42)
MERGED = rgb(0x565F75)
SQUEEZE = rgb(0x000000, 0.35)
SHADE = rgb(0x000000, 0.55)

PART_COLOURS = {
    Part.WORK: WORK,
    Part.GC: GARBAGE,
    Part.GIL: rgb(0xDB7BB8),
    Part.BLOCKED: BLOCKED,
    Part.PRESENT: rgb(0x46607A),
    Part.IDLE: rgb(0x2F3544),
    Part.OVERLAY: rgb(0x6F6A7E),
}
_KIND_COLOURS = {
    Kind.WAIT: rgb(0x2B303C),
    Kind.OVERLAY: rgb(0x45414F),
    Kind.GC: rgb(0xA85A1E),
    Kind.IMPORT: rgb(0x7A6A3A),
}
OVER_BUDGET = 1.15  # limiters and vsync jitter by a millisecond or two
FAR_OVER_BUDGET = 1.9


def _oklch(lightness: float, chroma: float, turn: float) -> int:
    """Return a colour of the Oklch space, in which all hues look equally bright and strong."""
    a, b = chroma * math.cos(math.tau * turn), chroma * math.sin(math.tau * turn)
    cones = [(lightness + p * a + q * b) ** 3 for p, q in _LAB_TO_CONES]
    linear = [sum(map(operator.mul, row, cones)) for row in _CONES_TO_RGB]
    red, green, blue = (round(255 * min(max(c, 0.0), 1.0) ** (1 / 2.2)) for c in linear)
    return rgb(red << 16 | green << 8 | blue)


# Björn Ottosson's Oklab matrices.
_LAB_TO_CONES = ((0.39634, 0.21580), (-0.10556, -0.06385), (-0.08948, -1.29149))
_CONES_TO_RGB = (
    (4.07674, -3.30771, 0.23097),
    (-1.26844, 2.60976, -0.34132),
    (-0.0042, -0.70342, 1.70761),
)
# From olive to violet: reds and ambers are left for what is slow.
_HUES = [0.31 + 0.58 * n / 12 for n in range(13)]
# Dark enough for light text to have a contrast of 4.5. Rows alternate, so that a child stands out.
_BAR_COLOURS = [[_oklch(lightness, 0.095, hue) for hue in _HUES] for lightness in (0.52, 0.445)]
_LINE_COLOURS = [_oklch(0.78, 0.1, hue) for hue in _HUES]


def _hue_of(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % len(_HUES)


def bar_colour(site: Site, depth: int = 0) -> int:
    kind = Kind.WAIT if site.waits_for_threads else site.kind
    return _KIND_COLOURS.get(kind) or _BAR_COLOURS[depth % 2][_hue_of(site.name)]


def line_colour(site: Site) -> int:
    return _LINE_COLOURS[_hue_of(site.name)]


def budget_colour(time_ns: float, budget_ns: int, within: int = GOOD) -> int:
    if time_ns > FAR_OVER_BUDGET * budget_ns:
        return BAD
    return WARN if time_ns > OVER_BUDGET * budget_ns else within


_COLOURS = [
    (imgui.Col_.popup_bg, POPUP),
    (imgui.Col_.child_bg, 0),
    (imgui.Col_.border, rgb(0xFFFFFF, 0.12)),
    (imgui.Col_.text, TEXT),
    (imgui.Col_.text_disabled, FAINT),
    (imgui.Col_.frame_bg, rgb(0xFFFFFF, 0.07)),
    *((name, PANEL) for name in (imgui.Col_.title_bg, imgui.Col_.title_bg_active)),
    *((name, 0) for name in (imgui.Col_.tab, imgui.Col_.tab_dimmed)),
    *((name, FRAME) for name in (imgui.Col_.tab_selected, imgui.Col_.tab_dimmed_selected)),
    (imgui.Col_.tab_hovered, MERGED),
    (imgui.Col_.scrollbar_bg, 0),
    (imgui.Col_.scrollbar_grab, rgb(0xFFFFFF, 0.22)),
]


def push(em: float, is_square: bool, opacity: float) -> Callable[[], None]:
    """Push our style, and return the function that pops it: the context may be the game's."""
    var, pad = imgui.StyleVar_, round(0.5 * em)
    curve = 0 if is_square else em
    sizes: list[tuple[int, float | tuple[float, float]]] = [
        (var.window_rounding, 0.5 * curve),
        (var.popup_rounding, 0.4 * curve),
        (var.frame_rounding, 0.3 * curve),
        (var.scrollbar_rounding, curve),
        (var.scrollbar_size, pad - 1),
        (var.scrollbar_padding, 1),
        (var.window_padding, (pad, pad)),
        (var.frame_padding, (round(0.5 * em), round(0.25 * em))),
        (var.item_spacing, (0, 0)),
    ]
    for name, colour in (*_COLOURS, (imgui.Col_.window_bg, faded(PANEL, opacity))):
        imgui.push_style_color(name, colour)
    for name_of_size, size in sizes:
        imgui.push_style_var(name_of_size, size)

    def pop() -> None:
        imgui.pop_style_var(len(sizes))
        imgui.pop_style_color(len(_COLOURS) + 1)

    return pop
