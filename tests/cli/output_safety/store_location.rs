//! A store is kept beside its output folder, and one that is found inside it is moved out.

use std::fs;

use super::*;

fn builds_in(sandbox: &Sandbox, store: &str) -> u64 {
    sandbox.json(&format!("stats --store {store}"))[0]["builds"].as_u64().unwrap()
}

/// Returns a sandbox whose output folder has a store inside it. Only that store has build 1.
fn with_inner_store() -> Sandbox {
    let sandbox = with_logs();
    sandbox.run(MINE);
    fs::rename(sandbox.path("out.failfirst"), sandbox.path("out/.failfirst")).unwrap();
    fs::remove_dir_all(sandbox.path("logs/1")).unwrap();
    sandbox.write("out/.failfirst/clone.git/HEAD", "kept");
    sandbox
}

fn assert_moved(sandbox: &Sandbox, builds: u64) {
    assert!(sandbox.run(MINE).1.contains("moved the store out/.failfirst to out.failfirst"));
    assert_publishable(sandbox, "out");
    assert!(sandbox.path("out/.failfirst").symlink_metadata().is_err());
    assert_eq!(sandbox.read("out.failfirst/clone.git/HEAD"), "kept");
    assert_eq!(builds_in(sandbox, "out"), builds);
    sandbox.run("store check --store out");
}

#[test]
fn every_command_finds_the_store_from_the_output_folder() {
    let sandbox = with_logs();
    sandbox.run("mine logs --out out/ --runs 1");
    assert_publishable(&sandbox, "out");
    for store in ["out", "out/", "./out/.", "out/.failfirst", "out.failfirst"] {
        assert_eq!(builds_in(&sandbox, store), 2, "{store}");
    }
    let outputs = sandbox.tree("out");
    sandbox.write("job.log", maven("A"));
    for command in [
        "record job.log --build 3",
        "harvest logs",
        "order --variant x --strict",
        "plan --out plan.json",
        "store check",
        "store prune",
    ] {
        sandbox.run(&format!("{command} --store out"));
        sandbox.run(&format!("{command} --store out/.failfirst"));
    }
    assert!(sandbox.tree("out") == outputs);
    sandbox.run("store merge out --store copy");
    assert_eq!(builds_in(&sandbox, "copy"), 3);
}

#[test]
fn the_store_is_beside_the_folder_however_that_is_named() {
    let sandbox = with_logs();
    fs::create_dir_all(sandbox.path("out/notes")).unwrap();
    let mut inside = sandbox.command("mine ../logs --out . --runs 1", &[]);
    inside.current_dir(sandbox.path("out")).assert().success();
    let mut spellings = vec!["out --store out", "out --store out/.failfirst", "out/notes/.."];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("out", sandbox.path("link")).unwrap();
        spellings.push("link/");
    }
    for out in spellings {
        let mined = &sandbox.json(&format!("mine logs --runs 1 --out {out}"))[0];
        assert_eq!(mined["harvest"]["new_jobs"], 0, "{out}");
    }
    sandbox.fails("mine logs --out out --store out/raw", 2, &["raw logs"]);
    assert_publishable(&sandbox, "out");
}

#[test]
fn outputs_inside_the_source_are_not_mined() {
    let sandbox = with_logs();
    for line in ["mine logs --corpus --out logs/corpus", "mine logs --out logs/out --runs 1"] {
        sandbox.run(line);
        assert_eq!(sandbox.run(line).1, "");
    }
    assert_eq!(sandbox.read_json("logs/out/audit.json")["jobs"].as_array().unwrap().len(), 2);
}

#[test]
fn a_store_inside_the_folder_is_found_and_then_moved() {
    let sandbox = with_inner_store();
    assert_eq!(builds_in(&sandbox, "out"), 2);
    assert_moved(&sandbox, 2);
}

#[test]
fn two_stores_become_one_unless_their_projects_differ() {
    let sandbox = with_inner_store();
    sandbox.write("other/3/x/job.log", maven("A")).run("harvest other --store out.failfirst");
    let inner = sandbox.tree("out/.failfirst");
    sandbox.fails(MINE, 1, &["\"other\", not \"logs\""]);
    assert!(sandbox.tree("out/.failfirst") == inner);

    fs::remove_dir_all(sandbox.path("out.failfirst")).unwrap();
    sandbox.run("harvest other --store out.failfirst --project logs");
    assert_moved(&sandbox, 3);
}

#[cfg(unix)]
#[test]
fn links_lose_no_store() {
    use std::os::unix::fs::symlink;

    let sandbox = with_inner_store();
    symlink("out/.failfirst", sandbox.path("out.failfirst")).unwrap();
    sandbox.fails(MINE, 2, &["raw logs"]);
    sandbox.fails(&format!("{MINE} --store elsewhere"), 2, &["raw logs"]);
    fs::remove_file(sandbox.path("out.failfirst")).unwrap();

    fs::rename(sandbox.path("out/.failfirst"), sandbox.path("disk")).unwrap();
    symlink("../disk", sandbox.path("out/.failfirst")).unwrap();
    assert_moved(&sandbox, 2);
    assert_eq!(builds_in(&sandbox, "disk"), 2);
}

#[test]
fn a_corpus_s_stores_are_moved_out_of_it() {
    let sandbox = with_logs();
    let line = "mine logs --corpus --out out";
    sandbox.run(line);
    for name in ["store", "folder.txt"] {
        let inner = format!("out/projects/logs/{name}");
        fs::rename(sandbox.path(&inner.replace("out", "out.failfirst")), sandbox.path(&inner))
            .unwrap();
    }
    fs::remove_dir_all(sandbox.path("out.failfirst")).unwrap();
    fs::remove_dir_all(sandbox.path("logs/1")).unwrap();
    for ledger in ["out/.failfirst-written", "out/projects/logs/.failfirst-written"] {
        fs::remove_file(sandbox.path(ledger)).unwrap();
    }
    assert_eq!(sandbox.json(line)[0]["builds"], 2);
    assert_publishable(&sandbox, "out");
    assert!(!sandbox.path("out/projects/logs/folder.txt").exists());

    sandbox.run("mine logs --corpus --out other --store raw");
    assert_eq!(builds_in(&sandbox, "raw/projects/logs/store"), 1);
}
