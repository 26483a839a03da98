"""Makes copies of a policy that share nothing."""

import contextlib
import copy
import functools
import gc
import inspect
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, FunctionType
from typing import Any

from .errors import UsageError
from .policy import Policy

_GIVE_CLASS = "give its class, or a functools.partial of that"


def class_of(source: Any) -> type:
    source = source.func if isinstance(source, functools.partial) else source
    return source if isinstance(source, type) else type(source)


def maker(label: str, source: Any, options: dict[str, Any]) -> Callable[[], Policy]:
    """``source`` is a class, a partial of one, or an instance."""
    if isinstance(source, type | functools.partial):
        try:
            inspect.signature(source).bind(**options)
        except TypeError as error:
            raise UsageError(f"{class_of(source).__name__}(): {error}") from None
        return lambda: _apart(source(**options))
    if options:
        raise UsageError(f"{label} is not a class, so it takes no options")
    _check_copyable(label, source)
    return lambda: _apart(copy.deepcopy(source))


def _check_copyable(label: str, policy: Policy) -> None:
    copied: dict[int, Any] = {}
    try:
        copy.deepcopy(policy, copied)
    except TypeError as error:
        raise UsageError(
            f"{label} cannot be copied ({error}); {_GIVE_CLASS}"
        ) from error
    # deepcopy keeps the originals there, and copies no function.
    for held in gc.get_referents(*copied.get(id(copied), [])):
        if any(id(target) in copied for target in _bound_to(held)):
            raise UsageError(
                f"{label} cannot be copied, since {held.__qualname__} would go on "
                f"using the original; {_GIVE_CLASS}"
            )


def _bound_to(function: object) -> Iterator[object]:
    if isinstance(function, BuiltinMethodType):
        yield function.__self__
    elif isinstance(function, FunctionType):
        yield from gc.get_referents(*function.__closure__ or [])
        yield from function.__defaults__ or []


def _apart(policy: Policy) -> Policy:
    """A ``seen = {}`` in a class's body would carry one run's answers into the next."""
    own = getattr(policy, "__dict__", {})
    inherited = {
        name: value
        for base in reversed(type(policy).__mro__)
        for name, value in vars(base).items()
    }
    for name, value in inherited.items():
        is_data = not hasattr(value, "__get__") and type(value) is not object
        if is_data and name not in own and name[:2] != "__":
            # What cannot be copied, such as a lock or a module, stays shared.
            with contextlib.suppress(TypeError):
                own[name] = copy.deepcopy(value)
    return policy
