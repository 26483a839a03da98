//! Tests `export --format features`: its file formats, its options and its dataset card.

use failfirst::ColumnKind;
use failfirst::testing::{Column, Row as TableRow, read_table};
use failfirst_engine::features::FEATURES;

use crate::support::*;

const HISTORY: &str = "~/tests/features/history.csv";

fn exported(options: &str, columns: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("export {HISTORY} --format features --out f.csv {options}"));
    sandbox.columns("f.csv", columns)
}

#[test]
fn the_three_kinds_of_file_hold_the_same_rows() {
    let sandbox = Sandbox::new();
    for out in ["f.csv", "f.PARQUET", "f.svm"] {
        sandbox.run(&format!("export {HISTORY} --format features --out {out}"));
    }
    let line = |row: Row| {
        let known = (1..).zip(&FEATURES).filter(|(_, feature)| !row[feature.name].is_empty());
        let values: String =
            known.map(|(n, feature)| format!(" {n}:{}", row[feature.name])).collect();
        let names = serde_json::json!([row["build"], row["variant"], row["test"]]);
        format!("{} qid:{}{values} # {names}\n", row["label"], row["query"])
    };
    assert_eq!(
        sandbox.read("f.svm"),
        sandbox.rows("f.csv").into_iter().map(line).collect::<String>()
    );

    const COLUMNS: &[Column] = &[Column::required(&["lexical_similarity"], ColumnKind::Number)];
    let mut values = Vec::new();
    let keep = |row: &TableRow<'_>| {
        row.number(0).map(|n| values.push(n.map(|n| n.to_string()).unwrap_or_default()))
    };
    read_table(&sandbox.path("f.PARQUET"), COLUMNS, keep).unwrap();
    let known = |values: Vec<String>| {
        values.into_iter().filter(|value| !value.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(known(values), known(sandbox.columns("f.csv", "lexical_similarity")));
}

#[test]
fn a_split_is_by_whole_builds_in_their_order() {
    let parts = |split: &str| {
        let mut builds = exported(&format!("--split {split}"), "build split");
        builds.dedup();
        builds.iter().map(|build| &build[3..4]).collect::<String>()
    };
    // The second letters of train, valid and test.
    assert_eq!(parts("75/25"), "rrrrrree");
    assert_eq!(parts("0.5,0.25,0.25"), "rrrraaee");
    assert_eq!(parts("50%/25%/25%"), "rrrraaee");
    assert_eq!(parts("2024-01-26"), "rreeeeee");
    assert_eq!(parts("2024-01-27,2024-04-11"), "rrraaaae");

    let sandbox = Sandbox::new();
    sandbox.run(&format!("export {HISTORY} --out f.svm"));
    sandbox.run(&format!("export {HISTORY} --out f.svm --split 50/25/25"));
    let files = ["train", "valid", "test"].map(|part| sandbox.read(&format!("f.{part}.svm")));
    assert_eq!(files.concat(), sandbox.read("f.svm"));
    sandbox.fails(&format!("export {HISTORY} --out f.svm --split 80/20"), 1, &["f.valid.svm"]);
}

#[test]
fn choosing_rows_changes_no_feature() {
    let columns =
        format!("build variant test label {}", FEATURES.map(|feature| feature.name).join(" "));
    let all = exported("--seed 0", &columns);
    let jobs = |options: &str| {
        assert!(exported(options, &columns).iter().all(|row| all.contains(row)), "{options}");
        let rows = exported(options, "query label");
        let rows: Vec<_> = rows.iter().map(|row| row.split_once(' ').unwrap()).collect();
        let labels = |job: &[(&str, &str)]| {
            format!("{}/{}", job.iter().filter(|row| row.1 == "1").count(), job.len())
        };
        rows.chunk_by(|one, next| one.0 == next.0).map(labels).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(jobs("--failing-only"), "1/3 2/3 1/3 1/3 2/3 1/2 1/3 3/4 1/2");
    assert_eq!(jobs("--balanced"), "1/2 1/2 1/2 1/2 1/2 1/2 1/2 1/2 1/2");
    assert_eq!(jobs("--balanced --split 75/25"), "1/2 1/2 1/2 1/2 1/2 1/2 1/2 3/4 1/2 0/4 0/3");
    let sample = |seed: u8| exported(&format!("--balanced --seed {seed}"), "build test");
    assert!(sample(1) == sample(1) && sample(1) != sample(2));
}

#[test]
fn labels_mark_first_failures_and_flaky_results() {
    let sandbox = Sandbox::new();
    let rows = "1,a,A,1,failed\n2,b,A,1,failed\n3,b,A,1,passed\n4,c,A,1,failed\n4,c,A,1,passed\n5,d,A,1,skipped\n6,e,A,1,failed";
    let columns = "label_failed label_first_failure label_flaky";
    let table = with_flake(&format!("build,commit,test,seconds,verdict\n{rows}"), "4,");
    let marks = sandbox.features(&table, columns);
    assert_eq!(marks, ["1 1 0", "1 0 0", "0 0 1", "1 1 1", "1 0 0"]);
    for (label, expected) in
        [("failed", "11011"), ("first-failure", "10010"), ("not-flaky", "11001")]
    {
        sandbox.run(&format!("export a.csv --format features --out f.csv --label {label}"));
        assert_eq!(sandbox.columns("f.csv", "label").concat(), expected);
    }
}

#[test]
fn the_card_tells_the_source_the_counts_the_features_and_the_biases() {
    let sandbox = Sandbox::new();
    let (summary, _) = sandbox.run(&format!(
        "export {HISTORY} --format features --out d/f.parquet --split 75/25 --balanced"
    ));
    insta::assert_snapshot!(summary + "\n" + &sandbox.read("d/f.parquet.card.md"));
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>.csv", "build,test,seconds,verdict\n[1](x)|,\"=A\nB\",1,failed\n");
    sandbox.run("export <b>.csv --out f.svm");
    assert_eq!(sandbox.read("f.svm"), "1 qid:1 26:0 # [\"[1](x)|\",\"default\",\"=A\\nB\"]\n");
    let card = sandbox.read("f.svm.card.md");
    assert!(card.contains(r"| \<b\>.csv |") && card.contains(r"| \[1\](x)\| |"), "{card}");
    assert!(card.contains("days are 10, 30 and 90 builds long"), "{card}");
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A! B", "A B"])).write("d.csv/kept", "");
    for (options, status, phrase) in [
        ("--out f.json", 2, ".parquet, .csv or LibSVM's .svm"),
        ("--out f.csv --split random", 2, "80/20"),
        ("--out f.csv --split 80/30", 2, "add up to 100"),
        ("--out f.csv --split 2024-05-17,2024-03-01", 2, "dates"),
        ("--out f.csv --split 2024-05-17", 1, "no dates"),
        ("--out f.svm --split 50/50 --failing-only", 1, "no row is left for test"),
        ("--out d.csv", 1, "not a plain file"),
    ] {
        sandbox.fails(&format!("export a.csv --format features {options}"), status, &[phrase]);
    }
    sandbox.fails("export a.csv --out f.csv --balanced", 2, &["--format features"]);
    assert_eq!(sandbox.tree("").into_keys().collect::<Vec<_>>(), ["a.csv", "d.csv/kept"]);
}
