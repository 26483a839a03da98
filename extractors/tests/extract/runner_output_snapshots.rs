//! Compares the results extracted from real runners' output with their snapshots.

use std::process::Command;

use super::*;

fn describe(extraction: &Extraction) -> String {
    let Extraction { formats, complete, totals, .. } = extraction;
    let mut text = format!("{formats:?} complete={complete} {totals}\n");
    for (line, r) in verdicts(extraction).iter().zip(&extraction.results) {
        let module = r.module.as_deref().unwrap_or("-");
        let seconds = r.seconds.map_or("?".into(), |s| s.to_string());
        let remarks = [(r.partial, " partial"), (r.uncounted, " uncounted")];
        let remarks: String = remarks.iter().filter(|(is, _)| *is).map(|(_, word)| *word).collect();
        text += &format!(
            "{module} | {line} | {seconds} s | {} of {} {:?} | {:?}{remarks}\n",
            r.failures, r.count, r.failed_cases, r.granularity
        );
        for failure in &r.failure_details {
            let known = [&failure.case, &failure.file, &failure.exception, &failure.message];
            let [case, file, exception, message] = known.map(|text| text.as_deref().unwrap_or("-"));
            let kind = failure.kind.map_or("-", |kind| kind.as_str());
            text += &format!("    {case} | {file} | {kind} | {exception} | {message:?}\n");
        }
    }
    text + &extraction
        .diagnostics
        .iter()
        .map(|note| format!("{:?}: {note}\n", note.kind))
        .collect::<String>()
}

#[test]
fn each_fixture_gives_its_snapshot() {
    for name in fixture_names() {
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name.clone(), describe(&fixture(&name)));
        });
    }
}

#[test]
fn a_log_and_its_report_spell_tests_alike() {
    assert_eq!(verdicts(&fixture("ctest.log")), verdicts(&fixture("ctest-junit.xml")));
    assert_eq!(
        verdicts(&fixture("nunit3-documented.log")),
        verdicts(&fixture("nunit3-documented.xml"))
    );

    let names =
        |e: Extraction| e.results.into_iter().map(|r| (r.suite, r.case)).collect::<Vec<_>>();
    assert_eq!(names(fixture("nunit2-labels.log")), names(fixture("nunit2.xml")));

    let logged = fixture("surefire.log").results;
    for report in ["surefire-cart.xml", "surefire-page.xml", "surefire-setup.xml"].map(fixture) {
        let class = logged.iter().find(|class| class.suite == report.results[0].suite).unwrap();
        let failed = report.results.iter().filter(|case| case.failures > 0);
        assert_eq!(
            class.failed_cases,
            failed.map(|case| case.case.clone().unwrap()).collect::<Vec<_>>()
        );
        assert_eq!((class.count, class.failures, class.skipped), totals(&report));
    }
}

#[test]
fn each_runner_s_verbose_log_agrees_with_its_report() {
    // Besides the tests, a report may list fixtures' failures and tests that were never to run.
    for (log, report, only_reported) in [
        ("pytest-verbose.log", "pytest.xml", 0),
        ("go-json.log", "go.xml", 1),
        ("nextest.log", "nextest.xml", 0),
        ("gtest.log", "gtest.xml", 1),
        ("mocha.log", "mocha.xml", 3),
        ("dotnet-detailed.log", "dotnet.trx", 0),
    ] {
        let mut logged = verdicts(&fixture(log));
        let reported = verdicts(&fixture(report));
        // Mocha's report files a test that is in no suite under the report's own title.
        logged.retain(|test| !test.starts_with("::"));
        let (shared, rest): (Vec<_>, Vec<_>) =
            reported.into_iter().partition(|test| logged.contains(test));
        assert_eq!(
            (sorted(shared), rest.len()),
            (sorted(logged), only_reported),
            "{log}: {rest:?}"
        );
    }
    let plain = verdicts(&fixture("ant-plain.log"));
    assert_eq!(plain[..7], verdicts(&fixture("ant.xml")));

    // jest-junit repeats the case as its class, unless it is told to use the file.
    let cases = |name| {
        fixture(name).results.into_iter().map(|r| (r.case.unwrap().trim().to_owned(), r.failures))
    };
    assert_eq!(sorted(cases("jest-verbose.log").collect()), sorted(cases("jest.xml").collect()));
}

#[test]
fn a_verbose_run_is_never_partial() {
    let modes = ["verbose", "events", "json", "normal", "detailed", "documentation", "nocapture"];
    for name in log_names().iter().filter(|name| modes.iter().any(|mode| name.contains(mode))) {
        assert!(fixture(name).results.iter().all(|result| !result.partial), "{name}");
    }
}

#[test]
fn a_nested_class_is_its_outer_class_s_in_surefire_2_s_log_and_report() {
    let log = fixture("surefire.log");
    let report = fixture("surefire-nested.xml");
    let class = log.results.iter().find(|class| class.suite == "org.example.StackTest").unwrap();
    assert!(report.results.iter().all(|case| case.suite == class.suite));
    assert_eq!((class.count, class.failures, class.skipped), totals(&report));
}

#[test]
#[ignore = "runs the real runners; projects/install.sh installs them"]
fn the_installed_runners_still_print_what_the_fixtures_hold() {
    let fresh = tempfile::tempdir().unwrap();
    let script = fixtures_folder().with_file_name("make-fixtures.sh");
    assert!(Command::new("bash").arg(script).arg(fresh.path()).status().unwrap().success());
    for name in fixture_names() {
        if !name.contains("documented") {
            let now = read(&fresh.path().join(&name));
            let saved = fixture(&name);
            assert_eq!(sorted(verdicts(&now)), sorted(verdicts(&saved)), "{name}");
            assert_eq!(now.totals, saved.totals, "{name}");
        }
    }
}
