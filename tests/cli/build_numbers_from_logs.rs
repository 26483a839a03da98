//! Tests that, when a folder's layout does not show which build a log belongs to, the job is
//! assigned to the build that its log names.

use crate::support::*;

fn travis_job(build: u32, job: u32, classes: &str) -> String {
    let commit = build.to_string()[..1].repeat(40);
    format!(
        "Build system information\nBuild language: java\nBuild id: {build}\nJob id: {job}\n\
         $ git clone --depth=50 --branch=main https://example.com/o/r.git o/r\n$ git checkout -qf {commit}\n\
         $ jdk_switcher use openjdk{}\n{}Done. Your build exited with 0.\n",
        job % 10,
        maven(classes)
    )
}

#[test]
fn jobs_go_to_the_builds_that_their_logs_print() {
    for [failed, passed] in
        [["", ""], ["failed/", "passed/"], ["Java/o@r/failed/", "Java/o@r/passed/"], ["2019/"; 2]]
    {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("logs/{passed}408.log"), travis_job(400, 408, "A"));
        sandbox.write(&format!("logs/{failed}409.log"), travis_job(400, 409, "A!"));
        sandbox.write(&format!("logs/{failed}508.log.gz"), gzip(travis_job(500, 508, "A!")));
        let row =
            |build: &str, rest: &str| format!("{build}00 {} main {rest} false", build.repeat(40));
        assert_eq!(
            sandbox.dataset("build commit branch variant verdict flaky"),
            [row("4", "openjdk8 passed"), row("4", "openjdk9 failed"), row("5", "openjdk8 failed")],
            "{failed}"
        );

        assert_eq!(sandbox.json("store prune --keep 1")[0]["jobs"], 2, "{failed}");
        assert_eq!(sandbox.json("stats")[0]["builds"], 1);
    }
}

#[test]
fn a_log_that_prints_no_build_is_the_build_of_its_number() {
    for folder in ["", "failed/"] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("logs/{folder}9.log"), maven("A!"));
        sandbox.write(&format!("logs/{folder}10.log"), maven("A"));
        assert_eq!(sandbox.dataset("build variant flaky"), ["9 default false", "10 default false"]);
    }
}

#[test]
fn a_build_s_folder_keeps_its_name_and_gains_its_commit() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/7/408.log", travis_job(400, 408, "A"));
    assert_eq!(sandbox.dataset("build commit"), [format!("7 {}", "4".repeat(40))]);
}

#[test]
fn the_logs_of_several_jobs_in_a_variant_s_folder_are_not_merged() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/2019/failed/408.log", travis_job(400, 408, "A"));
    sandbox.write("logs/2019/failed/508.log", travis_job(500, 508, "A!")).run("harvest logs");
    assert_eq!(sandbox.fates(), ["2019/failed several-jobs"]);
}
