"""Makes random edits to one Python file: seeded faults, harmless changes and new tests.

Lines are bytes, because `ast` counts columns in bytes.
"""

import ast
from collections.abc import Iterator
from random import Random
from typing import NamedTuple


class Line(NamedTuple):
    """A source line. If faulty, it holds its fixed text and the build that fixes it.

    Keeping the fix with the line lets it survive other edits and renames.
    """

    text: bytes
    fix: bytes = b""
    due: int = 0


Lines = list[Line]

PAIRS = [(ast.Eq, ast.NotEq), (ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.In, ast.NotIn)]
COMPARISONS = (
    dict(PAIRS) | {b: a for a, b in PAIRS} | {ast.Is: ast.IsNot, ast.IsNot: ast.Is}
)
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult}


def parse(lines: Lines) -> ast.Module:
    return ast.parse(b"".join(line.text for line in lines))


def inside(node: ast.AST, scope: type, within: bool = False) -> Iterator[ast.AST]:
    """Yield the nodes inside any node of type `scope`.

    F-strings are skipped, since their positions are unreliable.
    """
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.JoinedStr):
            if within:
                yield child
            yield from inside(child, scope, within or isinstance(child, scope))


def mutation(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """Return an expression of this node and a faulty replacement, if there is one."""
    match node:
        case ast.Compare(left, [op], right):
            return node, ast.Compare(left, [COMPARISONS[type(op)]()], right)
        case ast.BinOp(left, operator, other) if type(operator) in OPERATORS:
            return node, ast.BinOp(left, OPERATORS[type(operator)](), other)
        case ast.BoolOp(join, values):
            return node, ast.BoolOp(
                ast.Or() if isinstance(join, ast.And) else ast.And(), values
            )
        case ast.Constant(int(value)):
            return node, ast.Constant(
                not value if isinstance(value, bool) else value + 1
            )
        case ast.If(test) | ast.IfExp(test):
            return test, ast.UnaryOp(ast.Not(), test)
        case ast.Return(ast.expr() as result) if not isinstance(result, ast.Constant):
            return result, ast.Constant(None)
    return None


def sites(lines: Lines, is_test: bool) -> list[tuple[ast.expr, ast.expr]]:
    """Return the possible one-line mutations: in a test's asserts, or in functions."""
    nodes = inside(parse(lines), ast.Assert if is_test else ast.FunctionDef)
    return [
        (old, new)
        for old, new in filter(None, map(mutation, nodes))
        if old.lineno == old.end_lineno and not lines[old.lineno - 1].due
    ]


def rewrite(rng: Random, lines: Lines, is_test: bool, due: int) -> None:
    """Seed a fault to be fixed in build `due`. If that is 0, only add parentheses."""
    old, new = rng.choice(sites(lines, is_test))
    text = lines[old.lineno - 1].text
    start, end = old.col_offset, old.end_col_offset
    middle = ast.unparse(new).encode() if due else text[start:end]
    changed = b"%s(%s)%s" % (text[:start], middle, text[end:])
    lines[old.lineno - 1] = Line(changed, text, due)


def pad(rng: Random, lines: Lines, is_test: bool) -> None:
    """Add a few harmless lines: comments, statements with no effect, or docstrings."""
    places = []
    for node in inside(parse(lines), ast.FunctionDef):
        if isinstance(node, ast.Assign | ast.Return | ast.Assert | ast.Expr):
            indent = lines[node.lineno - 1].text[: node.col_offset]
            if not indent.isspace():
                continue
            if not (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            ):
                places.append((node.lineno - 1, indent + b"# Note %d.\n"))
                places.append(
                    (node.lineno - 1, indent + b"assert __name__, 'step %d'\n")
                )
            # A test's multi-line string may be its expected output, so leave it alone.
            elif not is_test and node.end_lineno != node.lineno:
                places.append((node.lineno, indent + b"See note %d.\n"))
    count = min(int(rng.expovariate(1 / 3)), len(places))
    for at, text in sorted(rng.sample(places, count), reverse=True):
        lines.insert(at, Line(text % rng.randrange(1000)))


def add_test(rng: Random, lines: Lines, suffix: str) -> None:
    """Copy a test under a new name, so that later faults can break the copy too."""
    functions = [
        node for node in parse(lines).body if isinstance(node, ast.FunctionDef)
    ]
    if tests := [node for node in functions if node.name.startswith("test")]:
        test = rng.choice(tests)
        if not any(line.due for line in lines[test.lineno - 1 : test.end_lineno]):
            test.name += suffix
            text = f"\n\n{ast.unparse(test)}\n".encode()
            lines += map(Line, text.splitlines(keepends=True))
