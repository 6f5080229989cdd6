"""Advice on how a game uses OpenGL."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.habits import calls_named, habit_ns, mean_count, sampled_ns
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.calls.statistics import Figures
from framescope.core.analysis.pace.verdict import ON_TIME
from framescope.core.analysis.samples.stacks import Level
from framescope.core.model.render_counts import Count
from framescope.core.text import duration, short_place

LEAST_DRAWS, LEAST_VERTICES = 100, 1000  # a frame
TINY_VERTICES = 400  # a draw
LEAST_CHECK_SHARE = 0.1  # of the work. A smaller gain is lost in the noise of a comparison

_VERTEX = re.compile(r"gl(Vertex|Color|TexCoord|Normal)[234]u?[bdfis]v?")
_RAW_DRAW = re.compile(r"glDraw(Arrays|Elements)|VertexArray\.render|Geometry\.render")
# By the name of a call that draws one small thing: its remedy, and that in code.
_BATCHES = {
    re.compile(r"draw_(sprite|texture)\w*"): (
        "Put the sprites into one SpriteList when you make them, and draw that.",
        "sprites = arcade.SpriteList()  # append each sprite once\nsprites.draw()",
    ),
    re.compile(r"draw_(?!text|sprite)\w+"): (
        "Make the shapes once, as sprites or in a ShapeElementList, and draw them together.",
        "sprites.append(arcade.SpriteSolidColor(width, height, x, y, color))\nsprites.draw()",
    ),
    re.compile(r"(Sprite|ShapeBase|Text|TextLayout)\.draw"): (
        "Give them all one Batch when you make them, and draw that.",
        "batch = pyglet.graphics.Batch()  # pass batch=batch to each\nbatch.draw()",
    ),
    _RAW_DRAW: (
        "Merge the meshes into one buffer, or draw them as instances of one.",
        "glDrawArraysInstanced(GL_TRIANGLES, 0, vertices, len(things))",
    ),
    _VERTEX: (
        "Put the vertices into an array or a buffer, and draw that with one call.",
        "glVertexPointer(3, GL_FLOAT, 0, vertices)\nglDrawArrays(GL_TRIANGLES, 0, len(vertices))",
    ),
}

# arcade reads a query's result as its `with` ends, and moderngl when it is asked for.
_QUERY = r"glGetQueryObject\w+|OpenGLQuery\.__exit__|Query\.(elapsed|samples|primitives)"
_READ = re.compile(f"gl(ReadPixels|GetTex(ture)?(Sub)?Image)|{_QUERY}")
_COLLECT = re.compile(r"gl(Map|Get)(Named)?Buffer(Range|SubData)?")
_FINISH = re.compile("glFinish")

# By the function that checks: the library, and what turns its checks off.
_CHECKERS = {
    "errcheck": ("pyglet", "import pyglet\npyglet.options.debug_gl = False"),
    "glCheckError": ("OpenGL", "import OpenGL\nOpenGL.ERROR_CHECKING = False"),
}


def _is_unbatched(case: Case, pattern: re.Pattern[str], calls: float) -> bool:
    if pattern is _VERTEX:
        return calls >= LEAST_VERTICES
    draws = mean_count(case, Count.DRAW_CALLS)
    if calls < LEAST_DRAWS or draws < 0.8 * calls:  # raylib's draw_ functions batch by themselves
        return False
    if pattern is _RAW_DRAW:
        changes = [mean_count(case, c) for c in (Count.PIPELINE_CHANGES, Count.TARGET_CHANGES)]
        vertices = mean_count(case, Count.VERTICES)
        return max(changes) < draws / 4 and 0 <= vertices <= TINY_VERTICES * draws
    return True


def unbatched_draws(case: Case) -> Iterator[Advice]:
    frames = len(case.typical.frames)
    for pattern, (remedy, code) in _BATCHES.items():
        # One function's calls are one piece of advice: a quad takes four lines.
        by_function: defaultdict[tuple[str, str], list[Figures]] = defaultdict(list)
        for row in calls_named(case, pattern):
            line = case.lines.get((row.site.file, row.site.line))
            if line and (pattern is _VERTEX or row.calls >= LEAST_DRAWS / 4 * frames):
                by_function[line.file, line.function].append(row)
        all_calls = sum(row.calls for rows in by_function.values() for row in rows) / frames
        for rows in by_function.values() if _is_unbatched(case, pattern, all_calls) else ():
            calls, top = sum(row.calls for row in rows) / frames, rows[0].site
            if calls >= all_calls / 5:
                names = " and ".join(list(dict.fromkeys(row.site.name for row in rows))[:3])
                lines = {case.lines[row.site.file, row.site.line] for row in rows}
                where = f", from {len(lines)} lines of this function" if len(lines) > 1 else ""
                each = "passes one value" if pattern is _VERTEX else "is a draw call of its own"
                about = "About " if any(row.is_estimated for row in rows) else ""
                yield Advice(
                    "unbatched-draws",
                    "Many small things are drawn one by one",
                    top.file,
                    top.line,
                    sum(line.own_ns for line in lines),
                    f"{about}{calls:,.0f} calls of {names} a frame{where}. Each {each}.",
                    remedy,
                    code,
                )


def gl_error_checks(case: Case) -> Iterator[Advice]:
    work_ns = sum(line.own_ns for line in case.lines.values())
    for function, (library, code) in _CHECKERS.items():

        def is_check(levels: Sequence[Level], name: str = function, folder: str = library) -> bool:
            return any(each.name.endswith(name) and folder in each.file for each in levels[-3:])

        by_line = sampled_ns(case, is_check)
        if by_line and (cost_ns := by_line.total()) >= LEAST_CHECK_SHARE * work_ns:
            ((top, top_ns),) = by_line.most_common(1)
            place = short_place(top.file, top.line)
            share = f", {duration(top_ns)} of them at {place}" if len(by_line) > 1 else ""
            yield Advice(
                "gl-error-checks",
                "Every GL call is followed by an error check",
                top.file,
                top.line,
                cost_ns,
                f"Calling glGetError after each GL function takes {duration(cost_ns)} a frame"
                f"{share}.",
                "Turn the checks off for releases, before anything else imports the GL functions.",
                code,
            )


def gpu_readback(case: Case) -> Iterator[Advice]:
    typical = case.typical
    frames = len(typical.frames)
    rows, collects = calls_named(case, _READ), calls_named(case, _COLLECT)
    if rows and any(row.calls >= frames / 2 for row in collects):
        return  # it reads into a pixel buffer already
    if mean_count(case, Count.READS) >= 0.5:  # else the buffers are mapped to be written
        rows += collects
    # In a game that is on time, the wait for vsync may fall into glFinish.
    if typical.duration_ns.mean() > ON_TIME * case.capture.budget_ns:
        rows += calls_named(case, _FINISH)
    if not rows or not (mean_count(case, Count.DRAW_CALLS) or mean_count(case, Count.DISPATCHES)):
        return
    for row in rows:
        if cost_ns := habit_ns(case, row):
            remedy = "Copy into a spare buffer and read that some frames later, or read less often."
            code = "target.read_into(buffers[n % 3])\npixels = buffers[(n + 1) % 3].read()"
            if re.fullmatch(_QUERY, row.site.name):
                remedy, code = "Keep a few queries, and read each one some frames later.", ""
            elif row.site.name == "glFinish":
                remedy, code = "Remove it, so that the CPU and the GPU work at the same time.", ""
            yield Advice(
                "gpu-readback",
                "The game waits for the GPU in every frame",
                row.site.file,
                row.site.line,
                cost_ns,
                f"{row.site.name} blocks for {duration(cost_ns)} a frame, "
                "since the GPU must first finish what it was given.",
                remedy,
                code,
            )
