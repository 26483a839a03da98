"""Runs tasks on Dask's workers. A task is JSON, which the native module writes and reads."""

import itertools
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Self

import distributed

from . import _native
from ._host import Host
from .errors import Error, ServiceError, UsageError

_CONNECT_SECONDS = 10
_LOST = "the scheduler was lost or gave up; run this again, and it goes on from here"
_POLL_SECONDS = 0.02
_POLLS_PER_WORKER_CHECK = 100


def connect(address: str) -> distributed.Client:
    """Connects to the Dask scheduler at an address."""
    if not address.strip():
        # Dask would start a cluster of its own.
        raise UsageError("the scheduler's address is empty")
    try:
        return distributed.Client(
            address, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except ValueError as error:
        problem = f"the scheduler's address is wrong ({error})"
        raise UsageError(f"{problem}; give it as tcp://HOST:PORT") from error
    except OSError as error:
        advice = "check the address, and that `dask scheduler` runs there"
        raise ServiceError(f"no scheduler answers at {address}; {advice}") from error


class Cluster:
    """Submits one call's tasks, relays their messages, and cancels the rest on exit."""

    def __init__(
        self, client: distributed.Client, log: Callable[[str, str], object]
    ) -> None:
        self._client, self._log = client, log
        self._topic = f"failfirst-{uuid.uuid4().hex}"
        self._unfinished: dict[distributed.Future, int] = {}

    def __enter__(self) -> Self:
        self._client.subscribe_topic(self._topic, lambda event: self._log(*event[1]))
        return self

    def __exit__(self, *_: object) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._unfinished))
            self._client.unsubscribe_topic(self._topic)

    def capacity(self) -> int:
        """Returns how many tasks the workers can run at once."""
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise ServiceError(_LOST) from error

    def run(self, tasks: list[str]) -> Iterator[tuple[int, str | None]]:
        """Yields each task's index as it ends, with its error message if it failed."""
        if not tasks:
            return
        futures = self._client.map(work, tasks, topic=self._topic, pure=False)
        self._unfinished = {future: index for index, future in enumerate(futures)}
        ended = distributed.as_completed(futures, loop=self._client.loop)
        while self._unfinished:
            self._wait_for(ended)
            future = next(ended)
            problem = _problem(future)
            index = self._unfinished.pop(future)
            # Otherwise Dask would run the task again if its worker died.
            future.release()
            yield index, problem

    def _wait_for(self, ended: distributed.as_completed) -> None:
        """Waits for a task to end, with a note whenever the cluster has no worker."""
        had_workers = True
        for polls in itertools.count(1):
            if ended.has_ready():
                return
            time.sleep(_POLL_SECONDS)
            if polls % _POLLS_PER_WORKER_CHECK == 0 and not ended.has_ready():
                has_workers = self.capacity() > 0
                if had_workers and not has_workers:
                    self._log("note", "the scheduler has no worker; waiting for one")
                had_workers = has_workers


def _problem(future: distributed.Future) -> str | None:
    """Returns the error message of a task that has ended, or None if it succeeded."""
    try:
        problem: str | None = future.result()
    except CancelledError as error:
        raise ServiceError(_LOST) from error
    except distributed.KilledWorker:
        return "each worker that tried it died, perhaps for lack of memory"
    return problem


def work(task: str, topic: str) -> str | None:
    """Runs one task on a worker, and returns its error message if it fails.

    The error is text, since an exception may not survive being pickled.
    """
    worker: Any = distributed.get_worker()
    key = worker.get_current_task()

    def check() -> None:
        # Dask cannot stop a thread, and a harvest would use up the rate limit for hours.
        if worker.state.tasks[key].state == "cancelled":
            raise Error("it was cancelled")

    def log(level: str, message: str) -> None:
        worker.log_event(topic, (level, message))

    try:
        with Host(log, check) as host:
            _native.run_task(task, host)
    except Error as error:
        return str(error)
    except (Exception, SystemExit):  # noqa: BLE001 - a policy can raise anything
        return traceback.format_exc().rstrip()
    return None
