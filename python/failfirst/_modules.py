"""Imports a policy's module as it now stands on disk, for the length of one call.

A worker or a notebook lives long. It must not go on with an older edition, or with what
an earlier call left in the module's globals.
"""

import contextlib
import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from . import _turns
from ._edition import Edition, file_of
from .errors import UsageError


class Modules(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._loaded: dict[str, tuple[ModuleType, str]] = {}
        self._fresh: set[str] = set()

    def load(self, name: str, folder: Path) -> tuple[ModuleType, str]:
        """Also gives its edition. It is sought in the folder first."""
        if name not in self._loaded:
            with _turns.lock:
                self._loaded[name] = self._import(name, str(folder.absolute()))
        return self._loaded[name]

    def _import(self, name: str, home: str) -> tuple[ModuleType, str]:
        top = name.partition(".")[0]
        importlib.invalidate_caches()
        if top != "failfirst" and PathFinder.find_spec(top, [home]):
            sys.path.insert(0, home)
            self.callback(_leave_path, home)
        if top == "__main__" or top in sys.stdlib_module_names or not file_of(name):
            raise UsageError(f"no module {name} is in {home}, or installed")
        for helper in Edition(name).helpers - self._fresh:
            self._fresh.add(helper)
            self.callback(_put_back, helper, sys.modules.pop(helper, None))
        # Cached bytecode goes by a file's size and second, and so can outlive a quick edit.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            module = importlib.import_module(name)
        finally:
            sys.dont_write_bytecode = before
        # Only now is all in reach, since the module may have added to sys.path.
        return module, str(Edition(name))


def _leave_path(folder: str) -> None:
    with contextlib.suppress(ValueError):
        sys.path.remove(folder)


def _put_back(name: str, module: ModuleType | None) -> None:
    with _turns.lock:
        sys.modules.pop(name, None)
        sys.modules.update({name: module} if module else {})
