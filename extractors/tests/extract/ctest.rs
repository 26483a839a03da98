//! Tests of CTest's console output.

use failfirst_extractors::DiagnosticKind::*;

use super::*;

#[test]
fn serial_parallel_and_verbose_runs_agree() {
    let serial = fixture("ctest.log");
    for other in ["ctest-parallel.log", "ctest-verbose.log"].map(fixture) {
        assert_eq!(
            (sorted(verdicts(&other)), other.totals),
            (sorted(verdicts(&serial)), serial.totals)
        );
    }
}

#[test]
fn a_cause_glued_to_the_dots_is_no_part_of_the_name() {
    let got = log("1/2 Test #5: a.b ......Subprocess aborted***Exception:   0.14 sec\n\
                   2/2 Test #7: long ... name ...   Passed  1200.50 sec\n\
                   50% tests passed, 1 tests failed out of 2\n");
    assert_eq!((got.results[0].suite.as_str(), got.results[0].seconds), ("a.b", Some(0.14)));
    assert_eq!(
        (verdicts(&got)[1].as_str(), got.results[1].seconds),
        ("long ... name passed", Some(1200.5))
    );
}

#[test]
fn a_test_that_never_ended_has_no_verdict() {
    let got = log(
        "Test project /b\n    Start 1: one\n    Start 2: two\n1/2 Test #2: two ....   Passed    0.10 sec\n",
    );
    assert_eq!(
        (verdicts(&got), got.complete, kinds(&got)),
        (vec!["two passed".into()], false, vec![Unfinished, CutOff])
    );
}

#[test]
fn a_run_inside_a_test_s_output_counts_once_and_a_second_run_twice() {
    let run = |name: &str, inside: &str| {
        format!(
            "Test project /b\n    Start 1: {name}\n1/1 Test #1: {name} ....***Failed    0.10 sec\n{inside}0% tests passed, 1 tests failed out of 1\n"
        )
    };
    assert_eq!(verdicts(&log(&run("outer", &run("inner", "")))), ["outer failed"]);
    assert_eq!(totals(&log(&run("one", "").repeat(2))), (2, 2, 0));
}
