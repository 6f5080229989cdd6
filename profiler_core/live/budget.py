"""The time that a frame may take: as the user says, or else the game's limiter, or the display."""

from framescope.core import real_threads
from framescope.core.model.capture import DEFAULT_BUDGET_NS

# A limit above 250 FPS only keeps a loop from spinning. No display shows frames that fast.
MIN_LIMIT_S, MAX_LIMIT_S = 0.004, 1000


class Budget:
    __slots__ = ("follows_limiter", "limits_ns", "refresh_ns", "wanted_ns")  # which C shares

    def __init__(self) -> None:
        self.wanted_ns = self.refresh_ns = 0
        self.follows_limiter = False  # from the first frame that had one
        self.limits_ns: dict[int, int] = {}  # by thread: a worker may pace itself too

    @property
    def unlimited_ns(self) -> int:
        """The budget of a frame that has no limiter."""
        return self.wanted_ns or self.refresh_ns or DEFAULT_BUDGET_NS

    def limit(self, period_s: float) -> None:
        """Note that the game holds the frame being recorded to `period_s`. The longest counts."""
        if MIN_LIMIT_S <= period_s <= MAX_LIMIT_S:
            thread, period_ns = real_threads.get_ident(), round(period_s * 1e9)
            if period_ns > self.limits_ns.get(thread, 0):
                self.limits_ns[thread] = period_ns

    def close_frame(self) -> int:
        """Return the budget of the frame that this thread is ending."""
        limit_ns = 0
        if self.limits_ns:
            limit_ns = self.limits_ns.get(real_threads.get_ident(), 0)
            self.limits_ns.clear()
        if self.wanted_ns:
            self.follows_limiter = False
        elif limit_ns:
            self.follows_limiter = True
            return max(limit_ns, self.refresh_ns)  # vsync may hold it to the display's rate
        return self.unlimited_ns
