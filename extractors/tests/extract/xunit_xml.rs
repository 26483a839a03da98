//! Tests of xUnit.net's XML report.

use super::reports::{messages, report, seconds, started};
use super::*;

#[test]
fn version_1_with_a_failed_fixture() {
    let got = report(
        r#"<assembly name="c:\bin\Shop.dll" run-date="2012-01-14" run-time="10:21:10" total="2">
           <class name="Shop.Cart"><failure/>
             <test name="Shop.Cart.Adds(n: 1.5)" result="Pass" time="1,250"/>
             <test name="Shop.Cart.Removes" type="Shop.Cart" result="Skip"/>
           </class></assembly>"#,
    );
    assert_eq!(verdicts(&got), ["Shop.Cart::Adds(n: 1.5) passed", "Shop.Cart::Removes skipped"]);
    assert_eq!(seconds(&got), [Some(1.25), None]);
    assert_eq!(messages(&got), ["Shop.Cart failed outside any of its tests"]);
    assert_eq!(started(&got).unwrap(), "2012-01-14T10:21:10Z");
}

#[test]
fn versions_2_and_3_with_errors() {
    let got = report(
        r#"<assemblies schema-version="3">
           <assembly name="/bin/A.dll" run-date="2025-01-01" run-time="07:00:00" start-rtf="2025-01-01T07:00:00-05:00" errors="2">
             <errors><error type="test-class-cleanup" name="A.Cart"><failure/></error><error type="fatal"/></errors>
             <collection><test name="Adds. Twice" type="A.Cart+Inner" result="Fail" time="1E-05"><failure/></test></collection>
           </assembly><assembly/>
           <assembly name="/bin/B.dll"><errors/>
             <collection><test name="B.Tax.Explicit" type="B.Tax" result="NotRun" time="0"/></collection>
           </assembly></assemblies>"#,
    );
    assert_eq!(verdicts(&got), ["A.Cart+Inner::Adds. Twice failed", "B.Tax::Explicit skipped"]);
    assert_eq!(seconds(&got), [Some(0.00001), Some(0.0)]);
    let modules: Vec<_> = got.results.iter().map(|result| result.module.as_deref()).collect();
    assert_eq!(modules, [Some("A.dll"), Some("B.dll")]);
    assert_eq!(
        messages(&got),
        ["A.Cart failed outside any of its tests", "A.dll failed outside any of its tests"]
    );
    assert_eq!(started(&got).unwrap(), "2025-01-01T12:00:00Z");
}

#[test]
fn errors_that_are_only_counted_fail_the_job() {
    let got = report(r#"<assemblies><assembly total="0" errors="1"/></assemblies>"#);
    assert_eq!((kinds(&got), got.job.failed), (vec![DiagnosticKind::SuiteFailure], true));
    assert_eq!(kinds(&report("<assemblies/>")), []);
}
