"""The commands as functions. A keyword that is None keeps the command's default."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, overload

from . import _native
from ._arguments import Dataset, Several, StrPath, as_list, command_line, path_or_table
from ._host import Host
from ._results import Scores, Step
from .errors import UsageError
from .policy import Policy

if TYPE_CHECKING:
    from distributed import Client

AnyPolicy: TypeAlias = str | Policy | type[Policy]
JsonObject: TypeAlias = dict[str, Any]


class AssemblyOptions(TypedDict, total=False):
    """The keywords that say how a history is assembled from a store."""

    config: StrPath | None
    granularity: str | None


class HarvestOptions(AssemblyOptions, total=False):
    """The keywords that say which jobs are harvested, and how."""

    since: str | date | None
    until: str | date | None
    branch: Several[str] | None
    workflow: Several[str] | None
    event: Several[str] | None
    max_builds: int | None
    artifact: Several[str] | None
    recheck: bool
    clone: bool | str | None
    api_url: str | None
    concurrency: int | None
    rate: int | None
    retries: int | None
    timeout: int | None


class MineOptions(HarvestOptions, total=False):
    """The further keywords of ``mine``."""

    store: StrPath | None
    project: str | None
    repo: StrPath | None
    observed_only: bool
    messages: bool
    runs: int | None
    seed: int | None


class ReplayOptions(AssemblyOptions, total=False):
    """The further keywords of ``replay``."""

    budget: Several[str] | None
    strategy: str | None
    overflow: str | None
    score: str | None
    score_from: str | int | None
    observed_only: bool
    runs: int | None
    seed: int | None
    orders: StrPath | None
    coverage: Several[StrPath] | None
    store: StrPath | None


class OrderOptions(AssemblyOptions, total=False):
    """The further keywords of ``order``."""

    variant: str | None
    budget: str | None
    strategy: str | None
    seed: int | None
    build: str | int | None
    shard: str | None
    plan: StrPath | None
    branch: str | None
    pull_request: int | None
    repo: StrPath | None
    base: str | None
    coverage: Several[StrPath] | None
    coverage_at: str | None
    rest: StrPath | None


def extract(*files: Several[StrPath], messages: bool = False) -> list[JsonObject]:
    """Returns the test results in logs, reports, folders or zips: a dict for each file."""
    paths = [path for some in files for path in as_list(some)]
    with Host() as host:
        return _run("extract", {"messages": messages}, paths, host)


def mine(
    source: StrPath,
    out: StrPath,
    *,
    policy: Several[AnyPolicy] | None = None,
    **options: Unpack[MineOptions],
) -> JsonObject:
    """Harvests a project, and writes its dataset, report and orders.

    If some jobs cannot be downloaded, it still writes the outputs, marked as
    incomplete, and then raises ``ServiceError``.
    """
    with Host() as host:
        names = _policy_names(policy, host)
        given = {"out": out, "policy": names, **_checked(MineOptions, options)}
        (mined,) = _run("mine", given, [source], host)
        return mined


def mine_corpus(
    projects: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    store: StrPath | None = None,
    scheduler: str | Client | None = None,
    **options: Unpack[HarvestOptions],
) -> list[JsonObject]:
    """Mines many sources, or those that a file lists, into one Parquet corpus.

    Returns each project's row of the catalog. A project that failed has its ``problem``
    there, and the call raises only if they all failed. If some of a project's jobs
    cannot be downloaded, it writes the corpus and then raises ``ServiceError``.
    """
    is_list_file = isinstance(projects, str | os.PathLike)
    with Host() as host:
        given = {
            "corpus": True,
            "from": projects if is_list_file else None,
            "out": out,
            "store": store,
            "scheduler": host.name_scheduler(scheduler),
            **_checked(HarvestOptions, options),
        }
        return _run("mine", given, [] if is_list_file else as_list(projects), host)


def replay(
    dataset: Several[Dataset] | None = None,
    *,
    policy: Several[AnyPolicy] | None = None,
    **options: Unpack[ReplayOptions],
) -> list[Scores]:
    """Scores policies on past builds. With no dataset, it reads the store.

    Returns a dict for each dataset, policy, budget, strategy and variant.
    """
    with Host() as host:
        datasets = [path_or_table(one) for one in _nonempty_list("dataset", dataset)]
        names = _policy_names(policy, host)
        given = {"policy": names, **_checked(ReplayOptions, options)}
        given["budget"] = _nonempty_list("budget", options.get("budget"))
        return _native.replay(command_line(given), datasets, host)


@overload
def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: Literal[False] = False,
    **options: Unpack[OrderOptions],
) -> list[str]: ...


@overload
def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: Literal[True],
    **options: Unpack[OrderOptions],
) -> list[Step]: ...


def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: bool = False,
    **options: Unpack[OrderOptions],
) -> list[str] | list[Step]:
    """Returns the next build's tests in order or, with ``explain``, a dict for each.

    ``tests`` are names, or the path of a file of them. Unlike the command, it raises if
    the store cannot be read, unless ``strict`` is false.
    """
    with Host() as host:
        is_list = tests is not None and not isinstance(tests, str | os.PathLike)
        given = {
            "store": store,
            "tests": None if is_list else tests,
            "policy": _policy_names(policy, host),
            "strict": strict,
            "explain": explain,
            **_checked(OrderOptions, options),
        }
        names = as_list(tests) if is_list else None
        steps = _native.order(command_line(given), names, host)
    return steps if explain else [step["test"] for step in steps if step["runs"]]


def experiment(
    plan: StrPath,
    out: StrPath,
    *,
    data: StrPath | None = None,
    scheduler: str | Client | None = None,
) -> JsonObject:
    """Runs a plan's grid of replays, and writes its statistics, tables and report."""
    with Host() as host:
        given = {"out": out, "data": data, "scheduler": host.name_scheduler(scheduler)}
        (done,) = _run("experiment", given, [plan], host)
        return done


def _run(
    command: str, options: dict[str, Any], operands: list[StrPath], host: Host
) -> list[JsonObject]:
    """Runs a command in this process, and returns the lines that ``--json`` prints."""
    printed = _native.call([command, *command_line(options, operands)], host)
    return [json.loads(line) for line in printed.splitlines()]


def _policy_names(policy: Several[AnyPolicy] | None, host: Host) -> list[str]:
    """Returns the value of ``--policy`` for each policy."""
    return host.name_policies(_nonempty_list("policy", policy))


def _nonempty_list(keyword: str, given: object) -> list[Any]:
    """Returns a keyword's values as a list, which is empty for None.

    An empty list is refused. It may come from a glob that matched nothing, and must not
    be taken for the default.
    """
    if given is None:
        return []
    if not (found := as_list(given)):
        raise UsageError(f"{keyword} lists nothing; give at least one")
    return found


def _checked(known: type, options: Any) -> dict[str, Any]:
    """Returns the options, or raises if the TypedDict ``known`` lacks one of them."""
    for keyword in options:
        if keyword not in known.__annotations__:
            choices = ", ".join(known.__annotations__)
            raise TypeError(f"unexpected keyword {keyword!r}; the others are {choices}")
    return dict(options)
