//! The `stats` command, and through it the reading of datasets.

use failfirst::read_dataset;
use serde_json::json;

use crate::support::*;

const CLEAN: &str = "Id;Name;BuildId;Duration;LastRun;NumErrors;Verdict\n\
                     1;1;9;1002.934;2014-02-03 08:20:00;0;0\n\
                     2;2;9;0.25;2014-02-03 08:20:00;3;1\n\
                     3;1;10;7;2014-02-22 17:05:00;0;0\n";

#[test]
fn counts_a_history() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.csv",
        with_flake(&(history(&["x:A! x:B=? y:A", "y:C"]) + "2,y,D,,skipped\n"), "1,x,A"),
    );
    let shape = &sandbox.json("stats a.csv")[0];
    let expected = json!({"builds": 2, "failing_builds": 1, "tests": 4, "variants": 2, "results": 5, "failed_results": 1,
                          "flaky_results": 1, "skipped_results": 1, "unknown_durations": 1});
    assert_holds(shape, &expected);
    assert_eq!(
        [&shape["by_variant"][1]["builds"], &shape["by_variant"][1]["failing_builds"]],
        [2, 0]
    );
    assert!(
        sandbox
            .run("stats a.csv")
            .0
            .starts_with("a.csv: 2 builds (1 failing), 2 variants, 4 tests, 5 results\n")
    );
}

