//! Tests that tools whose output resembles a runner's are not mistaken for one.

use super::*;

#[test]
fn they_give_no_results_and_cut_nothing_off() {
    for text in [
        "\n  Installing\n    ✔ optipng pre-build test passed\nFinished: SUCCESS\n",
        "checking for gcc ... ok\nUnpacking (shop.tar) ... done\n",
        "=== ERRORS ===\nnone\n",
        "PASS: tests/cart.sh\nFAIL: tests/page.sh\nok 1 - adds\n",
        "panic: no template\nFAIL to connect\n",
        "Starting 3 services across the cluster\nrunning build_ext\n",
        "Downloading\n........................\ndone\n",
        "Test project /build\n  Test #1: parser\n\nTotal Tests: 1\n",
        "NUnit Console Runner 3.12.0\n",
        "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.\n\nComposer version 2.5.5\n",
        "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.\n\nNo tests executed!\n",
        " RUN  v3.2.4 /shop\n\nNo test files found, exiting with code 0\n",
        " RUN  v3.2.4 /shop\n\n BENCH  Summary\n",
        "▶ Building\n✔ Compiled (12.5ms)\n✖ 3 problems\n",
        "1..10\nRange done\n",
        "1..0 # SKIP no database\n",
        "shop.zip .... ok\ncart.tar ......\ndone\n",
        "Time: 12\nFetched\nOK (cached)\n",
        "[info] Dependencies:\n[info] - org.example:shop\n[success] Total time: 1 s\n",
        "Failures:\n1) the disk is full\n",
        "Finished in 2 seconds\n3 files, 0 failures\n",
        "** TEST BUILD FAILED **\n",
        "Disk 2 (sda) check FAILED\nSTART:\n",
        "01 03 2024 10:00:00.000:INFO [karma-server]: Karma v6.4.4 server started\n\
         01 03 2024 10:00:01.000:INFO [Chrome 120.0 (Linux)]: Connected on socket a with id 1\n",
        "=== TEST COMPLETE, 5 ok, 0 failed of 5 test cases\nAll 3 tests passed.\n",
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
