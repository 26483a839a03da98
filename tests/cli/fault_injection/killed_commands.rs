//! Commands that are killed at a random moment. What is asserted must hold wherever the kill lands.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rand::RngExt;

use super::*;

/// Kills commands at a random moment within the time that they normally take.
struct Killer {
    normal_time: Duration,
    landed: usize,
}

impl Killer {
    fn timing(sandbox: &Sandbox, line: &str) -> Self {
        let clock = Instant::now();
        sandbox.run(line);
        Self { normal_time: clock.elapsed(), landed: 0 }
    }

    /// Starts a command and kills it. Returns whether it finished successfully first.
    fn run_and_kill(&mut self, sandbox: &Sandbox, line: &str, random: &mut Generator) -> bool {
        let mut command = sandbox.process(line, &[]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(self.normal_time.mul_f64(random.random_range(0.0..1.1)));
        child.kill().unwrap();
        let ended = child.wait_with_output().unwrap();
        let messages = String::from_utf8_lossy(&ended.stderr);
        assert!(!messages.contains("error") && !messages.contains("panic"), "{line}: {messages}");
        self.landed += usize::from(!ended.status.success());
        ended.status.success()
    }

    /// Prints how many commands were killed before they finished, which shows with `--nocapture`.
    fn print_count(&self, line: &str) {
        println!("{} kills landed in `{line}`", self.landed);
    }
}

#[test]
fn a_harvest_goes_on_from_any_kill() {
    let sandbox = Sandbox::with_logs(1..13);
    let mut killer = Killer::timing(&sandbox, "harvest logs");
    let whole = sandbox.exported();
    for (round, mut random) in rounds() {
        sandbox.remove(".failfirst");
        for _ in 0..2 {
            killer.run_and_kill(&sandbox, "harvest logs", &mut random);
        }
        sandbox.run("harvest logs");
        assert!(sandbox.exported() == whole, "round {round}");
        assert!(!sandbox.tree(".failfirst").keys().any(|name| name.starts_with("files/.")));
        sandbox.assert_intact();
    }
    killer.print_count("harvest");
}

#[test]
fn a_killed_record_loses_no_job_and_leaves_none_in_part() {
    // This history is long enough to have a live index.
    let sandbox = Sandbox::harvested(1..70);
    let line = |build: u64| {
        sandbox.write("job.log", log(build, 0));
        format!("record job.log --variant v0 --build {build}")
    };
    sandbox.run(&line(70));
    let mut killer = Killer::timing(&sandbox, &line(71));
    let mut builds = 72..;
    let mut finished = BTreeSet::from(["70".to_owned(), "71".to_owned()]);
    for (round, mut random) in rounds() {
        for build in builds.by_ref().take(3) {
            finished.extend(
                killer.run_and_kill(&sandbox, &line(build), &mut random).then(|| build.to_string()),
            );
        }
        let order = sandbox.run("order --variant v0 --strict --json");
        sandbox.exported();
        let rows = sandbox.columns("now.csv", "build variant");
        let mut sizes = BTreeMap::new();
        rows.iter().for_each(|job| *sizes.entry(job).or_insert(0) += 1);
        assert!(sizes.values().all(|&size| size == 11), "round {round}");
        assert!(
            finished.iter().all(|build| sizes.contains_key(&format!("{build} v0"))),
            "round {round}"
        );
        // The check rebuilds all the caches that the order came from.
        sandbox.assert_intact();
        assert_eq!(sandbox.run("order --variant v0 --strict --json"), order, "round {round}");
    }
    killer.print_count("record");
}

#[test]
fn no_killed_output_looks_whole() {
    let sandbox = Sandbox::harvested(1..13);
    for writer @ (line, _) in WRITERS {
        sandbox.remove("out");
        let mut killer = Killer::timing(&sandbox, line);
        let whole = sandbox.visible("out");
        for (round, mut random) in rounds() {
            // Every other round writes over the last one's outputs.
            if round.is_multiple_of(2) {
                sandbox.remove("out");
            }
            killer.run_and_kill(&sandbox, line, &mut random);
            assert_whole_or_absent(&sandbox.visible("out"), &whole, writer);
            sandbox.run(line);
            assert!(sandbox.visible("out") == whole, "{line}, round {round}");
            let left = sandbox
                .tree("out")
                .into_iter()
                .find(|(name, bytes)| name.contains("partial") && !bytes.is_empty());
            assert_eq!(left.map(|(name, _)| name), None, "{line}, round {round}");
        }
        killer.print_count(line);
    }
}

#[test]
fn a_killed_prune_keeps_the_last_builds_whole() {
    let sandbox = Sandbox::harvested(1..13);
    let line = "store prune --keep 3";
    let mut killer = Killer::timing(&sandbox, line);
    let pruned = sandbox.exported();
    // `first_failure` is left out, because it depends on the older builds that a kill leaves.
    let header = pruned.lines().next().unwrap();
    let names: Vec<_> = header.split(',').filter(|&name| name != "first_failure").collect();
    let rows = || {
        sandbox.exported();
        sandbox.columns("now.csv", &names.join(" "))
    };
    let kept = rows();
    assert_eq!(kept.len(), 3 * 2 * 11);
    for (round, mut random) in rounds() {
        sandbox.run("harvest logs");
        assert!(rows().ends_with(&kept), "before round {round}");
        killer.run_and_kill(&sandbox, line, &mut random);
        assert!(rows().ends_with(&kept), "round {round}");
        sandbox.assert_intact();
        sandbox.run(line);
        assert!(sandbox.exported() == pruned, "round {round}");
    }
    killer.print_count(line);
}

#[test]
fn eight_records_at_once_all_count() {
    let sandbox = &Sandbox::new();
    let last = rounds().count() as u64;
    for build in 1..=last {
        std::thread::scope(|scope| {
            for variant in 0..8 {
                sandbox.write(&format!("{variant}.log"), log(build, variant));
                let line = format!("record {variant}.log --variant v{variant} --build {build}");
                scope.spawn(move || assert_eq!(sandbox.run(&line).1, ""));
            }
        });
    }
    let shape = serde_json::json!({"builds": last, "variants": 8, "results": last * 8 * 11});
    assert_holds(&sandbox.json("stats")[0], &shape);
    let order = sandbox.run("order --variant v3 --strict --json");
    sandbox.assert_intact();
    assert_eq!(sandbox.run("order --variant v3 --strict --json"), order);
}
