//! Tests of ordering by the source code: finding tests in it, reading awkward checkouts, and
//! replaying its evidence.

mod checkouts;
mod history;
mod languages;
mod order;

use git2::Oid;

use crate::git_repository::Code;
use crate::support::*;

/// The functions of the sample project. Each is in a file of its own, and has one test file, and no
/// file's name says which belong together.
const FUNCTIONS: [&str; 6] = [
    "parse_header",
    "round_price",
    "send_invoice",
    "merge_stock",
    "quote_freight",
    "hash_password",
];

/// A checkout of a small Python project, at the root of a sandbox.
struct Project {
    sandbox: Sandbox,
    code: Code,
}

impl std::ops::Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// Returns the path of the file that has one of [`FUNCTIONS`], and its text in some version.
fn library(function: usize, version: usize) -> (String, String) {
    let text = format!("def {}(value):\n    return value + {version}\n", FUNCTIONS[function]);
    (format!("shop/part{function}.py"), text)
}

fn test_file(function: usize) -> String {
    format!("tests/test_case{function}.py")
}

impl Project {
    /// Creates a project with one commit of these files, on `main`.
    fn of(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let project = Self { code: Code::new(sandbox.path("")), sandbox };
        project.check_out(project.code.commit(&[], files));
        project.write(".git/info/exclude", "/*.txt\n/*.csv\n/logs\n/out*\n");
        project
    }

    /// Creates the sample project, with its test files listed in `tests.txt`.
    fn new() -> Self {
        let test = |function: usize| {
            let call = format!("assert {}(1) == 2", FUNCTIONS[function]);
            (
                test_file(function),
                format!("def test_one():\n    {call}\n\ndef test_two():\n    assert True\n"),
            )
        };
        let files: Vec<_> = (0..FUNCTIONS.len())
            .flat_map(|function| [library(function, 1), test(function)])
            .collect();
        let project =
            Self::of(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
        project
            .write("tests.txt", (0..FUNCTIONS.len()).map(test_file).collect::<Vec<_>>().join("\n"));
        project
    }

    fn head(&self) -> Oid {
        self.code.git.head().unwrap().target().unwrap()
    }

    fn check_out(&self, commit: Oid) {
        self.code.check_out(commit);
        self.code.branch("main", commit);
    }

    /// Commits these files on `main`.
    fn push(&self, files: &[(&str, &str)]) -> Oid {
        self.check_out(self.code.commit(&[self.head()], files));
        self.head()
    }

    /// Commits a new version of a function on `main`.
    fn push_function(&self, function: usize, version: usize) -> Oid {
        let (path, text) = library(function, version);
        self.push(&[(&path, &text)])
    }

    /// Edits a function without committing it.
    fn edit_function(&self, function: usize) {
        let (path, text) = library(function, 0);
        self.write(&path, text);
    }

    /// Orders the tests in `tests.txt`, and returns each with the reason for its rank.
    fn explained(&self, options: &str) -> Vec<String> {
        let steps = self.json(format!("order --tests tests.txt --explain {options}").trim_end());
        let line = |step: &serde_json::Value| {
            format!("{}: {}", text(&step["test"]), step["reason"].as_str().unwrap_or_default())
        };
        steps.iter().map(line).collect()
    }

    /// Asserts that the first test is that of a function, and returns the command's messages.
    #[track_caller]
    fn assert_starts_with(&self, function: usize, options: &str) -> String {
        let (order, messages) = self.run(format!("order --tests tests.txt {options}").trim_end());
        assert_eq!(order.lines().next(), Some(&*test_file(function)), "{messages}");
        messages
    }
}
