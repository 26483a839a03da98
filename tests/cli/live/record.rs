//! The `record` and `store merge` commands: what reaches the store, and how jobs add up.

use serde_json::json;

use super::{junit, sorted};
use crate::support::*;

fn exported(sandbox: &Sandbox, store: &str) -> Vec<String> {
    sandbox.run(&format!("export --store {store} --out dataset.csv"));
    sandbox.columns("dataset.csv", "build variant test verdict")
}

#[test]
fn nothing_but_results_reaches_the_store() {
    let sandbox = Sandbox::new();
    let report = r#"<!DOCTYPE a [<!ENTITY SECRET "SECRET">]><testsuite name="a.B" hostname="SECRET" failures="9">
        <properties><property name="java.token" value="SECRET"/></properties><error message="SECRET"/>
        <testcase classname="a.B" name="c" time="1"><failure message="SECRET">SECRET</failure></testcase>
        <system-out>SECRET</system-out></testsuite>"#;
    let log = travis("SECRET", "PLACE=SECRET", &format!("SECRET\n{}", maven("B!")));
    sandbox
        .write("password=SECRET/report.xml", report)
        .write("password=SECRET/job.log", log)
        .write("password=SECRET/cut.xml", "<testsuite><SECRET");
    sandbox
        .command("record password=SECRET --build 1", &[])
        .env("PLACE", "SECRET")
        .assert()
        .code(1);
    assert_eq!(sandbox.run("order").0, "a.B\n");
    let files = sandbox.tree(".failfirst");
    let unpacked = files.values().map(|file| zstd::decode_all(&file[..]).unwrap_or(file.clone()));
    let all = String::from_utf8_lossy(&unpacked.flatten().collect::<Vec<_>>()).into_owned();
    assert!(all.contains("a.B") && !all.contains("SECRET"), "{all}");
}

#[test]
fn a_job_counts_once_and_its_files_add_up() {
    let sandbox = Sandbox::new();
    for cases in ["A B!", "A B!", "C"] {
        sandbox.record(cases, "--build 1 --variant x");
    }
    assert_eq!(sandbox.fates().len(), 2);
    assert_eq!(
        sorted(&exported(&sandbox, ".failfirst").join(" ").replace("1 x ", "")),
        "A B C failed passed passed"
    );
    let line = &sandbox.json("record report.xml --build 2 --variant x --shard 1/3")[0];
    let totals = json!({"tests": 1, "failed": 0, "skipped": 0});
    assert_holds(line, &json!({"build": "2", "variant": "x", "shard": "1/3", "totals": totals}));
}

#[test]
fn builds_with_no_number_are_ordered_by_when_they_were_recorded() {
    let sandbox = Sandbox::new();
    sandbox
        .record("A! B", "--build fff1234")
        .record("A B!", "--build aaa1234")
        .record("A! B", "--build fff1234");
    assert_eq!(sandbox.order("--policy recent"), "B A");
    assert_eq!(sandbox.order("--policy recent --build aaa1234"), "A B");
    assert_eq!(sandbox.order("--policy recent --build 000abcd"), "B A");
}

#[test]
fn an_interrupted_run_keeps_what_it_has_and_erases_nothing() {
    let sandbox = Sandbox::with_builds(&["A B C!"]);
    sandbox.write("whole.xml", junit("A")).write("cut.xml", &junit("B C")[..30]);
    let output =
        sandbox.command("record whole.xml cut.xml --variant x --build 2", &[]).assert().code(1);
    assert!(String::from_utf8_lossy(&output.get_output().stderr).contains("error: cut.xml: "));
    assert!(exported(&sandbox, ".failfirst").contains(&"2 x A passed".to_owned()));
    let order = sandbox.order("--variant x");
    assert!(order.starts_with('C') && sorted(&order) == "A B C", "{order}");
}

