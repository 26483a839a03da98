"""One command, which is run in this process and never by a shell."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import Dataset, StrPath, words
from ._host import Host
from .errors import Error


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
