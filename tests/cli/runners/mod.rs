//! Tests of `order` and `record` with each real test runner. They are ignored by default, since
//! they need those runners installed.
//!
//! The tests in this file run a sample project, record it, and check that the next run follows the
//! order, the budget or the shards. `verdicts` checks that ordering changes no verdict, and
//! `pytest_ordering_constraints` covers pytest and its plugins.

mod pytest_ordering_constraints;
mod sample_project;
mod simulated_ci_builds;
mod verdicts;

use sample_project::Project;

/// A setting that keeps Surefire from forking, since a fork of 2.22 can take ten seconds to exit.
const UNFORKED: &str = "runner+=(-DforkCount=0)";

/// Checks everything that `order` does with a runner that can run any chosen tests: it runs the
/// failing test first, confirms the failure in a full run, and keeps to budgets and shards.
fn assert_follows_any_selection(project: &Project, store: &str) {
    project.assert_failure_first(store);
    project.assert_checks_the_failure(store);
    project.assert_budget_holds(store);
    project.assert_shards_share(store);
}

#[test]
#[ignore = "needs Maven"]
fn surefire_previews_a_failure_in_a_later_module() {
    let project = Project::recorded("maven", "surefire", UNFORKED);
    project.assert_failure_first("--store log");
    project.assert_reports_are_whole();
    project.assert_budget_holds("--store report");
    project.assert_shards_share("--store report");
    project.assert_shards_share_the_list("--store report");

    // A test that the POM excludes does not run, even if it is listed.
    project.shell("printf 'shop.%s\n' CartCheck CartTest#runs >some.txt");
    assert_eq!(project.order("--store report --tests some.txt").trace, ["adds"]);
}

#[test]
#[ignore = "needs Maven"]
fn surefire_follows_the_statistics_file_of_an_earlier_run() {
    let project = Project::recorded("junit5", "surefire", UNFORKED);
    // The preview reveals the name of Surefire's statistics file.
    assert!(project.assert_failure_first("--store report").has_preview());
    project.assert_order_in_one_run("--store report");
}

#[test]
#[ignore = "needs Maven"]
fn junit5_follows_the_orderer_under_maven() {
    let mut project = Project::recorded("junit5", "junit5", UNFORKED);
    project.shell(
        "failfirst order --store log --variant v --format junit5
         install -D .failfirst-order/FailFirstOrderer.java -t src/test/java/failfirst; build",
    );
    project.assert_order_in_one_run("--store log");
    let by_case = project.assert_failure_first("--store report --granularity case --unit case");
    assert_eq!(by_case.trace[..2], ["new", "fails"]);
    project.assert_shards_share("--store report");
    // The orderer's properties reach a fork too.
    project.settings = "";
    project.assert_order_in_one_run("--store report");
}

