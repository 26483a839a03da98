//! `go test` only filters, so it gets batches. Its filters are one for all packages, and a subtest
//! cannot run without its parent, so they name top-level functions.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::batches::Batch;
use super::units::Units;
use super::{Folders, Instructions, Selection, is_identifier, literal_pattern};
use crate::history::Test;

static TEST_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^func ((?:Test|Example|Fuzz)[^\s(\[]*)\(").expect("the pattern is valid")
});

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let module = LazyCell::new(|| Module::around(folders.project));
    let mut units = Units::of(selection, |test| {
        let functions = match function(test) {
            Some(function) => vec![function.to_owned()],
            None => module.iter().flat_map(|module| module.functions(&test.name)).collect(),
        };
        functions.into_iter().map(|function| literal_pattern(&function))
    });
    let batches = units.short_batches(|pattern| pattern.len() + 1);
    let run = |batch: &Batch<String>| match batch {
        Batch::Only(patterns) => vec![format!("-run=^({})$", patterns.join("|"))],
        Batch::AllBut(patterns) if patterns.is_empty() => Vec::new(),
        Batch::AllBut(patterns) => vec![format!("-skip=^({})$", patterns.join("|"))],
    };
    Instructions { runs: batches.iter().map(run).collect(), ..units.instructions() }
}

/// None for a package.
fn function(test: &Test) -> Option<&str> {
    let case = match (&test.suite, &test.case) {
        (_, Some(case)) => case,
        (Some(_), None) => return None,
        (None, None) => test.name.split_once("::").map_or(&*test.name, |(_, case)| case),
    };
    let function = case.split('/').next()?;
    let kinds = ["Test", "Example", "Fuzz", "Benchmark"];
    (is_identifier(function) && kinds.iter().any(|kind| function.starts_with(kind)))
        .then_some(function)
}

struct Module {
    path: String,
    folder: PathBuf,
}

impl Module {
    fn around(project: &Path) -> Option<Self> {
        let folder = project.ancestors().find(|folder| folder.join("go.mod").is_file())?;
        let text = fs::read_to_string(folder.join("go.mod")).ok()?;
        let rest = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
        let path = rest.split_whitespace().next()?.trim_matches('"');
        Some(Self { path: path.to_owned(), folder: folder.to_owned() })
    }

    /// The test functions in a package's sources, since `go test` has no filter for packages.
    fn functions(&self, package: &str) -> Vec<String> {
        let below = package.strip_prefix(&self.path).or_else(|| package.strip_prefix('.'));
        let Some(below) = below.filter(|below| below.is_empty() || below.starts_with('/')) else {
            return Vec::new();
        };
        let entries = fs::read_dir(self.folder.join(below.trim_start_matches('/')));
        let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
        let mut functions = Vec::new();
        for path in paths.filter(|path| path.to_string_lossy().ends_with("_test.go")) {
            let source = fs::read_to_string(path).unwrap_or_default();
            functions.extend(TEST_FUNCTION.captures_iter(&source).map(|found| found[1].to_owned()));
        }
        functions.retain(|function| function != "TestMain");
        functions.sort();
        functions
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HOSTILE, Project, case, listed, selection, suite};

    #[test]
    fn filters_name_top_level_functions() {
        let tests = [case("m/a", &format!("TestÉ/{HOSTILE}")), listed(HOSTILE), listed("TestB")];
        let left_out = [case("m/b", "TestB"), case("m/b", "TestC")];
        let given = Project::new().instruct(super::instruct, &selection(&tests, 2, &left_out));
        assert_eq!(given.runs, [[r"-run=^(Test\x{c9})$"], [r"-skip=^(Test\x{c9}|TestC)$"]]);
    }

    #[test]
    fn a_package_stands_for_its_functions() {
        let source = "func TestMain(m *M) {}\nfunc TestB(t *T) {}\nfunc Example() {}\nfunc c() {}";
        let project = Project::new().with("go.mod", "module x.org/m\n").with("a/a_test.go", source);
        let tests = [suite("x.org/m/a"), suite("x.org/m/gone"), suite("x.org/ma")];
        let given = project.instruct(super::instruct, &selection(&tests, 3, &[]));
        assert_eq!(given.runs, [["-run=^(Example|TestB)$"], ["-skip=^(Example|TestB)$"]]);
    }
}
