//! Lists the test files and classes of a commit, and counts their cases, without running any code.
//!
//! Each test framework finds its files by its naming rules and the project's settings, and reads what
//! they declare. The counts are estimates. They serve to check the list against the totals that a job
//! printed.

mod file_rules;
mod javascript;
mod jvm;
mod outline;
mod python;
mod ruby;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::git::{Commit, Error, Repo, TreeFile};
use super::index::LARGEST_SOURCE;
use crate::common::files::file_name;
use crate::store::{CaseCounts, SourceTest};
use file_rules::FileRules;
use outline::{Class, Runs};

/// The frameworks whose tests can be listed.
const FRAMEWORKS: &[Framework] = &[
    jvm::GRADLE,
    jvm::MAVEN,
    python::PYTEST,
    python::UNITTEST,
    javascript::JEST,
    javascript::VITEST,
    ruby::RSPEC,
];

/// The most base classes that are searched for one class's inherited cases.
const MAX_BASE_CLASSES: usize = 32;

/// How one framework's tests are found. Paths are from the project's root, except in `is_test_code`
/// and `parse`.
struct Framework {
    /// The runners that use it, as `JobFacts::runners` spells them.
    runners: &'static [&'static str],
    /// The names of the files that mark a project's root folder.
    root_files: &'static [&'static str],
    /// Whether a file can say which tests run.
    is_settings: fn(path: &str) -> bool,
    /// Reads the text of all such files.
    rules: fn(settings: &str) -> FileRules,
    /// Whether a file can declare tests, or their base classes.
    is_test_code: fn(path: &str) -> bool,
    parse: fn(text: &str) -> Vec<Class>,
    /// Returns the test that a file is, with no cases yet.
    test: fn(path: &str, classes: &[Class]) -> Option<SourceTest>,
}

/// A file's path, and what it declares.
type ParsedFile<'a> = (&'a str, &'a [Class]);

/// Lists the tests of a repository's commits. It parses each version of a file once.
pub struct TestLister<'a> {
    repo: &'a Repo,
    /// What each file declares, for each of `FRAMEWORKS`.
    parsed: [HashMap<TreeFile, Vec<Class>>; FRAMEWORKS.len()],
}

impl<'a> TestLister<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, parsed: Default::default() }
    }

    /// Lists the tests that these runners would find in a commit.
    pub fn list(&mut self, commit: Commit, runners: &[&str]) -> Result<Vec<SourceTest>, Error> {
        let is_used =
            |framework: &Framework| framework.runners.iter().any(|name| runners.contains(name));
        if !FRAMEWORKS.iter().any(is_used) {
            return Ok(Vec::new());
        }
        let is_not_own_code =
            |name: &str| name.starts_with('.') || ["node_modules", "site-packages"].contains(&name);
        let files = self.repo.files(&self.repo.tree_of(commit)?, is_not_own_code)?;
        let mut tests = Vec::new();
        for (framework, parsed) in FRAMEWORKS.iter().zip(&mut self.parsed) {
            if is_used(framework) {
                tests.extend(list_tests(framework, self.repo, &files, parsed)?);
            }
        }
        Ok(tests)
    }
}

/// Lists one framework's tests among a commit's `files`, and adds those that it reads to `parsed`.
fn list_tests(
    framework: &Framework,
    repo: &Repo,
    files: &[TreeFile],
    parsed: &mut HashMap<TreeFile, Vec<Class>>,
) -> Result<Vec<SourceTest>, Error> {
    let code: Vec<_> = files.iter().filter(|file| (framework.is_test_code)(&file.path)).collect();
    for &file in &code {
        if let Entry::Vacant(slot) = parsed.entry(file.clone()) {
            slot.insert((framework.parse)(&repo.text(file, LARGEST_SOURCE)?));
        }
    }
    let code: Vec<_> = code.iter().map(|&file| (file.path.as_str(), &parsed[file][..])).collect();
    let root = project_root(framework, &code, files.iter().map(|file| file.path.as_str()));
    let is_settings =
        |file: &&TreeFile| file.path.strip_prefix(root).is_some_and(framework.is_settings);
    let settings = files.iter().filter(is_settings).map(|file| repo.text(file, LARGEST_SOURCE));
    let settings = settings.collect::<Result<Vec<_>, _>>()?.join("\n");
    Ok(tests_in(framework, &code, root, &(framework.rules)(&settings)))
}

