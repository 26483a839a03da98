//! Commands refuse to overwrite a file that the user wrote or edited.

use std::fs;

use super::*;

const FILES: [&str; 7] = [
    "results.csv",
    "results.parquet",
    "audit.json",
    "datapackage.json",
    "report.html",
    "orders/vts/x.txt",
    "coleman/test-names.csv",
];

#[test]
fn a_user_s_file_is_not_overwritten() {
    for name in FILES {
        let sandbox = with_logs();
        sandbox.write(&format!("out/{name}"), "mine\n").fails(MINE, 1, &[name, "another --out"]);
        assert_eq!(sandbox.tree("out"), [(name.to_owned(), b"mine\n".to_vec())].into());
        assert!(!sandbox.path("out.failfirst").exists(), "it is refused before the harvest");
    }
}

#[test]
fn an_output_that_the_user_has_edited_is_not_overwritten() {
    let sandbox = with_logs();
    sandbox.run(MINE);
    let ours = sandbox.tree("out");
    let mut licensed = sandbox.read_json("out/datapackage.json");
    licensed["licenses"] = serde_json::json!([{"name": "CC0-1.0"}]);
    for name in FILES {
        let path = format!("out/{name}");
        sandbox.write(&path, licensed.to_string()).fails(MINE, 1, &[name]);
        assert_eq!(sandbox.read_json(&path), licensed);
        sandbox.write(&path, &ours[name]);
    }
    fs::remove_file(sandbox.path("out/results.csv")).unwrap();
    sandbox.run(MINE);
    assert!(sandbox.tree("out") == ours);
}

#[test]
fn an_experiment_keeps_a_table_that_the_user_has_edited() {
    let sandbox = Sandbox::new();
    let line = "experiment plan.toml --out out";
    sandbox.write("h.csv", history(&["A B!"]));
    sandbox.write("plan.toml", "datasets = ['h.csv']\npolicies = ['random']").run(line);
    sandbox.write("out/tables.tex", "mine").fails(line, 1, &["tables.tex"]);
    assert_eq!(sandbox.read("out/tables.tex"), "mine");
}

#[test]
fn a_corpus_keeps_a_user_s_audit_partition_and_catalog() {
    let line = "mine logs --corpus --out out";
    for name in
        ["projects/logs/audit.json", "results/project=logs/results.parquet", "catalog.parquet"]
    {
        let sandbox = with_logs();
        sandbox.run(line);
        sandbox.write(&format!("out/{name}"), "mine");
        // The first refusal must not make the file ours.
        for _ in 0..2 {
            let ended = sandbox.command(line, &[]).assert().code(1);
            assert!(String::from_utf8_lossy(&ended.get_output().stderr).contains(name), "{name}");
            assert_eq!(sandbox.read(&format!("out/{name}")), "mine");
        }
    }
}
