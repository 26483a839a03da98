"""Makes instances of a policy that share no state."""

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
    """Returns the class behind a class, a partial of one, or an instance."""
    source = source.func if isinstance(source, functools.partial) else source
    return source if isinstance(source, type) else type(source)


def policy_factory(
    label: str, source: Any, options: dict[str, Any]
) -> Callable[[], Policy]:
    """Returns a function that makes an independent instance of a policy.

    ``source`` is a class or a partial of one, which is called with ``options``, or an
    instance, which is deep-copied.
    """
    if isinstance(source, type | functools.partial):
        try:
            inspect.signature(source).bind(**options)
        except TypeError as error:
            raise UsageError(f"{class_of(source).__name__}(): {error}") from None
        return lambda: _with_own_class_data(source(**options))
    if options:
        raise UsageError(f"{label} is not a class, so it takes no options")
    _check_copyable(label, source)
    return lambda: _with_own_class_data(copy.deepcopy(source))


def _check_copyable(label: str, policy: Policy) -> None:
    """Refuses an instance that cannot be copied, or whose copies would still use it."""
    copied: dict[int, Any] = {}
    try:
        copy.deepcopy(policy, copied)
    except TypeError as error:
        problem = f"{label} cannot be copied ({error})"
        raise UsageError(f"{problem}; {_GIVE_CLASS}") from error
    # The memo lists the original objects under its own id. deepcopy copies no function,
    # so one that is bound to an original stays bound to it.
    for member in gc.get_referents(*copied.get(id(copied), [])):
        if any(id(target) in copied for target in _bound_to(member)):
            raise UsageError(
                f"{label} cannot be copied, since {member.__qualname__} would go on "
                f"using the original; {_GIVE_CLASS}"
            )


def _bound_to(function: object) -> Iterator[object]:
    """Yields what a function holds on to: its ``self``, closure or default values."""
    if isinstance(function, BuiltinMethodType):
        yield function.__self__
    elif isinstance(function, FunctionType):
        yield from gc.get_referents(*function.__closure__ or [])
        yield from function.__defaults__ or []


def _with_own_class_data(policy: Policy) -> Policy:
    """Gives an instance its own copy of each data attribute of its class.

    A ``seen = {}`` in a class's body would otherwise carry one run's results into the
    next.
    """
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
