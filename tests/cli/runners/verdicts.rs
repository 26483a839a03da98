//! Tests, with each real runner, that ordering changes no verdict and loses no test.
//! `tests/projects/README.md` describes the `shared-state` projects that they use.

use super::simulated_ci_builds::Builds;

/// The project's three tests, in the order that they run when they are not reordered.
const USUAL: &str = "first second last";

/// Runs builds whose tests fail, are fixed and depend on each other, and checks that reordering
/// changes no build's verdict. Leaves in the folder `moving` a copy of the store from a point at
/// which `order` moves the test `last` to the front.
fn assert_keeps_verdicts(format: &'static str) -> Builds {
    let builds = Builds::of(&format!("shared-state/{format}"), format);
    builds.shell(r#"MODE=broken "${runner[@]}""#).assert(1, USUAL);

    // A known failure is previewed, and then the usual order decides.
    builds.next("broken", "").assert(1, USUAL);
    builds.next("broken", "").assert(1, &format!("last {USUAL}")).says("2 passed, 1 failed");
    // Since the test has failed alone, the build that fixes it needs no second run.
    let fixed = builds.next("", "");
    fixed.says("3 passed, 0 failed").says("--repeat .failfirst-order/order.json");
    assert!(fixed.status == 0 && fixed.ran.starts_with("last"), "{fixed:?}");
    assert_eq!(fixed.ran.len(), USUAL.len(), "{fixed:?}");
    let repeat = format!(
        r#"MODE= failfirst order --repeat .failfirst-order/order.json --format {format} -- "${{runner[@]}}""#
    );
    builds.shell(&repeat).assert(0, &fixed.ran);

    // The next cases each start from this store, in which `last` is moved to the front.
    builds.shell("cp -r .failfirst moving");
    let start_over = || builds.shell("rm -r .failfirst; cp -r moving .failfirst");
    let dependent = builds.next("needs", "");
    dependent.says("depends on the order").says("3 passed, 0 failed");
    // The ordered run stops at the failure, except under Surefire. `last` is then tried alone.
    let ordered = if format == "surefire" { &fixed.ran } else { "last" };
    dependent.assert(0, &format!("{ordered} last {USUAL}"));
    builds.next("needs", "").assert(0, USUAL);
    let stats = builds.sandbox.json("stats --tests");
    let marked: Vec<_> = stats.iter().filter(|test| test["depends_on_order"] == true).collect();
    assert!(
        marked.len() == 1 && marked[0]["flaky"] == 0 && marked[0]["failures"] == 2,
        "{marked:?}"
    );

    start_over();
    assert_eq!(builds.statuses("skips broken", 2), [1, 1]);

    // A failure that moving the test would hide must keep the build red.
    builds.shell("rm -r .failfirst");
    assert_eq!(builds.statuses("polluted", 3), [1, 1, 1]);

    for _ in 0..2 {
        let first = builds.next("", "--shard 1/2 --store one");
        let second = builds.again("", "--shard 2/2 --store two");
        let mut ran: Vec<_> =
            [&first, &second].iter().flat_map(|build| build.ran.split_whitespace()).collect();
        ran.sort_unstable();
        assert_eq!((first.status, second.status, ran), (0, 0, vec!["first", "last", "second"]));
    }
    let stale = format!(
        r#"echo nowhere.TestGone::TestGone >stale.txt
        MODE= failfirst order --tests stale.txt --format {format} -- "${{runner[@]}}""#
    );
    let nothing = builds.shell(&stale);
    assert!(nothing.status != 0 && nothing.ran.is_empty(), "{nothing:?}");
    builds
}

/// Checks that a shard fails if the user's own filter matches no test.
fn assert_a_typo_fails_in_each_shard(builds: &Builds, format: &str) {
    for shard in ["1/1", "1/2"] {
        let order = format!("failfirst order --shard {shard} --format {format}");
        let typo = builds.shell(&format!(r#"{order} -- "${{runner[@]}}" "${{typo[@]}}""#));
        assert!(typo.status != 0 && typo.ran.is_empty(), "{typo:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    assert_a_typo_fails_in_each_shard(&assert_keeps_verdicts("pytest"), "pytest");
}

#[test]
#[ignore = "needs Jest"]
fn jest() {
    let builds = assert_keeps_verdicts("jest");
    assert_a_typo_fails_in_each_shard(&builds, "jest");

    // Without `--`, npm keeps our arguments for itself.
    builds.shell("rm -r .failfirst; cp -r moving .failfirst");
    builds.sandbox.write("package.json", r#"{"scripts": {"test": "$JEST --no-cache -i"}}"#);
    let start = r#"export MODE= JEST=${runner[0]}; failfirst order --format jest -- npm test"#;
    builds.shell(start).assert(0, USUAL).says("the order never reached the runner");
    builds.shell(&format!("{start} --")).assert(0, "last first second");

    // The project's own sequencer overrides our order.
    builds.sandbox.write(
        "own.js",
        "module.exports = class { cacheResults() {}
           sort(tests) { return [...tests].sort((a, b) => (a.path < b.path ? -1 : 1)); } };",
    );
    builds.sandbox.write("package.json", r#"{"jest": {"testSequencer": "<rootDir>/own.js"}}"#);
    builds.next("needs", "").assert(0, USUAL);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let builds = assert_keeps_verdicts("go");
    let profile = |build: &dyn Fn() -> i32| {
        build();
        let mut lines: Vec<_> =
            builds.sandbox.read("cover.out").lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let plain = profile(&|| builds.shell(r#"MODE= "${runner[@]}""#).status);
    builds.shell("rm -r .failfirst; cp -r moving .failfirst");
    for mode in ["", "broken", "broken"] {
        assert_eq!(profile(&|| builds.next(mode, "").status), plain, "{mode}");
    }
    // A log of standard output alone also records only the run that counts.
    builds.shell("rm -r .failfirst; cp -r moving .failfirst");
    let script = r#"rm -f state; MODE=needs failfirst order --format go -- "${runner[@]}" >out.log
        failfirst record out.log --build 1000"#;
    builds.shell(script).says("3 passed, 0 failed");
}

#[test]
#[ignore = "needs Maven"]
fn surefire() {
    let builds = assert_keeps_verdicts("surefire");
    assert_a_typo_fails_in_each_shard(&builds, "surefire");
    assert_eq!(builds.shell("ls .surefire-*").status, 2, "a statistics file was left behind");
}

/// Checks that the `%regex` exclusions that `order` writes for Surefire match no dotted class name,
/// since Surefire 3.6.0 also passes them to JUnit, which matches them against such names.
#[test]
#[ignore = "needs Java"]
fn surefires_filters_match_no_dotted_name() {
    let builds = Builds::of("shared-state/surefire", "surefire");
    builds.sandbox.write("tests.txt", "shop.LastTest").write(
        "Match.java",
        r#"class Match { public static void main(String[] words) {
            for (String name : "shop/LastTest.class shop/FirstTest.class shop.LastTest shop.LastTest$Inner".split(" "))
                System.out.print(name.matches(words[0]) + " "); } }"#,
    );
    let script = r#"failfirst order --tests tests.txt --format surefire >/dev/null 2>&1
        java Match.java "$(sed -n 's/^%regex\[\(.*\)\]$/\1/p' .failfirst-order/surefire.txt)""#;
    assert_eq!(builds.shell(script).output, "false true false false ");
}
