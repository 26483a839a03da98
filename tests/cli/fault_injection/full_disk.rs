//! Commands on a full disk. A limit on the size of files makes writes fail midway in the same way,
//! and needs no mount.

use std::process::Command;

use rand::RngExt;

use super::*;

/// Runs a command with a limit on the size of files, and returns whether it succeeded. If it did
/// not, it must have said which file it could not write.
fn run_with_size_limit(sandbox: &Sandbox, line: &str, blocks: u32) -> bool {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_failfirst")])
        .env_clear()
        .current_dir(sandbox.path(""));
    let ended = shell.output().unwrap();
    let messages = String::from_utf8_lossy(&ended.stderr);
    let is_clear = ended.status.code() == Some(1) && messages.contains("error: cannot ");
    assert!(
        (ended.status.success() || is_clear) && !messages.contains("panic"),
        "{line}, {blocks}: {messages}"
    );
    ended.status.success()
}

/// Returns a random limit on file size, in blocks, for each repetition of a test. The first is
/// zero.
fn limits() -> impl Iterator<Item = u32> {
    rounds().map(
        |(round, mut random)| {
            if round == 0 { 0 } else { 2_f64.powf(random.random_range(0.0..8.0)) as u32 }
        },
    )
}

#[test]
fn a_harvest_goes_on_once_there_is_room() {
    let sandbox = Sandbox::harvested(1..13);
    for blocks in limits() {
        sandbox.remove(".failfirst");
        assert!(!run_with_size_limit(&sandbox, "harvest logs", blocks) || blocks > 0);
        sandbox.run("harvest logs");
        assert!(sandbox.exported() == sandbox.read("h.csv"), "{blocks}");
        sandbox.assert_intact();
    }
}

#[test]
fn a_record_succeeds_just_if_its_job_is_kept() {
    let sandbox = Sandbox::harvested(1..3);
    for (blocks, build) in limits().zip(3..) {
        let before =
            sandbox.write("job.log", log(build, 0)).json("stats")[0]["builds"].as_u64().unwrap();
        let is_kept = run_with_size_limit(
            &sandbox,
            &format!("record job.log --variant v0 --build {build}"),
            blocks,
        );
        assert!(!is_kept || blocks > 0);
        assert_eq!(sandbox.json("stats")[0]["builds"], before + u64::from(is_kept));
        sandbox.assert_intact();
    }
}

#[test]
fn an_output_that_does_not_fit_leaves_the_old_one() {
    let sandbox = Sandbox::harvested(1..13);
    for (line, _) in WRITERS {
        sandbox.remove("out");
        sandbox.run(line);
        let whole = sandbox.visible("out");
        for blocks in limits() {
            assert!(!run_with_size_limit(&sandbox, line, blocks) || blocks > 0);
            assert!(sandbox.visible("out") == whole, "{line}, {blocks}");
            assert!(!sandbox.tree("out").keys().any(|name| name.contains("partial")), "{line}");
        }
    }
}
