//! Reduces the path of a log or report to the words that tell it apart from the job's other files.
//!
//! `packages/api/test-results/junit.xml` becomes `packages` and `api`. Words such as `junit` tell
//! no two files apart, and a time or a random id would make a new name in each build.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::common::files::file_name;

/// Matches generic words in the name of a log, a report or their folder, such as `junit` or
/// `results`, which do not tell files apart.
static COMMON_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let outputs = "artifacts?|console|logs?|out|output|reports?|results?|stderr|stdout";
    let tests = "tests?|testlogs|testresults?|testsuites?|errored|failed|passed";
    let tools = "allure|build|ctrf|failsafe|job|junit|junitreports|surefire|target|trx|xml|xunit";
    Regex::new(&format!("(?i-u)^(?:{outputs}|{tests}|{tools})$")).expect("a valid pattern")
});
const WORD_SEPARATORS: [char; 4] = ['-', '_', '.', ' '];

/// Matches file and folder names that differ in each build: those with a date, a long number, a
/// hash or a GUID, and the `artifact-123` folder of a downloaded artifact.
static ONE_OFF: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i-u)\d{4}-\d\d-\d\d|\d{8}|[0-9a-f]{20}|[0-9a-f]{8}-[0-9a-f]{4}-|^artifact-\d+$";
    Regex::new(pattern).expect("a valid pattern")
});

/// Matches words such as `attempt_2` or `rerun` in a part of a path.
static ATTEMPT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)(?:^|[-_. ])(?:(?<first>attempts?|try)|retry|retries|re-?run)[-_ ]?(?<number>\d{1,4})?(?:$|(?<end>[-_. ]))";
    Regex::new(pattern).expect("a valid pattern")
});

/// The path of a log or report, reduced to the words that can tell it from a job's other files. It
/// has the file's name, which may be empty, and then its folders, innermost first. So
/// `api/test-results/junit.xml` becomes `["", "api"]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FilePath(Vec<String>);

/// Which attempt at a test run a log or report is from, according to its file name. Earlier
/// attempts sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attempt {
    /// A name like `attempt_2.xml`. Bazel keeps these beside the last attempt, which has a plain
    /// name.
    Numbered(u16),
    /// A name that mentions no attempt.
    #[default]
    Plain,
    /// A name like `junit-rerun.xml`.
    Retry(u16),
}

impl FilePath {
    /// Reduces the path of a log or report to its distinguishing words, dropping generic ones such
    /// as `junit`. The path must be relative to the job, and separated by `/`.
    pub fn parse(path: &str) -> Self {
        let mut parts = path.rsplit('/');
        let file = label(without_extension(parts.next().unwrap_or_default()));
        let folders = parts.map(|part| label(part.strip_suffix(".zip").unwrap_or(part)));
        let folders = folders.filter(|folder| !folder.is_empty());
        Self([file].into_iter().chain(folders).map(str::to_owned).collect())
    }

    /// Returns the path without any words that name an attempt, such as `rerun` or `attempt_2`, and
    /// the attempt that they name. In a folder's name, such a word counts only if it has a number
    /// or stands alone, since `http-retry` is more likely a package.
    pub fn split_attempt(&self) -> (Self, Attempt) {
        let mut attempt = Attempt::Plain;
        let mut parts = Vec::new();
        for (index, part) in self.0.iter().enumerate() {
            let mut rest = part.clone();
            if let Some(found) = ATTEMPT.captures(part) {
                let others = ATTEMPT.replace(part, "$end");
                let number = found.name("number").and_then(|digits| digits.as_str().parse().ok());
                if index == 0 || number.is_some() || label(&others).is_empty() {
                    rest = label(&others).to_owned();
                    attempt = match (attempt, found.name("first")) {
                        (Attempt::Plain, Some(_)) => Attempt::Numbered(number.unwrap_or(0)),
                        (Attempt::Plain, None) => Attempt::Retry(number.unwrap_or(0)),
                        (inner, _) => inner,
                    };
                }
            }
            parts.extend(Some(rest).filter(|rest| index == 0 || !rest.is_empty()));
        }
        (Self(parts), attempt)
    }

    /// Returns the file's name and then its folders, innermost first.
    pub fn parts(&self) -> &[String] {
        &self.0
    }

    /// Returns the file's name without its extension and generic words such as `junit`. It may be
    /// empty.
    pub fn file(&self) -> &str {
        &self.0[0]
    }

    /// Returns the folders' names without generic words such as `results`, innermost first.
    pub fn folders(&self) -> &[String] {
        &self.0[1..]
    }

    /// Blanks the file's name, and keeps the folders.
    pub fn clear_file(&mut self) {
        self.0[0].clear();
    }

    /// Returns the index of the first part in which two paths differ.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        (0..self.0.len().max(other.0.len())).find(|&index| self.0.get(index) != other.0.get(index))
    }
}

/// Returns a file's name, without its folders and its extension.
pub fn file_stem(path: &str) -> &str {
    without_extension(file_name(path))
}

fn without_extension(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// Trims generic words, such as `junit` or `results`, from both ends of a file or folder name. The
/// result is empty if nothing else is left, or if the name differs in each build, as a date does.
fn label(part: &str) -> &str {
    if ONE_OFF.is_match(part) {
        return "";
    }
    let is_common = |word: &str| word.is_empty() || COMMON_WORD.is_match(word);
    // A leading separator is kept, as in `.NET 8`.
    let mut rest = part;
    while let Some((first, after)) = rest.split_once(WORD_SEPARATORS)
        && !first.is_empty()
        && is_common(first)
    {
        rest = after;
    }
    while let Some((before, _)) =
        rest.rsplit_once(WORD_SEPARATORS).filter(|(_, last)| is_common(last))
    {
        rest = before;
    }
    match rest {
        _ if is_common(rest) => "",
        // A number alone would make a poor name.
        _ if !rest.contains(char::is_alphabetic) => part,
        _ => rest,
    }
}

#[cfg(test)]
mod tests {
    use super::{Attempt, FilePath};

    #[test]
    fn a_path_keeps_only_what_tells_files_apart() {
        for (path, parts, attempt) in [
            ("packages/api/test-results/junit.xml", ",api,packages", Attempt::Plain),
            ("artifact-12/web/target/surefire-reports/TEST-a.xml", "a,web", Attempt::Plain),
            ("all.zip/junit-py3.10-report.xml", "py3.10,all", Attempt::Plain),
            ("disco@B_stm32f303xc.xml", "disco@B_stm32f303xc", Attempt::Plain),
            ("report-2.xml", "report-2", Attempt::Plain),
            ("TestResults/ci_2027-01-02_09_30_00.trx", "", Attempt::Plain),
            ("api/junit-rerun.xml", ",api", Attempt::Retry(0)),
            ("e2e-retry2-results/junit.xml", ",e2e", Attempt::Retry(2)),
            ("tax/test_attempts/attempt_1.xml", ",tax", Attempt::Numbered(1)),
            ("http-retry/junit.xml", ",http-retry", Attempt::Plain),
            (".NET 8/test - results.xml", ",.NET 8", Attempt::Plain),
            ("poetry/country.xml", "country,poetry", Attempt::Plain),
        ] {
            let (found, found_attempt) = FilePath::parse(path).split_attempt();
            assert_eq!((&*found.parts().join(","), found_attempt), (parts, attempt), "{path}");
        }
    }
}
