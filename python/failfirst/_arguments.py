"""Converts the arguments of the public functions to what the native module takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from .errors import UsageError

if TYPE_CHECKING:
    import pyarrow

T = TypeVar("T")

StrPath: TypeAlias = str | os.PathLike[str]
Several: TypeAlias = T | Iterable[T]


class ArrowStream(Protocol):
    """A table from PyArrow, pandas, Polars or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None, /) -> object: ...


Dataset: TypeAlias = StrPath | ArrowStream


def path_or_table(dataset: Dataset) -> str | pyarrow.Table:
    """Returns a dataset as the native module takes it: a path, or an Arrow table."""
    if isinstance(dataset, str | os.PathLike):
        if not (path := os.fsdecode(dataset)):
            raise UsageError("a dataset's path is empty")
        return path
    # Importing it takes longer than most calls that need no table.
    import pyarrow

    table = pyarrow.table(dataset)
    # Rust refuses metadata that is not UTF-8, and nulls that the schema rules out.
    return pyarrow.table(table.columns, names=table.column_names)


def as_list(value: Any) -> list[Any]:
    """Returns a collection's items, or a list of one item.

    Text, a table or a policy counts as one item, even if it is iterable.
    """
    if hasattr(value, "to_pylist") and not hasattr(value, "schema"):
        return list(value.to_pylist())
    is_one = (
        isinstance(value, str | bytes | os.PathLike | type | Mapping)
        or not isinstance(value, Iterable)
        or any(hasattr(type(value), name) for name in ("columns", "schema", "observe"))
    )
    return [value] if is_one else list(value)


def command_line(
    options: Mapping[str, Any], operands: Iterable[StrPath] = ()
) -> list[str]:
    """Returns keywords and operands as command-line words.

    No value can be taken for an option, whatever it begins with.
    """
    found = []
    for keyword, given in options.items():
        option = "--" + keyword.replace("_", "-")
        for value in as_list(given):
            # NumPy's booleans are not Python's.
            value = bool(value) if getattr(value, "dtype", None) == "bool" else value
            if value is True:
                found.append(option)
            elif value is not None and value is not False:
                found.append(f"{option}={option_text(value)}")
    return [*found, "--", *map(os.fsdecode, operands)]


def option_text(value: object) -> str:
    """Returns a value as it would be typed on a command line."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return value.isoformat() if isinstance(value, date) else str(value)
