//! Reads a job's logs and reports from the store, and splits their results into runs.

use std::collections::BTreeMap;

use failfirst_extractors::{
    DiagnosticKind, Extraction, Origin, TestResult, allure_folder, join_allure_files,
};

use super::distinctive_path_words::{Attempt, FilePath, file_stem};
use super::normalize_names::top_jvm_class;
use crate::store::{self, JobRecord, NoLog, RecordedResults, SourceTest, Store};

/// What was parsed from a job's files, divided into logs and test reports.
#[derive(Default)]
pub struct JobFiles {
    pub logs: Vec<JobFile>,
    pub reports: Vec<JobFile>,
    /// Whether a file that may have had results could not be read.
    pub lost: bool,
    /// The tests that the job did not run, because a time budget or test selection left them out.
    pub deferred: Vec<String>,
    /// The test files and classes in the job's commit, if they were listed.
    pub source_tests: Vec<SourceTest>,
    /// Notes for the job's entry in `audit.json`: parser warnings, files that could not be parsed,
    /// and results that were dropped.
    pub notes: Vec<String>,
    /// The files of each of Allure's folders, until they are joined into one report.
    allure: BTreeMap<String, Vec<Extraction>>,
}

/// One log or report of a job, with what was extracted from it.
pub struct JobFile {
    pub extraction: Extraction,
    /// The file's path within the job. Empty if that was not recorded.
    pub name: String,
    /// The words of the file's path that tell it from the job's other files. `None` if the path is
    /// unknown, or irrelevant because this is the job's only log with results.
    pub path: Option<FilePath>,
    pub attempt: Attempt,
    /// Whether the file is a report named after its class, as `TEST-shop.CartTest.xml` is.
    pub is_of_one_class: bool,
}

/// The results of one report, or of one run in a log.
#[derive(Default)]
pub struct Run {
    pub results: Vec<TestResult>,
    pub path: Option<FilePath>,
    /// The suite or program that a report is named after.
    pub title: String,
    pub attempt: Attempt,
}

/// Locates a result: the index of its run, and its index in that run.
pub type ResultIndex = (usize, usize);

impl JobFiles {
    /// Reads and parses a job's logs and reports from the store. A file that cannot be parsed is
    /// listed in `notes`, and is not an error.
    pub fn read(store: &Store, record: &JobRecord) -> Result<Self, store::Error> {
        Ok(Self { source_tests: store.source_tests(record)?, ..Self::read_results(store, record)? })
    }

    fn read_results(store: &Store, record: &JobRecord) -> Result<Self, store::Error> {
        let mut files = Self::default();
        if let Some(NoLog::NotFetched(cause)) = &record.no_log {
            files.notes.push(format!("its log was not fetched: {cause}"));
        }
        for file in &record.files {
            if record.recording.is_some() {
                let deleted = || RecordedResults { lost: true, ..RecordedResults::default() };
                return Ok(Self::of_recorded(store.recorded(file)?.unwrap_or_else(deleted)));
            }
            let problem = match store.extraction(file)? {
                Some(Ok(extraction)) => {
                    files.add(&file.name, path_in_job(&file.name, record), extraction);
                    continue;
                }
                Some(Err(refusal)) => {
                    files.lost |= refusal.is_damage();
                    refusal.to_string()
                }
                None => {
                    files.lost = true;
                    let lost = || "the store's copy was damaged or missing".to_owned();
                    file.problem.clone().unwrap_or_else(lost)
                }
            };
            files.notes.push(format!("{}: {problem}", file.name));
        }
        Ok(files.with_allure_joined())
    }

    /// Rebuilds a job's parsed logs and reports from the results that `failfirst record` saved.
    pub fn of_recorded(
        RecordedResults { extractions, paths, lost, deferred }: RecordedResults,
    ) -> Self {
        let mut files = Self { lost, deferred, ..Self::default() };
        for (index, extraction) in extractions.into_iter().enumerate() {
            let path = paths.get(index).map(String::as_str);
            files.add(path.unwrap_or("a recorded file"), path.unwrap_or_default(), extraction);
        }
        files.with_allure_joined()
    }

