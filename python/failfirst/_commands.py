"""The commands as functions. A keyword that is None leaves the command's default."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, overload

from . import _native
from ._arguments import Dataset, Several, StrPath, path_or_table, several, words
from ._host import Host
from ._results import Scores, Step
from .errors import UsageError
from .policy import Policy

if TYPE_CHECKING:
    from distributed import Client

AnyPolicy: TypeAlias = str | Policy | type[Policy]
Line: TypeAlias = dict[str, Any]


class Rules(TypedDict, total=False):
    config: StrPath | None
    granularity: str | None


class Fetching(Rules, total=False):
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


class Mining(Fetching, total=False):
    store: StrPath | None
    project: str | None
    repo: StrPath | None
    runs: int | None
    seed: int | None


class Replaying(Rules, total=False):
    budget: Several[str] | None
    strategy: str | None
    overflow: str | None
    score: str | None
    score_from: str | int | None
    runs: int | None
    seed: int | None
    orders: StrPath | None
    coverage: Several[StrPath] | None
    store: StrPath | None


class Ordering(Rules, total=False):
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


def extract(*files: Several[StrPath]) -> list[Line]:
    """The results in logs, reports, folders or zips: a dict a file."""
    paths = [path for some in files for path in several(some)]
    with Host() as host:
        return _run("extract", {}, paths, host)


def mine(
    source: StrPath,
    out: StrPath,
    *,
    policy: Several[AnyPolicy] | None = None,
    **options: Unpack[Mining],
) -> Line:
    """The main job: harvests a project, and writes its dataset, report and orders.

    If the service fails to give some jobs, it writes them all the same, marked as
    incomplete, and then raises ``ServiceError``.
    """
    with Host() as host:
        given = {"out": out, "policy": _named(policy, host), **_only(Mining, options)}
        (mined,) = _run("mine", given, [source], host)
        return mined


def mine_corpus(
    projects: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    store: StrPath | None = None,
    scheduler: str | Client | None = None,
    **options: Unpack[Fetching],
) -> list[Line]:
    """Mines many sources, or those that a file lists, into one Parquet corpus.

    Gives each project's row of the catalog. One that failed has its ``problem`` there,
    and it is an error only if they all did. If a partition lacks jobs that its service
    failed to give, it writes the corpus and then raises ``ServiceError``.
    """
    is_list_file = isinstance(projects, str | os.PathLike)
    with Host() as host:
        given = {
            "corpus": True,
            "from": projects if is_list_file else None,
            "out": out,
            "store": store,
            "scheduler": host.name_scheduler(scheduler),
            **_only(Fetching, options),
        }
        return _run("mine", given, [] if is_list_file else several(projects), host)


def replay(
    dataset: Several[Dataset] | None = None,
    *,
    policy: Several[AnyPolicy] | None = None,
    **options: Unpack[Replaying],
) -> list[Scores]:
    """Scores policies: a dict for each dataset, policy, budget, strategy and variant."""
    with Host() as host:
        datasets = [path_or_table(one) for one in _some("dataset", dataset)]
        given = {"policy": _named(policy, host), **_only(Replaying, options)}
        given["budget"] = _some("budget", options.get("budget"))
        return _native.replay(words(given), datasets, host)


@overload
def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: Literal[False] = False,
    **options: Unpack[Ordering],
) -> list[str]: ...


@overload
def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: Literal[True],
    **options: Unpack[Ordering],
) -> list[Step]: ...


def order(
    store: StrPath | None = None,
    *,
    tests: Iterable[str] | os.PathLike[str] | None = None,
    policy: AnyPolicy | None = None,
    strict: bool = True,
    explain: bool = False,
    **options: Unpack[Ordering],
) -> list[str] | list[Step]:
    """The next build's tests, in order. With ``explain``, a dict for each.

    ``tests`` are names, or the path of a file of them. Unlike the command, it raises if
    the store cannot be read, unless ``strict`` is false.
    """
    with Host() as host:
        is_list = tests is not None and not isinstance(tests, str | os.PathLike)
        given = {
            "store": store,
            "tests": None if is_list else tests,
            "policy": _named(policy, host),
            "strict": strict,
            "explain": explain,
            **_only(Ordering, options),
        }
        steps = _native.order(words(given), several(tests) if is_list else None, host)
    return steps if explain else [step["test"] for step in steps if step["runs"]]


def experiment(
    plan: StrPath, out: StrPath, *, scheduler: str | Client | None = None
) -> Line:
    """Runs a plan's grid of replays, and writes its statistics, tables and report."""
    with Host() as host:
        given = {"out": out, "scheduler": host.name_scheduler(scheduler)}
        (done,) = _run("experiment", given, [plan], host)
        return done


def _run(
    command: str, options: dict[str, Any], operands: list[StrPath], host: Host
) -> list[Line]:
    """Runs a command in this process, and returns the lines that ``--json`` prints."""
    printed = _native.call([command, *words(options, operands)], host)
    return [json.loads(line) for line in printed.splitlines()]


def _named(policy: Several[AnyPolicy] | None, host: Host) -> list[str]:
    return host.name_policies(_some("policy", policy))


def _some(keyword: str, given: object) -> list[Any]:
    """An empty list, as from a glob that matched nothing, must not pass for the default."""
    if given is None:
        return []
    if not (found := several(given)):
        raise UsageError(f"{keyword} lists nothing; give at least one")
    return found


def _only(known: type, options: Any) -> dict[str, Any]:
    for keyword in options:
        if keyword not in known.__annotations__:
            choices = ", ".join(known.__annotations__)
            raise TypeError(f"unexpected keyword {keyword!r}; the others are {choices}")
    return dict(options)
