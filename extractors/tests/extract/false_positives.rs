//! Tests that tools whose output resembles a runner's are not mistaken for one.

use super::*;

#[test]
fn they_give_no_results_and_cut_nothing_off() {
    for text in [
        "Randomized with seed 12345\nStarted\n\n3 specs, 0 failures\nFinished in 0.01 seconds\n",
        "$ karma start # mocha\n\n  Cart\n    ✓ adds\n\nChrome 90 (Linux): Executed 1 of 1 SUCCESS (0.1 secs / 0.1 secs)\n",
        "\n  Installing\n    ✔ optipng pre-build test passed\nFinished: SUCCESS\n",
        "checking for gcc ... ok\nUnpacking (shop.tar) ... done\n",
        "=== ERRORS ===\nnone\n",
        "PASS: tests/cart.sh\nFAIL: tests/page.sh\nok 1 - adds\n",
        "panic: no template\nFAIL to connect\n",
        "Starting 3 services across the cluster\nrunning build_ext\n",
        "Downloading\n........................\ndone\n",
        "Test project /build\n  Test #1: parser\n\nTotal Tests: 1\n",
        "NUnit Console Runner 3.12.0\n",
    ] {
        let got = log(text);
        assert_eq!((got.formats, got.results, got.diagnostics), (vec![], vec![], vec![]), "{text}");
    }
}

#[test]
fn ticks_before_and_after_mocha_s_run_are_not_its_tests() {
    let got = log("  ✔ optipng passed\n\n> mocha\n\n  Cart\n    ✔ adds\n\n  1 passing (9ms)\n\n  \
                   Spec\n    ✔  All specs passed!      00:01\n");
    assert_eq!((verdicts(&got), got.complete), (vec!["Cart::adds passed".into()], true));
}
