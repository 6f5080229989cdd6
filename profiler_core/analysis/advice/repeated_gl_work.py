"""Rules for what a game on OpenGL makes again in each frame, and could keep."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.habits import calls_named, habit_ns, mean_count, sampled_ns
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.samples.stacks import GameLine, Level
from framescope.core.model.gpu_resources import resources_of
from framescope.core.model.render_counts import Count
from framescope.core.model.sites import Site

NEAR_LINES = 12  # from the line that names an object to the one that fills it
MOST_FRAMES = 0.9  # of all
_DRAW_TEXT = re.compile("draw_text")
_NAMING = re.compile(r"gl(Gen|Create)(Textures|Buffers)")
_FILLING = {  # by the call that gives a new object its memory: what that is, and how to rewrite it
    re.compile(r"glTexImage[23]D"): ("texture", "texture.write(pixels)  # or glTexSubImage2D"),
    re.compile("glBufferData"): ("buffer", "buffer.write(data)  # or glBufferSubData"),
}


def _is_near(site: Site, other: Site) -> bool:
    return site.file == other.file and 0 <= site.line - other.line <= NEAR_LINES


def gl_object_made_each_frame(case: Case) -> Iterator[Advice]:
    frames, made = len(case.typical.frames), mean_count(case, Count.OBJECTS_CREATED)
    if made < MOST_FRAMES:
        return
    namings = calls_named(case, _NAMING)
    for pattern, (kind, code) in _FILLING.items():
        for row in calls_named(case, pattern):
            # A library names and fills in one call. By hand, the game may be filling an old one.
            near = [each for each in namings if _is_near(row.site, each.site)]
            own = sum(each.calls for each in near if kind in each.site.name.lower()) / frames
            calls = row.calls / frames
            is_new = MOST_FRAMES * max(1, calls) <= (own if namings else made)
            kept = [each for each in resources_of(case.capture) if _is_near(row.site, each.site)]
            shapes = {(each.shape, each.size_bytes) for each in kept if each.kind == kind}
            if is_new and len(shapes) <= 1 and (cost_ns := habit_ns(case, row)):
                count = f"{calls:,.0f} new {kind}s" if calls >= 1.5 else f"A new {kind}"
                yield Advice(
                    "made-each-frame",
                    f"A {kind} is made in every frame",
                    row.site.file,
                    row.site.line,
                    cost_ns,
                    f"{count} a frame, for which {row.site.name} has to find memory.",
                    "Make it once, before the loop, and write into it when its contents change.",
                    code,
                )


def _inside_draw_text(levels: Sequence[Level]) -> list[str]:
    """Return the names of the calls that arcade's draw_text is making."""
    for depth, level in enumerate(levels):
        if level.name == "draw_text" and not level.is_game and "arcade" in level.file:
            return [each.name for each in levels[depth + 1 :]]
    return []


def _is_laying_out(levels: Sequence[Level]) -> bool:
    return _inside_draw_text(levels)[:1] in (["Text.text"], ["Text.position"], ["Text.color"])


def _shares_a_label(case: Case) -> bool:
    """Return whether one label is moved about for several texts, as draw_text does for one style.

    A lone text that changes has to be laid out again whatever draws it.
    """
    typical = case.typical
    stacks = map(typical.stacks.levels, set(typical.samples.stack.tolist()))
    return any(_inside_draw_text(levels)[:1] == ["Text.position"] for levels in stacks)


def text_laid_out_again(case: Case) -> Iterator[Advice]:
    frames = len(case.typical.frames)
    by_line = [row.calls / frames for row in calls_named(case, _DRAW_TEXT)]
    calls, several = sum(by_line), 2 * MOST_FRAMES
    if calls < several or not (max(by_line) >= several or _shares_a_label(case)):
        return
    by_function: defaultdict[tuple[str, str], Counter[GameLine]] = defaultdict(Counter)
    for line, time_ns in sampled_ns(case, _is_laying_out).items():
        by_function[line.file, line.function][line] = time_ns
    for lines in by_function.values():
        ((top, _),) = lines.most_common(1)
        where = (
            f" This cost is that of {len(lines)} lines of this function." if len(lines) > 1 else ""
        )
        yield Advice(
            "repeated-text",
            "Text is laid out again in every frame",
            top.file,
            top.line,
            lines.total(),
            f"The game calls draw_text {calls:,.0f} times a frame. Texts of one style share a "
            f"label, which is laid out again for each.{where}",
            "Keep an arcade.Text for each, and set its text only when that changes.",
            "label = arcade.Text('', x, y)  # once\nlabel.text = words; label.draw()",
        )
