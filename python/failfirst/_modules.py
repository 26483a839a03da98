"""Imports a policy's module as it now stands on disk, and says which edition that is.

An experiment's saved runs count only for the edition that played them. So a process
that lives long, such as a worker or a notebook, must not go on with an older one.
"""

import ast
import functools
import hashlib
import importlib
import importlib.metadata
import importlib.util
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from .errors import UsageError

_importing = threading.RLock()
_imported: dict[str, tuple[Path, bytes]] = {}
"""The file and the text of each module, as it was when we imported it."""


def load_module(name: str, folder: Path) -> tuple[ModuleType, str]:
    """Its edition is a hash of its source and of its helpers', and its libraries' versions."""
    top = name.partition(".")[0]
    with _importing:
        importlib.invalidate_caches()
        home = str(folder.absolute())
        if not _is_ours(name) and PathFinder.find_spec(top, [home]):
            sys.path[:] = [home, *(entry for entry in sys.path if entry != home)]
        if top == "__main__" or top in sys.stdlib_module_names or not _file_of(name):
            raise UsageError(f"no module {name} is in {home}, or installed")
        sources, libraries = _reach(name)
        theirs = {
            name: source for name, source in sources.items() if not _is_ours(name)
        }
        if any(_imported.get(name) != source for name, source in theirs.items()):
            for stale in theirs:
                sys.modules.pop(stale, None)
        module = _import_from_source(name)
        _imported.update(theirs)

    digest = hashlib.sha256()
    for helper, (_, text) in sorted(sources.items()):
        digest.update(helper.encode() + hashlib.sha256(text).digest())
    versions = sorted(
        {version for library in libraries for version in _versions(library)}
    )
    return module, ", ".join([digest.hexdigest()[:16], *versions])


def _import_from_source(name: str) -> ModuleType:
    # Cached bytecode goes by a file's size and second, and so can outlive a quick edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(name)
    finally:
        sys.dont_write_bytecode = before


def _reach(start: str) -> tuple[dict[str, tuple[Path, bytes]], set[str]]:
    """What it imports, however indirectly: the helpers that lie with it, and libraries."""
    own = start.partition(".")[0]
    home = _home_of(own)
    is_among_libraries = not home or _is_ours(own) or any(home.glob("*.dist-info"))
    sources: dict[str, tuple[Path, bytes]] = {}
    libraries: set[str] = set()
    waiting = _with_parents(start)
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        is_covered = top == "failfirst" and not name.startswith("failfirst.learners.")
        if name in sources or is_covered or top in sys.stdlib_module_names:
            continue
        if not (path := _file_of(name)):
            continue
        is_helper = not is_among_libraries and _home_of(top) == home
        if top not in (own, "failfirst") and not is_helper:
            libraries.add(top)
            continue
        sources[name] = (path, path.read_bytes())
        if path.suffix == ".py":
            for imported in _imports(name, *sources[name]):
                waiting += _with_parents(imported)
    return sources, libraries


def _imports(name: str, path: Path, text: bytes) -> Iterator[str]:
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(text, path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name(
                "." * node.level + (node.module or ""), package
            )
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _file_of(name: str) -> Path | None:
    """Found without importing it."""
    top, *below = name.split(".")
    spec = _spec_of(top)
    if spec is None or not below:
        origin = Path(spec.origin or "") if spec else Path()
        return origin if origin.is_file() else None
    for root in spec.submodule_search_locations or []:
        stem = Path(root, *below)
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            if path.is_file():
                return path
    return None


def _spec_of(top: str) -> ModuleSpec | None:
    # Unlike importlib.util.find_spec, this pays no heed to what was imported before.
    if _is_ours(top):
        return sys.modules[top].__spec__
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    return next(filter(None, specs), None)


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: end + 1]) for end in range(len(parts))]


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] == "failfirst"


def _home_of(top: str) -> Path | None:
    """The folder that a module or package is imported from."""
    spec = _spec_of(top)
    places = spec and (spec.submodule_search_locations or [spec.origin or ""])
    return Path(next(iter(places))).parent if places else None


@functools.cache
def _versions(library: str) -> list[str]:
    try:
        return [f"{library} {importlib.metadata.version(library)}"]
    except importlib.metadata.PackageNotFoundError:
        names = importlib.metadata.packages_distributions().get(library, [])
        return [f"{name} {importlib.metadata.version(name)}" for name in names]