#[test]
fn says_what_is_wrong_with_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("report.xml", junit("A")).write("build.log", "compiling\n");
    sandbox.fails("record report.xml", 2, &["--build ID"]);
    sandbox.fails("record absent.xml --build 1", 1, &["absent.xml"]);
    sandbox.fails("record build.log --build 1", 1, &["no test results"]);
    assert!(!sandbox.path(".failfirst").exists());
    sandbox.run("record report.xml --build 2 --project a/b");
    sandbox.fails("record report.xml --build 3 --project c/d", 1, &["holds \"a/b\""]);
}

#[test]
fn parallel_jobs_give_the_same_in_one_store_or_in_merged_copies() {
    let sandbox = Sandbox::new();
    let mut running = Vec::new();
    for job in 0..8 {
        sandbox.write(&format!("{job}.xml"), junit(&format!("A B C T{job}!")));
        for store in ["shared".to_owned(), format!("copy{}", job % 3)] {
            let line = format!(
                "record {job}.xml --build {} --variant v{} --store {store}",
                job / 2,
                job % 2
            );
            running.push(
                sandbox.process(&line, &[]).stdout(std::process::Stdio::null()).spawn().unwrap(),
            );
        }
    }
    assert!(running.iter_mut().all(|job| job.wait().unwrap().success()));
    sandbox.order("--store copy0 --variant v1");
    let untouched = sandbox.tree("copy1");
    let taken = sandbox.json("store merge copy1 copy2 copy1 copy0 --store copy0");
    assert_eq!(taken.iter().map(|line| &line["jobs"]).collect::<Vec<_>>(), [3, 2, 0, 0]);
    assert_eq!(sandbox.tree("copy1"), untouched);
    assert_eq!(exported(&sandbox, "shared").len(), 32);
    assert_eq!(exported(&sandbox, "copy0"), exported(&sandbox, "shared"));
    assert_eq!(
        sandbox.order("--store copy0 --variant v1"),
        sandbox.order("--store shared --variant v1")
    );
}

#[test]
fn a_merge_keeps_what_each_store_harvested_of_one_job() {
    let sandbox = Sandbox::new();
    for (store, test) in [("one", "A"), ("two", "B")] {
        sandbox.write(&format!("{test}/logs/1/x/{test}.xml"), junit(test));
        sandbox.run(&format!("harvest {test}/logs --store {store}"));
    }
    sandbox.run("store merge one two");
    assert_eq!(exported(&sandbox, ".failfirst"), ["1 x A passed", "1 x B passed"]);
}

#[test]
fn a_merge_refuses_another_project_and_damage() {
    let sandbox = Sandbox::new();
    sandbox.record("A", "--build 1 --project a").record("B", "--build 1 --project b --store other");
    sandbox.record("C", "--build 2 --store spoilt");
    let (name, _) = sandbox.tree("spoilt/files").pop_first().unwrap();
    sandbox.record("D", "--build 3 --store spoilt").write(&format!("spoilt/files/{name}"), "");
    sandbox.fails("store merge other", 1, &["holds \"a\", not \"b\""]);
    let done = sandbox
        .command("store merge spoilt", &[])
        .assert()
        .code(1)
        .stdout("Took 1 new job from spoilt\n");
    let errors = String::from_utf8_lossy(&done.get_output().stderr);
    assert!(errors.contains(&name[3..]) && errors.contains("is left out"), "{errors}");
    sandbox.fails("store merge absent", 1, &["no store in absent"]);
    assert_eq!(exported(&sandbox, ".failfirst"), ["1 default A passed", "3 default D passed"]);
}

#[test]
fn a_job_counts_for_as_long_as_its_file_is_there() {
    let sandbox = Sandbox::with_builds(&["A B!"]);
    sandbox.run("store merge .failfirst --store copy");
    std::fs::remove_dir_all(sandbox.path(".failfirst/files")).unwrap();
    assert_eq!(sandbox.order("--variant x"), "");
    sandbox.run("store merge copy");
    assert_eq!(sandbox.order("--variant x"), "B A");
}
