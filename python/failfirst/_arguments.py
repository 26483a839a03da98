"""Keywords as a command line, which is run in this process and never by a shell."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

from . import _native
from ._host import Host
from .errors import Error

T = TypeVar("T")

StrPath: TypeAlias = str | os.PathLike[str]
Several: TypeAlias = T | Iterable[T]


class ArrowStream(Protocol):
    """A table of Arrow's, pandas's, Polars's or DuckDB's."""

    def __arrow_c_stream__(self, requested_schema: Any = None, /) -> object: ...


Dataset: TypeAlias = StrPath | ArrowStream


class Call(Host):
    """One call's host, with a folder for the arguments that must be files."""

    _scratch: Path | None = None
    _tables = 0

    def run(
        self, command: str, options: Mapping[str, Any], operands: Iterable[StrPath] = ()
    ) -> list[dict[str, Any]]:
        """Gives the lines that ``--json`` would print."""
        printed = _native.call([command, *words(options, operands)], self)
        return [json.loads(line) for line in printed.splitlines()]

    def list_file(self, lines: list[Any]) -> Path:
        if strange := [line for line in lines if not isinstance(line, str)]:
            raise TypeError(f"a name is wanted, and not a {type(strange[0]).__name__}")
        path = self._scratch_folder() / "list"
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def dataset_file(self, dataset: Dataset) -> StrPath:
        if isinstance(dataset, str | os.PathLike):
            return dataset
        from ._saving import save

        self._tables += 1
        name = "table" if self._tables == 1 else f"table#{self._tables}"
        path = self._scratch_folder() / name
        save(dataset, path)
        return path

    def plainly(self, text: str) -> str:
        """Without the folder, which the caller never heard of."""
        return text.replace(f"{self._scratch}{os.sep}", "") if self._scratch else text

    def _scratch_folder(self) -> Path:
        if self._scratch is None:
            self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
            tell = self.tell
            self.tell = lambda level, message: tell(level, self.plainly(message))
            self.push(self._reword)
        return self._scratch

    def _reword(
        self, _kind: object, error: BaseException | None, _trace: object
    ) -> None:
        if isinstance(error, Error):
            error.args = (self.plainly(str(error)),)


def several(value: Any) -> list[Any]:
    """One thing, or a collection of them. Text, a table or a policy is one thing."""
    if hasattr(value, "to_pylist") and not hasattr(value, "schema"):
        return list(value.to_pylist())
    is_one = (
        isinstance(value, str | bytes | os.PathLike | type | Mapping)
        or not isinstance(value, Iterable)
        or any(hasattr(type(value), name) for name in ("columns", "schema", "observe"))
    )
    return [value] if is_one else list(value)


def words(options: Mapping[str, Any], operands: Iterable[StrPath]) -> list[str]:
    """Each value stays one, whatever it begins with."""
    found = []
    for keyword, given in options.items():
        option = "--" + keyword.replace("_", "-")
        for value in several(_store(given) if keyword == "store" else given):
            # NumPy's booleans are not Python's.
            value = bool(value) if getattr(value, "dtype", None) == "bool" else value
            if value is True:
                found.append(option)
            elif value is not None and value is not False:
                found.append(f"{option}={text(value)}")
    return [*found, "--", *map(os.fsdecode, operands)]


def _store(folder: StrPath | None) -> StrPath | None:
    """The folder that ``mine`` wrote stands for the store in it."""
    if folder is not None and (inner := Path(folder, ".failfirst")).is_dir():
        return inner
    return folder


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return value.isoformat() if isinstance(value, date | datetime) else str(value)
