"""What an ordinary frame does around its present, laid down so that C can do it without Python.

Stage.present() deals with any frame, and then plans the routine. That stays open for as long as
the game does what it did in that frame, and nothing happens to the overlay or the window.
native/frame/presenter.c follows it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from framescope.core.model.sites import Kind, Sites
from framescope.core.notices import Boundary, is_our_fault
from framescope.core.recorder.measurement import NEVER
from framescope.stage.owner import StageOwner
from framescope.stage.window import GameWindow
from framescope.stage.window_overlay import WindowOverlay

if TYPE_CHECKING:
    from framescope.layout.surface import Surface
    from framescope.ui.refresher import Standing
    from framescope.view.input_router import InputRouter

_T = TypeVar("_T")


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
        "thread",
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
        self.thread = 0  # that last presented the main window

        self.is_open = False
        self.is_quiet = False  # as the window is
        self.is_direct = False  # the host's hook has nothing to add to the library's own present
        self.stays_on_stack = False  # the hook must, or what we allocate would be the game's line's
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
        self._surface: Surface | None = None  # that `paste` is for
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
        if not self.presenter or self.boundary.failed or window is not overlay.window:
            return
        refresher, standing = overlay.active(), None
        if overlay.needs_each_frame or owner.source.held is not None:
            return
        if refresher and not refresher.is_dormant:
            if not (window.takes_paste() and (standing := refresher.standing())):
                return
            self._surface = window.surface()
        self._stand(standing)
        self.window, self.usual_habits, self.is_quiet = window, habits, window.is_quiet
        needs_hook = self.stays_on_stack or (standing and window.needs_preparing)
        self.is_direct = self.is_quiet and not needs_hook
        self.check = None if self.is_direct else self._check
        self.finish = (standing and standing.take_off) if self.is_direct else window.finish
        self.assumed = (
            *(owner.freezer, "is_frozen", False),
            *(owner, "own_overlays", owner.own_overlays),
            *(owner.source, "held", None),
            *((refresher.view, "mode", refresher.view.mode) if refresher else ()),
        )
        self.until_frame = owner.after_frame_from if owner.after_frame else NEVER
        self.picture_frame = overlay.thumbnails.next_frame()
        self.late_ns = overlay.thumbnails.late_ns
        self.is_open = True

    def _stand(self, standing: "Standing | None") -> None:
        self.paste = standing.paste if standing else None
        self.due_ns = int(standing.due_s * 1e9) if standing else NEVER

    def ask(self, window: GameWindow | None, question: Callable[..., _T], *args: Any) -> _T | None:
        """Do as WindowOverlay.ask(), and close if the overlay then has something to answer."""
        overlay = self._overlay
        if self.paste:  # what draw() does otherwise: the game may have grabbed its cursor
            overlay.ask(window, self._follow_cursor)
        answer = overlay.ask(window, question, *args)
        if overlay.is_unsettled or (self.paste and overlay.boundary.failed):
            self.is_open = False
        return answer

    def _follow_cursor(self, router: "InputRouter") -> None:
        assert self.window
        self._overlay.loan.update(self.window, router, False, False)

    def _check(self) -> bool:
        """Before each present that is not direct. Return whether the routine still holds."""
        window = self.window
        assert window
        if not self.is_quiet:
            self.ask(window, window.poll_input)
            if not self.is_open or (self.paste and window.surface() != self._surface):
                return False
        if self.paste and window.needs_preparing:
            window.prepare()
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
            if self.is_open:
                with self._overlay.lock:
                    self._catch_up()
            else:
                self._after_frame(self.window)
        except Exception as error:
            self.is_open = False
            if not is_our_fault(error):
                raise
            self.boundary.fail(error)

    def _catch_up(self) -> None:
        """Do as WindowOverlay.catch_up(), and take the picture as it then is."""
        overlay, standing = self._overlay, None
        if refresher := overlay.refresher:
            areas = refresher.input.areas
            with overlay.refresh_scope, overlay.boundary:
                if refresher.wants_catching_up:
                    refresher.catch_up()
                # Only draw() sees to it when the overlay moves under a resting pointer.
                standing = refresher.standing() if refresher.input.areas == areas else None
            if overlay.boundary.failed:
                overlay.take_down()
        self._stand(standing)
        self.is_open &= standing is not None
