//! Tests of the prefixes that services and monorepo tools put on each line.

use failfirst_extractors::TestResult;

use super::*;

/// Prefixes that name no package. `%` stands for two digits that differ from line to line.
const SERVICES: &[&str] = &[
    "\x1b_bk;t=17723592001%\x07",                  // Buildkite
    "[10:00:%] :\t [Step 1/2] ",                   // TeamCity
    "[10:00:%]W:\t\t [block %] ",                  //
    "[10:00:%][Step 1/2] ",                        //
    "build\t02-Jan-2026 03:04:%\t",                // Bamboo
    "[00:01:%] ",                                  // AppVeyor
    "2026-01-02 03:04:%.678901 | ubuntu-jammy | ", // Zuul
    "Step #1 - \"unit tests\": ",                  // Cloud Build
    "Step #12: ",                                  //
    "[CI/Unit tests  ]   | ",                      // act
    "[test:L%:3s] ",                               // Drone
    "[task 2026-01-02T03:04:%.678Z] ",             // Taskcluster
    "2026-01-02T03:04:%+01:00 ",                   // CloudWatch
    "Jan 02 03:04:% ",                             // ts
    "03:04:% [Linux JDK 17] ",                     // Jenkins
    "[0] ",                                        // concurrently
    "\x1b[36mtests  |\x1b[0m ",                    // Docker Compose
    "#12 3.4% ",                                   // BuildKit
    "[00:01:%] web-1  |      [exec] ",
];

/// Prefixes in which `*` is a package's name.
const MONOREPO_TOOLS: &[&str] = &[
    "@shop/*:test: ",                             // Turborepo
    "2026-01-02T03:04:%.0572170Z *:test:unit: ",  //
    "\x1b[1m\x1b[32m*:\x1b[39m\x1b[22m ",         // Nx and Lerna
    "[10:00:%] :\t [Step 1/2] packages/* test: ", // pnpm
    "[@shop/*]: ",                                // Yarn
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
fn assert_for_each_log(prefixes: &[&str], check: impl Fn(&str, &str, &Extraction) -> bool) {
    let mut wrong = Vec::new();
    // These have prefixes already.
    for name in log_names().iter().filter(|name| !name.starts_with("monorepo")) {
        let text = fixture_text(name);
        let plain = log(&text);
        let failed: Vec<_> = prefixes.iter().filter(|it| !check(it, &text, &plain)).collect();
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
