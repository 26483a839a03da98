"""The commands as functions, and the tables that they take and return."""

import datetime
import decimal
import json
import logging
import tempfile
import typing
from pathlib import Path

import duckdb
import failfirst
import numpy
import pandas
import polars
import pyarrow.parquet
import pytest
from mock_github import GitHub
from support import REPOSITORY, SAMPLE, command, files, noisy, planted, table, without


def printed(*args):
    return [json.loads(line) for line in command(*args, "--json").stdout.splitlines()]


def test_mine_writes_and_returns_what_the_command_does():
    ours = failfirst.mine(SAMPLE, "ours", policy=["frrmab", "ucb1"], runs=2, seed=3)
    options = "--out theirs --policy frrmab --policy ucb1 --runs 2 --seed 3"
    (theirs,) = printed("mine", SAMPLE, *options.split())
    assert without(ours.pop("replay")) == without(theirs.pop("replay"))
    assert ours == theirs
    assert files(Path("ours"), "*.*") == files(Path("theirs"), "*.*")


def test_replay_gives_the_lines_of_the_command(mined):
    lines = failfirst.replay(mined, policy="frrmab", budget="50%")
    expected = printed("replay", mined, "--policy", "frrmab", "--budget", "50%")
    assert len(lines) == 6
    assert without(lines) == without(expected)
    assert lines[0]["prioritize_seconds"].keys() == {"mean", "sd", "rank", "learn"}


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("replay", failfirst.Scores),
        ("replay", failfirst.Summary),
        ("replay", failfirst.Timing),
        ("order", failfirst.Step),
    ],
)
def test_a_result_s_type_has_the_keys_of_its_schema(command, kind):
    schema = json.loads((REPOSITORY / f"schemas/{command}.schema.json").read_text())
    schema = schema.get("$defs", {}).get(kind.__name__, schema)
    keys = schema["properties"]
    hints = typing.get_type_hints(kind)
    assert hints.keys() == keys.keys()
    assert kind.__required_keys__ == set(schema["required"])
    for key, hint in hints.items():
        assert (type(None) in typing.get_args(hint)) == (
            '"null"' in json.dumps(keys[key])
        )


def test_order_explains_as_the_command_does(mined):
    steps = failfirst.order(mined, variant="turkish", budget="2tests", explain=True)
    options = "--variant turkish --budget 2tests --explain"
    assert steps == printed("order", "--store", mined, *options.split())
    names = failfirst.order(mined, variant="turkish", budget="2tests", rest="rest.txt")
    assert names == [step["test"] for step in steps[:2]]
    assert len(Path("rest.txt").read_text().splitlines()) == len(steps) - 2


def test_tables_and_lists_need_no_file(mined, monkeypatch):
    monkeypatch.setenv("TMPDIR", "absent")
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    lines = failfirst.replay([planted(2, 2), planted(3, 2)], runs=1)
    assert [line["dataset"] for line in lines] == ["table", "table#2"]
    assert failfirst.order(mined, variant="turkish", tests=["a.New"]) == ["a.New"]


@pytest.mark.parametrize(
    ("column", "values", "kinds"),
    [
        ("build", [7, 8], ["int8", "uint16", "int32", "uint64", "float64"]),
        ("test", ["a", "b"], ["large_string", "string_view", "binary", "binary_view"]),
        ("variant", ["", None], ["string", "large_binary"]),
        ("variant", [None, None], ["null"]),
        ("flaky", [True, None], ["bool"]),
        ("seconds", [0.5, numpy.nan], ["float32", "float64"]),
        ("seconds", [2, None], ["duration[s]", "time32[ms]", "time64[ns]"]),
        (
            "seconds",
            [decimal.Decimal("1.25"), None],
            [getattr(pyarrow, f"decimal{bits}")(5, 2) for bits in (32, 64, 128, 256)],
        ),
        ("seconds", [decimal.Decimal("20.25"), None], [pyarrow.decimal128(38, 18)]),
        ("build", [2**31, 2**32 - 1], ["uint32"]),
        ("started_at", [86_400_000, None], ["timestamp[s]", "timestamp[ns]", "date64"]),
        ("started_at", [20_000, None], ["date32"]),
        ("commit", [["a"], []], [pyarrow.list_(pyarrow.string())]),
    ],
)
def test_a_table_is_read_as_its_parquet_file_is(column, values, kinds):
    plain = {name: cells[:1] * 3 for name, cells in planted(1, 1).to_pydict().items()}
    for kind in kinds:
        typed = pyarrow.array([None, *values], kind)
        table = pyarrow.table(plain | {"build": [0, 1, 2], column: typed})[1:]
        pyarrow.parquet.write_table(table, "table.parquet")
        assert failfirst.load(table).equals(failfirst.load("table.parquet")), kind


