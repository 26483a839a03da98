"""``load`` and ``features``, which return a history as an Arrow table."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import (
    Dataset,
    StrPath,
    as_list,
    command_line,
    option_text,
    path_or_table,
)
from ._host import Host

if TYPE_CHECKING:
    import pyarrow


def load(
    dataset: Dataset | None = None,
    *,
    store: StrPath | None = None,
    config: StrPath | None = None,
    granularity: str | None = None,
    observed_only: bool = False,
    messages: bool = False,
) -> pyarrow.Table:
    """Returns a row for each result, as in ``results.parquet``.

    With no dataset, it reads the store.
    """
    return _rows(**locals())


def features(
    dataset: Dataset | None = None,
    *,
    split: str | date | Iterable[float] | Iterable[date] | None = None,
    label: str | None = None,
    failing_only: bool = False,
    balanced: bool = False,
    seed: int | None = None,
    store: StrPath | None = None,
    config: StrPath | None = None,
    granularity: str | None = None,
    observed_only: bool = False,
) -> pyarrow.Table:
    """Returns rows to train a ranker on, as ``export --format features`` writes them."""
    if split is not None:
        split = ",".join(map(option_text, as_list(split)))
    return _rows(**locals(), features=True)


def _rows(dataset: Dataset | None, **options: Any) -> pyarrow.Table:
    source = None if dataset is None else path_or_table(dataset)
    with Host() as host:
        return _native.rows(command_line(options), source, host)
