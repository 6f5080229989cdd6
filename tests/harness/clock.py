class Clock:
    """Stands still until told. It starts where a float64 has steps of 256 ns."""

    START_NS = 1_700_000_000_000_000_001

    def __init__(self):
        self.now_ns = self.START_NS

    def __call__(self):
        return self.now_ns

    def advance(self, ms=0, ns=0):
        self.now_ns += round(ms * 1e6) + ns
