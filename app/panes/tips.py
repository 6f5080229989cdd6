"""The Summary's advice: a row for each tip, and one of them opened out where there is room."""

from framescope.core import text
from framescope.core.analysis.advice.piece import Advice
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.view import site_search
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer

ROW_EM, CODE_EM = 1.45, 1.2
LINES_EM = 6  # left for the table of lines, unless that leaves no tip, or the user opens one


def _cost(tip: Advice) -> str:
    if tip.hitch_ns:
        return f"{wording.brief(tip.hitch_ns)} in a hitch"
    return wording.brief(tip.cost_ns) if tip.cost_ns else ""


def _remedy(tip: Advice) -> str:
    gain = f" On copies, that saved {wording.brief(tip.gain_ns)} a frame." if tip.gain_ns else ""
    return text.printable(tip.remedy + gain)


class Tips:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self._view, self._buttons = view, buttons
        self._opened: tuple[str, str, int] | None = None  # else the first is
        self._first = 0  # in view

    def draw(self, canvas: Canvas, area: Area) -> tuple[Details | None, Area]:
        """Draw at the top of `area`, and return a tooltip and the rest of the area."""
        tips, row_px, tooltip = self._view.adviser.advice, canvas.px(ROW_EM), None
        if not tips or area.height < row_px:
            return None, area
        room_px = max(row_px, area.height - canvas.px(LINES_EM))
        count = min(len(tips), int(room_px // row_px))
        first = self._first if self._first < len(tips) and count < len(tips) else 0
        shown = tips[first : first + count]
        opened = next((t for t in shown if (t.id, t.file, t.line) == self._opened), shown[0])
        is_asked_for = (opened.id, opened.file, opened.line) == self._opened
        spare_px = (area.height if is_asked_for else room_px) - len(shown) * row_px
        for index, tip in enumerate(shown, first):
            row, area = area.split_top(row_px, 0)
            canvas.fill(row, theme.faded(theme.WARN, 0.1))
            if tip is shown[-1] and len(shown) < len(tips):
                row = self._draw_more(canvas, row, len(tips) - len(shown), index + 1)
            tooltip = self._draw_row(canvas, row, tip, index) or tooltip
            if tip is opened:
                area = self._draw_opened(canvas, area, tip, spare_px)
        return tooltip, area._replace(top=area.top + canvas.px(0.25))

    def _draw_more(self, canvas: Canvas, row: Area, others: int, following: int) -> Area:
        words = f" {others} more "
        row, end = row.split_left(row.width - canvas.width(words), 0)
        pointer = self._buttons["more tips"] = canvas.button("more tips", end)
        canvas.label(end._replace(right=end.right + 1), words, theme.ACCENT)
        if pointer.clicked:
            self._first = following
        return row

    def _draw_row(self, canvas: Canvas, row: Area, tip: Advice, index: int) -> Details | None:
        pointer = self._buttons[f"tip {index}"] = canvas.pointer(f"tip {index}", row)
        if pointer.hovered:
            canvas.fill(row, theme.faded(theme.ACCENT, 0.1))
        canvas.fill(row._replace(right=row.left + 2), theme.WARN)
        space, place = canvas.px(0.6), wording.place(tip.file, tip.line)
        left, right = row.left + space, row.right - space
        for words, colour in ((place, theme.DIM), (_cost(tip), theme.TEXT)):
            if words and canvas.width(words) < (right - left) / 2:
                right -= canvas.width(words)
                canvas.text(right, row.top, row.height, words, colour)
                right -= space
        canvas.label(Area(left, row.top, right, row.bottom), text.printable(tip.title), theme.WARN)
        if pointer.clicked:
            self._open(tip)
        if not pointer.hovered:
            return None
        action = "Click for its source. " if tip.file else ""
        said = text.printable(tip.evidence), _remedy(tip), tip.code
        note = f"{action}To silence it: --ignore-advice {tip.id}"
        return Details("\n\n".join(filter(None, said)), note=note)

    def _open(self, tip: Advice) -> None:
        view, self._opened = self._view, (tip.id, tip.file, tip.line)
        if tip.file:
            lines = view.analyst.chosen.busy_lines
            line = next(
                (each for each in lines if (each.file, each.line) == self._opened[1:]), None
            )
            name = (line.call or line.function) if line else wording.place(tip.file, tip.line)
            site = site_search.of_line(view.capture.sites, name, tip.file, tip.line)
            view.inspect(site, tip.line, tip.file)

    def _draw_opened(self, canvas: Canvas, area: Area, tip: Advice, spare_px: float) -> Area:
        """Draw the remedy, its code and the evidence, as far as they fit, in that order of need."""
        inner = area._replace(left=area.left + canvas.px(0.6), right=area.right - canvas.px(0.6))
        evidence, remedy, code = text.printable(tip.evidence), _remedy(tip), tip.code.splitlines()
        gap_px, code_px = canvas.px(0.2), canvas.px(CODE_EM)
        remedy_px = canvas.paragraph_height(remedy, inner.width) + 2 * gap_px
        if remedy_px > spare_px:
            return area
        code = code if remedy_px + len(code) * code_px + gap_px <= spare_px else []
        height_px = remedy_px + (len(code) * code_px + gap_px if code else 0)
        evidence_px = canvas.paragraph_height(evidence, inner.width) + gap_px
        has_evidence = height_px + evidence_px <= spare_px
        own, rest = area.split_top(height_px + (evidence_px if has_evidence else 0), 0)
        canvas.fill(own, theme.faded(theme.WARN, 0.04))
        canvas.fill(own._replace(right=own.left + 2), theme.WARN)
        top = own.top + gap_px
        if has_evidence:
            top = canvas.paragraph(inner._replace(top=top), evidence, theme.DIM) + gap_px
        top = canvas.paragraph(inner._replace(top=top), remedy, theme.TEXT) + gap_px
        for line in code:
            canvas.label(
                Area(inner.left + canvas.em, top, inner.right, top + code_px), line, theme.STRING
            )
            top += code_px
        return rest
