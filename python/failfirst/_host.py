"""What the native side asks Python for during one call. It asks on the calling thread."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import UsageError
from .learners import LEARNERS

if TYPE_CHECKING:
    from distributed import Client

    from ._cluster import Cluster
    from ._recipes import Recipe


def log(level: str, message: str) -> None:
    # Notes too, since Python shows nothing milder unless it is asked to.
    logging.getLogger("failfirst").warning("%s: %s", level, message)


class Host(contextlib.ExitStack):
    """``check`` is called many times a second, and stops the call by raising."""

    def __init__(
        self,
        tell: Callable[[str, str], object] = log,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self.tell, self.check = tell, check
        self._recipes: dict[str, Recipe] = {}
        self._clients: dict[str, Client] = {}

    def plainly(self, text: str) -> str:
        """A path or a message as the caller would know it."""
        return text

    def name_policy(self, policy: Any) -> str:
        """Gives what stands for a policy's name, class or instance on a command line."""
        if isinstance(policy, str):
            return policy
        kind = policy if isinstance(policy, type) else type(policy)
        name = getattr(policy, "name", None)
        label = name if isinstance(name, str) else kind.__name__
        twins = sum(key.rpartition("@")[0] == label for key in self._recipes)
        key = f"{label}@{twins + 1}"
        label = f"{label}#{twins + 1}" if twins else label
        self._recipes[key] = self._with_recipes().Recipe(label, policy, {})
        return key

    def name_scheduler(self, scheduler: str | Client | None) -> str | None:
        if scheduler is None or isinstance(scheduler, str):
            return scheduler
        if not hasattr(scheduler, "submit"):
            raise UsageError("give a scheduler's address, or a distributed.Client")
        self._clients["client"] = scheduler
        return "client"

    def policy(self, typed: str, folder: Path) -> Recipe | str | None:
        """Text is why it is refused. With None, it is left to the native side."""
        if typed in self._recipes:
            return self._recipes[typed]
        name, _, settings = typed.replace(" ", "").partition(":")
        if (plain := name.lower().replace("_", "-")) in LEARNERS:
            name = plain
        elif "." not in name or not all(map(str.isidentifier, name.split("."))):
            return None
        try:
            recipe: Recipe = self._with_recipes().named(name, settings, folder)
        except UsageError as error:
            return str(error)
        return recipe

    def connect(self, address: str) -> Cluster:
        try:
            from ._cluster import Cluster, connect
        except ModuleNotFoundError as error:
            advice = 'install failfirst with its "dask" extra'
            raise UsageError(f"a scheduler needs {error.name}; {advice}") from error
        client = self._clients.get(address) or self.enter_context(connect(address))
        return self.enter_context(Cluster(client, self.tell))

    def _with_recipes(self) -> Any:
        # They need NumPy, which takes longer to import than `order` takes to run.
        from . import _agent, _recipes

        self.callback(_agent.save_generators())
        return _recipes