/// Returns the deepest folder that has one of the framework's root files and holds all the tests.
/// Runners name files from there.
fn project_root<'a>(
    framework: &Framework,
    code: &[ParsedFile<'_>],
    paths: impl Iterator<Item = &'a str>,
) -> &'a str {
    let holds_all = |folder: &&str| {
        let has_no_cases = |classes: &[Class]| classes.iter().all(|class| class.cases.is_empty());
        code.iter().all(|(path, classes)| path.starts_with(folder) || has_no_cases(classes))
    };
    let markers = paths.filter(|path| framework.root_files.contains(&file_name(path)));
    let folders = markers.filter_map(|path| path.strip_suffix(file_name(path)));
    folders.filter(holds_all).max_by_key(|folder| folder.len()).unwrap_or("")
}

/// Returns a test for each file that the runner may run, with its cases counted.
fn tests_in(
    framework: &Framework,
    code: &[ParsedFile<'_>],
    root: &str,
    rules: &FileRules,
) -> Vec<SourceTest> {
    let anywhere = by_name(code.iter().flat_map(|&(_, classes)| classes));
    let test = |&(path, classes): &ParsedFile<'_>| {
        let path = path.strip_prefix(root).filter(|path| rules.includes(path))?;
        let is_excluded = rules.may_exclude(path);
        let count = |runs: Runs| {
            let is_left_out = is_excluded || runs.is_tagged && rules.filters_tags;
            let counts = runs.counts();
            if is_left_out {
                CaseCounts { fewest: 0, unskipped: 0, conditional: 0, ..counts }
            } else {
                counts
            }
        };
        // A class of the same file wins over its namesakes elsewhere.
        let own = by_name(classes.iter());
        let find = |name: &str| own.get(name).or_else(|| anywhere.get(name)).copied();
        let running = classes.iter().filter(|class| !class.is_abstract);
        let mut cases: CaseCounts =
            running.flat_map(|class| all_cases(class, find)).map(count).sum();
        if classes.iter().any(|class| class.may_count_once) {
            cases.fewest = cases.fewest.min(1);
        }
        let test = (framework.test)(path, classes).filter(|_| cases.most > 0)?;
        Some(SourceTest { cases, ..test })
    };
    code.iter().filter_map(test).collect()
}

fn by_name<'a>(classes: impl Iterator<Item = &'a Class>) -> HashMap<&'a str, &'a Class> {
    classes.map(|class| (class.simple_name(), class)).collect()
}

/// Returns how often each of a class's own and inherited cases runs. `find` returns the class that a
/// name means.
fn all_cases<'a>(class: &'a Class, find: impl Fn(&str) -> Option<&'a Class>) -> Vec<Runs> {
    let mut lineage = vec![class];
    let mut next = 0;
    while let Some(&class) = lineage.get(next) {
        for parent in &class.parents {
            let is_new = |base: &&Class| !lineage.iter().any(|seen| std::ptr::eq(*seen, *base));
            let base = find(parent).filter(is_new);
            lineage.extend(base.filter(|_| lineage.len() < MAX_BASE_CLASSES));
        }
        next += 1;
    }
    let each = lineage.iter().map(|class| class.runs).fold(Runs::ONCE, Runs::times);
    // A subclass's case replaces its base's.
    let cases: BTreeMap<_, _> = lineage.iter().rev().flat_map(|class| &class.cases).collect();
    cases.into_values().map(|runs| runs.times(each)).collect()
}

/// Declares regular expressions, each compiled on first use.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {$(
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("it is valid"));
    )*};
}
use patterns;
