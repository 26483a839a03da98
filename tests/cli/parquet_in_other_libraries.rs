//! Checks that Polars, PyArrow and DuckDB can read the Parquet files that failfirst writes.

use std::fs::File;
use std::process::Command;

use parquet::basic::ColumnOrder;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use serde_json::{Value, json};

use crate::support::*;

/// Writes every kind of Parquet file, and returns their paths.
fn write_every_kind(sandbox: &Sandbox) -> Vec<String> {
    for (build, classes) in [(1, "A=0 B=2.5"), (2, "A=0.25! B=3"), (3, "A=1 B=0!")] {
        sandbox.write(&format!("logs/{build}/linux/job.log"), maven(classes));
    }
    let table = "build,variant,started_at,test,verdict,seconds\n\
                 1,x,2024-01-05T08:00:00.25Z,Größe,failed,\n1,y,,B,passed,0\n2,x,,Größe,passed,1.5\n";
    sandbox.write("h.csv", table);
    sandbox.write("plan.toml", "datasets = ['h.csv']\npolicies = ['recent']\nruns = 1");
    let writers = [
        ("mined", "mine logs --runs 1 --out out/mined"),
        ("corpus", "mine logs --corpus --out out/corpus"),
        ("results.parquet", "export h.csv --out out/results.parquet"),
        ("coleman", "export h.csv --format coleman --out out/coleman"),
        ("features", "export h.csv --format features --out out/features.parquet"),
        ("study", "experiment plan.toml --out out/study"),
    ];
    for (_, command) in writers {
        sandbox.run(command);
    }
    let names = sandbox.tree("out").into_keys().filter(|name| name.ends_with(".parquet"));
    let files: Vec<String> = names.map(|name| format!("out/{name}")).collect();
    for (output, _) in writers {
        assert!(files.iter().any(|file| file.starts_with(&format!("out/{output}"))), "{output}");
    }
    files
}

fn open(sandbox: &Sandbox, file: &str) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(sandbox.path(file)).unwrap()).unwrap()
}

#[test]
fn every_column_has_the_order_that_all_readers_know() {
    let sandbox = Sandbox::new();
    for file in write_every_kind(&sandbox) {
        let reader = open(&sandbox, &file);
        for order in reader.metadata().file_metadata().column_orders().unwrap() {
            assert!(matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_)), "{file}: {order}");
        }
    }
}

/// Converts a row to the JSON that `parquet_in_other_libraries.py` prints for it.
fn as_json(row: Row) -> Value {
    let value = |field: &Field| match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => json!(flag),
        Field::Long(integer) | Field::TimestampMicros(integer) => json!(integer),
        Field::Double(number) => json!(number),
        Field::Str(text) => json!(text),
        other => panic!("we write no {other:?}"),
    };
    row.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect()
}

#[test]
#[ignore = "needs the Polars, PyArrow and DuckDB that extractors/tests/projects/install.sh installs"]
fn old_and_current_polars_pyarrow_and_duckdb_read_the_same_values() {
    let sandbox = Sandbox::new();
    let files = write_every_kind(&sandbox);
    for environment in ["old-readers", "learners"] {
        let mut python = Command::new("bash");
        python.args(["-c", r#"source "$0"; exec "$tools/$1/bin/python" "${@:2}""#]);
        python.args([&in_repository("extractors/tests/projects/tools.sh"), environment]);
        python.arg(in_repository("tests/cli/parquet_in_other_libraries.py")).args(&files);
        python.current_dir(sandbox.path(""));
        let lines = json_lines(&mut python.into());
        assert_eq!(lines.len(), 3 * files.len());
        for line in lines {
            let file = text(&line["file"]);
            let rows = open(&sandbox, file).into_iter().map(|row| as_json(row.unwrap()));
            assert_eq!(line["rows"], rows.collect::<Value>(), "{file} by {}", line["reader"]);
        }
    }
}
