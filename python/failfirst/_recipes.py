"""Turns a policy's name, class or instance into a way to make copies that share nothing."""

import ast
import contextlib
import copy
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._agent import Agent
from ._modules import load_module
from .errors import UsageError
from .learners import LEARNERS
from .policy import Policy


class Recipe:
    """The native side reads its public attributes."""

    def __init__(
        self, label: str, source: Any, options: dict[str, Any], code: str | None = None
    ) -> None:
        # A plan may be somebody else's, so nothing but a policy is ever called.
        if not all(
            callable(getattr(source, name, None)) for name in ("rank", "observe")
        ):
            raise UsageError(f"{label} is not a policy: it needs rank and observe")
        self.label, self.code = label, code
        self._make = _maker(label, source, options)
        try:
            sample = self._make()
        except ValueError as error:
            raise UsageError(str(error)) from error
        self.uses_features = bool(getattr(sample, "uses_features", False))
        self.tells_variants_apart = bool(getattr(sample, "tells_variants_apart", False))

    def agent(self, seed: int) -> Agent:
        return Agent(self.label, self._make, seed)


def named(name: str, settings: str, folder: Path) -> Recipe:
    """``name`` is one of ``LEARNERS``, or ``MODULE.CLASS``."""
    target, extra = LEARNERS.get(name, (name, None))
    module_name, _, attribute = target.rpartition(".")
    try:
        module, code = load_module(module_name, folder)
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        advice = f'install failfirst with its "{extra}" extra'
        raise UsageError(f"{name} needs {error.name}; {advice}") from error
    if not hasattr(module, attribute):
        raise UsageError(f"{module.__file__ or module_name} has no {attribute}")
    label = f"{name}:{settings}" if settings else name
    return Recipe(label, getattr(module, attribute), _options(settings), code)


def _options(settings: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for setting in filter(None, settings.split(",")):
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f'"{setting}" is not key=value')
        if key in options:
            raise UsageError(f'"{key}" is given twice')
        options[key] = _literal(value)
    return options


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (SyntaxError, ValueError):
        return text


def _maker(label: str, source: Any, options: dict[str, Any]) -> Callable[[], Policy]:
    if isinstance(source, type):
        try:
            inspect.signature(source).bind(**options)
        except TypeError as error:
            raise UsageError(f"{source.__name__}(): {error}") from None
        return lambda: _apart(source(**options))
    if options:
        raise UsageError(f"{label} is not a class, so it takes no options")
    try:
        copy.deepcopy(source)
    except TypeError as error:
        advice = "give its class, of which each run makes its own"
        raise UsageError(f"{label} cannot be copied ({error}); {advice}") from error
    return lambda: _apart(copy.deepcopy(source))


def _apart(policy: Policy) -> Policy:
    """A ``seen = {}`` in a class's body would carry one run's answers into the next."""
    own = getattr(policy, "__dict__", {})
    inherited = {
        name: value
        for base in reversed(type(policy).__mro__)
        for name, value in vars(base).items()
    }
    for name, value in inherited.items():
        if name not in own and name[:2] != "__" and not hasattr(value, "__get__"):
            # What cannot be copied, such as a lock or a module, stays shared.
            with contextlib.suppress(TypeError):
                own[name] = copy.deepcopy(value)
    return policy
