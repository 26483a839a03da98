"""Turns a policy's name, class or instance into what the native side plays."""

import ast
import contextlib
import re
from pathlib import Path
from typing import Any, Self

from . import _turns
from ._agent import Agent
from ._copies import class_of, maker
from ._modules import Modules
from .errors import UsageError
from .learners import LEARNERS

# A comma within quotes or brackets parts nothing.
_SETTING = re.compile(r"""(?:"[^"]*"|'[^']*'|\([^)]*\)|\[[^]]*]|\{[^}]*}|[^,])+""")
_LEAK_CHECKS = 3


class Recipes(contextlib.ExitStack):
    """Those of one call."""

    def __enter__(self) -> Self:
        self.enter_context(_turns.generators_put_back())
        self._modules = self.enter_context(Modules())
        return self

    def given(self, label: str, source: Any) -> "Recipe":
        return Recipe(label, source, {}, None)

    def named(self, name: str, settings: str, folder: Path) -> "Recipe":
        """``name`` is one of ``LEARNERS``, or ``MODULE.CLASS``."""
        target, extra = LEARNERS.get(name, (name, None))
        module_name, _, attribute = target.rpartition(".")
        try:
            module, code = self._modules.load(module_name, folder)
        except ModuleNotFoundError as error:
            if extra is None:
                raise
            advice = f'install failfirst with its "{extra}" extra'
            raise UsageError(f"{name} needs {error.name}; {advice}") from error
        if not hasattr(module, attribute):
            raise UsageError(f"{module.__file__} has no {attribute}; give MODULE.CLASS")
        typed = _split(settings)
        spelled = ",".join(f"{key}={value}" for key, value in typed.items())
        options = {key: _literal(value) for key, value in typed.items()}
        label = f"{name}:{spelled}" if typed else name
        return Recipe(label, getattr(module, attribute), options, code)


class Recipe:
    """The native side reads its public attributes."""

    def __init__(
        self, label: str, source: Any, options: dict[str, Any], code: str | None
    ) -> None:
        # A plan may be somebody else's, so nothing but a policy is ever called.
        holders = (source, class_of(source))
        for method in ("rank", "observe"):
            if not any(callable(getattr(holder, method, None)) for holder in holders):
                raise UsageError(f"{label} is not a policy: it needs rank and observe")
        self.label, self.code = label, code
        self._make = maker(label, source, options)
        self._leak_checks = iter([True] * _LEAK_CHECKS)
        try:
            with _turns.lock:
                sample = self._make()
        except ValueError as error:
            raise UsageError(f"{class_of(source).__name__}(): {error}") from error
        self.uses_features = bool(getattr(sample, "uses_features", False))
        self.tells_variants_apart = bool(getattr(sample, "tells_variants_apart", False))

    def agent(self, seed: int) -> Agent:
        return Agent(self.label, self._make, seed, self._leak_checks)


def _split(settings: str) -> dict[str, str]:
    typed: dict[str, str] = {}
    for setting in filter(str.strip, _SETTING.findall(settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UsageError(f'"{key}" is not key=value')
        if key in typed:
            raise UsageError(f'"{key}" is given twice')
        typed[key] = value
    return typed


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (SyntaxError, ValueError):
        return text
