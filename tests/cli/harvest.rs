//! `harvest` from local folders: the layouts, repeated harvests, bad files, and the store's index.

use std::fs;

use serde_json::json;

use crate::support::*;

const SHA: &str = "8784d26757e657eb9846e642b1625f95ead20ec1";

#[test]
fn travis_torrent_in_both_spellings() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("logs/o@r/10_900_{SHA}_901.log"), travis("openjdk7", "", &maven("A!")));
    sandbox
        .write(&format!("logs/o@r/9_{SHA}_801.log.gz"), gzip(travis("openjdk7", "", &maven("A"))));
    let metadata = json!([
        {"build_id": 900, "commit": SHA, "branch": "main", "pull_request": true, "pull_request_number": 4,
         "started_at": "2016-01-03 03:04:05 UTC", "jobs": [901, 902]},
        {"build_id": 800, "commit": SHA, "branch": "old", "pull_req": null, "started_at": null, "jobs": [801]},
        {"build_id": null},
        {"build_id": 990, "commit": "abcdef1", "jobs": [991]},
    ]);
    sandbox
        .write("logs/o@r/repo-data-travis.json", metadata.to_string())
        .write("logs/o@r/repo-data-travis.csv", "a,b\n1,2,3");
    assert_eq!(
        sandbox.dataset("build variant verdict branch pull_request started_at"),
        ["9 openjdk7 passed old  ", "10 openjdk7 failed main 4 2016-01-03T03:04:05Z"]
    );
    assert_eq!(sandbox.fates(), ["9/801 used", "10/901 used", "10/902 no-log", "990/991 no-log"]);
    assert_eq!(sandbox.read_json("audit.json")["project"], "o/r");

    sandbox
        .write("logs/o@r/11_990_abcdef1_991.log", travis("openjdk7", "", &maven("A")))
        .run("harvest logs");
    assert_eq!(sandbox.fates()[3..], ["11/991 used"]);
}

#[test]
fn gitlab_torrent_from_json_or_csv() {
    let jobs = [
        (1, "debian:11 gcc 1/2", "success", "A=1"),
        (2, "debian:11 gcc 2/2", "canceled", "A=2 B"),
        (3, "clang", "failed", "A!"),
    ];
    let as_json = jobs.map(|(id, name, status, _)| {
        json!({"id": id, "name": name, "status": status, "ref": "refs/merge-requests/7/head",
               "started_at": "2020-07-24T06:45:01.571+02:00", "pipeline": {"id": 50, "sha": SHA}})
    });
    let as_csv = jobs.map(|(id, name, status, _)| {
        format!("{id};{name};{status};refs/merge-requests/7/head;2020-07-24T04:45:01.571Z;{SHA};\"two\nlines\";50\n")
    });
    let header =
        "job_id;job_name;job_status;job_ref;job_started_at;commit_id;commit_message;pipeline_id\n";
    for (extension, metadata) in
        [("json", json!(as_json).to_string()), ("csv", header.to_owned() + &as_csv.concat())]
    {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("logs/repo-data-jobs-gitlab-ci.{extension}"), metadata);
        sandbox.write("logs/dune@total/features-engineered.csv", "Id;Name");
        for (id, _, _, classes) in jobs {
            sandbox.write(&format!("logs/50_{SHA}_{id}.log"), maven(classes));
        }
        assert_eq!(
            sandbox.dataset("variant test seconds count job_status"),
            [
                "clang a.A 1 2 failed",
                "debian:11 gcc a.A 3 4 incomplete",
                "debian:11 gcc a.B 1 2 incomplete"
            ]
        );
        assert_eq!(
            sandbox.columns("dataset.csv", "build pull_request started_at")[0],
            "50 7 2020-07-24T04:45:01.571Z"
        );
        assert_eq!(sandbox.fates().len(), 3);
    }
}

#[test]
fn plain_folders_are_ordered_by_number_or_else_by_time() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/10/linux/deep/er/console", maven("A"))
        .write("logs/9/mac/all.zip", zip(&[("job.log", &maven("A"))]));
    sandbox.write("logs/100/job.log", maven("A")).write("logs/latest/linux/job.log", maven("A"));
    assert_eq!(sandbox.dataset("build variant"), ["9 mac", "10 linux", "100 default"]);
    assert!(sandbox.fates().contains(&"latest/linux unordered".to_owned()));

    let sandbox = Sandbox::new();
    for (build, day) in [("abcdef1", 3), ("fedcba2", 1), ("cccccc3", 2)] {
        sandbox.write(
            &format!("logs/{build}/linux/job.log"),
            format!("2024-07-0{day}T20:33:23.0572170Z start\n{}", maven("A")),
        );
    }
    assert_eq!(sandbox.dataset("commit"), ["fedcba2", "cccccc3", "abcdef1"]);
}

