"""Saves a caller's table, so that it is read by the same rules as any dataset."""

from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from pyarrow import types


def save(dataset: Any, path: Path) -> None:
    table = pyarrow.table(dataset)
    table = pyarrow.table(list(map(_plain, table.columns)), names=table.column_names)
    pyarrow.parquet.write_table(table, path)


def _plain(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    kind = column.type
    if types.is_dictionary(kind):
        # Arrow cannot decode those of Polars in one step.
        chunks = [
            _plain(chunk.dictionary).take(chunk.indices) for chunk in column.chunks
        ]
        return pyarrow.chunked_array(chunks, None if chunks else pyarrow.string())
    if types.is_interval(kind):
        # DuckDB's time spans, which Arrow cannot save.
        spans = [span and _microseconds(*span) for span in column.to_pylist()]
        return pyarrow.chunked_array([spans], pyarrow.duration("us"))
    if types.is_string_view(kind):
        return column.cast(pyarrow.large_string())
    return column.cast(pyarrow.float64()) if types.is_float16(kind) else column


def _microseconds(months: int, days: int, nanoseconds: int) -> int:
    return (months * 30 + days) * 86_400 * 10**6 + nanoseconds // 1000
