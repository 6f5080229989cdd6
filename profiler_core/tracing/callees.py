"""Names a call into a library as the game's author knows it, whatever wraps it."""

import functools
import sys
from collections.abc import Callable
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple, TypeAlias

from framescope.core.game_code import is_within
from framescope.core.tracing.roles import Role, Roles

Written: TypeAlias = Callable[[], str]  # gives the name that the game wrote, or ""

# Cheap built-ins, such as len() and math.sin(), get no span: they would bury everything else.
_PLAIN_MODULES = {"builtins", "math", "_operator", "time", "sys", "_random", "_collections", "gc"}
_PLAIN_CLASSES = {"builtins", "collections", "functools", "itertools", "operator", "types"}
_COSTLY_BUILTINS = {"sorted", "list.sort", "print", "input", "exec", "eval", "compile"}
_BUILTINS = (
    *(BuiltinFunctionType, MethodDescriptorType, ClassMethodDescriptorType),
    *(MethodWrapperType, WrapperDescriptorType),
)
_GENERATORS = 0x20 | 0x80 | 0x200  # flags of code
_TAKES_ANYTHING = 0x04
_IMMUTABLE = 1 << 8  # a flag of a class that is written in C


class Naming(NamedTuple):
    name: str
    code: CodeType | None = None  # of the Python function that the call runs, if it runs one
    submodule: str = ""  # that holds a C function, such as "draw" for pygame.draw.line


def name_of_start(code: CodeType, written: Written, attribute: str = "") -> Naming:
    """Name a call by its Python function, or by the `attribute` whose use runs that function."""
    if attribute:
        owner = "" if "<locals>" in code.co_qualname else code.co_qualname.rpartition(".")[0]
        return Naming(f"{owner}.{attribute}" if owner else attribute, code)
    is_wrapper = "<locals>" in code.co_qualname or code.co_flags & _TAKES_ANYTHING
    is_special = code.co_name.startswith("__")  # such as the __len__ that len() calls
    stands_in = code.co_name in ("__call__", "__init__") or (is_wrapper and not is_special)
    name = written() if stands_in and not code.co_flags & _GENERATORS else ""
    return Naming(name if name and name != code.co_name else code.co_qualname, code)


def name_of_callable(callee: Any, written: Written, roles: Roles) -> Naming | None:
    """Name a call before it is made, running none of the game's code. None means no span."""
    if type(callee) is MethodType:
        return name_of_callable(callee.__func__, written, roles)
    if type(callee) is functools.partial:  # one line may call many, and we see only the first
        inner = name_of_callable(callee.func, written, roles)
        return inner and Naming(written() or inner.name)
    if roles.game_code.is_ours(type(callee).__module__):  # a hook, which may time the call
        untimed = getattr(callee, "framescope_untimed", None)
        return None if untimed is None else name_of_callable(untimed, written, roles)
    if function := _python_function(callee):
        code, module = function.__code__, str(function.__globals__.get("__name__"))
        if roles.of(code, module) not in (Role.LIBRARY, Role.LOOP):
            return None
        naming = name_of_start(code, written)
        return None if roles.excludes(module, naming.name) else naming
    module, name = _builtin(callee) if issubclass(type(callee), _BUILTINS) else ("", "")
    if not name:
        module, name = _native_object(callee, written, roles)
    if not name or roles.excludes(module, name):
        return None
    is_in_submodule = type(callee) is BuiltinFunctionType and "." in module and "." not in name
    return Naming(name, submodule=module.rpartition(".")[2] if is_in_submodule else "")


def _python_function(callee: Any) -> FunctionType | None:
    """Return the Python function that does the work of a call, if there is one."""
    if type(callee) is FunctionType:
        return callee
    found = _class_attribute(type(callee), "__call__")
    if type(found) is not FunctionType and issubclass(type(callee), type):
        found = _class_attribute(callee, "__init__")
    return found if type(found) is FunctionType else None


def _class_attribute(owner: type, name: str) -> object:
    return next((vars(each)[name] for each in owner.__mro__ if name in vars(each)), None)


def _builtin(function: Any) -> tuple[str, str]:
    """Return the module and name of a function that is written in C. A plain one has no name."""
    owner = getattr(function, "__objclass__", None)
    owner = function.__self__ if owner is None else owner
    name, module = function.__qualname__, getattr(function, "__module__", None)
    if owner is not None and not issubclass(type(owner), ModuleType):
        # The class that defines it: the instance may be of the game's subclass of list.
        classes = (owner if issubclass(type(owner), type) else type(owner)).__mro__
        owner = next((each for each in classes if function.__name__ in vars(each)), None)
        module = owner.__module__ if owner else module
        name = f"{owner.__qualname__}.{function.__name__}" if owner else function.__name__
    module = str(module)
    is_plain = module in _PLAIN_MODULES and name not in _COSTLY_BUILTINS
    is_switch = name == "greenlet.switch"  # the time is another greenlet's
    return module, "" if is_plain or is_switch or is_within(module, "framescope") else str(name)


def _native_object(callee: Any, written: Written, roles: Roles) -> tuple[str, str]:
    """Likewise for a class, and for an object such as a function of ctypes, cffi or Cython."""
    is_class = issubclass(type(callee), type)
    kind = callee if is_class else type(callee)
    module = str(kind.__module__)
    if issubclass(kind, (*_BUILTINS, BaseException)) or _is_games(kind, module, roles):
        return module, ""
    if is_class:
        is_plain = module in _PLAIN_CLASSES or is_within(module, "framescope")
        return module, "" if is_plain else kind.__name__
    if module == "functools" or not callable(callee):  # a cache: what it runs has its own span
        return module, ""
    name, whole_name = written(), getattr(callee, "__qualname__", None)
    if isinstance(whole_name, str) and whole_name.rpartition(".")[-1] == name:
        return module, whole_name
    return module, name or kind.__name__


def _is_games(kind: type, module: str, roles: Roles) -> bool:
    if kind.__flags__ & _IMMUTABLE:
        return False
    names = getattr(sys.modules.get(module), "__dict__", None)
    if names is None:
        return not module.startswith("nanobind")  # its types name a module that does not exist
    return roles.game_code.is_game_function("", str(names.get("__file__") or "<none>"), module)
