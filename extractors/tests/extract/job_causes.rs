//! Tests of the cause that is given for a job's failure.

use super::*;

const MAVEN: &str = "[ERROR] Failed to execute goal";
const FAILED_TESTS: &str = "Ran 2 tests in 0.1s\n\nFAILED (failures=1)";
const UNREACHABLE: &str = "curl: (6) Could not resolve host: example.org";

fn cause(text: &str) -> &'static str {
    log(text).job.cause.map_or("unknown", |cause| cause.as_str())
}

/// Returns a Travis log with these commands, each with its output and exit status.
fn travis(steps: &[(&str, &str, u8)]) -> String {
    let mut text = "travis_fold:start:system_info\nBuild system information\n".to_owned();
    for (command, output, status) in steps {
        text +=
            &format!("$ {command}\n{output}\nThe command \"{command}\" exited with {status}.\n");
    }
    let status = u8::from(steps.iter().any(|&(.., status)| status != 0));
    text + &format!("Done. Your build exited with {status}.\n")
}

fn github_step(script: &str, output: &str, status: u8) -> String {
    let heading = script.lines().next().unwrap();
    let end = format!("##[error]Process completed with exit code {status}.\n");
    let end = if status == 0 { "" } else { &end };
    format!("##[group]Run {heading}\n{script}\nshell: /usr/bin/bash\n##[endgroup]\n{output}\n{end}")
}

#[test]
fn each_tool_s_failure_has_its_cause() {
    let gradle = |what: &str| format!("* What went wrong:\n{what}\n* Try:\nBUILD FAILED in 1s");
    let task =
        |name: &str, why: &str| gradle(&format!("Execution failed for task '{name}'.\n> {why}"));
    let unresolved =
        format!("{MAVEN} on project a: Could not resolve dependencies for project a: ");
    for (output, expected) in [
        (
            &*format!("{MAVEN} o:maven-compiler-plugin:3:compile (c): Compilation failure"),
            "compilation",
        ),
        (&format!("{MAVEN} o:maven-surefire-plugin:3:test (t): There are test failures."), "tests"),
        (&format!("{MAVEN} o:apache-rat-plugin:1:check (c): Too many unapproved licenses"), "lint"),
        (
            &format!("{MAVEN} o:findbugs-plugin:1:check (c): Execution c of goal o failed"),
            "unknown",
        ),
        (&format!("{MAVEN} o:maven-gpg-plugin:1:sign (s): Cannot obtain passphrase"), "unknown"),
        (
            &format!("{MAVEN} o:maven-jar-plugin:1:jar (j): No space left on device"),
            "infrastructure",
        ),
        (&format!("{unresolved}Could not find artifact o:timeout:jar:1"), "dependencies"),
        (
            &format!("{unresolved}Could not transfer artifact o:b:1: Read timed out"),
            "infrastructure",
        ),
        (
            &task(":a:compileJava", "Compilation failed; see the compiler error output"),
            "compilation",
        ),
        (&task(":a:checkstyleMain", "Checkstyle rule violations were found."), "lint"),
        (&task(":lint:test", "There were failing tests. See the report"), "tests"),
        (&task(":compileJava", "Could not resolve all files for ':c'."), "dependencies"),
        (&task(":a", "Could not resolve all files.\n   > Connection reset"), "infrastructure"),
        (&gradle("> Could not find method mavenRepo() for arguments"), "unknown"),
        ("make[2]: *** [Makefile:12: src/a.o] Error 1\nmake: *** [all] Error 2", "compilation"),
        ("make: *** [test] Error 1", "unknown"),
        ("error: could not compile `a` (lib) due to 1 previous error", "compilation"),
        ("FAIL\texample.org/a [build failed]", "compilation"),
        ("npm error code ERESOLVE", "dependencies"),
        ("npm ERR! code ECONNRESET", "infrastructure"),
        ("npm ERR! Failed at the a@1.0.0 lint:js script.", "lint"),
        ("npm ERR! Test failed.  See above for more details.", "unknown"),
        ("E: Unable to locate package a", "dependencies"),
        ("ERROR: No matching distribution found for a", "dependencies"),
        ("\u{2716} 2 problems (2 errors, 0 warnings)", "lint"),
        ("\u{2716} 2 problems (0 errors, 2 warnings)", "unknown"),
        (UNREACHABLE, "infrastructure"),
        ("curl: (22) The requested URL returned error: 404", "unknown"),
        (FAILED_TESTS, "tests"),
        ("3 doctests, 12 tests, 1 failure", "tests"),
        ("3 doctests, 12 tests, 0 failures", "unknown"),
        ("Files=2, Tests=9\nResult: FAIL", "tests"),
    ] {
        assert_eq!(cause(&travis(&[("./ci.sh", output, 1)])), expected, "{output}");
        assert_eq!(cause(&github_step("./ci.sh", output, 1)), expected, "{output}");
        assert_eq!(cause(&travis(&[("./ci.sh", output, 0)])), "unknown", "{output}");
        // Another step's errors are not evidence.
        assert_eq!(cause(&travis(&[("./a.sh", output, 0), ("./b.sh", "", 1)])), "unknown");
        assert_eq!(cause(&(github_step("a", output, 0) + &github_step("b", "", 1))), "unknown");
    }
}

