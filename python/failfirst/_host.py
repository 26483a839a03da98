"""What the native module needs from Python during a call: policies, a cluster and a log.

The native module calls these methods only on the thread that called it.
"""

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
    from ._policy_loader import PolicyLoader, PolicySpec


def to_logger(level: str, message: str) -> None:
    # Notes are logged as warnings too, since by default Python shows no lower level.
    logging.getLogger("failfirst").warning("%s: %s", level, message)


class Host(contextlib.ExitStack):
    """Serves one call of the native module, and cleans up after it.

    ``log`` receives each message's level and text. ``check`` is called many times a
    second, and stops the call by raising.
    """

    def __init__(
        self,
        log: Callable[[str, str], object] = to_logger,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self.log, self.check = log, check
        self._registered: dict[str, PolicySpec] = {}
        self._client: Client | None = None

    def name_policies(self, policies: list[Any]) -> list[str]:
        """Returns a name for each policy, to pass as ``--policy``.

        A class or an instance is registered as ``@LABEL``, which ``policy`` then finds.
        """
        taken = Counter(policy for policy in policies if isinstance(policy, str))

        def register(policy: Any) -> str:
            from ._policy_factory import class_of

            name = getattr(policy, "name", None)
            label = name if isinstance(name, str) else class_of(policy).__name__
            taken[label] += 1
            label += f"#{taken[label]}" if taken[label] > 1 else ""
            self._registered[f"@{label}"] = self._loader.from_object(label, policy)
            return f"@{label}"

        return [one if isinstance(one, str) else register(one) for one in policies]

    def name_scheduler(self, scheduler: str | Client | None) -> str | None:
        """Returns the value of ``--scheduler``, and keeps a client for ``connect``."""
        if scheduler is None or isinstance(scheduler, str):
            return scheduler
        if not hasattr(scheduler, "submit"):
            raise UsageError("give a scheduler's address, or a distributed.Client")
        if scheduler.status != "running":
            raise UsageError("the client is closed")
        self._client = scheduler
        return "client"

    def policy(self, text: str, folder: Path) -> PolicySpec | str | None:
        """Loads the Python policy that ``--policy`` or a plan names.

        Returns an error message if it is refused, or None if the name is not that of a
        Python policy.
        """
        if text in self._registered:
            return self._registered[text]
        name, _, settings = (part.strip() for part in text.partition(":"))
        if (plain := name.lower().replace("_", "-")) in LEARNERS:
            name = plain
        elif "." not in name or not all(map(str.isidentifier, name.split("."))):
            return None
        try:
            return self._loader.from_name(name, settings, folder)
        except UsageError as error:
            return str(error)

    def connect(self, address: str) -> Cluster:
        """Connects to a Dask scheduler, unless the caller gave a client."""
        try:
            from ._cluster import Cluster, connect
        except ModuleNotFoundError as error:
            advice = 'install failfirst with its "dask" extra'
            raise UsageError(f"a scheduler needs {error.name}; {advice}") from error
        client = self._client or self.enter_context(connect(address))
        return self.enter_context(Cluster(client, self.log))

    @functools.cached_property
    def _loader(self) -> PolicyLoader:
        # The loader needs NumPy, which takes longer to import than `order` takes to run.
        from ._policy_loader import PolicyLoader

        return self.enter_context(PolicyLoader())
