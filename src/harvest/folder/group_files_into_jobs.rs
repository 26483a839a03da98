//! Groups the files in a local folder of CI logs and reports into jobs, by their paths and by any
//! metadata file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use walkdir::DirEntry;

use super::walk::visible_entries;
use super::{allure_reports, gitlab_torrent, log_names, travis_torrent};
use crate::common::files::{AtPath, file_name, relative_name, without_compression_suffix};
use crate::harvest::Error;
use crate::harvest::select_files::{Role, role_of};
use crate::harvest::summary::FileProblem;
use crate::store::{BuildRecord, JobKey, JobRecord};

/// The jobs found in a source folder. No log has been read yet.
pub(super) struct ScannedFolder {
    /// The project's name: `owner/repo` for a folder named `owner@repo`, else the folder's name.
    pub project: String,
    pub jobs: Vec<FoundJob>,
    /// The files that belong to no job, and the metadata entries that cannot be read.
    pub stray_files: Vec<FileProblem>,
}

/// A CI job found in the folder being harvested, with its files, which are still to be copied into
/// the store.
pub(super) struct FoundJob {
    /// The job's metadata. Its list of files is still empty.
    pub record: JobRecord,
    pub files: Vec<FoundFile>,
}

/// A log, report or metadata file in the folder being harvested.
pub(super) struct FoundFile {
    /// The file's path below the source folder, with forward slashes.
    pub name: String,
    pub path: PathBuf,
    is_report: bool,
}

/// Collects jobs while a source folder is walked.
#[derive(Default)]
struct Scanner {
    jobs: BTreeMap<JobKey, FoundJob>,
    /// The files that are directly in a build's folder, not in one of its subfolders for a job
    /// configuration, by the build's name.
    loose_files: BTreeMap<String, Vec<FoundFile>>,
    /// The files of Allure's generated reports, each with the path of its report.
    allure_files: Vec<(String, FoundFile)>,
    metadata_files: Vec<FoundFile>,
    /// The `owner@repo` folders below the root that hold logs.
    projects: BTreeSet<String>,
    /// The top-level folders that hold logs whose file names identify their jobs. Such a folder
    /// only groups logs and is not a build, so an empty folder in it is not a job.
    grouping_folders: BTreeSet<String>,
    stray_files: Vec<FileProblem>,
}