def test_a_table_s_metadata_and_declared_nullability_are_ignored():
    plain = planted(2, 2).append_column("commit", [[None] * len(planted(2, 2))])
    fields = [one.with_metadata({b"key": b"\xff"}) for one in plain.schema]
    fields[-1] = pyarrow.field("commit", pyarrow.string(), nullable=False)
    schema = pyarrow.schema(fields, {b"pickle": b"\x80\x04"})
    given = pyarrow.table(plain.to_pydict(), schema=schema)
    assert failfirst.load(given).equals(failfirst.load(plain))


def test_an_empty_path_is_a_wrong_argument():
    with pytest.raises(failfirst.UsageError):
        failfirst.replay("")


def test_a_table_is_not_joined_to_files_in_the_working_folder():
    Path("id_map.csv").write_text("key,value\nOther,5\n")
    columns = {"build": [1], "job": [1], "test": [5], "verdict": [0], "duration": [1]}
    assert failfirst.load(columns)["test"].to_pylist() == ["5"]


def test_extract_takes_paths_one_by_one_or_in_a_list():
    builds = [SAMPLE / "1", SAMPLE / "2"]
    assert failfirst.extract(*builds) == printed("extract", *builds)
    assert failfirst.extract(iter(builds)) == failfirst.extract(*builds)


def test_order_is_the_one_that_mine_wrote(mined):
    written = (mined / "orders/wts/turkish.txt").read_text().splitlines()
    assert failfirst.order(mined, variant="turkish") == written
    some = [written[-1], written[0]]
    steps = failfirst.order(
        mined,
        variant="turkish",
        tests=some,
        budget="1tests",
        explain=True,
    )
    assert [(step["test"], step["runs"]) for step in steps] == [
        (written[0], True),
        (written[-1], False),
    ]


def test_order_needs_a_store_unless_it_is_not_strict(caplog):
    with pytest.raises(FileNotFoundError):
        failfirst.order("absent", tests=["b", "a"])
    assert failfirst.order("absent", tests=["b", "a"], strict=False) == ["b", "a"]
    assert "the tests keep their order" in caplog.text


def test_tables_are_those_that_export_writes(mined):
    results = pyarrow.parquet.read_table(mined / "results.parquet")
    assert failfirst.load(mined).equals(results)
    assert failfirst.load(store=mined).equals(results)

    options = "--format features --out f.parquet --split 80/20 --balanced --seed 4"
    command("export", mined, *options.split())
    rows = failfirst.features(mined, split=(0.8, 0.2), balanced=True, seed=4)
    assert rows.equals(pyarrow.parquet.read_table("f.parquet"))
    assert tuple(rows.column_names[-len(failfirst.FEATURES) :]) == failfirst.FEATURES


@pytest.mark.parametrize(
    "take", [pandas.DataFrame.from_arrow, polars.DataFrame, duckdb.from_arrow]
)
def test_a_table_goes_to_other_libraries_and_comes_back(mined, take):
    results = failfirst.load(mined)
    assert failfirst.load(take(results)).equals(results)
    lines = failfirst.replay(take(results), runs=1)
    assert {line["dataset"] for line in lines} == {"table"}
    assert without(lines, "dataset") == without(
        failfirst.replay(mined, runs=1), "dataset"
    )


def test_a_table_s_own_types_mean_what_they_say():
    plain = polars.DataFrame(noisy())
    typed = plain.with_columns(
        polars.col("test", "verdict").cast(polars.Categorical),
        polars.duration(seconds="seconds").alias("seconds"),
    )
    intervals = duckdb.from_arrow(typed.to_arrow())
    halves = plain.to_pandas().astype({"seconds": "float16"})
    columns = plain.to_dict(as_series=False)
    for given in (typed, typed.to_pandas(), intervals, halves, columns):
        assert failfirst.load(given).equals(failfirst.load(plain))


SAVERS = {
    "polars": lambda table, path: table.write_parquet(path),
    "pandas": lambda table, path: table.to_pandas().to_parquet(path),
    "duckdb": lambda table, path: duckdb.from_arrow(table.to_arrow()).to_parquet(path),
}


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("saver", SAVERS)
def test_a_file_s_time_spans_are_read_in_their_unit(saver, unit):
    plain = polars.DataFrame(noisy()).with_columns(
        polars.when(polars.col("build") > 1).then(polars.col("seconds") * 30_000.125)
    )
    spans = polars.duration(milliseconds=polars.col("seconds") * 1000, time_unit=unit)
    SAVERS[saver](plain.with_columns(seconds=spans), "spans.parquet")
    assert failfirst.load("spans.parquet").equals(failfirst.load(plain))


def test_a_time_span_is_no_count_of_milliseconds_in_tcp_ci_s_layout():
    columns = {"build": [1], "job": [1], "test": [1], "verdict": [0]}
    loaded = failfirst.load(columns | {"duration": [datetime.timedelta(seconds=1.5)]})
    assert loaded.equals(failfirst.load(columns | {"duration": [1500]}))