#[test]
fn errors_that_were_survived_or_that_a_test_printed_are_not_the_cause() {
    let compile = format!("{MAVEN} o:maven-compiler-plugin:3:compile (c): Compilation failure");
    let much = "output\n".repeat(50);
    let retry = "The command \"./ci.sh\" failed. Retrying, 2 of 3.";
    for (output, expected) in [
        (format!("{UNREACHABLE}\n{much}"), "unknown"),
        (format!("{UNREACHABLE}\n{retry}"), "unknown"),
        (format!("{FAILED_TESTS}\n{retry}\nRan 2 tests in 0.2s\n\nOK"), "unknown"),
        (format!("{compile}\n[INFO] BUILD SUCCESS"), "unknown"),
        (format!("{UNREACHABLE}\n{FAILED_TESTS}"), "tests"),
        (format!("{compile}\n{much}{FAILED_TESTS}"), "tests"),
        (format!("{FAILED_TESTS}\n{compile}\n{much}[ERROR] [Help 1] see"), "compilation"),
        (format!("{FAILED_TESTS}\n{MAVEN} o:maven-gpg-plugin:1:sign (s): No key"), "unknown"),
        (format!("{FAILED_TESTS}\n{MAVEN} o:exec-maven-plugin:1:exec (e): Exit 1"), "tests"),
    ] {
        assert_eq!(cause(&travis(&[("./ci.sh", &output, 1)])), expected, "{output}");
    }
}

#[test]
fn a_command_with_one_purpose_gives_the_cause() {
    for (command, status, expected) in [
        ("python -m flake8 src", 1, "lint"),
        ("cd web && npm run lint:js", 1, "lint"),
        ("cargo fmt --check", 1, "lint"),
        ("flake8", 127, "unknown"),
        ("flake8 && pytest", 1, "unknown"),
        ("flake8\npytest", 1, "unknown"),
        ("make lint test", 2, "unknown"),
        ("npm run sprint", 1, "unknown"),
        ("sudo pip install flake8", 1, "dependencies"),
        ("tsc -p .", 2, "compilation"),
        // These download dependencies too.
        ("go build ./...", 1, "unknown"),
        ("mvn install", 1, "unknown"),
        ("mvn install", 137, "infrastructure"),
        ("timeout 60 make", 124, "timeout"),
    ] {
        assert_eq!(cause(&travis(&[(command, "", status)])), expected, "{command}");
        assert_eq!(cause(&github_step(command, "", status)), expected, "{command}");
    }
    assert_eq!(cause(&travis(&[("./ci.sh", "+ make\n+ flake8", 1)])), "lint");
    assert_eq!(cause(&travis(&[("./ci.sh", "+ flake8\n+ make", 1)])), "unknown");
    assert_eq!(cause(&travis(&[("./ci.sh", "> eslint .\ntoo large", 1)])), "unknown");
}

#[test]
fn the_first_failed_step_decides_unless_only_a_later_one_s_tests_are_clear() {
    let tests = ("make test", FAILED_TESTS, 1);
    assert_eq!(cause(&travis(&[("flake8", "", 1), tests])), "lint");
    assert_eq!(cause(&travis(&[("./configure", "", 1), tests])), "tests");
    assert_eq!(cause(&travis(&[("./configure", "", 1), ("tsc", "", 1)])), "unknown");
    // The status of a command of several lines is on the last of them.
    assert_eq!(cause(&travis(&[("a\nb", UNREACHABLE, 0), ("flake8", "", 1)])), "lint");
    assert_eq!(cause(&travis(&[("a\nb", UNREACHABLE, 1), ("flake8", "", 1)])), "infrastructure");
}

#[test]
fn gitlab_s_last_command_before_its_after_script_decides() {
    let job = |end: &str| {
        format!(
            "Running with gitlab-runner 17\n$ ./get.sh\n{UNREACHABLE}\n$ rubocop\n\
             Running after_script\n$ pip install codecov\n{end}\n"
        )
    };
    assert_eq!(cause(&job("ERROR: Job failed: exit code 1")), "lint");
    assert_eq!(cause(&job("Job succeeded")), "unknown");
}

#[test]
fn a_service_that_stops_a_job_gives_the_cause() {
    let cancelled = "##[error]The operation was canceled.";
    for (end, expected) in [
        ("No output has been received in the last 10m0s", "timeout"),
        ("Done: Job Cancelled", "cancelled"),
        (cancelled, "cancelled"),
        (&format!("{cancelled}\n##[error]The job running on runner A has exceeded"), "timeout"),
        (
            &format!("##[error]The runner has received a shutdown signal\n{cancelled}"),
            "infrastructure",
        ),
        ("ERROR: Job failed: execution took longer than 1h0m0s seconds", "timeout"),
        ("ERROR: Job failed (system failure): pod was deleted", "infrastructure"),
        ("Build timed out (after 3 minutes).\nFinished: ABORTED", "timeout"),
        ("Aborted by A\nFinished: ABORTED", "cancelled"),
        ("Finished: UNSTABLE", "tests"),
        ("Finished: SUCCESS", "unknown"),
    ] {
        assert_eq!(cause(&format!("{FAILED_TESTS}\n{end}\n")), expected, "{end}");
    }
}

#[test]
fn a_real_runner_s_log_is_blamed_on_tests_only_if_one_failed() {
    for name in ["pytest-verbose.log", "surefire.log", "jest-verbose.log", "gradle-events.log"] {
        assert_eq!(cause(&fixture_text(name)), "tests", "{name}");
    }
    assert_eq!(cause("Ran 2 tests in 0.1s\n\nOK\n"), "unknown");
    assert_eq!(cause(UNREACHABLE), "unknown");
}
