//! Helpers for the command's tests: a temporary folder to run it in, and builders of small logs,
//! reports and datasets.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// A row of a CSV file, by column name.
pub type Row = BTreeMap<String, String>;

/// The policies that see a build's actual results before ordering it.
pub const ORACLES: [&str; 2] = ["optimal", "genetic"];

/// The policies that order tests by coverage.
pub const BY_COVERAGE: [&str; 6] =
    ["total", "additional", "art", "coverage-genetic", "echelon", "echelon-time"];

/// Returns every policy that needs no coverage, as `--policy` spells it.
pub fn every_policy() -> impl Iterator<Item = &'static str> {
    let names = failfirst_engine::prioritize::built_in_policies().map(|(name, _)| name);
    names
        .filter(|&name| name != "feature" && !BY_COVERAGE.contains(&name))
        .chain(["feature:by=fail_rate_10d", "retecs:agent=tableau"])
}

/// Returns the absolute path of a file in this repository.
pub fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Returns the text of a file in `extractors/tests/fixtures`.
pub fn fixture(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("extractors/tests/fixtures/{name}"))).unwrap()
}

/// A temporary working folder in which a test runs the `failfirst` command.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file in the sandbox, creating its folders.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Reads a CSV file whose separator is a comma or a semicolon.
    pub fn rows(&self, name: &str) -> Vec<Row> {
        let text = self.read(name);
        let separator = if text.lines().next().unwrap().contains(';') { b';' } else { b',' };
        let mut table = csv::ReaderBuilder::new().delimiter(separator).from_reader(text.as_bytes());
        table.deserialize().map(Result::unwrap).collect()
    }

    /// Reads a CSV file, and returns the named columns of each row joined by spaces. `columns` is
    /// also separated by spaces.
    pub fn columns(&self, name: &str, columns: &str) -> Vec<String> {
        let pick = |row: Row| {
            columns.split(' ').map(|column| row[column].clone()).collect::<Vec<_>>().join(" ")
        };
        self.rows(name).into_iter().map(pick).collect()
    }

    /// Returns the content of every file below a folder, by relative path.
    pub fn tree(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(name);
        let files = walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let read =
            |path: &Path| (failfirst::testing::relative_name(path, &root), fs::read(path).unwrap());
        files.map(|entry| read(entry.path())).collect()
    }

    /// Builds a `failfirst` command for assertions. `line` is split at spaces. A leading `~/` is
    /// replaced with the repository's path, and each `{}` with the next of `more`.
    pub fn command(&self, line: &str, more: &[&str]) -> Command {
        self.process(line, more).into()
    }

    /// Builds a `failfirst` process from a line, as [`Sandbox::command`] does, without this
    /// machine's tokens, proxies and CI variables.
    pub fn process(&self, line: &str, more: &[&str]) -> std::process::Command {
        let mut more = more.iter();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_failfirst"));
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.ends_with("_TOKEN")
                || upper.ends_with("_PROXY")
                || ["JENKINS_", "GITHUB_", "GITLAB_", "TRAVIS"]
                    .iter()
                    .any(|ci| upper.starts_with(ci))
            {
                command.env_remove(name);
            }
        }
        command.current_dir(self.0.path()).args(line.split(' ').map(|word| match word {
            "{}" => (*more.next().unwrap()).to_owned(),
            _ => word.strip_prefix("~/").map_or(word.to_owned(), in_repository),
        }));
        command
    }

    /// Runs a command that must succeed, and returns its standard output and standard error.
    pub fn run(&self, line: &str) -> (String, String) {
        let output = self.command(line, &[]).assert().success().get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Runs a command with `--json`, and parses each line of its output.
    pub fn json(&self, line: &str) -> Vec<Value> {
        json_lines(self.command(line, &[]).arg("--json"))
    }

    /// Checks that a command exits with this status, no output and one error, and that its messages
    /// contain each phrase.
    pub fn fails(&self, line: &str, status: i32, phrases: &[&str]) {
        let output = self.command(line, &[]).assert().code(status).stdout("").get_output().clone();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            message.lines().filter(|line| line.starts_with("error: ")).count(),
            1,
            "{message}"
        );
        for phrase in phrases {
            assert!(message.contains(phrase), "{message}");
        }
    }

    /// Harvests the folder `logs`, exports a dataset, and returns its named columns.
    pub fn dataset(&self, columns: &str) -> Vec<String> {
        self.run("harvest logs");
        self.run("export --out dataset.csv");
        self.columns("dataset.csv", columns)
    }

    /// Records each list of files as one build, exports a dataset, and returns its named columns.
    pub fn recorded(&self, builds: &[&str], columns: &str) -> Vec<String> {
        for (files, build) in builds.iter().zip(1..) {
            self.run(&format!("record {files} --build {build}"));
        }
        self.run("export --out dataset.csv");
        self.columns("dataset.csv", columns)
    }

    /// Returns each job in the store as `build/job`, followed by why it was left out of the
    /// history, or by `used`.
    pub fn fates(&self) -> Vec<String> {
        self.run("export --format audit --out audit.json");
        let audit = self.read_json("audit.json");
        let fate = |job: &Value| {
            format!(
                "{}/{} {}",
                text(&job["build"]),
                text(&job["job"]),
                job["reason"].as_str().unwrap_or("used")
            )
        };
        audit["jobs"].as_array().unwrap().iter().map(fate).collect()
    }
}