#[test]
fn a_table_as_people_save_it_reads_as_the_clean_one() {
    let sandbox = Sandbox::new();
    let read =
        |content: &[u8]| read_dataset(&sandbox.write("a.csv", content).path("a.csv")).unwrap();
    let clean = read(CLEAN.as_bytes());
    assert_eq!(
        (clean.jobs()[0].results[0].seconds(), clean.jobs()[0].results[1].faults()),
        (Some(1002.934), 3)
    );

    let mut reversed: Vec<&str> = CLEAN.lines().collect();
    reversed[1..].reverse();
    for saved in [
        CLEAN.replace(';', ","),
        CLEAN.replace(';', "\t").replace('\n', "\r\n"),
        format!(
            "\u{feff}Results, 2014\n\n;;;\n {}\n;;;;;;\n",
            CLEAN.replace("BuildId", "BUILD ID").replace("Name", "name")
        ),
        CLEAN.replace("1002.934", "1,002.934"),
        CLEAN.replace("1002.934", "1.002,934").replace("0.25", "0,25"),
        CLEAN.replace(";0;0\n", ";0;Passed\n").replace(";3;1\n", ";3.0;FAILED\n"),
        CLEAN
            .replace("2014-02-03 08:20:00", "2/3/2014 8:20 AM")
            .replace("2014-02-22 17:05:00", "2/22/2014 5:05 PM"),
        CLEAN.replace("2014-02-03", "03/02/2014").replace("2014-02-22", "22/02/2014"),
        reversed.join("\n"),
    ] {
        assert_eq!(read(saved.as_bytes()), clean, "{saved}");
    }
    assert_eq!(
        read(
            &format!("\u{feff}{CLEAN}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        clean
    );
    assert_eq!(read(&gzip(CLEAN)), clean);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    for (content, phrases) in [
        (CLEAN.replace("Verdict", "Outcome"), &["a.csv", "\"verdict\" is missing"][..]),
        (CLEAN.replace("BuildId", "Round"), &["BuildId"]),
        (CLEAN.replace(";3;1\n", ";3;maybe\n"), &["line 3", "Verdict", "maybe"]),
        (CLEAN.replace("0.25", "-1"), &["line 3", "Duration"]),
        (CLEAN.replace("0.25", "0,25"), &["line 3", "0,25"]),
        (
            CLEAN.replace("1002.934", "1,234").replace("0.25", "5"),
            &["line 2", "a decimal or a thousands separator"],
        ),
        (
            CLEAN.replace("2014-02-03", "03/02/2014").replace("2014-02-22", "04/02/2014"),
            &["line 2", "day or the month"],
        ),
        (CLEAN.replace(';', ",").replace("0.25", "0,25"), &["line 3", "8 values"]),
        (CLEAN[..CLEAN.len() - 6].to_owned(), &["line 4", "cut off"]),
        (CLEAN.lines().next().unwrap().to_owned(), &["no results"]),
        (
            "build,test,seconds,verdict\nalpha,A,1,0\nbeta,A,1,0\n".to_owned(),
            &["\"alpha\"", "start time"],
        ),
        (
            "Project,build,test,seconds,verdict\no/a,1,A,1,0\n,1,B,1,0\no/b,1,A,1,1\n".to_owned(),
            &["line 4", "several projects (\"o/a\" and \"o/b\")"],
        ),
        (String::new(), &["empty"]),
    ] {
        sandbox.write("a.csv", content).fails("stats a.csv", 1, phrases);
    }
}

#[test]
fn a_missing_or_damaged_source_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", CLEAN).run("export a.csv --out a.parquet");
    let whole = std::fs::read(sandbox.path("a.parquet")).unwrap();
    sandbox.write("cut.parquet", &whole[..whole.len() / 2]).fails(
        "stats cut.parquet",
        1,
        &["cut.parquet", "cut off"],
    );
    sandbox.fails("stats absent.csv", 1, &["absent.csv"]);
    sandbox.fails("stats .", 1, &["name a dataset file"]);
    sandbox.fails("stats", 1, &["no store", "harvest"]);
    sandbox.fails("stats a.csv --granularity case", 2, &["apply to a store"]);
}

#[test]
fn a_panic_of_the_parquet_crate_is_a_one_line_error() {
    let sandbox = Sandbox::new();
    let mut bytes = std::fs::read(in_repository("fuzz/seeds/delta.parquet")).unwrap();
    bytes[87] = 0;
    let output = sandbox.write("a.parquet", bytes).command("stats a.parquet", &[]).assert().code(1);
    let message = String::from_utf8_lossy(&output.get_output().stderr);
    // Only a caught panic has this cause.
    assert!(message.contains("damaged") && message.contains("it cannot be decoded"), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn lists_the_tests_that_stand_out() {
    let sandbox = Sandbox::new();
    let builds = [
        "x:Retried! x:Turkish y:Turkish! x:Broken! y:Broken! x:Slow=100 x:OnlyHere!",
        "x:Retried x:Turkish y:Turkish! x:Broken! y:Broken! x:Slow=200 y:Slow=? x:OnlyHere!",
        "x:Retried x:Turkish! y:Turkish! x:Broken y:Broken x:Slow=300",
    ];
    sandbox
        .write("a.csv", with_flake(&(history(&builds) + "3,x,Skipped,,skipped\n"), "1,x,Retried"));
    insta::assert_snapshot!(sandbox.run("stats a.csv --tests --top 3").0);
    let lines = sandbox.json("stats a.csv --tests");
    assert_eq!(lines.len(), 5);
    assert_holds(
        &lines[3],
        &json!({"test": "Slow", "runs": 4, "mean_seconds": 200.0, "max_seconds": 300.0}),
    );
    let variants = json!({"x": {"failures": 1, "alone": 0}, "y": {"failures": 3, "alone": 2}});
    assert_holds(&lines[4], &json!({"failures": 4, "verdict_changes": 1, "variants": variants}));
}

#[test]
fn two_verdicts_on_one_commit_are_flaky() {
    let sandbox = Sandbox::new();
    let rows = "build,commit,pull_request,variant,test,verdict,seconds\n\
                1,aaaaaaa,,x,A,failed,1\n1,aaaaaaa,,x,B,failed,1\n1,aaaaaaa,,y,B,passed,1\n\
                2,bbbbbbb,,x,A,passed,1\n2,bbbbbbb,,x,B,passed,1\n\
                3,aaaaaaa,,x,A,passed,1\n3,aaaaaaa,,x,B,failed,1\n\
                4,aaaaaaa,7,x,B,passed,1\n";
    let lines = sandbox.write("a.csv", rows).json("stats a.csv --tests");
    assert_eq!([&lines[0]["flaky"], &lines[1]["flaky"]], [1, 0]);
}
