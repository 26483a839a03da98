//! Tests that `order` and `record`, which index only the recent builds of a long history, get the
//! same outcome as with an index of every build.

use failfirst::testing::{Config, LiveIndex, Store};
use failfirst_engine::learn::Generator;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::git_repository::Code;

/// Creates a store with 70 harvested builds of two variants, and then one recorded build.
fn long_history() -> Sandbox {
    let sandbox = Sandbox::new();
    for build in 1..=70 {
        let cases = format!("A B{} C=2", if build % 4 == 0 { "!" } else { "" });
        sandbox
            .write(&format!("logs/{build}/x/r.xml"), junit(&cases))
            .write(&format!("logs/{build}/y/r.xml"), junit("A D"));
    }
    sandbox.run("harvest logs");
    sandbox.record("A B C", "--build 71 --variant x").record("A D", "--build 71 --variant y");
    sandbox
}

/// Returns the bytes of the store's cache of job records. They change whenever new jobs are added
/// by indexing the whole store, and not just its recent builds.
fn cached_job_records(sandbox: &Sandbox) -> Vec<u8> {
    let mut cache = sandbox.tree(".failfirst/cache").into_iter();
    cache.find(|(name, _)| name.ends_with("/job-records")).unwrap().1
}

fn assert_equals_full_index(sandbox: &Sandbox, step: &str) {
    let store = Store::open(&sandbox.path(".failfirst")).unwrap();
    let config = Config::in_folder(&sandbox.path("")).unwrap();
    let recent = LiveIndex::open(&store, &config, None, &()).unwrap();
    let whole = recent.full_index(&()).unwrap();
    assert_eq!(recent.fingerprints(), whole.fingerprints()[recent.first_loaded()..], "{step}");
    assert_eq!(
        recent.first_builds(usize::MAX).unwrap(),
        whole.builds().collect::<Vec<_>>(),
        "{step}"
    );
}

#[test]
fn usual_jobs_need_no_earlier_build_and_give_the_same_order() {
    let sandbox = long_history();
    let code = Code::new(sandbox.path("repo"));
    let saved = cached_job_records(&sandbox);
    let mut commits = Vec::new();
    // Enough builds that the window of recent builds moves on.
    for build in 72..108 {
        if build % 10 == 0 {
            sandbox.record("A D", &format!("--build {build} --variant y"));
        }
        commits
            .push(code.adding(&commits[commits.len().saturating_sub(1)..], &format!("{build}.c")));
        code.check_out(commits[commits.len() - 1]);
        sandbox.record(
            ["A! B C", "A B E"][build % 2],
            &format!("--build {build} --variant x --repo repo"),
        );
    }
    sandbox
        .record("A D!", "--build 105 --variant y")
        .record("A D", "--build 108 --variant y --store other");
    sandbox.run("store merge other");
    let order = sandbox.run("order --variant x --build 109 --repo repo --strict --json");
    assert!(cached_job_records(&sandbox) == saved);
    assert_equals_full_index(&sandbox, "");
    std::fs::remove_dir_all(sandbox.path(".failfirst/cache")).unwrap();
    assert_eq!(sandbox.run("order --variant x --build 109 --repo repo --strict --json"), order);
}

#[test]
fn an_early_build_or_another_policy_is_ordered_from_the_whole_history() {
    let sandbox = long_history();
    sandbox.run("replay --runs 1 --strategy wts --policy recent --orders o.csv");
    let replayed = sandbox.columns("o.csv", "build variant test");
    for build in ["71", "5", "71"] {
        let own = replayed.iter().filter_map(|row| row.strip_prefix(&format!("{build} x ")));
        assert_eq!(
            sandbox.order(&format!("--variant x --build {build} --policy recent")),
            own.collect::<Vec<_>>().join(" ")
        );
    }
}

#[test]
fn after_any_other_change_the_live_index_equals_the_full_index() {
    let sandbox = long_history();
    let mut random = Generator::seed_from_u64(1);
    sandbox.write("lcov.info", "TN:A\nSF:a.c\nDA:1,1\nend_of_record\n");
    let mut last = 71;
    for step in 0..60 {
        let cases = ["A B! C", "A", "D E", "B=9"][random.random_range(0..4)];
        let old = random.random_range(1..last);
        match step % 12 {
            0 => _ = sandbox.record(cases, &format!("--build {old} --variant x")),
            1 => _ = sandbox.record(cases, &format!("--build {last} --variant new{step}")),
            2 => {
                _ = sandbox.write(&format!("logs/{last}/y/r.xml"), junit(cases)).run("harvest logs")
            }
            3 => _ = sandbox.record(cases, &format!("--build {last} --variant y")),
            4 => {
                _ = sandbox
                    .record(cases, &format!("--build {old} --variant y --coverage lcov.info"))
            }
            5 => _ = sandbox.write("failfirst.toml", format!("[variants.rename]\ny = 'y{step}'")),
            6 => {
                let name = sandbox.tree(".failfirst/jobs").into_keys().nth(old).unwrap();
                std::fs::remove_file(sandbox.path(&format!(".failfirst/jobs/{name}"))).unwrap();
            }
            // The builds vote on whether these two jobs are shards, and the vote is close.
            _ => {
                last += 1;
                sandbox.record("A", &format!("--build {last} --variant z(1)"));
                assert_equals_full_index(&sandbox, &format!("step {step}"));
                sandbox.record(
                    ["A", "B"][usize::from((20..45).contains(&step))],
                    &format!("--build {last} --variant z(2)"),
                );
            }
        }
        assert_equals_full_index(&sandbox, &format!("step {step}"));
    }
}

#[test]
fn a_retry_of_a_job_that_was_recorded_in_two_calls_is_indexed_as_in_the_full_index() {
    // The first two folders share one name by chance. The other two are environments.
    for [one, other] in [[("a", "A B"), ("b", "A C")], [("py311", "A B"), ("py312", "A B")]] {
        let sandbox = long_history();
        for attempt in ["1", "2"] {
            for (folder, cases) in [one, other] {
                let report = format!("{folder}/r.xml");
                sandbox.write(&report, junit(cases));
                let mut record = sandbox.command("record {} --variant x --build 72", &[&report]);
                record.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_RUN_ATTEMPT", attempt)]);
                record.envs([("GITHUB_RUN_ID", "5"), ("GITHUB_JOB", "test")]).assert().success();
                assert_equals_full_index(&sandbox, &format!("{folder}, attempt {attempt}"));
            }
        }
    }
}
