//! Tests of CTest's `Test.xml` report.

use failfirst_extractors::Granularity;

use super::reports::{messages, report, seconds, started};
use super::*;

fn test(name: &str, status: &str, measurements: &[(&str, &str)]) -> String {
    let each = measurements.iter().map(|(name, value)| {
        format!(r#"<NamedMeasurement name="{name}"><Value>{value}</Value></NamedMeasurement>"#)
    });
    format!(
        r#"<Test Status="{status}"><Name>{name}</Name><FullName>./x</FullName>
           <Results>{}<Measurement><Value>9</Value></Measurement></Results></Test>"#,
        each.collect::<String>()
    )
}

fn site(listed: usize, tests: &[String]) -> Extraction {
    report(&format!(
        "<Site><Testing><StartTestTime>1486999078</StartTestTime><TestList>{}</TestList>{}</Testing></Site>",
        "<Test>./x</Test>".repeat(listed),
        tests.concat()
    ))
}

#[test]
fn names_verdicts_and_durations() {
    let got = site(
        4,
        &[
            test(
                "a&lt;b&#62; <![CDATA[&]]> c",
                "passed",
                &[("Execution Time", "\n 1.5e-2 "), ("Execution Time", "7")],
            ),
            test("hangs", "failed", &[("Processors", "2"), ("Execution Time", "60")]),
            test("off", "notrun", &[("Completion Status", "Disabled")]),
            test("skips", "notrun", &[("Completion Status", "SKIP_RETURN_CODE=77")]),
        ],
    );
    assert_eq!(verdicts(&got), ["a<b> & c passed", "hangs failed", "off skipped", "skips skipped"]);
    assert_eq!(seconds(&got), [Some(0.015), Some(60.0), None, None]);
    assert_eq!((kinds(&got), got.results[0].granularity), (vec![], Granularity::Case));
    assert_eq!(started(&got).unwrap(), "2017-02-13T15:17:58Z");
}

#[test]
fn a_test_that_could_not_start_fails_the_job() {
    let missing = test("new", "notrun", &[("Completion Status", "Unable to find executable")]);
    let got = site(3, &[missing, test("old", "notrun", &[])]);
    assert_eq!((totals(&got), got.job.failed), ((2, 0, 2), true));
    assert_eq!(
        messages(&got),
        [
            "new could not be started",
            "old could not be started",
            "the report's headers count 3 tests, but it holds 2"
        ]
    );
}
