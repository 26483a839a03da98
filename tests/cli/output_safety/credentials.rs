//! Credentials are masked in every output, and masking neither splits nor merges variants.

use super::*;

/// Mines a Travis job for each `(build, variables, classes)`, and returns each result as
/// `build variant verdict`.
fn mine_travis(jobs: &[(u32, &str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::new();
    for ((build, variables, classes), job) in jobs.iter().zip(1..) {
        let log = travis("jdk8", variables, &maven(classes));
        sandbox.write(&format!("logs/abcdef{build}-{build}.{job}.log"), log);
    }
    sandbox.run(MINE);
    assert_publishable(&sandbox, "out");
    sandbox.columns("out/results.csv", "build variant verdict")
}

#[test]
fn no_secret_or_raw_log_is_in_the_output() {
    let sandbox = Sandbox::new();
    for build in [1, 2] {
        for (job, letter) in [(1, 'a'), (2, 'b')] {
            let head = format!(
                "Build language: java\nSetting environment variables from .travis.yml\n\
                 $ export DB_PW=hunter1{letter}\n$ export PGPASS=hunter2{letter}\n\
                 $ export ARGS=\"-u admin:hunter3{letter}\"\n\
                 $ export HEADER=\"Authorization: Basic hunter4{letter}\"\n\n"
            );
            sandbox.write(&format!("logs/{build:040}-{build}.{job}.log"), head + &maven("ATest"));
        }
    }
    let (summary, messages) = sandbox.run(MINE);
    assert_publishable(&sandbox, "out");
    assert!(!(summary + &messages + &sandbox.run("extract logs --json").0).contains("hunter"));
    let name = "ARGS=-u *** HEADER=Authorization: Basic ***";
    assert_eq!(
        sandbox.columns("out/results.csv", "build variant"),
        [format!("1 {name}"), format!("1 {name} #2"), format!("2 {name}"), format!("2 {name} #2")]
    );
}

#[test]
fn a_variant_keeps_its_number_whatever_the_order_of_later_jobs() {
    let rows = mine_travis(&[
        (9, "DB_PW=hunter_z", "A"),
        (9, "DB_PW=hunter_a", "A!"),
        (10, "DB_PW=hunter_a", "A!"),
        (10, "DB_PW=hunter_z", "A"),
        (11, "DB_PW=hunter_a", "A!"),
    ]);
    assert_eq!(
        rows,
        [
            "9 jdk8 passed",
            "9 jdk8 #2 failed",
            "10 jdk8 passed",
            "10 jdk8 #2 failed",
            "11 jdk8 #2 failed"
        ]
    );
}

#[test]
fn a_credential_that_is_rotated_shared_or_withheld_splits_no_variant() {
    let rows = mine_travis(&[
        (1, "GH_TOKEN=hunter1 DB_PW=hunter_a", "A"),
        (1, "GH_TOKEN=hunter1 DB_PW=hunter_b", "A!"),
        (2, "GH_TOKEN=hunter2 DB_PW=hunter_b", "A!"),
        (2, "GH_TOKEN=hunter2 DB_PW=hunter_c", "A"),
    ]);
    assert_eq!(rows, ["1 jdk8 passed", "1 jdk8 #2 failed", "2 jdk8 passed", "2 jdk8 #2 failed"]);

    let rows = mine_travis(&[
        (1, "DB=h2", "A"),
        (1, "DB=pg PGPASS=[secure]", "A"),
        (2, "DB=h2", "A"),
        (2, "DB=pg", "A"),
    ]);
    assert_eq!(rows[1], "1 jdk8 DB=pg passed");
    assert_eq!(rows[3], "2 jdk8 DB=pg passed");
}

#[test]
fn shards_join_those_with_their_credential() {
    let sandbox = Sandbox::new();
    for (password, shard, class) in [(1, 1, "A"), (2, 1, "A!"), (2, 2, "B!"), (1, 2, "B")] {
        let options = format!("--build 1 --shard {shard}/2 --variant");
        let variant = format!("test (DB_PW=hunter{password}, {shard}/2)");
        sandbox.write("job.log", maven(class));
        sandbox.command(&format!("record job.log {options} {{}}"), &[&variant]).assert().success();
    }
    sandbox.run("export --out results.csv");
    let mut rows = sandbox.columns("results.csv", "variant test verdict");
    rows.sort();
    assert_eq!(
        rows,
        [
            "test (DB_PW=***) #2 a.A failed",
            "test (DB_PW=***) #2 a.B failed",
            "test (DB_PW=***) a.A passed",
            "test (DB_PW=***) a.B passed"
        ]
    );
}

#[test]
fn the_audit_does_not_depend_on_what_the_credentials_are() {
    let audits = ["hunter1", "hunter2"].map(|password| {
        let sandbox = Sandbox::new();
        for (variant, classes) in [("a", "A"), ("b", "A!")] {
            sandbox.write(&format!("logs/1/password={password}{variant}/job.log"), maven(classes));
        }
        sandbox.write("job.log", maven("A"));
        sandbox.run("harvest logs --store out.failfirst");
        sandbox.run(&format!("record job.log --store out --build 2 --variant DB_PW={password}"));
        sandbox.run(MINE);
        // A recorded job ends when it is recorded.
        let audit = sandbox.read("out/audit.json");
        audit.lines().filter(|line| !line.contains("finished_at")).collect::<String>()
    });
    assert!(audits[0].contains("password=*** #2") && audits[0].contains("DB_PW=***"));
    assert_eq!(audits[0], audits[1]);
}

#[test]
fn names_from_folders_and_rules_are_masked_in_a_dataset_and_in_a_corpus() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "hunter".repeat(6));
    for (folder, classes) in [("PGPASS=hunter1", "A"), ("PGPASS=hunter2", "A!"), (&token, "A")] {
        sandbox.write(&format!("token=hunter/1/{folder}/job.log"), maven(classes));
    }
    sandbox
        .write("token=hunter/1/PGPASS=hunter1/password=hunter.xml", "<testsuite><testcase")
        .write("token=hunter/secret=hunter.log", "stray")
        .write("failfirst.toml", "variants.rename = { 'NPM_AUTH=hunter' = 'npm' }");
    for (options, out) in [("--runs 1", "out"), ("--corpus", "corpus")] {
        let (printed, messages) =
            sandbox.run(&format!("mine token=hunter --out {out} {options} --json"));
        assert!(!(printed + &messages).contains("hunter"), "{messages}");
        assert_publishable(&sandbox, out);
    }
    assert_eq!(
        sandbox.columns("out/results.csv", "variant verdict flaky"),
        ["*** passed false", "PGPASS=*** passed false", "PGPASS=*** #2 failed false"]
    );
    assert!(sandbox.read("out/audit.json").contains("1/PGPASS=***/job.log"));
}

