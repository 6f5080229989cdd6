"""What the user can do with what is on screen: copy it, save it, log it, freeze it, mute it."""

from collections.abc import Callable
from functools import partial

from framescope.core.analysis.calls import frame_tree
from framescope.core.model.conditions import TraceState
from framescope.core.model.sites import Kind, Site
from framescope.view import desktop
from framescope.view.state import ViewState


def copy(view: ViewState, text: str) -> None:
    is_copied = view.set_clipboard(text) or desktop.copy(text)
    view.tell(f"copied {text}" if is_copied else "no clipboard: install xclip or wl-copy")


def save_history(view: ViewState) -> None:
    """Save the frames that the view is paused on, or else the newest."""
    if view.controls:
        view.controls.save(view.capture.frames if view.paused else None)


def save_selection(view: ViewState) -> None:
    """Save the selected frames, or the history if none are."""
    if view.controls and view.selection and view.paused:
        view.controls.save(view.chosen_frames())
    else:
        save_history(view)


def log_frame(view: ViewState) -> None:
    """Log the tree of the last selected frame, or else of the newest."""
    capture = view.capture if view.paused else view.source.latest()
    frame_tree.log(capture, view.selection.last if view.selection else None)
    view.tell("logged a frame's tree")


def _traced_number(view: ViewState, site: Site) -> int | None:
    if site.kind not in (Kind.CALL, Kind.LIBRARY):
        return None
    return next((number for number, each in view.capture.sites.items() if each == site), None)


def trace_state(view: ViewState, site: Site) -> TraceState | None:
    """Return whether `site` is muted or pinned, or None if it cannot be."""
    states = view.controls.trace_states() if view.controls else None
    if states is None or (number := _traced_number(view, site)) is None:
        return None
    return states.get(number, TraceState.ON_TRIAL)


def _set_trace_state(view: ViewState, site: Site, state: TraceState) -> None:
    if view.controls and (number := _traced_number(view, site)) is not None:
        view.controls.set_trace_state(number, state)


def toggle_pinned(view: ViewState, site: Site) -> None:
    is_pinned = trace_state(view, site) == TraceState.PINNED
    _set_trace_state(view, site, TraceState.ON_TRIAL if is_pinned else TraceState.PINNED)


def toggle_muted(view: ViewState, site: Site) -> None:
    state = trace_state(view, site)
    is_muted = state is not None and state.is_muted
    _set_trace_state(view, site, TraceState.ON_TRIAL if is_muted else TraceState.MUTED_BY_USER)


def freezing_by_key(view: ViewState) -> dict[str, Callable[[], None]]:
    """Return what freezes, thaws and steps. The step key is the game's until it is frozen."""
    controls, options = view.controls, view.options
    if not (controls and controls.can_freeze_in_window):
        return {}
    if not controls.is_frozen:
        return {options.freeze_key.lower(): controls.freeze}
    return {options.step_key.lower(): controls.step, options.freeze_key.lower(): controls.thaw}


def by_key(view: ViewState) -> dict[str, Callable[[], None]]:
    """Return the actions that have a key, under the key's name."""
    return {
        **freezing_by_key(view),
        view.options.log_key.lower(): partial(log_frame, view),
        view.options.save_key.lower(): partial(save_selection, view),
    }
