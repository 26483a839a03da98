//! Tests of harvesting from the mock CI services, and the fixture that they share.

mod all_services;
mod ci_variables;
mod corpus;
mod discover;
mod github;
mod gitlab;
mod jenkins;
mod network_errors;
mod security;
mod travis;

use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

use crate::mock::*;
use crate::support::*;

/// A sandbox to run the command in, and a mock service for it to harvest from.
struct Fixture {
    sandbox: Sandbox,
    mock: Mock,
}

/// Returns builds numbered from 1, each with the variants `jdk8` and `jdk11`. `jdk8` fails in every
/// third.
fn builds(count: u64) -> Vec<Build> {
    let build = |number| {
        let first = if number % 3 == 0 { "A B!" } else { "A B" };
        Build::new(number, &[("jdk8", maven(first)), ("jdk11", maven("A B=2"))])
    };
    (1..=count).map(build).collect()
}

/// Returns a JUnit report with a test case for each word. A word that ends in `!` fails.
fn junit(classes: &str) -> String {
    let case = |word: &str| {
        let failure = if word.ends_with('!') { "<failure/>" } else { "" };
        format!(
            r#"<testcase classname="a.{}" name="works" time="0.5">{failure}</testcase>"#,
            word.trim_end_matches('!')
        )
    };
    let cases: String = classes.split(' ').map(case).collect();
    format!(
        r#"<testsuite><properties><property name="java.version"/></properties>{cases}</testsuite>"#
    )
}

/// Returns a zipped artifact with a JUnit report of these classes, and two files that are not
/// reports.
fn reports(classes: &str) -> Vec<u8> {
    zip(&[
        ("target/TEST-all.xml", &junit(classes)),
        ("pom.xml", "<project/>"),
        ("out.txt", &maven("Z")),
    ])
}

fn stderr(assert: &Assert) -> String {
    String::from_utf8(assert.get_output().stderr.clone()).unwrap()
}

impl Fixture {
    fn new(service: Service, builds: Vec<Build>) -> Self {
        Self { sandbox: Sandbox::new(), mock: Mock::start(service, builds) }
    }

    /// Builds a command with a valid token. `@` in `line` is replaced by the mock's project.
    fn command(&self, line: &str) -> Command {
        let mut command =
            self.sandbox.process(&line.replace(" @", &format!(" {}", self.mock.source())), &[]);
        command.envs(self.mock.login(TOKEN));
        command
    }

    /// Runs `harvest --json`, which must succeed, and returns its output.
    fn harvest(&self, options: &str) -> Value {
        let done = self.command(format!("harvest @ --json {options}").trim()).assert().success();
        serde_json::from_slice(&done.get_output().stdout).unwrap()
    }

    /// Runs a command that must fail with this exit status, and returns its standard error.
    fn error(&self, command: &mut Command, status: i32) -> String {
        stderr(&command.assert().code(status).stdout(""))
    }

    /// Exports the store's dataset, and returns the named columns of each row.
    fn rows(&self, columns: &str) -> Vec<String> {
        self.sandbox.run("export --out dataset.csv");
        self.sandbox.columns("dataset.csv", columns)
    }

    fn audit(&self) -> Value {
        self.sandbox.run("export --format audit --out audit.json");
        self.sandbox.read_json("audit.json")
    }

    /// Returns `variant: reason` for each job that was left out of the history and `variant: used`
    /// for the others, sorted.
    fn job_outcomes(&self) -> Vec<String> {
        let outcome = |job: &Value| {
            format!("{}: {}", text(&job["variant"]), job["reason"].as_str().unwrap_or("used"))
        };
        let mut job_outcomes: Vec<_> =
            self.audit()["jobs"].as_array().unwrap().iter().map(outcome).collect();
        job_outcomes.sort();
        job_outcomes
    }

    /// Returns the paths of the logs that were requested since the mock's requests were last taken.
    fn requested_logs(&self) -> Vec<String> {
        self.mock.take_seen().into_iter().filter(Seen::is_for_log).map(|seen| seen.path).collect()
    }
}
