"""What an ordinary frame does around its present, laid down so that C can do it without Python.

Stage.present() deals with any frame, and then plans the routine. That stays open for as long as
the game does what it did in that frame, and nothing happens to the overlay or the window.
native/frame/presenter.c follows it.
"""

from collections.abc import Callable
from typing import NamedTuple

from framescope.core.model.sites import Kind, Sites
from framescope.core.notices import Boundary, is_our_fault
from framescope.core.recorder.measurement import NEVER
from framescope.stage.owner import StageOwner
from framescope.stage.window import GameWindow
from framescope.stage.window_overlay import WindowOverlay


class Habit:
    """What a game may do between two frames, as bits. An enum's arithmetic would run Python."""

    READS_EVENTS = 1
    READS_ALL_EVENTS = 2
    TICKS = 4
    PRESENTS_IN_PARTS = 8


class OwnSites(NamedTuple):
    before_present: int
    close_frame: int
    hooks: int
    wait_name: str = "present"  # whose site is the game's line

    @classmethod
    def of(cls, sites: Sites) -> "OwnSites":
        return cls(
            before_present=sites.intern("before present", Kind.OVERLAY),
            close_frame=sites.intern("close frame", Kind.OVERLAY),
            hooks=sites.intern("hooks", Kind.OVERLAY),
        )


class Routine:
    """C reads the attributes in `__slots__`, and calls expose(), draw_any() and follow_up()."""

    __slots__ = (
        "__dict__",
        "assumed",
        "check",
        "due_ns",
        "ended_ns",
        "finish",
        "habits",
        "is_direct",
        "is_open",
        "is_presenting",
        "is_quiet",
        "late_ns",
        "paste",
        "picture_frame",
        "polls",
        "until_frame",
        "usual_habits",
        "window",
    )

    def __init__(
        self,
        owner: StageOwner,
        overlay: WindowOverlay,
        count_present: Callable[[], object],
        after_frame: Callable[[GameWindow], None],
    ) -> None:
        # Of the frame being recorded, on either path.
        self.habits = 0
        self.polls = 0  # looks at the events
        self.is_presenting = False

        self.is_open = False
        self.is_quiet = False  # as the window is
        self.is_direct = False  # the host's hook has nothing to add to the library's own present
        self.window: GameWindow | None = None
        self.usual_habits = 0
        self.assumed: tuple[object, ...] = ()  # in threes: an object, an attribute and its value
        self.until_frame = NEVER
        self.picture_frame = self.late_ns = NEVER  # for expose(): a frame, or a frame's age
        self.due_ns = NEVER  # for follow_up()
        # Where one of the first two returns False, draw_any() takes over.
        self.check: Callable[[], bool] | None = None
        self.paste: Callable[[], bool] | None = None
        self.finish: Callable[[], object] | None = None
        self.ended_ns = 0  # the latest frame that followed the routine

        self.profiler, self.count_present = owner.profiler, count_present
        self.sites, self.overlay_scope = OwnSites.of(owner.profiler.sites), overlay.own_time
        self.boundary = Boundary("the quick path of a frame")
        self._owner, self._overlay, self._after_frame = owner, overlay, after_frame
        native = owner.profiler.backend.native
        self.presenter = native.Presenter(self) if native else None

    @property
    def age_s(self) -> float:
        """The time since the latest frame that followed the routine."""
        return (self.profiler.now_ns() - self.ended_ns) / 1e9

    def close(self) -> None:
        """Have the next frame take the general path."""
        self.is_open = False

    def plan(self, window: GameWindow, habits: int) -> None:
        """Open the routine, if frames like the one that has just ended can do without Python."""
        self.is_open, overlay, owner = False, self._overlay, self._owner
        if not self.presenter or self.boundary.failed or not (steady := overlay.steady(window)):
            return
        self.window, self.usual_habits, self.is_quiet = window, habits, window.is_quiet
        self.is_direct = self.is_quiet and not (steady.paste and window.needs_preparing)
        self.check = None if self.is_direct else self._check
        self.paste, self.due_ns = steady.paste, steady.due_ns
        self.finish = steady.take_off if self.is_direct else window.finish
        self.assumed = (
            *(owner.freezer, "is_frozen", False),
            *(owner, "own_overlays", owner.own_overlays),
            *steady.assumed,
        )
        self.until_frame = owner.after_frame_from if owner.after_frame else NEVER
        self.picture_frame = overlay.thumbnails.next_frame()
        self.late_ns = overlay.thumbnails.late_ns
        self.is_open = True

    def _check(self) -> bool:
        assert self.window
        if not (self.is_quiet or self._overlay.is_as_it_was(self.window)):
            return False
        if self.paste and self.window.needs_preparing:
            self.window.prepare()
        return True

    def expose(self) -> bool:
        """Take a thumbnail, if one is due. Return whether the window is still there."""
        if not (self.window and self.window.exists()):
            return False
        thumbnails = self._overlay.thumbnails
        thumbnails.expose(self.window)
        self.picture_frame, self.late_ns = thumbnails.due_frame, thumbnails.late_ns
        return True

    def draw_any(self) -> None:
        """Leave the routine, in the middle of a present."""
        assert self.window
        self.is_open, self.finish = False, self.window.finish
        if self.window.exists():
            self._overlay.draw(self.window)

    def follow_up(self) -> None:
        """After a frame that left the routine, or at `due_ns`."""
        assert self.window
        try:  # no Boundary, since a freeze may wait here
            self._after_frame(self.window)
            if self.is_open:
                self.plan(self.window, self.usual_habits)
        except Exception as error:
            self.is_open = False
            if not is_our_fault(error):
                raise
            self.boundary.fail(error)