/// Runs a command that must succeed, and parses each line of its output as JSON.
pub fn json_lines(command: &mut Command) -> Vec<Value> {
    let output = command.assert().success().get_output().stdout.clone();
    String::from_utf8(output)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Checks that `got` has each field of `expected`, with its value.
pub fn assert_holds(got: &Value, expected: &Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&got[field], value, "{field}");
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Returns a metric's mean from a line of `replay --json`.
pub fn mean(line: &Value, metric: &str) -> f64 {
    line[metric]["mean"].as_f64().unwrap()
}

/// Builds a Surefire log with a class of two cases for each word. `B!` has a failure, and `B=3`
/// takes 3 seconds.
pub fn maven(classes: &str) -> String {
    let mut log = " T E S T S\n".to_owned();
    for word in classes.split(' ') {
        let (class, seconds) =
            word.trim_end_matches('!').split_once('=').unwrap_or((word.trim_end_matches('!'), "1"));
        let failed = u8::from(word.ends_with('!'));
        log += &format!(
            "Running a.{class}\nTests run: 2, Failures: {failed}, Errors: 0, Skipped: 0, Time elapsed: {seconds} sec\n"
        );
    }
    let tests = 2 * classes.split(' ').count();
    let failed = classes.matches('!').count();
    log + &format!("Results :\nTests run: {tests}, Failures: {failed}, Errors: 0, Skipped: 0\n")
}

/// Builds a JUnit report with a case for each word. `B!` fails, `B=3` takes 3 seconds, and `B?` is
/// skipped. `s/B` is in the suite `s`, and other cases are in no suite.
pub fn junit(cases: &str) -> String {
    let case = |word: &str| {
        let bare = word.trim_end_matches(['!', '?']);
        let (name, seconds) = bare.split_once('=').unwrap_or((bare, "1"));
        let (suite, name) = name.split_once('/').unwrap_or(("", name));
        let inner = match &word[bare.len()..] {
            "!" => "<failure/>",
            "?" => "<skipped/>",
            _ => "",
        };
        format!(
            r#"<testcase classname="{suite}" name="{name}" time="{seconds}">{inner}</testcase>"#
        )
    };
    format!("<testsuite>{}</testsuite>", cases.split(' ').map(case).collect::<String>())
}

/// Builds a verbose pytest log of one file, with a test for each word. `b!` fails.
pub fn pytest(cases: &str) -> String {
    let line = |word: &str| match word.strip_suffix('!') {
        Some(name) => format!("test_a.py::{name} FAILED [100%]\n"),
        None => format!("test_a.py::{word} PASSED [100%]\n"),
    };
    let lines: String = cases.split(' ').map(line).collect();
    let failed = cases.matches('!').count();
    let passed = cases.split(' ').count() - failed;
    format!(
        "=== test session starts ===\n\n{lines}\n=== {failed} failed, {passed} passed in 0.10s ===\n"
    )
}

/// Wraps `body` in a Travis log. `env` has the job's variables, separated by spaces.
pub fn travis(jdk: &str, env: &str, body: &str) -> String {
    let exports: String =
        env.split_whitespace().map(|variable| format!("$ export {variable}\r\n")).collect();
    format!(
        "travis_fold:start:git\r\x1b[0K$ git clone x\r\n\r\n\x1b[33;1mSetting environment variables from .travis.yml\x1b[0m\r\n\
         {exports}\r\n$ jdk_switcher use {jdk}\r\n{body}\r\nDone. Your build exited with {}.\r\n",
        u8::from(body.contains("Failures: 1") || body.contains("BUILD FAILURE")),
    )
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Builds a CSV dataset with a build for each item, such as `x:A=2! x:B y:A`. Each word has an
/// optional variant, a test, an optional duration (`?` for unknown), and `!` for a failure.
pub fn history(builds: &[&str]) -> String {
    let mut table = "build,variant,test,seconds,verdict\n".to_owned();
    for (build, results) in (1..).zip(builds) {
        for word in results.split(' ') {
            let (variant, rest) = word
                .trim_end_matches('!')
                .split_once(':')
                .unwrap_or(("x", word.trim_end_matches('!')));
            let (test, seconds) = rest.split_once('=').unwrap_or((rest, "1"));
            let verdict = if word.ends_with('!') { "failed" } else { "passed" };
            table += &format!("{build},{variant},{test},{},{verdict}\n", seconds.trim_matches('?'));
        }
    }
    table
}

/// Adds the column `flaky` to a CSV table. It is true in the rows that begin with `flake`.
pub fn with_flake(table: &str, flake: &str) -> String {
    let (header, rows) = table.split_once('\n').unwrap();
    let rows: String =
        rows.lines().map(|row| format!("{row},{}\n", row.starts_with(flake))).collect();
    format!("{header},flaky\n{rows}")
}
