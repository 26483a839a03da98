"""Generates the random commits of one build. A fault replaces one harmless edit."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from edits import Line, Lines, add_test, pad, rewrite, sites

SHARES = {"library": 0.6, "test": 0.2, "docs": 0.2}


class File(NamedTuple):
    """A file that commits may edit. `heat` is its relative chance of being edited."""

    kind: str
    heat: float
    lines: Lines


Tree = dict[str, File]


def load(rng: Random, root: Path, library: str) -> Tree:
    """Read the files that commits may edit.

    Large files tend to be edited more often, as in real projects.
    """
    patterns = [("library", f"{library}/**/*.py"), ("test", "tests/test_*.py")]
    tree = {}
    for kind, pattern in [*patterns, ("docs", "README*"), ("docs", "docs/*.rst")]:
        for path in sorted(root.glob(pattern)):
            # End with a line break, or lines added later would be misnumbered.
            whole = path.read_bytes().removesuffix(b"\n") + b"\n"
            lines = [Line(text) for text in whole.splitlines(keepends=True)]
            if (
                kind == "docs"
                or len({old.lineno for old, _ in sites(lines, kind == "test")}) > 4
            ):
                heat = len(lines) ** 0.5 * rng.lognormvariate(0, 1)
                tree[path.relative_to(root).as_posix()] = File(kind, heat, lines)
    return tree


def pick(rng: Random, tree: Tree, kind: str) -> str:
    paths = [path for path in tree if tree[path].kind == kind]
    return rng.choices(paths, [tree[path].heat for path in paths])[0]


def choose_files(rng: Random, tree: Tree, victim: str) -> list[str]:
    """Choose the files of one commit, including `victim` if it is to get a fault."""
    if rng.random() < 0.03:  # A sweeping commit, which edits many files.
        paths = rng.sample(list(tree), rng.randint(len(tree) // 4, len(tree) // 2))
    else:
        kinds = rng.choices(
            list(SHARES), list(SHARES.values()), k=1 + int(rng.expovariate(0.8))
        )
        paths = [pick(rng, tree, kind) for kind in kinds]
    paths[0] = victim or paths[0]
    # People often edit a module together with the tests named after it.
    mirrors = [f"tests/test_{Path(path).name}" for path in paths]
    paths += [path for path in mirrors if path in tree and rng.random() < 0.25]
    return list(dict.fromkeys(paths))


def draw(
    rng: Random, tree: Tree, build: int, faulty: bool, fix_by: int
) -> tuple[list[Tree], str, int]:
    """Generate a build's commits.

    Return the tree after each commit, the path of the file that got a fault (empty if
    none did), and the index of the commit that seeded it.
    """
    count = rng.choices([1, 2, 3], [5, 3, 2])[0]
    fault_at, fix_at = rng.randrange(count), rng.randrange(count)
    trees, seeded = [], ""
    for index in range(count):
        tree = {path: file._replace(lines=file.lines[:]) for path, file in tree.items()}
        if index == fix_at:
            for _, _, lines in tree.values():
                lines[:] = [Line(x.fix) if 0 < x.due <= fix_by else x for x in lines]
        victim, due = "", 0
        if faulty and index == fault_at:
            victim = seeded = pick(
                rng, tree, "test" if rng.random() < 1 / 6 else "library"
            )
            due = fix_by + rng.randint(1, 4)
        for path in choose_files(rng, tree, victim):
            kind, _, lines = tree[path]
            if kind == "docs":
                lines += [Line(b"\nNote %d.\n" % rng.randrange(1000))] * rng.randint(
                    1, 4
                )
                continue
            rewrite(rng, lines, kind == "test", due if path == victim else 0)
            pad(rng, lines, kind == "test")
            if kind == "test" and rng.random() < 0.25:
                add_test(rng, lines, f"_added{build}_{index}")
        if rng.random() < 0.015 and (path := pick(rng, tree, "test")) != seeded:
            tree[f"{path.removesuffix('.py')}_{build}.py"] = tree.pop(path)
        trees.append(tree)
    return trees, seeded, fault_at
