"""The exception with which a game ends, and its traceback without our frames."""

import sys
from types import TracebackType


def hide_our_frames(launcher: str) -> None:
    """Have the next call of sys.excepthook get tracebacks that begin after module `launcher`."""
    game_hook = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = game_hook
        seen: set[int] = set()
        pending: list[BaseException | None] = [error]
        while pending:
            if (link := pending.pop()) is not None and id(link) not in seen:
                seen.add(id(link))
                link.__traceback__ = _without_our_frames(link.__traceback__, launcher)
                pending += [link.__cause__, link.__context__]
                if isinstance(link, BaseExceptionGroup):
                    pending += link.exceptions
        sys.last_traceback = error.__traceback__
        game_hook(kind, error, error.__traceback__)

    sys.excepthook = hook


def fatal_error() -> Exception | None:
    """Return the exception that has ended this process's script or module, if one has."""
    error, traceback = getattr(sys, "last_value", None), getattr(sys, "last_traceback", None)
    if not (isinstance(error, Exception) and traceback):
        return None
    # Qt and Tk leave those of callbacks there too, and go on.
    is_fatal = traceback.tb_frame.f_code.co_name in ("<module>", "_run_module_as_main")
    return error if is_fatal and not traceback.tb_frame.f_back else None


def _without_our_frames(traceback: TracebackType | None, launcher: str) -> TracebackType | None:
    kept: list[TracebackType] = []
    while traceback:
        module = str(traceback.tb_frame.f_globals.get("__name__"))
        if module == launcher:
            kept.clear()
        elif not module.startswith("framescope.") or module.startswith("framescope.demo"):
            kept.append(traceback)
        elif traceback.tb_frame.f_code.co_name == "exec_module":
            # Python trims importlib's frames only where no other comes between them.
            while kept and kept[-1].tb_frame.f_code.co_filename.startswith("<frozen importlib"):
                kept.pop()
        traceback = traceback.tb_next
    cleaned = None
    for entry in reversed(kept):
        cleaned = TracebackType(cleaned, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return cleaned