#[test]
#[ignore = "needs Gradle"]
fn junit5_follows_the_orderer_under_gradle() {
    let project = Project::recorded("junit5", "junit5", "source ./gradle.sh");
    let by_case = project.assert_failure_first("--store report --granularity case --unit case");
    assert_eq!(by_case.trace[..2], ["new", "fails"]);
    project.assert_shards_share("--store report");
    project.assert_checks_the_failure("--store report");
    project.assert_stale_names_fail("shop.GoneTest");
    project.shell(r#""${gradle[@]}" --stop"#);
}

#[test]
#[ignore = "needs NUnit 2"]
fn nunit2_previews_the_failure() {
    let project = Project::recorded("nunit2", "nunit2", "");
    for options in ["--store log", "--store report", "--store report --granularity case"] {
        project.assert_failure_first(options);
        project.assert_reports_are_whole();
    }
    project.assert_shards_share("--store report");
    let fixtures =
        r#"printf '%s\n' Shop.{Cart,Inherited}Tests 'Shop.PageTests("a, b.c")' GoneTests"#;
    for list in [fixtures, "failfirst order --variant v --store report --granularity case"] {
        project.shell(&format!("{list} >known.txt; echo NewTests >>known.txt"));
        project.assert_failure_first("--store report --granularity case --tests known.txt");
    }
    project
        .shell("failfirst order --variant v --store report >known.txt; echo NewTests >>known.txt");
    project.assert_failure_first("--store report --tests known.txt");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn dotnet_previews_the_failure() {
    let project = Project::recorded("dotnet", "dotnet", "");
    project.assert_failure_first("--store log");
    project.assert_reports_are_whole();
    project.assert_budget_holds("--store report");
    project.assert_shards_share("--store report --granularity case");
    project.assert_stale_names_fail("Shop.GoneTests");
    project.assert_shards_share_the_list("--store report");
}

#[test]
#[ignore = "needs CTest"]
fn ctest_follows_the_costs() {
    for settings in ["", r#"PATH=$tools/new-cmake/bin:$PATH; test -x "$tools/new-cmake/bin/ctest""#]
    {
        let project = Project::recorded("ctest", "ctest", settings);
        project.assert_order_in_one_run("--store log");
        assert_follows_any_selection(&project, "--store report");
        project.assert_shards_share_the_list("--store report");
        project.assert_stale_names_fail("gone");

        // A list that is too long for a regular expression.
        project.shell("{ echo cart; seq 5000; } >long.txt");
        assert_eq!(project.order("--store log --tests long.txt").trace, ["adds"]);
        // The files that `order` leaves in the build folder must not filter a later plain run.
        project.assert_each_ran_once(&[&project.shell(r#""${runner[@]}" || true"#)]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest_follows_the_plugin() {
    let project = Project::recorded("pytest", "pytest", "");
    project.assert_order_in_one_run("--store log");
    assert_follows_any_selection(&project, "--store report");
    project.assert_shards_share("--store report --granularity suite");
    project.assert_shards_share_the_list("--store report");
    project.assert_stale_names_fail("tests/web/test_gone.py::test_gone");

    project.shell("printf '%s\n' ./tests/test_cart.py \"$PWD/tests/web/\" >paths.txt");
    project.assert_each_ran_once(&[&project.order("--store report --tests paths.txt")]);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_follows_it_with_workers_and_in_an_old_version() {
    let old = "runner[0]=$tools/old-pytest/bin/pytest";
    for settings in ["runner+=(-n 1)", old] {
        Project::recorded("pytest", "pytest", settings).assert_failure_first("--store report");
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_follows_the_priorities() {
    let project = Project::recorded("nextest", "nextest", "");
    project.assert_failure_first("--store log");
    project.assert_failure_first("--store report --granularity suite");
    project.assert_checks_the_failure("--store report");
    project.assert_shards_share("--store report");
    project.assert_budget_holds("--store report");
    project.assert_shards_share("--store report --granularity suite");
    project.assert_shards_share_the_list("--store report");
    project.assert_stale_names_fail("tests::gone");
}

#[test]
#[ignore = "needs Jest"]
fn jest_follows_the_sequencer() {
    let project = Project::recorded("jest", "jest", "");
    project.assert_failure_first("--store log");
    assert_follows_any_selection(&project, "--store report");
    project.assert_shards_share_the_list("--store report");
    project.assert_stale_names_fail("test/gone.test.js");
}

#[test]
#[ignore = "needs Jest"]
fn jests_workers_leave_out_cases() {
    let project = Project::recorded("jest", "jest", "runner[-1]=--maxWorkers=2");
    project.assert_budget_holds("--store report");
}

#[test]
#[ignore = "needs Go"]
fn go_moves_the_failing_package() {
    let project = Project::recorded("go", "go", "");
    project.assert_failure_first("--store log");
    project.assert_checks_the_failure("--store log");
    project.assert_budget_holds("--store log");
    project.assert_shards_share("--store log --granularity suite");
    project.assert_shards_share_the_list("--store log");
    project.assert_stale_names_fail("TestGone");
}
