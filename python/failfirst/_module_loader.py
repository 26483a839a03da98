"""Imports a policy's module afresh from disk, for the length of one call.

A worker or a notebook lives long. It must not keep using an older version of the code,
or what an earlier call left in the module's globals.
"""

import contextlib
import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from . import _policy_lock
from ._code_fingerprint import CodeFingerprint, file_of
from .errors import UsageError


class ModuleLoader(contextlib.ExitStack):
    """Imports modules afresh, and restores ``sys.path`` and ``sys.modules`` on exit."""

    def __init__(self) -> None:
        super().__init__()
        self._loaded: dict[str, tuple[ModuleType, str]] = {}
        self._fresh: set[str] = set()

    def load(self, name: str, folder: Path) -> tuple[ModuleType, str]:
        """Returns a module and its code's fingerprint. Looks in ``folder`` first."""
        if name not in self._loaded:
            with _policy_lock.lock:
                self._loaded[name] = self._import(name, str(folder.absolute()))
        return self._loaded[name]

    def _import(self, name: str, home: str) -> tuple[ModuleType, str]:
        top = name.partition(".")[0]
        importlib.invalidate_caches()
        if top != "failfirst" and PathFinder.find_spec(top, [home]):
            sys.path.insert(0, home)
            self.callback(_remove_from_path, home)
        if top == "__main__" or top in sys.stdlib_module_names or not file_of(name):
            raise UsageError(f"no module {name} is in {home}, or installed")
        for local in CodeFingerprint(name).local_modules - self._fresh:
            self._fresh.add(local)
            self.callback(_restore_module, local, sys.modules.pop(local, None))
        # Cached bytecode is matched by size and whole seconds, so it can miss a quick edit.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            module = importlib.import_module(name)
        finally:
            sys.dont_write_bytecode = before
        # Only now can every import be found, since the module may have added to sys.path.
        return module, str(CodeFingerprint(name))


def _remove_from_path(folder: str) -> None:
    with contextlib.suppress(ValueError):
        sys.path.remove(folder)


def _restore_module(name: str, module: ModuleType | None) -> None:
    with _policy_lock.lock:
        sys.modules.pop(name, None)
        sys.modules.update({name: module} if module else {})
