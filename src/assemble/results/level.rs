//! Chooses what counts as one test, and brings a job's results to that level.
//!
//! By default, pytest, Jest and `go test` print only whole files or packages. A project with many
//! such jobs is tracked by file or package in all of its jobs, so that a test has one name. Each
//! language is decided apart, since one job can run several.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::test_name::{
    SCRIPT_EXTENSIONS, dotted_path, go_function, has_extension, is_go_package, is_rust, python_file,
};
use failfirst_extractors::{Granularity, TestResult};
use serde::{Deserialize, Serialize};

use crate::store::Language;

/// A dataset keeps a language's cases if fewer than one job in this many names only its files.
const FEW_JOBS: usize = 10;

/// What counts as one test in a history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    /// The granularity that the user set, if any.
    pub setting: Option<Granularity>,
    /// The languages whose tests are whole files or, in Go, whole packages.
    pub by_file: BTreeSet<Language>,
}

/// How many jobs list each language's tests by case, and how many only by file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LevelVotes(BTreeMap<Language, Votes>);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Votes {
    by_case: usize,
    by_file: usize,
}

impl LevelVotes {
    /// Returns one job's votes. `from_source` has the languages whose test files were listed from
    /// the job's commit.
    pub fn of<'a>(
        results: impl Iterator<Item = &'a TestResult>,
        from_source: impl Iterator<Item = Language>,
    ) -> Self {
        let mut files_with_cases: BTreeMap<Language, BTreeSet<&str>> = BTreeMap::new();
        let mut by_file: BTreeSet<Language> =
            from_source.filter(|&of| of != Language::Jvm).collect();
        let mut last_suite = None;
        for result in results.filter(|result| !result.partial) {
            if last_suite.replace(&result.suite) == Some(&result.suite) {
                continue;
            }
            match (test_file(result), &result.case) {
                (Some((language, file)), Some(_)) => {
                    files_with_cases.entry(language).or_default().insert(file);
                }
                (found, _) => by_file.extend(found.map(|(language, _)| language)),
            }
        }
        // Jest names the cases of a run that has only one file, whatever its options.
        files_with_cases
            .retain(|&language, files| language != Language::JavaScript || files.len() > 1);
        let cases = files_with_cases.into_keys().map(|of| (of, Votes { by_case: 1, by_file: 0 }));
        let files = by_file.into_iter().map(|of| (of, Votes { by_case: 0, by_file: 1 }));
        Self(files.chain(cases).collect())
    }

    /// Adds another job's votes.
    pub fn add(&mut self, other: &Self) {
        for (&language, more) in &other.0 {
            let votes = self.0.entry(language).or_default();
            votes.by_case += more.by_case;
            votes.by_file += more.by_file;
        }
    }

    /// Returns the finest level that nearly all of the jobs support, unless `setting` overrides it.
    pub fn for_dataset(&self, setting: Option<Granularity>) -> Level {
        self.level(setting, |votes| FEW_JOBS * votes.by_file >= votes.by_case + votes.by_file)
    }

    /// Returns the level of live orders. They name cases once any job has, since users pass those
    /// names to their runners.
    pub fn for_live_orders(&self, setting: Option<Granularity>) -> Level {
        self.level(setting, |votes| votes.by_case == 0)
    }

    fn level(&self, setting: Option<Granularity>, wins: impl Fn(Votes) -> bool) -> Level {
        let is_by_file = |votes: Votes| match setting {
            Some(Granularity::Case) => false,
            Some(Granularity::Suite) => votes.by_file > 0,
            None => votes.by_file > 0 && wins(votes),
        };
        let languages = self.0.iter().filter(|&(_, &votes)| is_by_file(votes));
        Level { setting, by_file: languages.map(|(&language, _)| language).collect() }
    }
}

impl Level {
    /// Returns the level that a setting gives before any job has voted.
    pub fn of_setting(setting: Option<Granularity>) -> Self {
        Self { setting, by_file: BTreeSet::new() }
    }

    /// Makes a result part of its file's, if its language is tracked by file.
    pub(super) fn apply(&self, result: &mut TestResult) {
        if self.by_file.is_empty() {
            return;
        }
        // RSpec's log names the file only of an example that failed.
        let spec_file = || {
            let path = result.failure_details.first()?.file.as_ref().filter(|_| result.partial)?;
            let path = path.trim_start_matches("./");
            path.ends_with("_spec.rb").then(|| (Language::Ruby, dotted_path(path, ".rb")))
        };
        let found = test_file(result).map(|(language, file)| (language, file.to_owned()));
        let is_by_file = |(language, _): &(Language, String)| self.by_file.contains(language);
        if let Some((language, file)) = spec_file().or(found).filter(is_by_file) {
            let class = std::mem::replace(&mut result.suite, file);
            if let Some(case) = result
                .case
                .as_mut()
                .filter(|_| language == Language::Python && class != result.suite)
            {
                *case = format!("{class}#{case}");
            }
            result.granularity = Granularity::Suite;
        }
    }

    /// Whether a result is for a whole suite, where single cases are tracked.
    pub(super) fn is_too_coarse(&self, result: &TestResult) -> bool {
        result.case.is_none()
            && match self.setting {
                Some(setting) => setting == Granularity::Case,
                None => test_file(result).is_some(),
            }
    }

    /// Whether a result is an RSpec example that the log gives no file for, where files are tracked.
    pub(super) fn lacks_file(&self, result: &TestResult) -> bool {
        self.by_file.contains(&Language::Ruby) && result.case.as_ref() == Some(&result.suite)
    }

    /// Whether a language's tests are tracked by the files or classes that its source code shows.
    pub fn tracks_suites_of(&self, language: Language) -> bool {
        match language {
            Language::Jvm => self.setting != Some(Granularity::Case),
            _ => self.by_file.contains(&language),
        }
    }

    /// Says in words what counts as one test, and why.
    pub fn describe(&self) -> String {
        let unit = |&language: &Language| match language {
            Language::Go => "a package in Go".to_owned(),
            _ => format!("a file in {}", language.name()),
        };
        let files = self.by_file.iter().map(unit).collect::<Vec<_>>().join(" and ");
        match self.setting {
            Some(Granularity::Case) => "a case, as set".to_owned(),
            Some(Granularity::Suite) => "a suite, as set".to_owned(),
            None if files.is_empty() => {
                "a class on the JVM and .NET, and otherwise a case".to_owned()
            }
            None => format!("{files}, since jobs name nothing finer"),
        }
    }
}

/// Returns the language of a result that is tracked by case by default, and its file or Go package.
fn test_file(result: &TestResult) -> Option<(Language, &str)> {
    let suite = result.suite.as_str();
    let case = result.case.as_deref();
    let module = result.module.as_deref();
    let is_go = case.map_or(result.uncounted, |case| go_function(case).is_some());
    if result.granularity == Granularity::Suite || suite.is_empty() || case == Some(suite) {
        None
    } else if has_extension(suite, &SCRIPT_EXTENSIONS) {
        Some((Language::JavaScript, suite))
    } else if is_go && is_go_package(suite) && !has_extension(suite, &["t"]) {
        Some((Language::Go, suite))
    } else if suite.ends_with("_spec") && suite.contains("spec.") {
        Some((Language::Ruby, suite))
    } else if is_rust(suite, case, module) {
        None
    } else {
        // A monorepo tool's package can stand where pytest gives the file.
        let file = python_file(suite, case, module.filter(|module| module.ends_with(".py")))?;
        Some((Language::Python, file))
    }
}