def test_a_table_of_several_projects_is_refused():
    table = polars.DataFrame(noisy()).with_columns(project="variant")
    with pytest.raises(failfirst.Error, match="several projects"):
        failfirst.load(table)
    assert failfirst.load(table.filter(project="x")).num_rows == 240


@pytest.mark.parametrize(
    "column", [pandas.Series, polars.Series, pyarrow.array, numpy.array]
)
def test_a_column_is_a_list(mined, column):
    tests = column(["ledger.TaxTest", "ledger.DayTest"])
    assert len(failfirst.order(mined, tests=tests, strict=numpy.True_)) == 2
    lines = failfirst.replay(
        column([str(mined)]), policy=column(["ucb", "ucb1"]), runs=1
    )
    assert len(lines) == 12


@pytest.mark.parametrize("unit", ["D", "ns"])
def test_numpy_s_dates_are_dates(unit):
    with GitHub() as server:
        since = numpy.datetime64("2024-01-03", unit)
        failfirst.mine("github:o/r", "out", api_url=server.url, since=since, runs=1)
    assert failfirst.load("out").num_rows == 2


def test_mine_raises_once_it_has_written_an_incomplete_dataset():
    with GitHub() as server:
        server.intercept = lambda request: (
            (500, {}, "{}") if request.path.endswith("/1/logs") else None
        )
        options = {"api_url": server.url, "retries": 0}
        with pytest.raises(failfirst.ServiceError, match="incomplete"):
            failfirst.mine("github:o/r", "out", runs=1, **options)
        with pytest.raises(failfirst.ServiceError, match="incomplete"):
            failfirst.mine_corpus(["github:o/r"], "corpus", store="raw", **options)
    assert failfirst.load("out").num_rows == 3
    assert pyarrow.parquet.read_table("corpus/results").num_rows == 3


def test_a_date_splits_as_its_text_does():
    rows = planted(4, 2).to_pandas()
    rows["started_at"] = pandas.to_datetime(rows.build, unit="D", origin="2024-01-01")
    parts = failfirst.features(rows, split=datetime.date(2024, 1, 5))["split"]
    assert parts.to_pylist() == ["train"] * 6 + ["test"] * 2


def test_a_value_is_never_taken_for_an_option():
    pyarrow.parquet.write_table(noisy(), "--runs=2")
    assert failfirst.replay("--runs=2", runs=1, orders="-o.csv")[0]["runs"] == 1
    assert Path("-o.csv").is_file()


def test_messages_go_to_the_logger_and_nothing_is_printed(mined, caplog, capfd):
    with caplog.at_level(logging.WARNING, "failfirst"):
        failfirst.load(store=mined)
    assert "3 jobs set aside" in caplog.text
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: failfirst.load("absent.csv"), FileNotFoundError, "absent.csv"),
        (
            lambda: failfirst.extract("absent.log"),
            failfirst.NotFoundError,
            "absent.log",
        ),
        (
            lambda: failfirst.mine("absent", "out"),
            FileNotFoundError,
            "no folder absent",
        ),
        (
            lambda: failfirst.mine(SAMPLE, __file__),
            failfirst.FileError,
            "test_commands",
        ),
        (lambda: failfirst.replay(noisy(), budget=0.5), ValueError, "50%"),
        (
            lambda: failfirst.replay(noisy(), policy="best"),
            failfirst.UsageError,
            "frrmab",
        ),
        (lambda: failfirst.replay(noisy(), runs=-1), failfirst.UsageError, "'-1'"),
        (lambda: failfirst.replay([]), failfirst.UsageError, "lists nothing"),
        (lambda: failfirst.replay(noisy(), budgets="1m"), TypeError, "'budgets'"),
        (lambda: failfirst.load(noisy().drop(["test"])), failfirst.Error, "^table: "),
        (
            lambda: failfirst.replay(
                [noisy(), table([(1, "x", "a", "soon", 1)])], runs=1
            ),
            failfirst.Error,
            "^table#2: row 1: verdict",
        ),
        (
            lambda: failfirst.load(table([(1, "x", b"\xff", "passed", 1)])),
            failfirst.Error,
            '^table: the column "test"',
        ),
        (lambda: failfirst.order(tests=[1]), TypeError, "int"),
        (
            lambda: failfirst.load(
                REPOSITORY / "tests/findings/missing-suffix.parquet"
            ),
            failfirst.Error,
            "damaged",
        ),
        (
            lambda: failfirst.mine(
                "github:o/r", "out", api_url="http://127.0.0.1:1", retries=0
            ),
            failfirst.ServiceError,
            "127.0.0.1:1",
        ),
    ],
)
def test_an_error_is_an_exception_of_its_kind(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_the_command_exits_as_the_plain_one_does():
    assert command("--version").stdout == f"failfirst {failfirst.__version__}\n"
    assert "Usage: failfirst replay" in command("replay", "--help").stdout
    assert command("replay", "--runs", "x", status=2).stderr.startswith("error: ")
    assert command("stats", "absent.csv", status=1).stderr.count("\n") == 1
