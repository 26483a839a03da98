//! Tests of `failfirst mine` on one project: its dataset, its orders and the files that it
//! replaces.

use sha2::{Digest, Sha256};

use crate::support::*;

#[test]
fn the_readme_s_first_command_prints_what_the_readme_shows() {
    let sandbox = Sandbox::new();
    let (summary, messages) = sandbox.run("mine ~/datasets/sample --out out");
    assert!(
        std::fs::read_to_string(in_repository("README.md")).unwrap().contains(&summary),
        "{summary}"
    );
    assert_eq!(messages, "");

    // make-sample.sh plants these faults in builds 7 to 10 and 14 to 16.
    let rows = sandbox.columns("out/results.csv", "build variant test verdict");
    let failed_in = |build: &str| {
        rows.iter()
            .filter(|row| row.starts_with(build) && row.ends_with("failed"))
            .collect::<Vec<_>>()
    };
    assert_eq!(failed_in("8 "), ["8 turkish ledger.CurrencyTest failed"]);
    assert_eq!(failed_in("15 "), ["15 tokyo-latin1 ledger.DayTest failed"]);
    assert!(
        sandbox
            .read("out/orders/vts/turkish.txt")
            .lines()
            .take(2)
            .any(|test| test == "ledger.CurrencyTest")
    );
    for strategy in ["vts", "wts"] {
        let has_legacy_test = |variant: &str| {
            sandbox
                .read(&format!("out/orders/{strategy}/{variant}.txt"))
                .contains("LegacyCharsetTest")
        };
        assert_eq!(
            ["english", "tokyo-latin1", "turkish"].map(has_legacy_test),
            [false, true, false]
        );
    }
}

