"""A pytest plugin, written by failfirst, that orders and filters as pytest.json says.

It reports what ran in outcome.json. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config.findpaths import load_config_dict_from_file

HERE = Path(__file__).parent
PLAN = json.loads((HERE / "pytest.json").read_text(encoding="utf-8"))
NOTHING_YET = {"moved": False, "ran": 0, "elsewhere": 0}
# Options that shuffle the tests, or choose them by position or by the last run's
# results. With any of these, no test is moved.
OPTIONS_WITH_OWN_ORDER = (
    "lf",
    "failedfirst",
    "newfirst",
    "stepwise",
    "randomly_reorganize",
    "random_order_enabled",
    "splits",
    "test-group-count",
)


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Restore the project's `pythonpath`, which was overridden to find this plugin.

    No hook comes earlier than this one, so it also reports that the plugin was loaded.
    """
    if "PYTEST_XDIST_WORKER" not in os.environ:
        write_outcome(NOTHING_YET)
    config = pluginmanager.get_plugin("pytestconfig")
    if isinstance(config, pytest.Config):
        base = config.inipath.parent if config.inipath else config.invocation_params.dir
        sys.path[:0] = [str(base / path) for path in own_pythonpath(config)]


def write_outcome(outcome: dict[str, Any]) -> None:
    (HERE / "outcome.json").write_text(json.dumps(outcome), "utf-8")


def own_pythonpath(config: pytest.Config) -> list[str]:
    """Return the `pythonpath` setting that the project has without our override."""
    overrides = config.known_args_namespace.override_ini or []
    given = [
        each.partition("=")[2] for each in overrides if each.startswith("pythonpath=")
    ]
    if len(given) > 1:
        return shlex.split(given[-2])
    settings = load_config_dict_from_file(config.inipath) if config.inipath else None
    setting: object = (settings or {}).get("pythonpath")
    # From pytest 9, a setting is an object that holds its value.
    paths = getattr(setting, "value", setting)
    if isinstance(paths, str):
        return shlex.split(paths)
    return paths if isinstance(paths, list) else []


def pytest_sessionstart(session: pytest.Session) -> None:
    """Register late, so that our hook wraps those of every other plugin."""
    session.config.pluginmanager.register(Order(session.config))
    # Hide our arguments, since a test of a command line may parse sys.argv.
    sys.argv[:] = [word for word in sys.argv if word not in PLAN["arguments"]]