#[test]
fn a_live_job_finds_its_own_history_and_its_build_is_masked() {
    let sandbox = Sandbox::new();
    for build in ["a", "b"] {
        for (password, classes) in [("hunter1", "A B! C"), ("hunter2", "A B C!")] {
            sandbox.write("job.log", maven(classes)).run(&format!(
                "record job.log --build token=hunter{build} --branch pw=hunter --variant DB_PW={password}"
            ));
        }
    }
    for (password, first) in [("hunter1", "a.B"), ("hunter2", "a.C"), ("rotated", "a.B")] {
        let (order, _) = sandbox.run(&format!("order --variant DB_PW={password} --strategy vts"));
        assert_eq!(order.lines().next(), Some(first), "{password}");
    }
    sandbox.run("export --out out/results.csv");
    sandbox.run("export --format audit --out out/audit.json");
    assert_publishable(&sandbox, "out");
    let mut builds = sandbox.columns("out/results.csv", "build branch");
    builds.dedup();
    assert_eq!(builds, ["token=*** pw=***", "token=*** #2 pw=***"]);
}

#[cfg(unix)]
#[test]
fn the_action_names_a_job_so_that_its_matrix_is_masked() {
    let variant = |matrix: serde_json::Value| {
        let output = std::process::Command::new(in_repository("ci/github/name.sh"))
            .envs(
                ["RUN", "FORMAT", "REPORTS", "VARIANT", "SHARD", "HISTORY"].map(|name| (name, "")),
            )
            .envs([("STEP", "find"), ("GITHUB_JOB", "test"), ("GITHUB_WORKFLOW", "ci")])
            .env("GITHUB_ACTION_PATH", in_repository(""))
            .env("MATRIX", format!("{matrix:#}"))
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let name = printed.lines().find_map(|line| line.strip_prefix("variant=")).unwrap();
        failfirst::testing::mask(name).into_owned()
    };
    for key in ["db_pw", "PGPASS", "npm-auth", "password", "apiKey", "GH_PAT", "token_2", "creds"] {
        let matrix = serde_json::json!({"db": {key: "two hunters"}, "os": "linux"});
        assert_eq!(variant(matrix), format!("test ({key}=\"***\", linux)"));
    }
    let matrix = serde_json::json!({"auth": true, "db": ["postgres://ci:hunter@db"], "jdk": 8});
    assert_eq!(variant(matrix), "test (true, postgres://***@db, 8)");
    assert_eq!(variant(serde_json::Value::Null), "test");
}
