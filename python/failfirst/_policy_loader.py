"""Turns a policy's name, class or instance into a spec that the native module can use."""

import ast
import contextlib
import re
from pathlib import Path
from typing import Any, Self

from . import _policy_lock
from ._module_loader import ModuleLoader
from ._policy_adapter import PolicyAdapter
from ._policy_factory import class_of, policy_factory
from .errors import UsageError
from .learners import LEARNERS

# One key=value setting. A comma within quotes or brackets does not end it.
_SETTING = re.compile(r"""(?:"[^"]*"|'[^']*'|\([^)]*\)|\[[^]]*]|\{[^}]*}|[^,])+""")
_SHARED_STATE_CHECKS = 3


class PolicyLoader(contextlib.ExitStack):
    """Loads the policies of one call.

    On exit it restores the random generators, and unloads the modules that it imported.
    """

    def __enter__(self) -> Self:
        self.enter_context(_policy_lock.restoring_generators())
        self._modules = self.enter_context(ModuleLoader())
        return self

    def from_object(self, label: str, source: Any) -> "PolicySpec":
        """Wraps a class, a ``functools.partial`` of one, or an instance."""
        return PolicySpec(label, source, {}, None)

    def from_name(self, name: str, settings: str, folder: Path) -> "PolicySpec":
        """Imports a policy. ``name`` is one of ``LEARNERS``, or ``MODULE.CLASS``."""
        target, extra = LEARNERS.get(name, (name, None))
        module_name, _, attribute = target.rpartition(".")
        try:
            module, fingerprint = self._modules.load(module_name, folder)
        except ModuleNotFoundError as error:
            if extra is None:
                raise
            advice = f'install failfirst with its "{extra}" extra'
            raise UsageError(f"{name} needs {error.name}; {advice}") from error
        if not hasattr(module, attribute):
            raise UsageError(f"{module.__file__} has no {attribute}; give MODULE.CLASS")
        texts = _parse_settings(settings)
        spelled = ",".join(f"{key}={value}" for key, value in texts.items())
        options = {key: _literal(value) for key, value in texts.items()}
        label = f"{name}:{spelled}" if texts else name
        return PolicySpec(label, getattr(module, attribute), options, fingerprint)


class PolicySpec:
    """A checked policy, from which each run and agent gets an instance of its own.

    The native module reads the public attributes.
    """

    def __init__(
        self, label: str, source: Any, options: dict[str, Any], fingerprint: str | None
    ) -> None:
        # A plan may be somebody else's, so nothing but a policy is ever called.
        holders = (source, class_of(source))
        for method in ("rank", "observe"):
            if not any(callable(getattr(holder, method, None)) for holder in holders):
                raise UsageError(f"{label} is not a policy: it needs rank and observe")
        self.label, self.fingerprint = label, fingerprint
        self._make = policy_factory(label, source, options)
        self._checks_left = iter([True] * _SHARED_STATE_CHECKS)
        try:
            with _policy_lock.lock:
                sample = self._make()
        except ValueError as error:
            raise UsageError(f"{class_of(source).__name__}(): {error}") from error
        self.uses_features = bool(getattr(sample, "uses_features", False))
        self.tells_variants_apart = bool(getattr(sample, "tells_variants_apart", False))

    def adapter(self, seed: int) -> PolicyAdapter:
        """Makes a new instance of the policy, in its adapter."""
        return PolicyAdapter(self.label, self._make, seed, self._checks_left)


def _parse_settings(settings: str) -> dict[str, str]:
    """Parses ``key=value,key=value``, and leaves the values as text."""
    texts: dict[str, str] = {}
    for setting in filter(str.strip, _SETTING.findall(settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UsageError(f'"{key}" is not key=value')
        if key in texts:
            raise UsageError(f'"{key}" is given twice')
        texts[key] = value
    return texts


def _literal(text: str) -> Any:
    """Returns text as a Python literal if it is one, and otherwise unchanged."""
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (SyntaxError, ValueError):
        return text
