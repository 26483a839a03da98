//! The `store check` and `store prune` commands.

use serde_json::{Value, json};

use super::*;

fn faults(sandbox: &Sandbox) -> Value {
    let ended = sandbox.command("store check --json", &[]).assert().code(1);
    serde_json::from_slice(&ended.get_output().stdout).unwrap()
}

#[test]
fn a_store_goes_on_without_a_damaged_file_until_a_merge_brings_it_back() {
    let sandbox = Sandbox::harvested(1..2);
    sandbox.run("store merge .failfirst --store copy");
    assert_eq!(sandbox.run("store check").0, "Checked 4 files: all are intact.\n");
    let (file, _) = sandbox.tree(".failfirst/files").pop_first().unwrap();
    sandbox.write(&format!(".failfirst/files/{file}"), "torn");

    let checked = faults(&sandbox);
    assert_holds(&checked, &json!({"files": 3, "lost_files": 1}));
    assert!(text(&checked["faults"][0]["owner"]).ends_with("of build 1"), "{checked}");
    assert_eq!(sandbox.read(&format!(".failfirst/damaged/{file}")), "torn");
    assert_eq!(sandbox.fates().iter().filter(|fate| fate.ends_with(" unreadable")).count(), 1);
    assert!(sandbox.run("store check").0.contains("is usable, but lacks 1 file"));

    sandbox.run("store merge copy");
    assert!(sandbox.exported() == sandbox.read("h.csv"));
    sandbox.assert_intact();
}

#[test]
fn a_missing_file_stops_an_export_until_a_check_has_named_it() {
    let sandbox = Sandbox::harvested(1..3);
    let (file, _) = sandbox.tree(".failfirst/files").pop_first().unwrap();
    sandbox.remove(&format!(".failfirst/files/{file}"));
    sandbox.fails("export --out now.csv", 1, &[&file[3..], "store check"]);
    assert_eq!(faults(&sandbox)["faults"][0]["cause"], "it is missing");
    assert!(sandbox.run("export --out now.csv").1.contains("1 job set aside"));

    sandbox.run("harvest logs");
    sandbox.remove(&format!(".failfirst/files/{file}"));
    sandbox.fails("export --out now.csv", 1, &[&file[3..]]);
}

#[test]
fn a_check_mends_a_store_s_manifest_and_touches_no_other_folder() {
    let sandbox = Sandbox::harvested(1..3);
    sandbox.write(".failfirst/store.json", "{").fails("stats", 1, &["store.json", "store check"]);
    assert!(text(&faults(&sandbox)["faults"][0]["path"]).ends_with("store.json"));
    assert!(sandbox.exported() == sandbox.read("h.csv"));

    let other = sandbox
        .write("jenkins/jobs/ab/config.xml", "<a/>")
        .write("jenkins/cache/x", "y")
        .tree("jenkins");
    sandbox.fails("store check --store jenkins", 1, &["there is no store"]);
    sandbox.fails("store prune --store jenkins", 1, &["there is no store"]);
    assert!(sandbox.tree("jenkins") == other);
    sandbox.write(".failfirst/store.json", r#"{"format": 9}"#).fails(
        "store check",
        1,
        &["upgrade"],
    );
}

#[test]
fn a_prune_drops_no_build_unless_it_is_told_to() {
    let sandbox = Sandbox::harvested(1..5);
    for options in ["", " --keep 2 --above 4", " --keep 4"] {
        sandbox.run("stats");
        let pruned = &sandbox.json(&format!("store prune{options}"))[0];
        assert_holds(pruned, &json!({"builds": [], "jobs": 0, "files": 0, "builds_kept": 4}));
        assert!(
            pruned["index_bytes"].as_u64() > Some(0) && !sandbox.path(".failfirst/index").exists()
        );
        assert!(sandbox.exported() == sandbox.read("h.csv"));
    }
}

#[test]
fn a_prune_drops_what_it_says_and_leaves_what_a_harvest_of_the_rest_would() {
    let sandbox = Sandbox::with_logs(7..13);
    sandbox.write("logs/8/old/job.log", maven("Z")).write("logs/6/v0/job.log", "no tests ran");
    sandbox.run("harvest logs");
    let archive = || [sandbox.tree(".failfirst/files"), sandbox.tree(".failfirst/jobs")];
    let before = archive();
    let (said, _) = sandbox.run("store prune --keep 3 --dry-run");
    assert!(
        said.starts_with("Would drop") && said.contains("4 builds (6 to 9), with 8 jobs"),
        "{said}"
    );
    assert!(said.contains("every build of old") && archive() == before, "{said}");

    let pruned = &sandbox.json("store prune --keep 3")[0];
    assert_holds(
        pruned,
        &json!({"builds": ["6", "7", "8", "9"], "files": 8, "variants": ["old"], "builds_kept": 3}),
    );
    let bytes =
        |files: [Files; 2]| files.iter().flat_map(Files::values).map(Vec::len).sum::<usize>();
    assert_eq!(pruned["archive_bytes"], bytes(before) - bytes(archive()));
    let rest = Sandbox::harvested(10..13);
    assert!(sandbox.tree(".failfirst/files") == rest.tree(".failfirst/files"));
    assert_eq!(sandbox.run("order --variant v0 --json"), rest.run("order --variant v0 --json"));
    assert!(!sandbox.path(".failfirst/index").exists());
    assert!(sandbox.exported() == rest.read("h.csv"));
}
