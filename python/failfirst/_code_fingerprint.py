"""Fingerprints the code of a policy. If that changes, its saved runs are not reused."""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path


class CodeFingerprint:
    """Identifies a module's code and all that it imports, without importing any of it.

    As a string, it is a hash of the source files and the versions of the libraries.
    """

    def __init__(self, start: str) -> None:
        self.local_modules: set[str] = set()
        """The module and those that it imports from its folder, unless it is installed."""
        self._sources: dict[str, bytes] = {}
        self._libraries: set[str] = set()
        own = _top_package(start)
        # Each lookup lists a whole folder of libraries, and many names share a package.
        folder_of = functools.cache(_local_folder)
        folder, waiting, seen = folder_of(own), _with_parents(start), set()
        while waiting:
            name = waiting.pop()
            top = _top_package(name)
            # failfirst's version covers its own code, but not a learner's libraries.
            is_learner = name.startswith("failfirst.learners.")
            is_covered = top == "failfirst" and not is_learner
            if name in seen or is_covered or top in sys.stdlib_module_names:
                continue
            seen.add(name)
            its_folder = folder_of(top)
            if folder and its_folder and its_folder.is_relative_to(folder):
                self.local_modules.add(name)
            elif top not in (own, "failfirst"):
                self._libraries.add(top)
                continue
            if path := file_of(name):
                self._sources[name] = path.read_bytes()
                waiting += _imports(name, path, self._sources[name])

    def __str__(self) -> str:
        digest = hashlib.sha256()
        for name, text in sorted(self._sources.items()):
            digest.update(name.encode() + hashlib.sha256(text).digest())
        versions = {version for top in self._libraries for version in _versions(top)}
        return ", ".join([digest.hexdigest()[:16], *sorted(versions)])


def file_of(name: str) -> Path | None:
    """Finds a module's file, without importing it or its packages."""
    top, *below = name.split(".")
    if not (spec := _spec_of(top)):
        return None
    stems = [Path(root, *below) for root in spec.submodule_search_locations or []]
    inner = [Path(f"{stem}{end}") for stem in stems for end in ("/__init__.py", ".py")]
    paths = inner if below else [Path(spec.origin or "")]
    return next(filter(Path.is_file, paths), None)


def _imports(name: str, path: Path, text: bytes) -> Iterator[str]:
    """Yields the name of everything that a module's source imports."""
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(text, path)) if path.suffix == ".py" else []:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _with_parents(alias.name)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            written = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(written, package)
            for alias in node.names:
                yield from _with_parents(f"{base}.{alias.name}")


def _spec_of(top: str) -> ModuleSpec | None:
    if top == "failfirst":
        return sys.modules[top].__spec__
    # Unlike importlib.util.find_spec, this ignores what was imported before.
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    return next(filter(None, specs), None)


def _local_folder(top: str) -> Path | None:
    """Returns the folder that a package is imported from, unless it is installed there."""
    if top == "failfirst" or not (spec := _spec_of(top)):
        return None
    locations = spec.submodule_search_locations or [spec.origin or ""]
    folder = Path(next(iter(locations))).parent
    return None if any(folder.glob("*.dist-info")) else folder.resolve()


def _top_package(name: str) -> str:
    return name.partition(".")[0]


def _with_parents(name: str) -> list[str]:
    """Returns ``a``, ``a.b`` and ``a.b.c`` for ``a.b.c``."""
    parts = name.split(".")
    return [".".join(parts[: end + 1]) for end in range(len(parts))]


@functools.cache
def _versions(library: str) -> list[str]:
    try:
        return [f"{library} {importlib.metadata.version(library)}"]
    except importlib.metadata.PackageNotFoundError:
        names = importlib.metadata.packages_distributions().get(library, [])
        return [f"{name} {importlib.metadata.version(name)}" for name in names]
