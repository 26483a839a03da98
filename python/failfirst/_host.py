"""What the native side asks Python for during one call. It asks on the calling thread."""

from __future__ import annotations

import contextlib
import functools
import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import UsageError
from .learners import LEARNERS

if TYPE_CHECKING:
    from distributed import Client

    from ._cluster import Cluster
    from ._recipes import Recipe, Recipes


def to_logger(level: str, message: str) -> None:
    # Notes too, since Python shows nothing milder unless it is asked to.
    logging.getLogger("failfirst").warning("%s: %s", level, message)


class Host(contextlib.ExitStack):
    """``check`` is called many times a second, and stops the call by raising."""

    def __init__(
        self,
        log: Callable[[str, str], object] = to_logger,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self.log, self.check = log, check
        self._given: dict[str, Recipe] = {}
        self._client: Client | None = None

    def name_policies(self, policies: list[Any]) -> list[str]:
        """Gives what stands for each name, class or instance on a command line."""
        taken = Counter(policy for policy in policies if isinstance(policy, str))

        def stand_in(policy: Any) -> str:
            from ._copies import class_of

            name = getattr(policy, "name", None)
            label = name if isinstance(name, str) else class_of(policy).__name__
            taken[label] += 1
            label += f"#{taken[label]}" if taken[label] > 1 else ""
            self._given[f"@{label}"] = self._recipes.given(label, policy)
            return f"@{label}"

        return [one if isinstance(one, str) else stand_in(one) for one in policies]

    def name_scheduler(self, scheduler: str | Client | None) -> str | None:
        if scheduler is None or isinstance(scheduler, str):
            return scheduler
        if not hasattr(scheduler, "submit"):
            raise UsageError("give a scheduler's address, or a distributed.Client")
        if scheduler.status != "running":
            raise UsageError("the client is closed")
        self._client = scheduler
        return "client"

    def policy(self, typed: str, folder: Path) -> Recipe | str | None:
        """Text is why it is refused. With None, it is left to the native side."""
        if typed in self._given:
            return self._given[typed]
        name, _, settings = (part.strip() for part in typed.partition(":"))
        if (plain := name.lower().replace("_", "-")) in LEARNERS:
            name = plain
        elif "." not in name or not all(map(str.isidentifier, name.split("."))):
            return None
        try:
            return self._recipes.named(name, settings, folder)
        except UsageError as error:
            return str(error)

    def connect(self, address: str) -> Cluster:
        try:
            from ._cluster import Cluster, connect
        except ModuleNotFoundError as error:
            advice = 'install failfirst with its "dask" extra'
            raise UsageError(f"a scheduler needs {error.name}; {advice}") from error
        client = self._client or self.enter_context(connect(address))
        return self.enter_context(Cluster(client, self.log))

    @functools.cached_property
    def _recipes(self) -> Recipes:
        # They need NumPy, which takes longer to import than `order` takes to run.
        from ._recipes import Recipes

        return self.enter_context(Recipes())
