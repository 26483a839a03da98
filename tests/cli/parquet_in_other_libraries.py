"""Prints a line of JSON for each Parquet file that is named and each library that reads it."""

import json
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

import duckdb
import polars
import pyarrow
import pyarrow.parquet

Rows = list[dict[str, Any]]


def by_polars(path: str) -> Rows:
    rows: Rows = polars.read_parquet(path, hive_partitioning=False).to_dicts()
    return rows


def by_pyarrow(path: str) -> Rows:
    rows: Rows = pyarrow.parquet.ParquetFile(path).read().to_pylist()
    return rows


def by_duckdb(path: str) -> Rows:
    relation = duckdb.read_parquet(path, hive_partitioning=False)
    rows: Rows = pyarrow.table(relation.arrow()).to_pylist()
    return rows


def microseconds(time: datetime) -> int:
    return (time - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)


for path in sys.argv[1:]:
    for library, read in [
        (polars, by_polars),
        (pyarrow, by_pyarrow),
        (duckdb, by_duckdb),
    ]:
        reader = f"{library.__name__} {library.__version__}"
        line = {"file": path, "reader": reader, "rows": read(path)}
        print(json.dumps(line, default=microseconds))
