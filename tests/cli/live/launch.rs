//! `order` starting a test runner, which here is a shell script.

use std::fs::File;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::support::*;

const ORDER: &str = "order --variant x --format pytest";
const GREEN: [&str; 1] = ["a/one=9 b/two"];

impl Sandbox {
    /// Runs `order` with a script as the runner, and returns the exit status and the messages. Each
    /// start of the script appends its number of arguments to the file `runs`.
    fn launch(&self, options: &str, script: &str) -> (i32, String) {
        let script = format!(r#"printf '%s ' $# >>runs; {script}"#);
        self.write("runs", "");
        let ended =
            self.process(&format!("{ORDER}{options} -- sh -c {{}} sh"), &[&script]).output();
        let ended = ended.unwrap();
        (ended.status.code().unwrap(), String::from_utf8(ended.stderr).unwrap())
    }
}

#[test]
fn the_first_build_runs_unchanged_with_one_line_and_no_warning() {
    let sandbox = Sandbox::new();
    let (status, messages) = sandbox.launch("", "exit 7");
    assert_eq!((status, &*sandbox.read("runs")), (7, "0 "));
    assert!(messages.starts_with("failfirst: ") && messages.lines().count() == 1, "{messages}");
    for folder in [".failfirst", ".failfirst-order"] {
        assert_eq!(sandbox.read(&format!("{folder}/.gitignore")), "*\n");
    }
    sandbox.fails("order -- sh", 2, &["--format"]);
    let ended = sandbox.command("order --format go -- no-such-runner", &[]).assert().code(1);
    assert!(String::from_utf8_lossy(&ended.get_output().stderr).contains("cannot start no-such"));
}

#[test]
fn a_folder_of_the_users_own_is_not_hidden_from_git() {
    let sandbox = Sandbox::with_builds(&GREEN);
    sandbox.write("mine/notes.txt", "").launch(" --out mine", "true");
    assert!(!sandbox.path("mine/.gitignore").exists());
}

#[test]
fn a_command_that_refuses_or_swallows_our_arguments_has_its_own_status() {
    let sandbox = Sandbox::with_builds(&GREEN);
    for (options, script, status, runs) in [
        ("", "true", 0, "2 "),
        ("", "exit $#", 0, "2 0 "),
        ("", "exit $(($# + 3))", 3, "2 0 "),
        (" --shard 1/2", "exit $#", 0, "2 2 0 "),
    ] {
        let (ended, messages) = sandbox.launch(options, script);
        assert_eq!((ended, &*sandbox.read("runs")), (status, runs), "{script}: {messages}");
        assert_eq!(
            messages.contains("the order never reached the runner"),
            status == 0,
            "{messages}"
        );
    }
}

#[test]
fn our_own_trouble_is_a_warning() {
    let sandbox = Sandbox::with_builds(&GREEN);
    for options in [" --out file/order", " --budget 2s --rest file/rest.txt", " --store file/store"]
    {
        let (status, messages) = sandbox.write("file", "").launch(options, "exit 4");
        assert_eq!((status, &*sandbox.read("runs")), (4, "0 "), "{options}");
        assert!(messages.starts_with("warning: ") && !messages.contains("error: "), "{messages}");
    }
}

#[test]
fn a_runner_that_is_killed_is_not_started_again() {
    let sandbox = Sandbox::with_builds(&GREEN);
    assert_eq!((sandbox.launch("", "kill -9 $$").0, &*sandbox.read("runs")), (137, "2 "));
}

#[test]
fn a_signal_is_passed_on_and_the_runner_is_waited_for() {
    // With a failure in the history, the first run is a preview, whose status must not become the
    // job's.
    for (builds, trapped, status) in [(GREEN, 3, 3), (["a/one b/two!"], 0, 143)] {
        let sandbox = Sandbox::with_builds(&builds);
        let script = format!(
            "trap 'sleep 0.2; echo cleaned >>runs; exit {trapped}' TERM; echo started >>runs; \
             for _ in $(seq 600); do sleep 0.05; done"
        );
        sandbox.write("runs", "");
        let mut command = sandbox.process(&format!("{ORDER} -- sh -c {{}} sh"), &[&script]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while sandbox.read("runs").is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let kill = format!("kill {}", child.id());
        std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_eq!(sandbox.read("runs"), "started\ncleaned\n");
    }
}

#[test]
fn output_is_passed_on_whole_and_a_server_left_running_is_not_waited_for() {
    let sandbox = Sandbox::with_builds(&["p/TestA p/TestB"]);
    let script = "seq 100000; echo note >&2; (while [ ! -e done ]; do sleep 0.05; done) &";
    sandbox.listing("TestA");
    let line = "order --variant x --tests tests.txt --format go -- sh -c {} sh";
    let mut command = sandbox.process(line, &[script]);
    let ended = command.output().unwrap();
    sandbox.write("done", "");
    assert_eq!(String::from_utf8(ended.stdout).unwrap().lines().last(), Some("100000"));
    assert!(String::from_utf8(ended.stderr).unwrap().ends_with("note\n"));
    std::thread::sleep(Duration::from_millis(200));
}

#[test]
fn one_build_in_eleven_keeps_the_usual_order() {
    let sandbox = Sandbox::with_builds(&GREEN);
    let is_usual = |build: &u32| {
        sandbox.launch(&format!(" --build {build}"), "true");
        sandbox.read("runs") == "0 "
    };
    assert_eq!((2..=23).filter(is_usual).collect::<Vec<_>>(), [11, 22]);
}

#[test]
fn a_report_that_the_run_did_not_write_is_not_recorded() {
    let sandbox = Sandbox::new();
    let age = |name: &str| {
        let file = File::options().write(true).open(sandbox.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    };
    sandbox.write("old.xml", junit("a/gone!")).write("fresh.txt", junit("a/one"));
    age("old.xml");
    sandbox.run("record old.xml --variant x --build 1");

    sandbox.launch(" --build 2", "exit 2");
    sandbox.fails("record old.xml --variant x --build 2", 1, &["old.xml is older than"]);
    sandbox.launch(" --build 3", "cp fresh.txt new.xml");
    let (recorded, warning) = sandbox.run("record old.xml new.xml --variant x --build 3");
    assert!(recorded.contains("1 passed, 0 failed") && warning.contains("left out as stale"));

    // Of two runs that name no build, either may be this one's.
    sandbox.launch("", "cp fresh.txt unit.xml; sleep 0.1");
    sandbox.launch("", "true");
    let (recorded, warning) = sandbox.run("record unit.xml --variant x --build 3");
    assert!(recorded.contains("1 passed") && warning.contains("may be stale"), "{warning}");

    // If `order` did not start the runner, the user's files are recorded, with a warning.
    let (recorded, warning) = sandbox.run("record new.xml --variant x --build 4");
    assert!(
        recorded.contains("1 passed") && warning.contains("new.xml (build 3) may be stale"),
        "{warning}"
    );
    assert_eq!(sandbox.run("record new.xml --variant y --build 3").1, "");
}