/// Finds the jobs below `root`. Fails if there are none, or if they are of several projects.
pub(super) fn scan(root: &Path) -> Result<ScannedFolder, Error> {
    if matches!(root.try_exists(), Ok(false)) {
        return Err(Error::NoSource(root.to_owned()));
    }
    if !fs::metadata(root).at("read", root)?.is_dir() {
        return Err(Error::NotAFolder(root.to_owned()));
    }
    let mut scanner = Scanner::default();
    for entry in visible_entries(root) {
        match entry {
            Ok(entry) => scanner.add_entry(&entry, relative_name(entry.path(), root)),
            Err(cause) => {
                let problem =
                    cause.io_error().map_or("it links to itself".into(), ToString::to_string);
                scanner.add_stray(&relative_name(cause.path().unwrap_or(root), root), problem);
            }
        }
    }
    scanner.assign_allure_files(root);
    scanner.assign_loose_files();
    scanner.read_metadata();

    let Scanner { jobs, mut projects, stray_files, .. } = scanner;
    let project = match (projects.pop_first(), projects.pop_first()) {
        (Some(one), Some(other)) => {
            return Err(Error::SeveralProjects { path: root.to_owned(), one, other });
        }
        (Some(only), None) => only,
        (None, _) => {
            let root = fs::canonicalize(root).unwrap_or(root.to_owned());
            root.file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
    };
    let jobs: Vec<_> = jobs.into_values().collect();
    if jobs.iter().all(|job| job.files.is_empty()) {
        return Err(Error::NoJobs(root.to_owned()));
    }
    Ok(ScannedFolder { project: project.replace('@', "/"), jobs, stray_files })
}

impl Scanner {
    fn add_entry(&mut self, entry: &DirEntry, name: String) {
        let mut folders: Vec<&str> = name.split('/').collect();
        let file_name = folders.pop().unwrap_or_default();
        let file =
            |is_report| FoundFile { name: name.clone(), path: entry.path().to_owned(), is_report };
        if entry.file_type().is_dir() {
            // An empty variant folder is still a job, one that left no log.
            let is_in_report =
                || entry.path().ancestors().skip(1).take(2).any(allure_reports::is_report);
            let is_variant =
                || allure_reports::without_usual_folder(&[folders[0], file_name]).len() == 2;
            if folders.len() == 1 && !file_name.contains('@') && is_variant() && !is_in_report() {
                self.job(job_in_folder(folders[0], file_name, Some(file_name)));
            }
        } else if file_name.starts_with("repo-data-") {
            self.metadata_files.push(file(false));
        } else if let Some(role) =
            entry.file_type().is_file().then(|| role_of(entry.path())).flatten()
        {
            match allure_reports::report_of(&folders, file_name) {
                Some(report) => self.allure_files.push((report.join("/"), file(true))),
                None => self.add_file(&folders, file_name, file(role == Role::Report)),
            }
        }
    }

    /// Assigns the files of each generated Allure report as if they were in the report's place.
    fn assign_allure_files(&mut self, root: &Path) {
        let mut files = mem::take(&mut self.allure_files);
        allure_reports::drop_copies(&mut files, root);
        if files.iter().any(|(report, _)| report.is_empty()) {
            self.add_stray("data", "it is of an Allure report that is in no build's folder".into());
        }
        for (report, file) in files.into_iter().filter(|(report, _)| !report.is_empty()) {
            let folders: Vec<&str> = report.split('/').collect();
            match allure_reports::numbered_below_variant(allure_reports::without_usual_folder(
                &folders,
            )) {
                Some((build, variant)) => {
                    self.grouping_folders.insert(folders[0].to_owned());
                    self.job(job_in_folder(build, &variant, Some(&variant))).files.push(file);
                }
                None => self.add_file(&folders, "", file),
            }
        }
    }

    /// Assigns a log or report to a job, by its file name or else by the folders that it is in.
    fn add_file(&mut self, folders: &[&str], file_name: &str, file: FoundFile) {
        let folders = allure_reports::without_usual_folder(folders);
        let project = folders.iter().rposition(|folder| folder.contains('@'));
        if let Some(mut record) = log_names::job_in_name(file_name, folders.is_empty()) {
            if folders.len() >= 2 && folders[0] == record.build.name {
                record.name = Some(folders[1].to_owned());
            }
            self.projects.extend(project.map(|index| folders[index].to_owned()));
            self.grouping_folders.extend(folders.first().map(|&folder| folder.to_owned()));
            return self.job(record).files.push(file);
        }
        // LogChunks has `Language/owner@repo/failed/ID.log`.
        let project = project.filter(|&index| {
            only_group_logs(&folders[..index]) && only_group_logs(&folders[index + 1..])
        });
        match (folders, log_names::number_in_name(file_name), project) {
            (_, Some(number), Some(project)) => {
                self.projects.insert(folders[project].to_owned());
                self.grouping_folders.insert(folders[0].to_owned());
                self.add_numbered_file(number, file);
            }
            ([], Some(number), _) => self.add_numbered_file(number, file),
            ([], None, _) => self.add_stray(&file.name, "its name fits no layout".to_owned()),
            (&[build], ..) => self.loose_files.entry(build.to_owned()).or_default().push(file),
            ([build, variant, ..], ..) => {
                self.job(job_in_folder(build, variant, Some(variant))).files.push(file)
            }
        }
    }

    /// Adds a file such as `1042.log`, which is in no build's folder, as a job of its own. The
    /// number in its name serves as the build's name until its log is read.
    fn add_numbered_file(&mut self, number: u64, file: FoundFile) {
        let id = stem(without_compression_suffix(&file.name)).to_owned();
        let build = BuildRecord { name: number.to_string(), ..BuildRecord::default() };
        self.job(JobRecord { build, id, ..JobRecord::default() }).files.push(file);
    }

    fn add_stray(&mut self, file: &str, problem: String) {
        self.stray_files.push(FileProblem { file: file.to_owned(), problem });
    }

    /// Returns the job found so far with the same build, id and attempt as `record`, adding it if
    /// there is none.
    fn job(&mut self, record: JobRecord) -> &mut FoundJob {
        self.jobs.entry(record.key()).or_insert(FoundJob { record, files: Vec::new() })
    }

    /// Groups the files that are directly in a build's folder into jobs. If there is at most one
    /// log, it and all the reports are one job. Otherwise each log is a job, together with any
    /// report of the same file stem, and the remaining reports are one more job.
    fn assign_loose_files(&mut self) {
        let groups = &self.grouping_folders;
        self.jobs.retain(|(build, ..), job| !job.files.is_empty() || !groups.contains(build));
        for (build, files) in mem::take(&mut self.loose_files) {
            let name = |file: &FoundFile| {
                without_compression_suffix(&file.name[build.len() + 1..]).to_owned()
            };
            let logs: Vec<_> = files.iter().filter(|file| !file.is_report).map(name).collect();
            let by_stem: BTreeMap<_, _> = logs.iter().map(|log| (stem(log), log)).collect();
            for file in files {
                let own = name(&file);
                let log = if file.is_report { by_stem.get(stem(&own)) } else { Some(&&own) };
                let id = log.filter(|_| logs.len() > 1).map_or(".", |log| log.as_str());
                self.job(job_in_folder(&build, id, None)).files.push(file);
            }
        }
    }

    /// Adds what TravisTorrent's and GitLabCI Torrent's metadata files say about each job.
    fn read_metadata(&mut self) {
        // GitLab's CSV has only part of what its JSON has, so the JSON is read last and wins.
        self.metadata_files.sort_by_key(|file| file.name.contains(".json"));
        for FoundFile { name, path, .. } in mem::take(&mut self.metadata_files) {
            let listed = match without_compression_suffix(&file_name(&name).to_lowercase()) {
                "repo-data-travis.json" => travis_torrent::read(&path, &self.build_names()),
                "repo-data-jobs-gitlab-ci.json" => gitlab_torrent::read_json(&path),
                "repo-data-jobs-gitlab-ci.csv" => gitlab_torrent::read_csv(&path),
                _ => continue,
            };
            // A bad entry is reported, and the others are still used.
            for entry in listed.unwrap_or_else(|cause| vec![Err(cause)]) {
                match entry {
                    Ok(record) => {
                        let job = self.job(record.clone());
                        job.record = record.merged_over(&job.record);
                    }
                    Err(cause) => self.add_stray(&name, cause.to_string()),
                }
            }
        }
    }

    /// Maps each job's id to the name of the build that its log is filed under.
    fn build_names(&self) -> BTreeMap<&str, &str> {
        self.jobs.keys().map(|(build, job, _)| (job.as_str(), build.as_str())).collect()
    }
}

/// Returns whether these folders only group logs, as `failed` does: none has a digit in its name,
/// so none is taken for a build.
fn only_group_logs(folders: &[&str]) -> bool {
    folders.iter().all(|folder| !folder.contains(|c: char| c.is_ascii_digit()))
}

/// Returns a file's name without its last extension.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Returns the record of a job whose files are in the folder named `build`. That is the build's
/// name, and also its commit if it looks like a hash.
fn job_in_folder(build: &str, id: &str, variant: Option<&str>) -> JobRecord {
    let commit = log_names::as_commit(build);
    let build = BuildRecord { name: build.to_owned(), commit, ..BuildRecord::default() };
    JobRecord { build, id: id.to_owned(), name: variant.map(str::to_owned), ..JobRecord::default() }
}
