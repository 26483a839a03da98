//! Tests which saved replay results an experiment reuses, and how it resumes after being killed.

use std::process::Stdio;

use serde_json::json;

use super::*;

/// Returns the output files, except the saved runs and the timings, which differ each time.
fn outputs(sandbox: &Sandbox, folder: &str) -> Vec<(String, Vec<u8>)> {
    let is_result = |name: &str| !name.starts_with("cells/") && name != "timings.csv";
    sandbox.tree(folder).into_iter().filter(|(name, _)| is_result(name)).collect()
}

/// Returns the paths of the runs that are saved in `out/cells`.
fn saved_runs(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let files =
        walkdir::WalkDir::new(sandbox.path("out/cells")).sort_by_file_name().into_iter().flatten();
    let is_run = |entry: &walkdir::DirEntry| {
        entry.depth() == 2 && entry.file_name().to_string_lossy().parse::<u64>().is_ok()
    };
    files.filter(is_run).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn only_runs_that_are_not_saved_are_replayed() {
    let sandbox = with_history(&generated(8, 4, &["x"], 1));
    let counts = |settings: &str| {
        let done = experiment(&sandbox, &format!("policies = ['original', 'ucb']\n{settings}"));
        json!([done["runs_played"], done["runs_reused"]])
    };
    assert_eq!(counts("runs = 3"), json!([6, 0]));
    let first = outputs(&sandbox, "out");
    assert_eq!(counts("runs = 3"), json!([0, 6]));
    assert_eq!(counts("runs = 5"), json!([4, 6]));
    assert_eq!(counts("runs = 3\nbudgets = ['100%', '50%']"), json!([6, 6]));
    assert_eq!(counts("runs = 3\nbudgets = ['100%', '50%']\noverflow = 'stop'"), json!([6, 6]));
    assert_eq!(counts("runs = 3\nfilters = ['guilty']"), json!([6, 0]));
    assert_eq!(counts("runs = 3\nseed = 1"), json!([6, 0]));
    assert_eq!(counts("runs = 3\nmetrics = ['ntr']"), json!([0, 6]));

    // The runs that the other plans saved do not affect this plan's outputs.
    assert_eq!(counts("runs = 3"), json!([0, 6]));
    assert!(first == outputs(&sandbox, "out"));

    // A saved run's key depends on the history, and not on the bytes of its file.
    let table = sandbox.read("h.csv");
    sandbox.write("h.csv", table.replace(',', ";"));
    assert_eq!(counts("runs = 3"), json!([0, 6]));
    sandbox.write("h.csv", table.replacen("passed", "failed", 1));
    assert_eq!(counts("runs = 3"), json!([6, 0]));
}

#[test]
fn the_last_order_is_timed_once_when_it_is_also_the_best() {
    let sandbox = with_history(&["A=1! B=9"; 2]);
    let done = experiment(&sandbox, "policies = ['original']\nbudgets = ['50%']\nruns = 2");
    assert_holds(&done, &json!({"cells": 2, "runs_played": 4, "runs_reused": 0}));
}

#[test]
fn a_damaged_run_is_replayed() {
    let sandbox = with_history(&generated(8, 4, &["x"], 1));
    let settings = "policies = ['original', 'ucb']\nruns = 3";
    experiment(&sandbox, settings);
    let first = outputs(&sandbox, "out");
    let runs = saved_runs(&sandbox);
    let mut bytes = std::fs::read(&runs[0]).unwrap();
    std::fs::write(&runs[1], &bytes[..20]).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&runs[0], bytes).unwrap();
    assert_eq!(experiment(&sandbox, settings)["runs_played"], 2);
    assert!(first == outputs(&sandbox, "out"));
}

#[test]
fn a_killed_experiment_resumes_to_the_same_bytes_at_any_thread_count() {
    const RUNS: usize = 3 * 2 * 2 * 20;
    let sandbox = with_history(&generated(30, 12, &["x", "y"], 2));
    let plan = "datasets = ['h.csv']\npolicies = ['original', 'frrmab', 'random']\nbudgets = ['100%', '50%']\nruns = 20";
    sandbox.write("plan.toml", plan);
    sandbox
        .command("experiment plan.toml --out whole", &[])
        .env("RAYON_NUM_THREADS", "1")
        .assert()
        .success();

    for enough in [10, 90, RUNS] {
        let mut process = sandbox.process("experiment plan.toml --out out", &[]);
        let mut child =
            process.env("RAYON_NUM_THREADS", "3").stdout(Stdio::null()).spawn().unwrap();
        while saved_runs(&sandbox).len() < enough && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        let saved = saved_runs(&sandbox).len();
        assert!(saved == RUNS || outputs(&sandbox, "out").is_empty());
        if enough == 90 {
            // Resume a copy of the folder, to check that no saved run is replayed.
            for (name, content) in sandbox.tree("out") {
                sandbox.write(&format!("copy/{name}"), content);
            }
            let done = &sandbox.json("experiment plan.toml --out copy")[0];
            assert_holds(done, &json!({"runs_reused": saved, "runs_played": RUNS - saved}));
        }
    }
    sandbox.run("experiment plan.toml --out out");
    for resumed in ["out", "copy"] {
        assert!(outputs(&sandbox, "whole") == outputs(&sandbox, resumed));
        assert_eq!(sandbox.tree(resumed).len(), sandbox.tree("whole").len());
    }
}

#[test]
fn two_experiments_in_one_folder_take_turns() {
    let sandbox = with_history(&generated(10, 5, &["x"], 3));
    sandbox.write("plan.toml", "datasets = ['h.csv']\npolicies = ['original', 'ucb']\nruns = 10");
    let played = std::thread::scope(|scope| {
        let both = [(); 2]
            .map(|()| scope.spawn(|| sandbox.json("experiment plan.toml --out out").remove(0)));
        both.map(|one| one.join().unwrap()["runs_played"].as_u64().unwrap())
    });
    assert_eq!(played.iter().sum::<u64>(), 20);
}
