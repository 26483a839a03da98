"""A pytest plugin, written by failfirst, that runs tests in the order of pytest.json."""

from __future__ import annotations

import functools
import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from _pytest.config.findpaths import load_config_dict_from_file

HERE = Path(__file__).parent
PLAN = json.loads((HERE / "pytest.json").read_text(encoding="utf-8"))
NEW = -1


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Restore the project's `pythonpath`, which was overridden to find this plugin.

    No hook comes earlier than this one.
    """
    config = pluginmanager.get_plugin("pytestconfig")
    if isinstance(config, pytest.Config):
        base = config.inipath.parent if config.inipath else config.invocation_params.dir
        sys.path[:0] = [str(base / path) for path in own_pythonpath(config)]


def own_pythonpath(config: pytest.Config) -> list[str]:
    overrides = config.known_args_namespace.override_ini or []
    given = [
        each.partition("=")[2] for each in overrides if each.startswith("pythonpath=")
    ]
    if len(given) > 1:
        return shlex.split(given[-2])
    settings = load_config_dict_from_file(config.inipath) if config.inipath else None
    setting: object = (settings or {}).get("pythonpath")
    # From pytest 9, a setting is wrapped.
    paths = getattr(setting, "value", setting)
    if isinstance(paths, str):
        return shlex.split(paths)
    return paths if isinstance(paths, list) else []


def spellings(file: str, within: str) -> Iterator[str]:
    """What the test may be listed or recorded as, and then its function, classes and file."""
    path, bracket, parameters = within.partition("[")
    module = file.removesuffix(".py").replace("/", ".")
    *classes, function = path.split("::")
    for case in (function + bracket + parameters, function):
        yield "::".join([file, *classes, case])
        yield ".".join([module, *classes]) + "::" + case
    for depth in range(len(classes), -1, -1):
        yield "::".join([file, *classes[:depth]])
        yield ".".join([module, *classes[:depth]])
    for folder in Path(file).parents:
        yield folder.as_posix()


def tidied(name: str) -> str:
    """The name with its path as pytest spells it, without `./` or a last slash."""
    path, colons, rest = name.partition("::")
    return Path(path).as_posix() + colons + rest


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> None:
    ranks: dict[str, int | None] = dict.fromkeys(map(tidied, PLAN["left_out"]))
    ranks.update((tidied(name), rank) for rank, name in enumerate(PLAN["order"]))

    @functools.cache
    def paths_of(file: Path) -> tuple[str, str]:
        try:
            nearby = Path(os.path.relpath(file, config.invocation_params.dir))
        except ValueError:  # It is on another drive.
            nearby = file
        return nearby.as_posix(), file.as_posix()

    def rank_of(item: pytest.Item) -> int | None:
        # A report's ids start from the root folder, a log's from here, and a list's anywhere.
        rooted, _, rest = item.nodeid.partition("::")
        for file in dict.fromkeys([rooted, *paths_of(item.path)]):
            for name in spellings(file, rest):
                if name in ranks:
                    return ranks[name]
        return None if PLAN["only_listed"] else NEW

    ranked = [(rank_of(item), item) for item in items]
    kept = [(rank, item) for rank, item in ranked if rank is not None]
    if len(kept) < len(items):
        config.hook.pytest_deselected(
            items=[item for rank, item in ranked if rank is None]
        )
    items[:] = [item for _, item in sorted(kept, key=lambda pair: pair[0])]


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A shard whose tests have all been deleted has not failed."""
    is_filtered = PLAN["only_listed"] or PLAN["left_out"]
    if is_filtered and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK
