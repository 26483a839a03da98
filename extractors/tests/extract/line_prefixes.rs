//! Tests of the prefixes that services and monorepo tools put on each line.

use failfirst_extractors::TestResult;

use super::*;

/// Prefixes that name no package, and who prints each. `%` stands for two digits that differ from
/// line to line.
const SERVICES: &[(&str, &str)] = &[
    ("Buildkite", "\x1b_bk;t=17723592001%\x07"),
    ("TeamCity", "[10:00:%]W:\t\t [block %] "),
    ("TeamCity's page", "[10:00:%][Step 1/2] "),
    ("Bamboo", "build\t02-Jan-2026 03:04:%\t"),
    ("AppVeyor", "[00:01:%] "),
    ("Zuul", "2026-01-02 03:04:%.678901 | ubuntu-jammy | "),
    ("Cloud Build", "Step #1 - \"unit tests\": "),
    ("act", "[CI/Unit tests  ]   | "),
    ("Drone", "[test:L%:3s] "),
    ("Taskcluster", "[task 2026-01-02T03:04:%.678Z] "),
    ("a date", "2026-01-02T03:04:%+01:00 - "),
    ("seconds", "[+1%.5s] "),
    ("ts", "Jan 02 03:04:% "),
    ("Jenkins", "03:04:% [Linux JDK 17] "),
    ("concurrently", "[0] "),
    ("Docker Compose", "\x1b[36mtests  |\x1b[0m "),
    ("BuildKit", "#12 3.4% "),
    ("Ant in Docker Compose on AppVeyor", "[00:01:%] web-1  |      [exec] "),
];

/// Prefixes in which `*` is a package's name.
const MONOREPO_TOOLS: &[(&str, &str)] = &[
    ("Turborepo", "@shop/*:test: "),
    ("Turborepo on GitHub", "2026-01-02T03:04:%.0572170Z *:test:unit: "),
    ("Nx and Lerna", "\x1b[1m\x1b[32m*:\x1b[39m\x1b[22m "),
    ("pnpm on TeamCity", "[10:00:%] :\t [Step 1/2] packages/* test: "),
    ("Yarn", "[@shop/*]: "),
];

fn prefixed(prefix: &str, text: &str) -> Vec<String> {
    let line = |(index, line)| prefix.replace('%', &format!("{:02}", index % 60)) + line + "\n";
    text.lines().enumerate().map(line).collect()
}

fn interleaved(one: Vec<String>, other: Vec<String>) -> String {
    one.into_iter().zip(other).map(|(one, other)| one + &other).collect()
}

fn modules(extraction: &Extraction) -> Vec<Option<&str>> {
    extraction.results.iter().map(|result| result.module.as_deref()).collect()
}

/// Runs `check` on each log fixture, and fails with the names of those for which it is false.
fn assert_for_each_log(prefixes: &[(&str, &str)], check: impl Fn(&str, &str, &Extraction) -> bool) {
    let mut wrong = Vec::new();
    // These have prefixes already.
    for name in log_names().iter().filter(|name| !name.starts_with("monorepo")) {
        let text = fixture_text(name);
        let plain = log(&text);
        let failed: Vec<_> =
            prefixes.iter().filter(|it| !check(it.1, &text, &plain)).map(|it| it.0).collect();
        wrong.extend((!failed.is_empty()).then(|| format!("{name}: {failed:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_service_s_prefix_changes_nothing() {
    assert_for_each_log(SERVICES, |prefix, text, plain| {
        let mut got = log(&prefixed(prefix, text).concat());
        (got.job.started_at, got.job.finished_at) = (plain.job.started_at, plain.job.finished_at);
        got == *plain
    });
}

#[test]
fn two_packages_that_run_at_once_each_give_their_own_results() {
    assert_for_each_log(MONOREPO_TOOLS, |prefix, text, plain| {
        let lines = |name| prefixed(&prefix.replace('*', name), text);
        let got = log(&interleaved(lines("api"), lines("web")));
        let runs = plain.results.last().map_or(0, |last| last.run + 1);
        let folder = ["@shop/", "packages/"].into_iter().find(|it| prefix.contains(it));
        let in_package = |name: &str, first_run: u32| {
            let name = format!("{}{name}", folder.unwrap_or_default());
            plain.results.iter().cloned().map(move |mut result| {
                match (&result.module, &result.package) {
                    (None, _) => result.module = Some(name.clone()),
                    (_, None) => result.package = Some(name.clone()),
                    (_, Some(inner)) => result.package = Some(format!("{name}/{inner}")),
                }
                TestResult { run: first_run + result.run, ..result }
            })
        };
        let lines = plain.diagnostics.iter().map(|it| it.line);
        let lines = lines.flat_map(|line| [line.map(|n| 2 * n - 1), line.map(|n| 2 * n)]);
        got.results.iter().cloned().eq(in_package("api", 0).chain(in_package("web", runs)))
            && got.totals == [plain.totals; 2].into_iter().sum()
            && (got.complete, got.job.failed) == (plain.complete, plain.job.failed)
            && sorted(got.diagnostics.iter().map(|it| it.line).collect()) == sorted(lines.collect())
    });
}

#[test]
fn nx_and_lerna_drop_blank_lines() {
    for name in log_names().iter().filter(|it| it.starts_with("mocha") || it.starts_with("jest")) {
        let text: String =
            fixture_text(name).split_inclusive('\n').filter(|it| *it != "\n").collect();
        let got = log(&prefixed("api: ", &text).concat());
        assert_eq!(verdicts(&got), verdicts(&fixture(name)), "{name}");
    }
}

#[test]
fn a_prefix_may_begin_and_end_anywhere() {
    let [before, inside, after] = ["go.log", "mocha.log", "ctest.log"].map(fixture_text);
    let noise = "Downloading\n".repeat(200);
    let plain = log(&format!("{before}{noise}{inside}{after}"));
    for (tool, prefix) in SERVICES {
        let got = log(&format!("{before}{noise}{}{after}", prefixed(prefix, &inside).concat()));
        assert_eq!(sorted(verdicts(&got)), sorted(verdicts(&plain)), "{tool}");
    }
}

#[test]
fn a_run_may_begin_anywhere_in_a_long_stream() {
    let run = fixture_text("rspec-documentation.log");
    let noise = format!("> {}\n", "x".repeat(100_000));
    for before in 18..23 {
        let (start, end) = run.split_at(run.find("Failures:").unwrap());
        let text = format!("{}{start}{}{end}", noise.repeat(before), noise.repeat(3));
        assert_eq!(log(&prefixed("[0] ", &text).concat()), log(&text), "{before}");
    }
}

#[test]
fn a_package_keeps_its_run_while_any_number_of_others_come_and_go() {
    let lines = prefixed("@shop/api:test: ", &fixture_text("jest-verbose.log"));
    let (start, end) = lines.split_at(5);
    let other = |n| format!("p{n}: PASS a.test.js\np{n}: Tests:       1 passed, 1 total\n");
    let got = log(&(start.concat() + &(0..1000).map(other).collect::<String>() + &end.concat()));
    let plain = fixture("jest-verbose.log");
    assert_eq!(verdicts(&got)[..plain.results.len()], verdicts(&plain));
    assert_eq!((got.totals.tests, got.complete), (plain.totals.tests + 1000, true));
    assert_eq!(modules(&got).last(), Some(&Some("p999")));
}

#[test]
fn the_service_s_lines_apply_to_every_package() {
    let run = |verdict| {
        format!("api: === RUN   TestA\napi: --- {verdict}: TestA (0.00s)\napi: {verdict}\n")
    };
    let got = log(&format!(
        "{}api: FAIL\tshop\t0.1s\nAttempt 1 failed. Reason: Child_process exited\n{}api: ok  \tshop\t0.1s\n",
        run("FAIL"),
        run("PASS"),
    ));
    assert_eq!(verdicts(&got), ["shop::TestA failed retried", "shop::TestA passed"]);
    assert_eq!(modules(&got), [Some("api"); 2]);
}

#[test]
fn a_stamped_job_with_no_tests_has_its_outcome() {
    assert!(log("Started by timer\n[00:01:02] + make\n[00:01:03] Finished: FAILURE\n").job.failed);
}

#[test]
fn text_after_a_carriage_return_is_the_same_package_s() {
    let got = log("@a/b: running\rPASS a.test.js\n@a/b: Tests:       1 passed, 1 total\n");
    assert_eq!((modules(&got), got.complete), (vec![Some("@a/b")], true));
}

#[test]
fn a_line_that_is_written_again_keeps_its_prefix() {
    let text = "\n  Cart\n    ◦ adds: \x1b[2K\x1b[0G    ✓ adds\n\n  1 passing (9ms)\n";
    for prefix in ["api:test: ", "web_1  | ", "[00:01:%] [0] "] {
        assert_eq!(verdicts(&log(&prefixed(prefix, text).concat())), ["Cart::adds passed"]);
    }
}

#[test]
fn a_build_may_print_much_before_its_tests() {
    let text = fixture_text("surefire.log");
    let (start, end) = text.split_at(text.find("for projects...\n").unwrap() + 16);
    let labels: String = (0..2000).map(|n| format!("lib{n}: ok\n")).collect();
    for noise in [labels, "1 KB\r".repeat(50) + "\n", ("x".repeat(100_000) + "\n").repeat(25)] {
        let text = format!("{start}{noise}{end}");
        assert_eq!(log(&prefixed("[0] ", &text).concat()), log(&text), "{}", &noise[..10]);
    }
}

#[test]
fn a_program_s_own_line_starts_are_not_prefixes() {
    for start in ["[main] ", "server: ", "2026-01-02 03:04:05,678 ", "src/cart.c:12: ", "db  | "] {
        // The runner's text is glued to output that has no line feed.
        let class = |name| {
            format!(
                "Running a.{name}\n{start}Starting shop\n{start}stopped\
                 Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 sec\n"
            )
        };
        let total = "\nResults :\n\nTests run: 2, Failures: 0, Errors: 0, Skipped: 0\n";
        let got = log(&format!(" T E S T S\n{}{}{total}", class("OneTest"), class("TwoTest")));
        assert_eq!(verdicts(&got), ["a.OneTest passed", "a.TwoTest passed"], "{start}");
        assert_eq!((modules(&got), kinds(&got)), (vec![None; 2], vec![]), "{start}");
    }
}

#[test]
fn the_start_of_some_tests_names_is_not_a_prefix() {
    for start in ["Doctest: ", "parser: ", "[slow] "] {
        let tests = format!("test_a (a.B) ... ok\n{start}tests.b ... ok\n{start}tests.c ... ok\n");
        for noise in [0, 20].map(|lines| "closed\n".repeat(lines)) {
            let text = format!("{tests}{noise}\n{}\nRan 3 tests in 0.1s\n\nOK\n", "-".repeat(70));
            for prefix in ["", "[00:01:%] ", "[0] "] {
                let got = log(&prefixed(prefix, &text).concat());
                assert_eq!((totals(&got), got.complete), ((3, 0, 0), true), "{prefix}{start}");
            }
        }
    }
}

#[test]
fn a_run_that_a_test_prints_under_a_prefix_is_not_counted() {
    for prefix in ["child: ", "web_1  | "] {
        let inner = prefixed(prefix, &fixture_text("jest.log")).concat();
        let got = log(&format!(
            "=== RUN   TestA\n{inner}--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n"
        ));
        assert_eq!(verdicts(&got), ["shop::TestA passed"], "{prefix}");
    }
}
