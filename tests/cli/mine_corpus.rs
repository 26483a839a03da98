//! Tests of `failfirst mine` on many projects, with no cluster.

use serde_json::json;

use crate::support::*;

const PARTITION: &str = "corpus/results/project=one/results.parquet";

/// Creates the logs of three projects: `one` has three builds, `two` has one, and `none` has no
/// results.
fn with_projects() -> Sandbox {
    let sandbox = Sandbox::new();
    for (log, classes) in [("one/1", "A B"), ("one/2", "A B!"), ("one/3", "A B"), ("two/1", "C!")] {
        sandbox.write(&format!("logs/{log}/linux/job.log"), maven(classes));
    }
    sandbox.write("logs/none/1/linux/job.log", "it does not compile\n");
    sandbox
}

/// Returns the name and content of a corpus's catalogue and of each project's Parquet file.
fn published(sandbox: &Sandbox, corpus: &str) -> Vec<(String, Vec<u8>)> {
    sandbox.tree(corpus).into_iter().filter(|(name, _)| name.ends_with(".parquet")).collect()
}

#[test]
fn a_partition_is_the_project_s_own_dataset_and_a_failure_stops_no_other() {
    let sandbox = with_projects();
    let entries = sandbox.json("mine logs/none logs/gone logs/two logs/one --corpus --out corpus");
    let [gone, none, one, two] = &entries[..] else { panic!("{entries:?}") };
    assert!(text(&gone["problem"]).contains("there is no folder"));
    assert!(text(&none["problem"]).contains("1 job: no test results"));
    assert_eq!(none.get("path"), None);
    let counts =
        json!({"problem": null, "builds": 3, "failing_builds": 1, "results": 6, "jobs_used": 3});
    assert_holds(one, &counts);
    assert_holds(two, &json!({"project": "two", "path": "results/project=two/results.parquet"}));

    sandbox.run("mine logs/one --out alone --runs 1");
    let checksum = |path: &str| failfirst::testing::checksum(&sandbox.path(path)).unwrap().1;
    assert_eq!(checksum(PARTITION), checksum("alone/results.parquet"));
    assert_eq!(checksum(PARTITION), one["hash"]);
    assert_eq!(sandbox.read_json("corpus/projects/none/audit.json")["jobs_set_aside"], 1);
    assert_eq!(sandbox.json("stats --store corpus/projects/one/store")[0]["builds"], 3);
}

#[test]
fn the_corpus_is_the_same_however_its_projects_came() {
    let sandbox = with_projects();
    sandbox.run("mine logs/one logs/two --corpus --out together");
    sandbox.write("logs/list.csv", "Our projects\r\n\r\nstars;folder\r\n5;two\r\n5;\"./two\"\r\n");
    sandbox.run("mine --from logs/list.csv --out apart");
    sandbox.run("mine logs/one --corpus --out apart");
    assert_eq!(published(&sandbox, "together").len(), 5);
    assert!(published(&sandbox, "together") == published(&sandbox, "apart"));
}

#[test]
fn a_later_failure_keeps_what_was_mined_and_a_later_success_clears_it() {
    let sandbox = with_projects();
    let line = "mine logs/one logs/two --corpus --out corpus";
    sandbox.run(line);
    let before = published(&sandbox, "corpus");
    std::fs::rename(sandbox.path("logs/one"), sandbox.path("away")).unwrap();
    let entry = &sandbox.json(line)[0];
    assert!(
        entry["problem"].is_string() && entry["builds"] == 3 && sandbox.path(PARTITION).exists()
    );
    std::fs::rename(sandbox.path("away"), sandbox.path("logs/one")).unwrap();
    sandbox.run(line);
    assert!(published(&sandbox, "corpus") == before);
}

#[test]
fn a_later_folder_of_the_same_name_is_not_mixed_in() {
    let sandbox = with_projects();
    sandbox.write("other/one/1/linux/job.log", maven("Z"));
    sandbox.run("mine logs/one --corpus --out corpus");
    let before = published(&sandbox, "corpus");
    sandbox.fails("mine other/one --corpus --out corpus", 1, &["logs/one", "folder.txt"]);
    assert!(published(&sandbox, "corpus") == before);
}

#[test]
fn a_list_entry_that_is_skipped_gets_a_note() {
    let sandbox = with_projects();
    for (list, mined, note) in [
        ("one # the first\ntwo", "2 of 2", ""),
        ("[\"one\", \"two\"]", "1 of 1", "line 1: using logs/one and ignoring logs/two"),
        ("onr\ntwo", "1 of 1", "line 1: it names no project"),
    ] {
        let (out, messages) = sandbox.write("logs/list", list).run("mine --from logs/list --out c");
        assert!(out.contains(mined) && messages.contains(note), "{out}{messages}");
        assert_eq!(messages.is_empty(), note.is_empty());
    }
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let sandbox = with_projects();
    sandbox.write("other/One/1/v/job.log", maven("A"));
    for (options, phrase) in [
        ("logs/one logs/two", "give --corpus"),
        ("logs/one other/One --corpus", "would both be"),
        ("logs/one --corpus --runs 3", "cannot be used with"),
        ("logs/one --corpus --clone=x", "--clone without a URL"),
        ("jenkins:http://u:secret@127.0.0.1:1/job/a --corpus", "jenkins:a holds a token"),
        ("logs/one --scheduler tcp://127.0.0.1:1", "needs the Python package"),
    ] {
        sandbox.fails(&format!("mine {options} --out corpus"), 2, &[phrase]);
    }
    assert!(!sandbox.path("corpus").exists());

    sandbox.write("ours/results/thesis.txt", "mine");
    sandbox.fails("mine logs/one --corpus --out ours", 1, &["not part of a corpus"]);
    assert_eq!(sandbox.tree("ours").len(), 1);
    sandbox.command("mine logs/none --corpus --out corpus", &[]).assert().code(1);
}
