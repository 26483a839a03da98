//! Tests that a run stopped from outside is incomplete, even if it prints a total.

use super::*;

#[test]
fn a_total_after_an_interruption_is_not_the_whole_run() {
    for name in [
        "pytest-interrupted.log",
        "pytest-collection-error.log",
        "pytest-xdist-crash.log",
        "rspec-interrupted.log",
        "minitest-interrupted.log",
    ] {
        assert!(!fixture(name).complete, "{name}");
    }
    for (before, sign, after) in [
        (".\n", "!!!! KeyboardInterrupt !!!!\n", "1 passed in 0.2s\n"),
        (
            "== test session starts ==\na.py .\n",
            "! _pytest.outcomes.Exit: no database !\n",
            "== 1 passed in 0.2s ==\n",
        ),
        (
            "== test session starts ==\na.py .\n",
            "INTERNALERROR> Traceback\n",
            "== 1 passed in 0.2s ==\n",
        ),
        ("", "signal: killed\n", "FAIL\tx/a\t0.1s\n"),
        (
            "Starting 3 tests across 1 binary\n",
            "  Cancelling due to interrupt: 1 test still running\n",
            "Summary [ 2s] 2/3 tests run: 2 passed, 0 skipped\n",
        ),
        ("PASS a.js\nTests:  1 passed, 1 total\n", "Test run was interrupted.\n", ""),
        (
            "Test project /b\n",
            "The stop time has been passed. Stopping all tests.\n",
            "100% tests passed, 0 tests failed out of 0\n",
        ),
    ] {
        assert!(!log(&[before, sign, after].concat()).complete, "{sign}");
        assert!(log(&[before, after].concat()).complete, "{sign}");
    }
}

#[test]
fn stopping_at_a_failure_or_quoting_an_interruption_is_none() {
    for end in [
        "!!! stopping after 1 failures !!!\n!!! xdist.dsession.Interrupted: stopping after 1 failures !!!\n",
        "== FAILURES ==\n!!! KeyboardInterrupt !!!\n== short test summary info ==\n",
    ] {
        assert!(
            log(&format!("== test session starts ==\na.py F\n{end}== 1 failed in 0.2s ==\n"))
                .complete,
            "{end}"
        );
    }
}

#[test]
fn pytest_s_exit_with_a_return_code_follows_the_total() {
    let exited = fixture_text("pytest-exit.log");
    assert!(!log(&exited).complete);
    let outer =
        format!("== test session starts ==\na.py::test_a {exited}PASSED\n== 1 passed in 9.1s ==\n");
    assert!(log(&outer).complete);
}