    fn add(&mut self, shown_as: &str, name: &str, extraction: Extraction) {
        match allure_folder(name, &extraction) {
            Some(folder) => self.allure.entry(folder.to_owned()).or_default().push(extraction),
            None => self.add_whole(shown_as, name, extraction),
        }
    }

    /// Adds one report for each of Allure's folders, named like a file in the report's folder.
    fn with_allure_joined(mut self) -> Self {
        for (folder, files) in std::mem::take(&mut self.allure) {
            let report =
                folder.strip_suffix("data").filter(|rest| rest.is_empty() || rest.ends_with('/'));
            let name = format!("{}/allure.json", report.unwrap_or(&folder).trim_end_matches('/'));
            let shown_as = if folder.is_empty() { "Allure's results" } else { &folder };
            self.add_whole(shown_as, name.trim_start_matches('/'), join_allure_files(files));
        }
        self
    }

    fn add_whole(&mut self, shown_as: &str, name: &str, extraction: Extraction) {
        self.notes.extend(extraction.diagnostics.iter().map(|note| format!("{shown_as}: {note}")));
        let mut path = FilePath::parse(name);
        let class = extraction.results.first().map(|result| top_jvm_class(&result.suite));
        let is_of_one_class = class == Some(top_jvm_class(title(name)));
        if is_of_one_class {
            path.clear_file();
        }
        let list = match extraction.origin {
            Origin::Log => &mut self.logs,
            Origin::Report => &mut self.reports,
        };
        let path = Some(path).filter(|_| !name.is_empty());
        let name = name.to_owned();
        list.push(JobFile { extraction, name, path, attempt: Attempt::Plain, is_of_one_class });
    }

    pub fn logs(&self) -> impl Iterator<Item = &Extraction> {
        self.logs.iter().map(|file| &file.extraction)
    }

    pub fn reports(&self) -> impl Iterator<Item = &Extraction> {
        self.reports.iter().map(|file| &file.extraction)
    }

    /// Returns what was parsed from each of the job's logs, and then from each of its reports.
    pub fn all(&self) -> impl Iterator<Item = &Extraction> {
        self.logs().chain(self.reports())
    }

    /// Whether any of the job's logs has a diagnostic of this kind.
    pub fn log_has(&self, kind: DiagnosticKind) -> bool {
        self.logs().flat_map(|log| &log.diagnostics).any(|note| note.kind == kind)
    }
}

/// Moves the results out of the files, grouped into runs in their printed order.
pub fn take_runs(files: &mut [JobFile]) -> Vec<Run> {
    let mut runs = Vec::new();
    for file in files {
        let mut rest = std::mem::take(&mut file.extraction.results);
        let first = runs.len();
        while let Some(last) = rest.last().map(|result| result.run) {
            let results = match rest.iter().rposition(|result| result.run != last) {
                Some(before) => rest.split_off(before + 1),
                None => std::mem::take(&mut rest),
            };
            let title = title(&file.name).to_owned();
            runs.push(Run { results, path: file.path.clone(), title, attempt: file.attempt });
        }
        runs[first..].reverse();
    }
    runs
}

/// Returns the suite or program that a report is named after: `a.B` for `TEST-a.B.xml`.
fn title(name: &str) -> &str {
    let stem = file_stem(name);
    stem.strip_prefix("TEST-").unwrap_or(stem)
}

/// Returns a file's path within its job, such as `junit.xml` for `BUILD/VARIANT/junit.xml`. Files
/// that were imported from a folder are named from its root, so their names start with the folders
/// of the build and of the job.
pub fn path_in_job<'a>(name: &'a str, record: &JobRecord) -> &'a str {
    let below = |path: &'a str, folder: &str| path.strip_prefix(folder)?.strip_prefix('/');
    let Some(in_build) = below(name, &record.build.name) else { return name };
    record.name.as_deref().and_then(|variant| below(in_build, variant)).unwrap_or(in_build)
}
