"""Reads Trace Event JSON, ours and that of other tools."""

import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from framescope.core.analysis.hitches.detect import MAX_KEPT
from framescope.core.formats import other_kinds, values
from framescope.core.formats.limits import CaptureError
from framescope.core.formats.trace_event import writer
from framescope.core.formats.trace_event.assembly import assemble
from framescope.core.formats.trace_event.events import Events
from framescope.core.formats.trace_event.scanner import EVENTS, KEPT, BrokenError, Scanner
from framescope.core.formats.trace_event.site_numbers import SiteNumbers
from framescope.core.model.capture import Capture
from framescope.core.model.tables import Tables

_NO_TRACE = "it is JSON, but no trace: it has no Trace Event entries"


class _Trace:
    """One trace object: the file's, or that of a kept hitch."""

    def __init__(self, numbers: SiteNumbers, tables: Tables) -> None:
        self.events = Events(numbers, tables)
        self.about: dict[str, Any] = {}
        self.kept: list[Capture] = []
        self.has_event_list = False

    def read(self, parts: Iterable[tuple[str, Any]]) -> None:
        add = self.events.add
        for key, value in parts:
            if key == EVENTS:
                add(value)
            elif key == f"{EVENTS} end":
                self.has_event_list = True
            elif key == "$schema" and "speedscope" in str(value):
                raise CaptureError(f"it is {other_kinds.SPEEDSCOPE}")
            elif not isinstance(value, dict):
                continue
            elif key == "otherData" and value.get("generator") == "framescope":
                self._read_head(value)
            elif key == "framescope":
                self.about |= value
            elif key == KEPT and len(self.kept) < MAX_KEPT:
                self._read_kept(value)

    def _read_head(self, head: dict[str, Any]) -> None:
        version = head.get("version")
        self.events.is_ours = version == writer.VERSION  # else its standard fields serve
        self.about |= head

    def _read_kept(self, value: dict[str, Any]) -> None:
        trace, events = _Trace(self.events.numbers, self.events.tables), value.get(EVENTS)
        trace.read([("otherData", value.get("otherData"))])
        trace.read((EVENTS, event) for event in (events if isinstance(events, list) else ()))
        if len(capture := trace.capture()):
            self.kept.append(capture)

    def capture(self) -> Capture:
        events = self.events
        try:
            fields = values.capture_fields(self.about)
            muted = [events.site(values.site_from(*site)) for site in self.about.get("muted", ())]
        except values.MALFORMED:
            fields, muted = values.capture_fields({}), []
            events.skipped["malformed events"] += 1
        events.finish()
        capture = assemble(
            events, Capture((), None, b"", events.sites, tables=events.tables, **fields)
        )
        drops = Counter(capture.drops) + events.skipped
        return replace(capture, drops=dict(drops), muted=frozenset(muted), kept=tuple(self.kept))


def decode(file: "io.BufferedReader[Any]") -> Capture:
    """Return the capture in a JSON file, as far as it can be read. Raises CaptureError."""
    trace, warnings = _Trace(SiteNumbers(), Tables()), []
    try:
        trace.read(Scanner(file).parts())
    except BrokenError as error:
        if not trace.events.count:
            raise CaptureError(f"it {error}, before any event") from None
        warnings.append(f"the file {error}, and opens as far as its event {trace.events.count:,}")
    if not trace.events.count and (not trace.has_event_list or +trace.events.skipped):
        raise CaptureError(_NO_TRACE)
    capture = trace.capture()
    if warnings:
        capture = replace(capture, is_cut_short=True)
    if skipped := +trace.events.skipped:
        warnings.append("skipped " + ", ".join(f"{n:,} {what}" for what, n in skipped.items()))
    return replace(capture, warnings=tuple(warnings))
