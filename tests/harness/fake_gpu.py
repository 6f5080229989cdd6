"""A GPU for what no driver here can do: drift, wrap, and answer late."""

import itertools

from framescope.core.gpu.source import NoTimerError, TimestampSource


class FakeGpu(TimestampSource):
    def __init__(self, clock, ppm=0, bits=64, zero_at_ns=None):
        self._clock, self._ppm, self.bits = clock, ppm, bits
        self._zero_at_ns = clock() - 12_345_678_901 if zero_at_ns is None else zero_at_ns
        self.modulus = 2**bits
        self._names = itertools.count(1)
        self._busy_until_ns = 0
        self._stamps = {}
        self.live = set()
        self.context = 1
        self.refusal = ""
        self.stalled = False
        self.resyncs = 0
        self.true_times_ns = []

    def current_context(self):
        return self.context

    def open_meters(self, query_options):
        return []

    def open_source(self, query_options):
        if self.refusal:
            raise NoTimerError(self.refusal)
        return self

    def work(self, ms):
        self._busy_until_ns = max(self._busy_until_ns, self._clock()) + round(ms * 1e6)

    def _ticks(self, cpu_ns):
        elapsed_ns = cpu_ns - self._zero_at_ns
        return (elapsed_ns + elapsed_ns * self._ppm // 10**6) % self.modulus

    def create(self, count):
        queries = [next(self._names) for _ in range(count)]
        self.live.update(queries)
        return queries

    def delete(self, queries):
        self.live.difference_update(queries)

    def stamp(self, query, depth):
        assert query in self.live
        assert query not in self._stamps, "reissued before it was read"
        self._stamps[query] = max(self._busy_until_ns, self._clock())
        self.true_times_ns.append(self._stamps[query])

    def read(self, queries):
        if self.stalled or any(self._stamps[query] > self._clock() for query in queries):
            return None
        return [self._ticks(self._stamps.pop(query)) for query in queries]

    def clock(self):
        self.resyncs += 1
        return self._ticks(self._clock())

    def exists(self):
        return True

    def finish(self):
        raise AssertionError("waited for the GPU")
