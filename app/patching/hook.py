"""A function of a game library with our hook in front. If the hook fails, the function is back."""

from collections.abc import Callable
from types import MethodType
from typing import Any

from framescope.core.notices import Boundary, is_our_fault

_NOTHING: Any = object()


class Hook:
    """Calls `hook(original, *args)`. Like a builtin, it does not become a method in a class."""

    def __init__(self, name: str, hook: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._hook, self._original = hook, original
        self._boundary = Boundary(f"the hook on {name}")

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        if self._boundary.failed:
            return self._original(*args, **keywords)
        result, has_raised = _NOTHING, False

        def original(*args: Any, **keywords: Any) -> Any:
            nonlocal result, has_raised
            has_raised = True
            result = self._original(*args, **keywords)
            has_raised = False
            return result

        try:
            return self._hook(original, *args, **keywords)
        except Exception as error:
            if has_raised or not is_our_fault(error):
                raise
            fault = [error]
        try:
            # If the game's arguments were at fault, this raises what it would have seen.
            if result is _NOTHING:
                result = self._original(*args, **keywords)
            self._boundary.fail(fault[0])
        finally:
            fault.clear()  # its traceback holds this frame
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __bool__(self) -> bool:
        return bool(self._original)  # PyOpenGL's functions are false where the driver lacks them

    def __reduce__(self) -> str:
        return str(self.__dict__["__qualname__"])


class MethodHook(Hook):
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)
