"""Synthetic samples, for frames that no sampler has seen."""

from framescope.core.model import samples
from framescope.core.model.samples import Activity, Function, Owner, StackNode, ThreadName
from framescope.core.model.tables import Tables


def at(name, line, file="game.py", owner=Owner.GAME, first_line=1, columns=(-1, -1), module=""):
    """Return one call of a stack: the function `name`, now at `line`.

    With `columns`, an innermost one is in a native call.
    """
    return Function(name, file, first_line, module, int(owner)), line, columns


class SampleBuilder:
    """Gathers samples for one frame after another. Give it the tables of their capture.

    builder.add(start_ns, 5, [at("main", 9), at("draw", 31)], track=frame.track)
    frame = builder.attach(frame)
    """

    def __init__(self, tables=None):
        self.tables = Tables() if tables is None else tables
        self.tables[samples.FUNCTIONS].intern(tuple(samples.UNKNOWN_FUNCTION))
        self.tables[samples.STACKS].intern(tuple(samples.UNKNOWN_STACK))
        self._records = []

    def stack(self, calls):
        """Return the row of a stack, given outermost first."""
        row = samples.NO_PARENT
        for depth, (function, line, columns) in enumerate(calls, 1):
            is_calling = int(depth < len(calls) or columns != (-1, -1))
            number = self.tables[samples.FUNCTIONS].intern(tuple(function))
            row = self.tables[samples.STACKS].intern(
                tuple(StackNode(row, number, line, *columns, is_calling))
            )
        return row

    def name_thread(self, track, name):
        self.tables[samples.THREADS].intern(tuple(ThreadName(track, name)))

    def add(self, start_ns, count, calls, track=1, activity=Activity.RUNNING, holder=0, us=1000):
        """Add a sample in the middle of each of `count` periods. Returns when the last ends."""
        stack, period_ns = self.stack(calls), us * 1000
        for index in range(count):
            time_ns = start_ns + index * period_ns + period_ns // 2
            self._records.append(samples.SAMPLE.pack(time_ns, us, stack, track, holder, activity))
        return start_ns + count * period_ns

    def take(self):
        """Return the packed samples added since the last call."""
        packed, self._records = b"".join(self._records), []
        return packed

    def attach(self, frame):
        return frame.with_attachments(**{samples.SAMPLES: self.take()})
