"""Saves a caller's table, so that it is read by the same rules as any dataset."""

from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet
from pyarrow import types

from .errors import UsageError

_UNITS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def save(dataset: Any, path: Path) -> None:
    table = pyarrow.table(dataset)
    table = pyarrow.table(list(map(_plain, table.columns)), names=table.column_names)
    if "project" in table.column_names and len(table["project"].unique()) > 1:
        raise UsageError(
            "the table has several projects, whose builds would be mixed up; "
            "give a table for each or, if they are one history, drop the project column"
        )
    pyarrow.parquet.write_table(table, path)


def _plain(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    kind = column.type
    if types.is_dictionary(kind):
        # Arrow cannot decode those of Polars in one step.
        chunks = [
            _plain(chunk.dictionary).take(chunk.indices) for chunk in column.chunks
        ]
        return pyarrow.chunked_array(chunks, None if chunks else pyarrow.string())
    if types.is_duration(kind):
        # Parquet would keep the count, and lose its unit.
        count = column.cast(pyarrow.int64()).cast(pyarrow.float64(), safe=False)
        return pyarrow.compute.divide(count, _UNITS_A_SECOND[kind.unit])
    if types.is_string_view(kind):
        return column.cast(pyarrow.large_string())
    return column.cast(pyarrow.float64()) if types.is_float16(kind) else column
