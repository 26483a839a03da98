//! Stores and datasets in each released format, which every later release must still read in full.
//!
//! `KEEP=tests/kept/N cargo test released_formats` writes another such set, for a new format. An
//! existing set is never written again.

use std::collections::BTreeMap;
use std::path::Path;

use failfirst::testing::{ChangeRecord, CoverageRecord, JobRecord, RunRecord};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::git_repository::Code;
use crate::mock::{Build, Mock, Service, TOKEN};
use crate::support::*;

const DATASETS: [&str; 3] = ["results.csv", "results.jsonl", "results.parquet"];

/// Returns a sandbox for each folder in `tests/kept`, which holds a store and datasets in a
/// released format. Each has a copy, since opening a store writes to it.
fn sets() -> impl Iterator<Item = Sandbox> {
    let folders = std::fs::read_dir(in_repository("tests/kept")).unwrap();
    folders.map(|folder| {
        let sandbox = Sandbox::new();
        for (name, content) in sandbox.tree(folder.as_ref().unwrap().path().to_str().unwrap()) {
            sandbox.write(&name, content);
        }
        sandbox
    })
}

/// Whether `new` has everything that `old` has. A later release may add fields and columns.
fn has_all(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => {
            old.iter().all(|(key, old)| has_all(&new[key], old))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| has_all(new, old))
        }
        _ => new == old,
    }
}

fn assert_gives_the_results(sandbox: &Sandbox, source: &str) {
    sandbox.run(&format!("export {source} --out now.csv"));
    assert!(
        has_all(&json!(sandbox.rows("now.csv")), &json!(sandbox.rows("results.csv"))),
        "{source}"
    );
}

fn assert_keeps_every_field<T: Serialize + DeserializeOwned>(sandbox: &Sandbox, folder: &str) {
    let records = sandbox.tree(&format!("store/{folder}"));
    assert!(!records.is_empty(), "{folder}");
    for (name, packed) in records {
        let written: Value = serde_json::from_slice(&zstd::decode_all(&*packed).unwrap()).unwrap();
        assert!(has_all(&json!(T::deserialize(&written).unwrap()), &written), "{folder}/{name}");
    }
}

#[test]
fn a_kept_store_opens_whole() {
    for sandbox in sets() {
        assert_keeps_every_field::<JobRecord>(&sandbox, "jobs");
        assert_keeps_every_field::<RunRecord>(&sandbox, "runs");
        assert_keeps_every_field::<ChangeRecord>(&sandbox, "changes");
        assert_keeps_every_field::<CoverageRecord>(&sandbox, "coverage");
        assert_gives_the_results(&sandbox, "--store store");
        let scores =
            &sandbox.json("replay --store store --policy echelon --strategy vts --runs 1")[0];
        assert_eq!(scores["rftc"]["mean"], sandbox.read_json("echelon.json")["rftc"]["mean"]);
        assert_holds(
            &sandbox.json("store check --store store")[0],
            &json!({"faults": [], "lost_files": 0}),
        );
    }
}

#[test]
fn a_kept_dataset_opens_whole() {
    for sandbox in sets() {
        DATASETS.iter().for_each(|name| assert_gives_the_results(&sandbox, name));
    }
}

/// Makes a store and datasets like those in `tests/kept`, from three harvested builds and two that
/// are recorded with a code change, coverage and a budget.
#[test]
fn a_set_that_is_made_now_has_every_kind_of_record() {
    let sandbox = Sandbox::new();
    let build = |number| {
        Build::new(number, &[("jdk8", fixture("ant-plain.log")), ("jdk11", maven("A B! C=3"))])
    };
    let mock = Mock::start(Service::GitHub, (1..=3).map(build).collect());
    sandbox
        .command(&format!("harvest {} --store store", mock.source()), &[])
        .envs(mock.login(TOKEN))
        .assert()
        .success();

    let code = Code::new(sandbox.path("repo"));
    let first = code.commit(&[], &[("a.c", "1\n2\n"), ("c.c", "1\n2\n")]);
    let job = "--store store --variant jdk11 --repo repo --build";
    code.check_out(first);
    sandbox.write(
        "lcov.info",
        "TN:a.A\nSF:a.c\nDA:1,1\nDA:2,1\nend_of_record\nTN:a.C\nSF:c.c\nDA:2,1\nend_of_record\n",
    );
    sandbox
        .write("job.log", maven("A B C=3"))
        .run(&format!("record job.log --coverage lcov.info {job} fourth"));
    code.check_out(code.commit(&[first], &[("c.c", "1\nedited\n")]));
    sandbox.run(&format!("order --policy echelon --budget 2tests {job} fifth"));
    sandbox.write("job.log", maven("A C=3!")).run(&format!("record job.log {job} fifth"));

    for name in DATASETS {
        sandbox.run(&format!("export --store store --out {name}"));
    }
    let scores = &sandbox.json("replay --store store --policy echelon --strategy vts --runs 1")[0];
    sandbox.write("echelon.json", json!({"rftc": scores["rftc"]}).to_string());
    let is_kept = |name: &str| {
        let is_truth =
            name.starts_with("store/") && (name.ends_with(".zst") || name.ends_with("store.json"));
        is_truth || name == "echelon.json" || DATASETS.contains(&name)
    };
    let files: BTreeMap<_, _> =
        sandbox.tree("").into_iter().filter(|(name, _)| is_kept(name)).collect();
    for folder in ["files", "jobs", "runs", "changes", "coverage"] {
        assert!(files.keys().any(|name| name.starts_with(&format!("store/{folder}/"))), "{folder}");
    }
    if let Some(folder) = std::env::var_os("KEEP") {
        let folder = Path::new(&in_repository("")).join(folder);
        assert!(!folder.exists(), "a kept set is never remade");
        for (name, content) in files {
            sandbox.write(folder.join(name).to_str().unwrap(), content);
        }
    }
}
