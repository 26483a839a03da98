//! Tests the time to a job's first failure that an experiment reports: in an order that a runner
//! could follow, and counting only failures that are neither repeats nor known flakes.

use serde_json::json;

use super::*;

/// Creates a history in which each build runs `tests` in order. A test is its suite, case, module
/// and seconds, joined by commas. `failing` has an item for each build: the index of the test that
/// fails in it, if any.
fn with_tests(tests: &[&str], failing: &[Option<usize>]) -> Sandbox {
    let mut table = "build,test,suite,case,module,seconds,verdict\n".to_owned();
    for (build, &failing) in (1..).zip(failing) {
        for (index, test) in tests.iter().enumerate() {
            let name = test.split(',').take(2).collect::<Vec<_>>().join("::");
            let verdict = if failing == Some(index) { "failed" } else { "passed" };
            table += &format!("{build},{name},{test},{verdict}\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", table);
    sandbox
}

/// Runs an experiment with one policy, and returns its JSON's `answer`: the best policy, and how
/// much sooner it shows failures.
fn answer(sandbox: &Sandbox, policy: &str, settings: &str) -> Value {
    let done = experiment(sandbox, &format!("policies = ['{policy}']\nruns = 2\n{settings}"));
    done["datasets"][0]["answer"].clone()
}

/// Returns the mean wait until a job's first failure, with the tests in the order that they last
/// ran and in the policy's order.
fn means(answer: &Value) -> [f64; 2] {
    ["before", "after"].map(|when| answer["sooner"][when]["mean"].as_f64().unwrap())
}

#[test]
fn a_slow_first_case_delays_the_failure_in_its_pytest_file() {
    let tests = [
        "tests.test_b,test_other,,20",
        "tests.test_a.TestX,test_slow,,9",
        "tests.test_a,test_fails,,1",
        "tests.test_a,test_after,,5",
    ];
    let sandbox = with_tests(&tests, &[None, Some(2), Some(2)]);
    for settings in ["budgets = ['50%']", ""] {
        assert_eq!(means(&answer(&sandbox, "quickest", settings)), [30.0, 10.0]);
    }
    // The scores still move the case alone: it is half done after 0.5 s of 35.
    let apfdc = number(&sandbox.rows("out/summary.csv")[0], "apfdc");
    assert!((apfdc - 34.5 / 35.0).abs() < 1e-9, "{apfdc}");
}

#[test]
fn auto_ranks_a_file_by_all_its_cases_and_other_policies_by_its_first() {
    let tests = ["test_a,test_quick,,1", "test_a,test_slow,,1000", "test_b,test_fails,,2"];
    let sandbox = with_tests(&tests, &[None, Some(2)]);
    assert_eq!(means(&answer(&sandbox, "quickest", "")), [1003.0, 1003.0]);
    assert_eq!(means(&answer(&sandbox, "auto", "")), [1003.0, 2.0]);
}

#[test]
fn a_unit_is_not_ranked_by_the_job_s_own_verdicts_or_durations() {
    // Only the second job shows that `test_a` has become quick, and fails.
    let table = "build,test,suite,case,seconds,verdict
        1,a1,test_a,test_1,50,passed\n1,a2,test_a,test_2,50,passed\n1,b,test_b,test_1,7,passed
        2,a1,test_a,test_1,1,failed\n2,a2,test_a,test_2,1,passed\n2,b,test_b,test_1,900,passed\n";
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", table.replace(' ', ""));
    assert_eq!(means(&answer(&sandbox, "auto", "")), [1.0, 901.0]);
}

#[test]
fn go_packages_move_whole_and_subtests_stay_with_their_function() {
    let tests = [
        "x.org/c,TestC,,100",
        "x.org/b,TestSlow,,40",
        "x.org/b,TestB/first,,7",
        "x.org/b,TestB/fails,,2",
        "x.org/a,TestSlow,,20",
        "x.org/a,TestQuick,,1",
    ];
    let sandbox = with_tests(&tests, &[None, Some(3)]);
    // All of `a` runs, and then `TestB`.
    assert_eq!(means(&answer(&sandbox, "quickest", "")), [149.0, 30.0]);
}

#[test]
fn a_dotnet_assembly_does_not_hold_its_classes_back() {
    let sandbox = with_tests(&["A.Slow,,A.dll,9", "B.Fails,,B.dll,1"], &[None, Some(1)]);
    assert_eq!(means(&answer(&sandbox, "quickest", "")), [10.0, 1.0]);
}

#[test]
fn a_failure_in_the_second_maven_module_waits_for_the_first() {
    let module = |name: &str, classes: &str| {
        let goal = "[INFO] --- maven-surefire-plugin:2.22.2:test (default-test)";
        format!("{goal} @ {name} ---\n{}", maven(classes))
    };
    let sandbox = Sandbox::new();
    for (build, last) in [(1, "D=1"), (2, "D=1!"), (3, "D=1!")] {
        let log = module("web", "A=3 B=4") + &module("app", &format!("C=12 {last}"));
        sandbox.write(&format!("logs/{build}/x/job.log"), log);
    }
    let mined = sandbox.json("mine logs --out mined --runs 2").remove(0);
    assert_eq!(means(&mined["answer"]), [20.0, 8.0]);
    assert_holds(&mined["answer"], &json!({"policy": "auto", "failing_jobs": 2}));
    let (summary, _) = sandbox.run("mine logs --out mined --runs 2");
    let expected = "\nauto would have shown failures 60% sooner, but that rests on only 2 builds \
        (mean wait 20.0 s to 8.0 s, over 2 failing jobs).\n\
        It would have shown first failures 60% sooner, but that rests on only 1 build \
        (mean wait 20.0 s to 8.0 s, over 1 failing job).\n";
    assert!(summary.contains(expected), "{summary}");

    for dataset in [".failfirst", "results.csv", "results.parquet"] {
        let plan = format!("datasets = ['mined/{dataset}']\npolicies = ['auto']\nruns = 2");
        let done = sandbox.write("plan.toml", plan).json("experiment plan.toml --out out");
        for field in ["sooner", "first_failures"] {
            assert_eq!(done[0]["datasets"][0]["answer"][field], mined["answer"][field]);
        }
    }
}

#[test]
fn first_failures_leave_out_repeats_whatever_the_filter() {
    // `quickest` runs A, B, C. A breaks and stays broken, and then C breaks too.
    let broken = "C=7 B=2 A=1!";
    let sandbox = with_history(&["C=7 B=2 A=1", broken, broken, broken, "C=7! B=2 A=1!"]);
    let all = answer(&sandbox, "quickest", "");
    assert_eq!(means(&all), [37.0 / 4.0, 1.0]);
    let first = &all["first_failures"];
    assert_holds(first, &json!({"failing_builds": 2, "failing_jobs": 2}));
    assert_eq!(means(first), [17.0 / 2.0, 11.0 / 2.0]);

    let page = sandbox.read("out/report.html");
    assert!(page.contains("would have shown <b>35% sooner</b>, but that rests on only 2 builds."));
    assert!(page.contains("goes from 8.5 s to 5.5 s, over 2 failing jobs."));
    let (printed, _) = sandbox.run("experiment plan.toml --out out");
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows = "all 4 4 9.2 s 1.0 s ? 89% sooner first, no flakes 2 2 8.5 s 5.5 s ? 35% sooner";
    assert!(words.contains(rows), "{printed}");

    let filtered = answer(&sandbox, "quickest", "filters = ['guilty:previous-red']");
    assert_eq!(filtered["failing_jobs"], 1);
    assert_eq!(&filtered["first_failures"], first);
}

#[test]
fn a_known_flake_is_no_first_failure() {
    // In build 2, A both fails and passes. Build 4 fails on the commit that build 3 passed on.
    let table = "build,commit,test,seconds,verdict\n1,c1,A,1,passed\n\
        2,c2,A,1,failed\n3,c3,A,1,passed\n4,c3,A,1,failed\n";
    let sandbox = Sandbox::new();
    let answer = answer(sandbox.write("h.csv", with_flake(table, "2,")), "quickest", "");
    assert_eq!(answer["failing_jobs"], 2);
    assert_eq!(
        answer["first_failures"],
        json!({"failing_builds": 0, "failing_jobs": 0, "sooner": null})
    );
    assert!(sandbox.read("out/report.html").contains("There is no first failure to measure"));
}

#[test]
fn a_report_of_several_histories_gives_the_range_for_first_failures() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&["A=9 B=1", "A=9 B=1!"]))
        .write("b.csv", history(&["A=3 B=1", "A=3 B=1!", "A=3! B=1!"]))
        .write("plan.toml", "datasets = ['a.csv', 'b.csv']\npolicies = ['quickest']\nruns = 1")
        .run("experiment plan.toml --out out");
    let page = sandbox.read("out/report.html");
    // In `b`, the waits for first failures go from 4 s and 3 s to 1 s and 4 s.
    assert!(page.contains("from <b>29% sooner</b> to <b>90% sooner</b>.</p>"), "{page}");
}

#[test]
fn mine_has_no_headline_without_a_failure() {
    let sandbox = Sandbox::new();
    let (summary, _) = sandbox.write("logs/1/x/job.log", maven("A B")).run("mine logs --out out");
    assert!(
        summary.contains("No scored job has a failed test") && !summary.contains("sooner"),
        "{summary}"
    );
    let mined = &sandbox.json("mine logs --out out")[0];
    assert_holds(mined, &json!({"answer": null, "no_answer": "no-failure"}));
}
