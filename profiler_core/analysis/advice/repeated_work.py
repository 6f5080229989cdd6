"""Rules for what a pygame game makes again in each frame, and could keep."""

from collections import defaultdict
from collections.abc import Iterator

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.advice.probed import Suspect, suspects
from framescope.core.analysis.hitches.cause import MEGABYTE
from framescope.core.model.findings import Finding, Trait
from framescope.core.text import file_name, short_place

TRANSFORMS = tuple(
    f"transform.{name}"
    for name in (
        *("scale", "smoothscale", "scale_by", "smoothscale_by", "scale2x", "rotate", "rotozoom"),
        *("flip", "grayscale", "gaussian_blur", "box_blur"),
    )
)
LEAST_TEXT_SHARE, LEAST_SHARE = 0.9, 0.5  # of a line's calls, which repeat
MAX_QUOTED = 30
NEAR_LINES = 12  # from making a font to using it
LEAST_MADE_BYTES = 128 << 10
_LOADERS = {  # what each loads, and a line that keeps it
    "image.load": ("An image", "IMAGE = pygame.image.load(path).convert_alpha()"),
    "Font": ("A font", "FONT = pygame.font.Font(path, size)  # or SysFont"),
    "Sound": ("A sound", "SOUND = pygame.mixer.Sound(path)"),
}


def _calls(suspect: Suspect) -> str:
    finding = suspect.finding
    calls = "1 call" if finding.calls == 1 else f"{suspect.how_many.capitalize()} calls"
    return f"{calls} of {finding.call} a frame"


def _piece(advice_id: str, title: str, suspect: Suspect, *texts: str) -> Advice:
    evidence, remedy, code = texts
    place = suspect.finding.file, suspect.finding.line
    return Advice(advice_id, title, *place, suspect.cost_ns, evidence, remedy, code)


def _renders_with(render: Finding, load: Finding) -> bool:
    is_near = render.file == load.file and 0 <= render.line - load.line <= NEAR_LINES
    return is_near and load.call == "Font"


def load_in_loop(case: Case) -> Iterator[Advice]:
    converting = ("Surface.convert", "Surface.convert_alpha")
    # A new font has no glyphs yet, so rendering with it is a part of what loading it costs.
    renders = list(suspects(case, (Trait.SHORT_LIVED,), ("Font.render",)))
    loads = suspects(case, (Trait.REPEATED,), _LOADERS, also=converting)
    for suspect in sorted(loads, key=lambda each: -each.finding.line):
        note = ""
        if own := [each for each in renders if _renders_with(each.finding, suspect.finding)]:
            renders = [each for each in renders if each not in own]
            suspect = suspect._replace(cost_ns=sum(each.cost_ns for each in (suspect, *own)))
            place = short_place(own[0].finding.file, own[0].finding.line)
            note = f" The cost includes rendering at {place}, as a new font has no glyphs yet."
        what, code = _LOADERS[suspect.finding.call]
        name = file_name(suspect.finding.subject) or "the default font"
        yield _piece(
            "load-in-loop",
            f"{what} is loaded in every frame",
            suspect,
            f"{_calls(suspect)}, for what was loaded before: {name}.{note}",
            "Load it once, before the loop, or put @functools.cache on the function that loads it.",
            code,
        )


def repeated_text(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.REPEATED,), ("Font.render",)):
        if suspect.share >= LEAST_TEXT_SHARE:
            text = suspect.finding.subject
            text = text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}..."
            yield _piece(
                "repeated-text",
                "Text that has not changed is rendered again",
                suspect,
                f"{_calls(suspect)}, with the last frame's font, colour and text: {text!r}.",
                "Keep the surface, and render again only when the text changes.",
                "@functools.lru_cache(maxsize=256)\n"
                "def label(text, colour): return font.render(text, True, colour)",
            )


def repeated_transform(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.REPEATED,), TRANSFORMS):
        finding = suspect.finding
        if suspect.share >= LEAST_SHARE:
            yield _piece(
                "repeated-transform",
                "The same picture is transformed again",
                suspect,
                f"{_calls(suspect)}, with the last frame's arguments, "
                f"on an unchanged {finding.subject} surface{suspect.loaded_at}.",
                "Do it once and keep the result, or cache the results by their arguments.",
                f"cached = functools.lru_cache(maxsize=512)(pygame.{finding.call})",
            )


def mask_rebuilt(case: Case) -> Iterator[Advice]:
    for suspect in suspects(case, (Trait.REPEATED,), ("mask.from_surface",)):
        yield _piece(
            "mask-rebuilt",
            "Collision masks are built again for each test",
            suspect,
            f"{_calls(suspect)}, on an unchanged {suspect.finding.subject} surface"
            f"{suspect.loaded_at}.",
            "Give each sprite a mask whenever its image is set. collide_mask() uses that.",
            "self.mask = pygame.mask.from_surface(self.image)",
        )


def surface_made_each_frame(case: Case) -> Iterator[Advice]:
    by_line: defaultdict[tuple[str, int], list[Suspect]] = defaultdict(list)
    for suspect in suspects(case, (Trait.SHORT_LIVED,), ("Surface",)):
        by_line[suspect.finding.file, suspect.finding.line].append(suspect)
    for fill in suspects(case, (Trait.SHORT_LIVED,), ("Surface.fill",)):
        by_line[fill.finding.origin_file, fill.finding.origin_line].append(fill)
    for (file, line), found in by_line.items():
        finding, last = found[0].finding, found[-1].finding
        # A small one reuses memory, and clearing a kept one would cost as much as making it.
        if finding.size_bytes < LEAST_MADE_BYTES * finding.calls:
            continue
        is_filled = last.call == "Surface.fill"
        fill_note = f" Filling them, at {short_place(last.file, last.line)}, is part of the cost."
        yield Advice(
            "made-each-frame",
            "A surface is made and thrown away in every frame",
            file,
            line,
            sum(each.cost_ns for each in found),
            f"{finding.size_bytes / MEGABYTE:,.1f} MB of new pixels a frame ({finding.subject}), "
            f"which are gone by the next frame.{fill_note if is_filled else ''}",
            "Make it once, before the loop, and draw on it again only when it has to change.",
            f"layer = pygame.Surface(({finding.subject.replace('×', ', ')}), flags)",
        )