#[test]
fn harvesting_twice_changes_nothing_even_after_compressing() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/a/job.log", maven("A"))
        .write("logs/1/a/cut.xml", "<testsuite>")
        .write("logs/1/b/job.log.gz", b"\x1f\x8b");
    assert_eq!(sandbox.json("harvest logs")[0]["new_jobs"], 2);
    let before = sandbox.tree(".failfirst");
    fs::remove_file(sandbox.path("logs/1/a/job.log")).unwrap();
    let again = &sandbox.write("logs/1/a/job.log.gz", gzip(maven("A"))).json("harvest logs")[0];
    assert_eq!(
        (&again["new_jobs"], &again["updated_jobs"], &again["unchanged_jobs"]),
        (&json!(0), &json!(0), &json!(2))
    );
    assert!(before == sandbox.tree(".failfirst"));
}

#[test]
fn a_job_is_updated_but_never_loses_what_it_had() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/a/job.log", maven("A"))
        .write("logs/2/a/job.log", maven("A"))
        .write("logs/3/a/job.log.gz", b"\x1f\x8b");
    sandbox.run("harvest logs");
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    sandbox
        .write("logs/2/a/job.log.gz", b"\x1f\x8b")
        .write("logs/3/a/job.log.gz", gzip(maven("A!")));
    assert_eq!(sandbox.dataset("build verdict"), ["1 passed", "2 passed", "3 failed"]);
}

#[test]
fn one_bad_file_never_stops_the_rest() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/good/job.log", maven("A"))
        .write("logs/1/cut/TEST-a.xml", "<testsuite><testcase");
    sandbox
        .write("logs/1/zip/all.zip", b"PK\x03\x04 torn")
        .write("logs/1/binary/job.log", [0xff, 0, 0x1b, 7]);
    sandbox
        .write("logs/1/empty/job.log", "")
        .write("logs/notes.log", "")
        .write("logs/repo-data-travis.json", "[{");
    fs::create_dir(sandbox.path("logs/1/none")).unwrap();
    let (_, warnings) = sandbox.run("harvest logs");
    for file in ["1/cut/TEST-a.xml", "1/zip/all.zip", "notes.log", "repo-data-travis.json"] {
        assert!(warnings.contains(file), "{warnings}");
    }
    assert_eq!(
        sandbox.fates(),
        [
            "1/binary no-log",
            "1/cut unreadable",
            "1/empty empty-log",
            "1/good used",
            "1/none no-log",
            "1/zip unreadable"
        ]
    );
}

#[test]
fn a_store_holds_one_project() {
    let sandbox = Sandbox::new();
    sandbox
        .write(&format!("all/a@one/1_{SHA}_1.log"), maven("A"))
        .write(&format!("all/b@two/2_{SHA}_2.log"), maven("A"));
    sandbox.fails("harvest all", 1, &["a@one", "b@two"]);
    sandbox.run("harvest all/a@one");
    sandbox.fails("harvest all/b@two", 1, &["\"a/one\"", "\"b/two\"", "--project"]);
    sandbox.run("harvest all/b@two --project a/one");
    assert_eq!(sandbox.json("stats")[0]["builds"], 2);
}

#[test]
fn refuses_what_is_no_source_or_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/a/job.log", maven("A")).write("docs/README.md", "words");
    sandbox.fails("harvest absent", 1, &["absent"]);
    sandbox.fails("harvest docs/README.md", 1, &["not a folder"]);
    sandbox.fails("harvest docs", 1, &["holds no jobs", "BUILD/VARIANT"]);
    sandbox.fails("harvest logs --store docs", 1, &["not a store"]);
    assert!(!sandbox.path(".failfirst").exists() && sandbox.tree("docs").len() == 1);
    sandbox.run("harvest logs");
    sandbox.write(".failfirst/store.json", r#"{"format": 2}"#).fails(
        "stats",
        1,
        &["format 2", "upgrade"],
    );
}

#[test]
fn the_index_is_rebuilt_from_the_archive() {
    let sandbox = Sandbox::new();
    let shape = sandbox
        .write("logs/1/a/job.log", maven("A! B"))
        .json("mine logs --out out --store .failfirst")[0]["shape"]
        .clone();
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    let damage: [&dyn Fn(); 3] = [
        &|| fs::remove_dir_all(sandbox.path(".failfirst/index")).unwrap(),
        &|| _ = sandbox.write(".failfirst/index/snap.00000000000000FF.generating", "torn"),
        &|| _ = sandbox.write(".failfirst/index/conf", "torn").write(".failfirst/index/db", "torn"),
    ];
    for damage in damage {
        damage();
        assert_eq!(sandbox.json("stats")[0], shape);
    }

    let (file, _) = sandbox.tree(".failfirst/files").pop_first().unwrap();
    sandbox.write(
        &format!(".failfirst/files/{file}"),
        zstd::encode_all(maven("B").as_bytes(), 1).unwrap(),
    );
    fs::remove_dir_all(sandbox.path(".failfirst/index")).unwrap();
    sandbox.fails("stats", 1, &[&file, "damaged"]);
}

#[test]
fn harvests_at_once_wait_for_each_other() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for build in 1..=6 {
            let sandbox = sandbox.write(&format!("{build}/logs/{build}/a/job.log"), maven("A"));
            scope.spawn(move || sandbox.run(&format!("harvest {build}/logs")));
        }
    });
    assert_eq!(sandbox.json("stats")[0]["builds"], 6);
}
