//! Harvesting from Jenkins: matrix, pipeline and multibranch jobs.

use super::*;

#[test]
fn a_matrix_s_report_goes_to_its_runs() {
    let mut build = Build::new(1, &[("jdk=8,os=x", maven("Z")), ("jdk=17,os=x", maven("A=3"))]);
    build.jobs[0].cases = vec![("a.A", true), ("a.B", false)];
    let fixture = Fixture::new(Service::Jenkins, vec![build]);
    fixture.harvest("");
    let expected =
        ["jdk=17,os=x a.A passed 3", "jdk=8,os=x a.A passed 0.5", "jdk=8,os=x a.B failed 0.5"];
    assert_eq!(fixture.rows("variant test verdict seconds"), expected);
    assert_eq!(fixture.job_outcomes().len(), 2);
}

#[test]
fn a_pipeline_s_stages_are_variants_and_its_splits_are_shards() {
    let mut build = Build::new(1, &[("", ""); 0]);
    for (branch, stage, case) in [
        ("linux", "Unit", ("a.A", true)),
        ("mac", "Unit", ("a.A", false)),
        ("split0", "Slow", ("a.B", true)),
        ("split1", "Slow", ("a.C", true)),
    ] {
        let job = build.add(branch, maven("A A! B C"));
        (job.within, job.cases) = (Some(stage), vec![case]);
    }
    let fixture = Fixture::new(Service::Jenkins, vec![build]);
    fixture.harvest("");
    let expected =
        ["Slow a.B passed", "Slow a.C passed", "Unit / linux a.A passed", "Unit / mac a.A failed"];
    assert_eq!(fixture.rows("variant test verdict"), expected);
    assert_eq!(fixture.job_outcomes()[4], "default: in-stages");
}

#[test]
fn a_multibranch_project_s_builds_are_ordered_by_time_and_a_folder_is_refused() {
    let mut history = builds(4);
    (history[1].branch, history[2].branch) = ("fix/a", "PR-7");
    let fixture = Fixture::new(Service::Jenkins, history);
    let harvest = |path: &str| {
        fixture.command(&format!("harvest jenkins:{}/job/o{path}", fixture.mock.url()))
    };
    assert!(
        fixture
            .error(&mut harvest(""), 1)
            .contains("it is a folder; name one of its jobs, such as: branches, r")
    );
    harvest("/job/branches").assert().success();
    let mut rows = fixture.rows("build branch pull_request");
    rows.dedup();
    for (row, build) in rows.iter_mut().zip(builds(4)) {
        *row = row.replace(&format!("@{}", build.commit), "");
    }
    assert_eq!(
        rows,
        ["main/build-1 main ", "fix/a/build-2 fix/a ", "PR-7/build-3 PR-7 7", "main/build-4 main "]
    );
}

#[test]
fn a_build_that_published_no_report_is_not_lost() {
    let pipeline = |number, log: &str, stages: &[&str]| {
        let mut build = Build::new(number, &[("whole", maven(log))]);
        build.jobs[0].within = Some("Test");
        for stage in stages {
            let job = build.add(stage, "");
            (job.within, job.cases) = (Some("Test"), vec![("a.A", true)]);
        }
        build
    };
    let fixture =
        Fixture::new(Service::Jenkins, vec![pipeline(1, "A", &["x"]), pipeline(2, "A!", &[])]);
    fixture.harvest("");
    assert_eq!(fixture.rows("variant verdict"), ["Test / x passed", "Test / x failed"]);
    fixture.mock.state().builds.push(pipeline(3, "A B!", &["x", "y"]));
    assert!(
        text(&fixture.harvest("")["warnings"][0])
            .contains("build 3 has failures that no stage reported")
    );
}

#[test]
fn a_run_with_no_log_is_listed_although_its_commit_was_built_again() {
    let mut history = builds(2);
    (history[1].commit, history[0].jobs[0].log) = (history[0].commit.clone(), Log::Removed);
    let fixture = Fixture::new(Service::Jenkins, history);
    fixture.harvest("");
    assert_eq!(fixture.job_outcomes()[2], "jdk8: log-removed");
}

#[test]
fn a_store_refuses_a_project_of_the_same_name_on_another_server() {
    let fixture = Fixture::new(Service::Jenkins, builds(1));
    fixture.harvest("");
    let other = format!("harvest {}", fixture.mock.source().replace("127.0.0.1", "localhost"));
    assert!(
        fixture.error(&mut fixture.command(&other), 1).contains("from another server, 127.0.0.1")
    );
    fixture.command(&format!("{other} --project o/r")).assert().success();
}