def module_of(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def spellings(file: str, within: str) -> Iterator[str]:
    """Yield each name that can refer to a test, most specific first.

    After the test's own names come those of its function, classes, file and folders.
    """
    path, bracket, parameters = within.partition("[")
    module = module_of(file)
    *classes, function = path.split("::")
    for case in (function + bracket + parameters, function):
        yield ".".join([module, *classes]) + "::" + case
        yield "::".join([file, *classes, case])
    for depth in range(len(classes), -1, -1):
        yield "::".join([file, *classes[:depth]])
        yield ".".join([module, *classes[:depth]])
    for folder in Path(file).parents:
        yield folder.as_posix()
        yield module_of(folder.as_posix())


def tidied(name: str) -> str:
    """Normalize the path in a name as pytest does: no `./`, and no trailing slash."""
    path, colons, rest = name.partition("::")
    is_path = "/" in path or os.sep in path
    return Path(path).as_posix() + colons + rest if is_path else name


def file_of(node_id: str) -> str:
    return node_id.partition("::")[0]


def is_in_shard(file: str) -> bool:
    """Whether a file is in this shard. The hash must match failfirst's own."""
    index, count = PLAN["shard"] or (0, 1)
    digest = hashlib.sha256(module_of(file).encode()).digest()
    return bool(int.from_bytes(digest[:8], "big") % count == index)


def fixture_packages(item: pytest.Item) -> set[str]:
    """Return the packages whose package-scoped fixtures the item uses.

    pytest tears those fixtures down whenever it leaves the package.
    """
    info = getattr(item, "_fixtureinfo", None)
    fixtures = [each[-1] for each in info.name2fixturedefs.values()] if info else []
    return {each.baseid for each in fixtures if each.scope == "package"}


class Order:
    """The hooks that sort and filter the collected tests, and report the outcome.

    Sorting comes before the other plugins' turn, so that their ordering rules still
    hold. Filtering comes after it.
    """

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.is_parallel = hasattr(config, "workerinput") or (
            config.pluginmanager.has_plugin("dsession")
        )
        has_own_order = any(
            getattr(config.option, name, None) for name in OPTIONS_WITH_OWN_ORDER
        )
        self.moves = PLAN["moves"] and not has_own_order
        order = [tidied(name) for name in PLAN["order"]]
        # New tests go after the failing ones, and before all others.
        self.new_rank = PLAN["failing"] - 0.5
        self.last_rank = PLAN["leading"] if self.is_parallel else len(order)
        # The rank of each name in the plan. None means that the test is left out.
        self.ranks: dict[str, float | None] = dict.fromkeys(
            map(tidied, PLAN["left_out"])
        )
        self.ranks.update((tidied(name), self.new_rank) for name in PLAN["unranked"])
        self.ranks.update(
            (name, min(rank, self.last_rank)) for rank, name in enumerate(order)
        )
        self.functions = {name.partition("[")[0] for name in order}
        # The best rank of any test in each file, class and package of the order.
        self.holders: dict[str, float] = {}
        for rank, name in enumerate(order):
            holder = file_of(name)
            while holder and holder not in self.holders:
                self.holders[holder] = min(rank, self.last_rank)
                holder = "" if holder.endswith(".py") else holder.rpartition(".")[0]
        self.paths: dict[Path, list[str]] = {}

        self.outcome: dict[str, Any] = {**NOTHING_YET, "has_own_order": has_own_order}
        self.failed: dict[str, set[str]] = {}
        self.skipped: Counter[str] = Counter()
        self.skipped_at_run_time: set[str] = set()

        self.largest_first = getattr(config.option, "loadscopereorder", False) and (
            config.getoption("dist").startswith(("loadfile", "loadscope"))
        )
        if self.moves and config.pluginmanager.has_plugin("dsession"):
            # The workers sort the tests. Keep xdist from undoing that by putting the
            # files with the most tests first.
            config.option.loadscopereorder = False
            self.note_moved()

    def note_moved(self) -> None:
        """Report that tests moved, and stop at the first failure if the plan allows."""
        self.outcome["moved"] = True
        self.write_outcome()
        if PLAN["stops_early"]:
            self.config.option.maxfail = 1
            distributor = self.config.pluginmanager.get_plugin("dsession")
            if distributor:
                distributor.maxfail = 1

    def files_of(self, item: pytest.Item) -> list[str]:
        """Return each spelling of the path of an item's file.

        Reports have paths from pytest's root folder, logs have them from the working
        folder, and a user's list may have absolute ones.
        """
        path = item.path
        if path not in self.paths:
            files = [file_of(item.nodeid), self.nearby(path), path.as_posix()]
            self.paths[path] = list(dict.fromkeys(files))
        return self.paths[path]

    def names_of(self, item: pytest.Item) -> Iterator[str]:
        for file in self.files_of(item):
            yield from spellings(file, item.nodeid.partition("::")[2])

    def nearby(self, file: Path) -> str:
        """Return a file's path relative to the working folder."""
        try:
            path = os.path.relpath(file, self.config.invocation_params.dir)
        except ValueError:  # It is on another drive.
            return file.as_posix()
        return Path(path).as_posix()

    def known_name(self, item: pytest.Item) -> str | None:
        """Return the most specific name under which the plan has this item, if any."""
        return next((name for name in self.names_of(item) if name in self.ranks), None)

    def is_new(self, item: pytest.Item) -> bool:
        """Whether the history lacks this test's function, and it is not marked as skipped."""
        is_known = any(name in self.functions for name in self.names_of(item))
        return not is_known and not item.get_closest_marker("skip")

    def rank_of(self, functions: list[pytest.Item]) -> float:
        """Return a unit's rank, given one of its items for each test function."""
        first = functions[0]
        ranks = []
        if not PLAN["moves_cases"]:
            names = [
                name
                for file in self.files_of(first)
                for name in (file, module_of(file))
            ]
            ranks = [self.holders[name] for name in names if name in self.holders]
        if not ranks and (name := self.known_name(first)):
            rank = self.ranks[name]
            ranks = [self.last_rank if rank is None else rank]
        # Tests that the user's options deselect are never recorded, so they would
        # always look new.
        option = self.config.option
        is_filtered = option.keyword or option.markexpr or option.deselect
        may_have_new = not ranks or not (is_filtered or PLAN["only_listed"])
        if may_have_new and any(map(self.is_new, functions)):
            ranks.append(self.new_rank)
        return min(ranks, default=self.last_rank)

    def sort(self, items: list[pytest.Item]) -> None:
        """Sort the items by their unit's rank, keeping the order within each unit."""
        units: dict[str, list[pytest.Item]] = {}
        # A function can have thousands of parameter sets, so one item represents it.
        functions: dict[str, dict[str, pytest.Item]] = {}
        for item in items:
            node_id = item.nodeid
            unit = node_id if PLAN["moves_cases"] else file_of(node_id)
            units.setdefault(unit, []).append(item)
            functions.setdefault(unit, {})[node_id.partition("[")[0]] = item
        samples = {unit: list(own.values()) for unit, own in functions.items()}
        ranks = {unit: self.rank_of(own) for unit, own in samples.items()}

        # A package with package-scoped fixtures moves whole, to its best file's rank.
        sampled = (item for own in samples.values() for item in own)
        packages = sorted({name for item in sampled for name in fixture_packages(item)})
        holders = {
            unit: [name for name in packages if unit.startswith(name + "/")]
            for unit in units
        }
        keys: dict[str, tuple[float, int, int]] = {}
        for place, (unit, own) in enumerate(units.items()):
            key = (ranks[unit], -len(own) if self.largest_first else 0, place)
            for name in [*holders[unit], unit]:
                keys[name] = min(key, keys.get(name, key))
        order = sorted(
            units, key=lambda unit: [keys[name] for name in [*holders[unit], unit]]
        )
        moved = [item for unit in order for item in units[unit]]
        if moved != items:
            items[:] = moved
            self.note_moved()

    def filter(self, items: list[pytest.Item]) -> None:
        """Deselect the items that the plan leaves out or assigns to another shard."""
        files = {file_of(item.nodeid) for item in items}
        shard = set(filter(is_in_shard, files))
        has_names = PLAN["only_listed"] or PLAN["left_out"]
        kept, dropped = [], []
        for item in items:
            name = self.known_name(item) if has_names else None
            is_left_out = name is not None and self.ranks[name] is None
            is_elsewhere = is_left_out or file_of(item.nodeid) not in shard
            is_unnamed = name is None and PLAN["only_listed"]
            # Tests that the plan does not name belong to the first shard, unless the
            # user listed the tests.
            is_first_shards = is_unnamed and not PLAN["is_listed"]
            self.outcome["elsewhere"] += is_elsewhere or is_first_shards
            if is_elsewhere or is_unnamed:
                dropped.append(item)
            else:
                kept.append(item)
        if dropped:
            self.config.hook.pytest_deselected(items=dropped)
            items[:] = kept

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """In a preview, skip the files that it does not run, to save importing them."""
        if not PLAN["is_preview"] or collection_path.suffix != ".py":
            return None
        stem = collection_path.stem
        is_needed = stem == "__init__" or any(stem in name for name in self.functions)
        return None if is_needed else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        if self.moves:
            self.sort(items)
        yield
        if PLAN["only_listed"] or PLAN["left_out"] or PLAN["shard"]:
            self.filter(items)
        self.outcome["ran"] = len(items)
        self.write_outcome()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """Note whether a skip came from the test or a fixture, and not from a mark."""
        report = (yield).get_result()
        if not report.skipped or not call.excinfo:
            return
        raised_in = call.excinfo.traceback[-1].frame.f_globals.get("__name__")
        is_marked_xfail = hasattr(report, "wasxfail") and not isinstance(
            call.excinfo.value, pytest.xfail.Exception
        )
        is_by_mark = raised_in == "_pytest.skipping" or is_marked_xfail
        report.failfirst_run_time = not is_by_mark

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file = file_of(report.nodeid)
        if report.failed:
            self.failed.setdefault(file, set()).add(report.nodeid)
        elif report.skipped:
            self.skipped[file] += 1
            if getattr(report, "failfirst_run_time", False):
                self.skipped_at_run_time.add(file)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        counts = getattr(node, "workeroutput", {}).get("failfirst", {})
        self.outcome.update(counts)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workeroutput"):
            counts = {name: self.outcome[name] for name in ("ran", "elsewhere")}
            self.config.workeroutput["failfirst"] = counts
        # `--lf` and `--ff` use the cache, so a discarded run must not write to it.
        is_cut_short = PLAN["stops_early"] and self.outcome["moved"] and self.failed
        if (PLAN["is_preview"] or is_cut_short) and hasattr(self.config, "cache"):
            self.config.cache.set = lambda key, value: None  # type: ignore[method-assign]
        # Running no test is not an error if other jobs have the tests.
        is_empty = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if is_empty and self.outcome["elsewhere"]:
            session.exitstatus = pytest.ExitCode.OK
        self.outcome["failed"] = [[file, len(ids)] for file, ids in self.failed.items()]
        self.outcome["skipped"] = [
            [file, self.skipped[file]] for file in sorted(self.skipped_at_run_time)
        ]
        self.write_outcome()

    def write_outcome(self) -> None:
        if not hasattr(self.config, "workerinput"):
            write_outcome(self.outcome)