#[test]
fn travis_logs_become_variants_with_their_own_orders() {
    let sandbox = Sandbox::new();
    for build in [2, 4, 8] {
        sandbox.write(
            &format!("o@r/abcdef{build}-{build}.1.log.gz"),
            gzip(travis("openjdk6", "SERVER=a", &maven("A B C D E F"))),
        );
        sandbox.write(
            &format!("o@r/abcdef{build}-{build}.2.log.gz"),
            gzip(travis("openjdk6", "SERVER=b/c", &maven("A B C!"))),
        );
    }
    sandbox.write("o@r/builds.csv", "not to be read");
    let mined = &sandbox.json("mine o@r --out out --store store")[0];
    assert_eq!(
        [&mined["shape"]["builds"], &mined["shape"]["failing_builds"], &mined["shape"]["variants"]],
        [3, 3, 2]
    );
    assert_eq!(sandbox.json("stats out/results.parquet")[0], mined["shape"]);
    assert!(!sandbox.path("out.failfirst").exists());

    let order = |name: &str| {
        sandbox
            .read(&format!("out/orders/{name}.txt"))
            .lines()
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    for strategy in ["vts", "wts"] {
        let failing = order(&format!("{strategy}/openjdk6 SERVER=b_c"));
        assert_eq!((failing[0].as_str(), failing.len()), ("a.C", 3));
        assert_eq!(order(&format!("{strategy}/openjdk6 SERVER=a")).len(), 6);
    }
    // Only under WTS does a variant learn from another's failures.
    assert_eq!(order("wts/openjdk6 SERVER=a")[0], "a.C");
}

#[test]
fn a_failing_job_that_took_no_time_has_no_weight_in_apfdc() {
    let sandbox = Sandbox::new();
    for build in 1..=4 {
        let other = if build == 1 { "A=1 B=9!" } else { "A=0 B=0!" };
        sandbox
            .write(&format!("logs/{build}/x/job.log"), maven("A=1! B=9"))
            .write(&format!("logs/{build}/y/job.log"), maven(other));
    }
    let (summary, _) = sandbox.run("mine logs --out out --runs 1");
    let optimal = summary.lines().find(|line| line.contains("optimal:objective=time")).unwrap();
    // Under VTS, four jobs score 0.95 and one 0.55.
    assert_eq!(optimal.split_whitespace().nth(3), Some("0.870"));
    let by_count = summary.lines().find(|line| line.contains("optimal ")).unwrap();
    assert_eq!(by_count.split_whitespace().nth(3), Some("-"));
}

#[test]
fn the_next_order_holds_every_test_since_the_last_complete_pass() {
    let sandbox = Sandbox::new();
    let broken_later =
        format!("[INFO] Scanning for projects...\n{}[INFO] BUILD FAILURE\n", maven("A"));
    let cut_off = maven("A E").split("Results").next().unwrap().to_owned();
    for (build, log) in
        (1..).zip([maven("A Gone"), maven("A B C"), maven("A D!"), broken_later, cut_off])
    {
        sandbox.write(&format!("logs/{build}/v/job.log"), log);
    }
    sandbox.run("mine logs --out out --runs 1");
    let mut tests: Vec<String> =
        sandbox.read("out/orders/vts/v.txt").lines().map(str::to_owned).collect();
    tests.sort();
    assert_eq!(tests, ["a.A", "a.B", "a.C", "a.D", "a.E"]);
}

#[test]
fn the_next_order_is_the_one_that_replay_gives_that_build() {
    let sandbox = Sandbox::new();
    for (build, classes) in (1..).zip(["A B C! D E F G", "A B! C D E F G", "A B C D E F G"]) {
        sandbox
            .write(&format!("logs/{build}/x/job.log"), maven(classes))
            .write(&format!("logs/{build}/y/job.log"), maven("A D! H I"));
    }
    sandbox.run("mine logs --out before --seed 7 --runs 1");
    sandbox
        .write("logs/4/x/job.log", maven("G! F E D C B A"))
        .write("logs/4/y/job.log", maven("A D H I"))
        .run("harvest logs");
    sandbox.run("replay --seed 7 --runs 1 --orders orders.csv");
    let replayed = sandbox.columns("orders.csv", "build strategy variant test");
    for name in ["vts x", "vts y", "wts x", "wts y"] {
        let order = replayed.iter().filter_map(|row| row.strip_prefix(&format!("4 {name} ")));
        let live = sandbox.read(&format!("before/orders/{}.txt", name.replace(' ', "/")));
        assert_eq!(order.collect::<Vec<_>>(), live.lines().collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn outputs_are_the_same_at_any_thread_count_and_match_their_checksums() {
    let sandbox = Sandbox::new();
    for (out, threads) in [("one", "1"), ("four", "4"), ("four", "4")] {
        sandbox
            .command("mine ~/datasets/sample --runs 1 --out {}", &[out])
            .env("RAYON_NUM_THREADS", threads)
            .assert()
            .success();
    }
    assert!(sandbox.tree("one") == sandbox.tree("four"));

    let package = sandbox.read_json("one/datapackage.json");
    let files = sandbox.tree("one");
    let resources = package["resources"].as_array().unwrap();
    assert_eq!(resources.len() + 1, sandbox.tree("one").len());
    for resource in resources {
        let hash = failfirst::testing::hex(&Sha256::digest(&files[text(&resource["path"])]));
        assert_eq!(text(&resource["hash"]), format!("sha256:{hash}"));
    }
}

#[test]
fn mining_again_replaces_its_own_outputs_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox
        .write("1/x/job.log", maven("A"))
        .write("1/y/job.log", maven("A"))
        .run("mine . --out out");
    sandbox.write("out/notes.txt", "mine").write("failfirst.toml", "variants.ignore = [\"y\"]");
    assert_eq!(sandbox.json("mine . --out out")[0]["harvest"]["new_jobs"], 0);
    assert_eq!(
        sandbox.tree("out/orders").into_keys().collect::<Vec<_>>(),
        ["vts/x.txt", "wts/x.txt"]
    );
    assert_eq!(
        sandbox.read_json("out/datapackage.json")["failfirst"]["rules"]["variants"]["ignore"][0],
        "y"
    );
    assert_eq!(sandbox.read("out/notes.txt"), "mine");

    let before = sandbox.write("out/coleman/my-results.txt", "mine").tree("out");
    sandbox.fails("mine . --out out", 1, &["my-results.txt"]);
    assert!(before == sandbox.tree("out"));
}

#[test]
fn bad_input_leaves_no_output() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/v/job.log", "error: it does not compile\n");
    sandbox.fails("mine absent --out out", 1, &["absent"]);
    sandbox.fails("mine logs --out out --policy best", 2, &["unknown policy \"best\"", "frrmab"]);
    sandbox.fails("mine logs --out out --policy optimal", 2, &["oracle"]);
    assert!(!sandbox.path("out").exists());
    sandbox.fails("mine logs --out out", 1, &["no test results", "--format audit"]);
    assert!(sandbox.tree("out").is_empty());
}
