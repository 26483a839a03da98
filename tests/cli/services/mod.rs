//! Harvests from the mock services.

mod corpus;
mod discover;
mod every;
mod github;
mod gitlab;
mod jenkins;
mod patience;
mod recorded;
mod safety;
mod travis;

use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

use crate::mock::*;
use crate::support::*;

/// A user, a working folder, and a service.
struct Setting {
    sandbox: Sandbox,
    mock: Mock,
}

/// Builds from 1 on, each with two variants. `jdk8` fails in every third.
fn builds(count: u64) -> Vec<Build> {
    let build = |number| {
        let first = if number % 3 == 0 { "A B!" } else { "A B" };
        Build::new(number, &[("jdk8", maven(first)), ("jdk11", maven("A B=2"))])
    };
    (1..=count).map(build).collect()
}

/// A JUnit report with a case for each word. `B!` fails.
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

impl Setting {
    fn new(service: Service, builds: Vec<Build>) -> Self {
        Self { sandbox: Sandbox::new(), mock: Mock::start(service, builds) }
    }

    /// `@` in `line` stands for the project.
    fn command(&self, line: &str) -> Command {
        let mut command =
            self.sandbox.process(&line.replace(" @", &format!(" {}", self.mock.source())), &[]);
        command.envs(self.mock.login(TOKEN));
        command
    }

    /// What `harvest --json` prints.
    fn harvest(&self, options: &str) -> Value {
        let done = self.command(format!("harvest @ --json {options}").trim()).assert().success();
        serde_json::from_slice(&done.get_output().stdout).unwrap()
    }

    /// The message of a command that must fail with this status.
    fn error(&self, command: &mut Command, status: i32) -> String {
        stderr(&command.assert().code(status).stdout(""))
    }

    /// The named columns of the store's dataset.
    fn rows(&self, columns: &str) -> Vec<String> {
        self.sandbox.run("export --out dataset.csv");
        self.sandbox.columns("dataset.csv", columns)
    }

    fn audit(&self) -> Value {
        self.sandbox.run("export --format audit --out audit.json");
        self.sandbox.read_json("audit.json")
    }

    /// Each job's variant and its reason, or `used`, sorted.
    fn fates(&self) -> Vec<String> {
        let fate = |job: &Value| {
            format!("{}: {}", text(&job["variant"]), job["reason"].as_str().unwrap_or("used"))
        };
        let mut fates: Vec<_> = self.audit()["jobs"].as_array().unwrap().iter().map(fate).collect();
        fates.sort();
        fates
    }

    /// The paths of the logs that were asked for since the last look.
    fn logs_asked_for(&self) -> Vec<String> {
        self.mock.take_seen().into_iter().filter(Seen::is_for_log).map(|seen| seen.path).collect()
    }
}
