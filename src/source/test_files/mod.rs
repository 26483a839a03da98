//! Lists the test files and classes of a commit, and counts their cases, without running any code.
//!
//! Each test framework finds its files by its usual naming rules, and reads what they declare. The
//! counts are estimates. They serve to check the list against the totals that a job printed.

mod javascript;
mod jvm;
mod python;
mod ruby;

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::git::{Commit, Error, Repo, TreeFile};
use crate::store::SourceTest;

/// The frameworks whose tests can be listed.
const FRAMEWORKS: &[Framework] =
    &[jvm::GRADLE, jvm::MAVEN, python::PYTEST, python::UNITTEST, javascript::JEST, ruby::RSPEC];

/// How many levels of base classes are searched for inherited cases.
const MAX_INHERITANCE: usize = 16;

/// How one framework's tests are found.
struct Framework {
    /// The runners that use it, as `JobFacts::runners` spells them.
    runners: &'static [&'static str],
    /// The names of the files that mark a project's root folder, and may say where its tests are.
    settings_files: &'static [&'static str],
    /// Whether a file can declare tests, or their base classes.
    is_test_code: fn(path: &str) -> bool,
    parse: fn(path: &str, text: &str) -> Vec<Group>,
    /// Returns the test that a file is, with no cases yet, or `None` if the runner leaves the file
    /// out. `path` is from the project's root, and `settings` is the text of its settings files.
    test: fn(path: &str, groups: &[Group], settings: &str) -> Option<SourceTest>,
}

/// A class of test cases, or a file's cases that are in no class.
#[derive(Default)]
struct Group {
    /// The class's name, with its package if it declares one.
    name: String,
    /// The simple names of its base classes.
    parents: Vec<String>,
    cases: BTreeMap<String, Cases>,
    /// Whether the runner runs the group. An abstract class only passes its cases on.
    runs: bool,
    may_be_skipped: bool,
}

/// The cases that one test function stands for.
#[derive(Clone, Copy)]
struct Cases {
    fewest: u64,
    /// Whether there may be more, which are generated at run time.
    is_generated: bool,
}

/// Lists the tests of a repository's commits. It parses each version of a file once.
pub struct TestLister<'a> {
    repo: &'a Repo,
    parsed: HashMap<(usize, TreeFile), Vec<Group>>,
}

impl<'a> TestLister<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, parsed: HashMap::default() }
    }

    /// Lists the tests that these runners would find in a commit.
    pub fn list(&mut self, commit: Commit, runners: &[&str]) -> Result<Vec<SourceTest>, Error> {
        let is_used = |(_, framework): &(usize, &Framework)| {
            framework.runners.iter().any(|name| runners.contains(name))
        };
        let frameworks: Vec<_> = FRAMEWORKS.iter().enumerate().filter(is_used).collect();
        if frameworks.is_empty() {
            return Ok(Vec::new());
        }
        let is_not_own_code = |name: &str| {
            name.starts_with('.') || ["node_modules", "site-packages", "buildSrc"].contains(&name)
        };
        let files = self.repo.files(commit, is_not_own_code)?;
        let mut tests = Vec::new();
        for (index, framework) in frameworks {
            let mut parsed = Vec::new();
            for file in files.iter().filter(|file| (framework.is_test_code)(&file.path)) {
                let key = (index, file.clone());
                if !self.parsed.contains_key(&key) {
                    self.parsed
                        .insert(key.clone(), (framework.parse)(&file.path, &self.repo.text(file)?));
                }
                parsed.push(key);
            }
            let code: Vec<_> =
                parsed.iter().map(|key| (key.1.path.as_str(), &self.parsed[key][..])).collect();
            let (root, settings) = self.project_root(framework, &code, &files)?;
            tests.extend(tests_in(framework, &code, root, &settings));
        }
        Ok(tests)
    }

    /// Returns the deepest folder that has a settings file and holds all the tests, and the text of
    /// its settings. Runners name files from there.
    fn project_root<'f>(
        &self,
        framework: &Framework,
        code: &[ParsedFile<'_>],
        files: &'f [TreeFile],
    ) -> Result<(&'f str, String), Error> {
        let folder = |file: &'f TreeFile| {
            let (folder, name) = file.path.split_at(file.path.rfind('/').map_or(0, |at| at + 1));
            let holds =
                |(path, groups): &ParsedFile<'_>| path.starts_with(folder) || groups.is_empty();
            (framework.settings_files.contains(&name) && code.iter().all(holds)).then_some(folder)
        };
        let root = files.iter().filter_map(folder).max_by_key(|folder| folder.len()).unwrap_or("");
        let settings = files.iter().filter(|file| folder(file) == Some(root));
        let texts: Vec<_> = settings.map(|file| self.repo.text(file)).collect::<Result<_, _>>()?;
        Ok((root, texts.join("\n")))
    }
}

/// A file's path, and what it declares.
type ParsedFile<'a> = (&'a str, &'a [Group]);

/// Returns a test for each file that the runner runs, with its own and its inherited cases counted.
fn tests_in(
    framework: &Framework,
    code: &[ParsedFile<'_>],
    root: &str,
    settings: &str,
) -> Vec<SourceTest> {
    let all = code.iter().flat_map(|&(_, groups)| groups);
    let classes: HashMap<&str, &Group> = all.map(|group| (group.simple_name(), group)).collect();
    let test = |&(path, groups): &ParsedFile<'_>| {
        let mut test = (framework.test)(path.strip_prefix(root)?, groups, settings)?;
        // A class of the same file wins over its namesakes elsewhere.
        let own: HashMap<&str, &Group> =
            groups.iter().map(|group| (group.simple_name(), group)).collect();
        let find = |name: &String| own.get(&**name).or_else(|| classes.get(&**name)).copied();
        test.may_be_skipped = true;
        for group in groups.iter().filter(|group| group.runs) {
            let mut cases = BTreeMap::new();
            let mut may_be_skipped = false;
            let mut level = vec![group];
            for _ in 0..MAX_INHERITANCE {
                for class in &level {
                    may_be_skipped |= class.may_be_skipped;
                    class
                        .cases
                        .iter()
                        .for_each(|(name, count)| _ = cases.entry(name).or_insert(count));
                }
                level = level
                    .iter()
                    .flat_map(|class| &class.parents)
                    .filter_map(find)
                    .take(MAX_INHERITANCE)
                    .collect();
            }
            test.cases += cases
                .values()
                .map(|cases| cases.fewest)
                .fold(0, u64::saturating_add)
                .min(u32::MAX.into());
            test.generated += cases.values().filter(|cases| cases.is_generated).count() as u64;
            test.may_be_skipped &= may_be_skipped || cases.is_empty();
        }
        (test.cases > 0).then_some(test)
    };
    code.iter().filter_map(test).collect()
}

impl Group {
    /// Returns a file's only group, of `cases` in no class, or no group if it has no cases.
    fn of_file(cases: impl Iterator<Item = Cases>, may_be_skipped: bool) -> Vec<Self> {
        let cases: BTreeMap<_, _> =
            (0..).map(|number: u64| number.to_string()).zip(cases).collect();
        let group = Self { cases, runs: true, may_be_skipped, ..Self::default() };
        if group.cases.is_empty() { Vec::new() } else { vec![group] }
    }

    fn simple_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

/// Compiles a regular expression on first use.
macro_rules! pattern {
    ($pattern:literal) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("it is valid"));
        &*COMPILED
    }};
}
use pattern;

/// Returns a path's last part.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
