//! Finds the jobs in a folder, in any of the layouts that `docs/mining.md` lists.

mod gitlab_torrent;
mod intake;
mod names;
mod travis_torrent;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use failfirst_extractors::is_report_name;
use serde::de::DeserializeOwned;
use walkdir::DirEntry;

pub use names::number_in_name;
pub use walk::{may_hold_results, visible_entries};

use super::{Error, FileProblem};
use crate::common::files::{AtPath, relative_name, unpack, without_compression_suffix};
use crate::store::{BuildRecord, JobKey, JobRecord};

/// A job that the folder offers.
struct Found {
    /// Without its files.
    record: JobRecord,
    /// Each file's name in the folder, and where it is.
    files: Vec<(String, PathBuf)>,
}

/// A folder that has been looked through. No log has been read yet.
pub struct Folder {
    /// `owner/repo` for a folder named `owner@repo`, else the folder's name.
    pub project: String,
    jobs: Vec<Found>,
    strays: Vec<FileProblem>,
}

#[derive(Default)]
struct Scan {
    jobs: BTreeMap<JobKey, Found>,
    /// Each build's files that lie in no variant's folder.
    loose: BTreeMap<String, Vec<(String, PathBuf)>>,
    metadata: Vec<(String, PathBuf)>,
    /// The `owner@repo` folders below the root that hold logs.
    projects: BTreeSet<String>,
    /// The folders that hold logs named after their jobs. They are no builds or variants.
    shelves: BTreeSet<String>,
    strays: Vec<FileProblem>,
}

impl Folder {
    pub fn scan(root: &Path) -> Result<Self, Error> {
        if matches!(root.try_exists(), Ok(false)) {
            return Err(Error::NoSource(root.to_owned()));
        }
        if !fs::metadata(root).at("read", root)?.is_dir() {
            return Err(Error::NotAFolder(root.to_owned()));
        }
        let mut scan = Scan::default();
        for entry in visible_entries(root) {
            match entry {
                Ok(entry) => scan.add(&entry, relative_name(entry.path(), root)),
                Err(cause) => {
                    let file = relative_name(cause.path().unwrap_or(root), root);
                    let cause = cause
                        .io_error()
                        .map_or("it links to itself".to_owned(), ToString::to_string);
                    scan.strays.push(FileProblem { file, problem: cause });
                }
            }
        }
        scan.place_loose_files();
        scan.read_metadata();

        let own_name = || {
            let root = fs::canonicalize(root).unwrap_or(root.to_owned());
            root.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        let project = match (scan.projects.pop_first(), scan.projects.pop_first()) {
            (Some(one), Some(other)) => {
                return Err(Error::SeveralProjects { path: root.to_owned(), one, other });
            }
            (only, _) => only.unwrap_or_else(own_name),
        };
        if scan.jobs.values().all(|job| job.files.is_empty()) {
            return Err(Error::NoJobs(root.to_owned()));
        }
        Ok(Self {
            project: project.replace('@', "/"),
            jobs: scan.jobs.into_values().collect(),
            strays: scan.strays,
        })
    }
}

impl Scan {
    fn add(&mut self, entry: &DirEntry, name: String) {
        let parts: Vec<&str> = name.split('/').collect();
        let folders = &parts[..parts.len() - 1];
        let file = parts[parts.len() - 1];
        let located = (name.clone(), entry.path().to_owned());
        if entry.file_type().is_dir() {
            // A variant's folder with nothing in it is still a job, which left no log.
            if let [build] = folders
                && !file.contains('@')
            {
                self.job(in_folder(build, file, Some(file)));
            }
        } else if file.starts_with("repo-data-") {
            self.metadata.push(located);
        } else if entry.file_type().is_file() && may_hold_results(file) {
            self.add_file(folders, file, located);
        }
    }

    fn add_file(&mut self, folders: &[&str], file: &str, located: (String, PathBuf)) {
        if let Some(mut record) = names::job_of(file, folders.is_empty()) {
            if let [build, variant, ..] = *folders
                && build == record.build.name
            {
                record.name = Some(variant.to_owned());
            }
            self.projects.extend(
                folders
                    .iter()
                    .rfind(|folder| folder.contains('@'))
                    .map(|&folder| folder.to_owned()),
            );
            self.shelves.extend(folders.first().map(|&folder| folder.to_owned()));
            self.job(record).files.push(located);
            return;
        }
        let number = names::number_in_name(file);
        // LogChunks has `Language/owner@repo/failed/ID.log`.
        let project = folders.iter().rposition(|folder| folder.contains('@'));
        let is_sorted_only =
            |&at: &usize| name_no_build(&folders[..at]) && name_no_build(&folders[at + 1..]);
        if let Some(project) = project.filter(is_sorted_only).filter(|_| number.is_some()) {
            self.projects.insert(folders[project].to_owned());
            self.shelves.insert(folders[0].to_owned());
            return self.add_numbered(located);
        }
        match (folders, number) {
            ([], Some(_)) => self.add_numbered(located),
            ([], None) => self.strays.push(FileProblem {
                file: located.0,
                problem: "its name fits no layout".to_owned(),
            }),
            ([build], _) => self.loose.entry((*build).to_owned()).or_default().push(located),
            ([build, variant, ..], _) => {
                self.job(in_folder(build, variant, Some(variant))).files.push(located)
            }
        }
    }

    /// A file in no build's folder stands for the build of its number, until its log is read.
    fn add_numbered(&mut self, (name, path): (String, PathBuf)) {
        let whole = without_compression_suffix(&name);
        let id = whole.rsplit_once('.').map_or(whole, |(stem, _)| stem);
        let number = whole.rsplit('/').next().and_then(names::number_in_name).unwrap_or_default();
        let build = BuildRecord { name: number.to_string(), ..BuildRecord::default() };
        let record = JobRecord { build, id: id.to_owned(), ..JobRecord::default() };
        self.job(record).files.push((name, path));
    }

    fn job(&mut self, record: JobRecord) -> &mut Found {
        self.jobs.entry(record.key()).or_insert(Found { record, files: Vec::new() })
    }

    /// Reports in a build's own folder make one job, with the log if there is just one. Several
    /// logs are a job each, with any report of their name.
    fn place_loose_files(&mut self) {
        let shelves = std::mem::take(&mut self.shelves);
        self.jobs.retain(|(build, ..), job| !job.files.is_empty() || !shelves.contains(build));
        for (build, files) in std::mem::take(&mut self.loose) {
            let is_report = |name: &str| is_report_name(without_compression_suffix(name));
            let own_name =
                |name: &str| without_compression_suffix(&name[build.len() + 1..]).to_owned();
            let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
            let logs: Vec<_> =
                files.iter().map(|(name, _)| own_name(name)).filter(|it| !is_report(it)).collect();
            let by_stem: BTreeMap<_, _> = logs.iter().map(|log| (stem(log), log)).collect();
            for (name, path) in files {
                let own = own_name(&name);
                let log =
                    if is_report(&name) { by_stem.get(&stem(&own)).copied() } else { Some(&own) };
                let id = log.filter(|_| logs.len() > 1).map_or(".", String::as_str);
                self.job(in_folder(&build, id, None)).files.push((name.clone(), path));
            }
        }
    }

    fn read_metadata(&mut self) {
        // GitLab's CSV holds a part of what its JSON does, so the JSON comes last and wins.
        self.metadata.sort_by_key(|(name, _)| name.contains(".json"));
        for (name, path) in std::mem::take(&mut self.metadata) {
            let file = name.rsplit('/').next().unwrap_or(&name).to_lowercase();
            let listed = match without_compression_suffix(&file) {
                "repo-data-travis.json" => travis_torrent::read(&path, &self.build_names()),
                "repo-data-jobs-gitlab-ci.json" => gitlab_torrent::read_json(&path),
                "repo-data-jobs-gitlab-ci.csv" => gitlab_torrent::read_csv(&path),
                _ => continue,
            };
            // One bad entry costs only itself.
            for entry in listed.unwrap_or_else(|cause| vec![Err(cause)]) {
                match entry {
                    Ok(record) => {
                        let job = self.job(record.clone());
                        job.record = record.on_top_of(&job.record);
                    }
                    Err(cause) => self
                        .strays
                        .push(FileProblem { file: name.clone(), problem: cause.to_string() }),
                }
            }
        }
    }

    /// The build that each job's log is filed under, by the job's id.
    fn build_names(&self) -> BTreeMap<&str, &str> {
        self.jobs.keys().map(|(build, job, _)| (job.as_str(), build.as_str())).collect()
    }
}

/// Whether these folders only sort logs, as `failed` does, and name no build.
fn name_no_build(folders: &[&str]) -> bool {
    folders.iter().all(|folder| !folder.contains(|c: char| c.is_ascii_digit()))
}

fn in_folder(build: &str, id: &str, variant: Option<&str>) -> JobRecord {
    JobRecord {
        build: BuildRecord {
            name: build.to_owned(),
            commit: names::as_commit(build),
            ..BuildRecord::default()
        },
        id: id.to_owned(),
        name: variant.map(str::to_owned),
        ..JobRecord::default()
    }
}

/// What a metadata file says of each job.
type Listed = Vec<io::Result<JobRecord>>;

/// Reads a JSON array, each entry on its own.
fn json_entries<T: DeserializeOwned>(
    path: &Path,
) -> io::Result<impl Iterator<Item = io::Result<T>>> {
    let entries: Vec<serde_json::Value> =
        parse_file(path, |json| Ok(serde_json::from_reader(json)?))?;
    let read = |(entry, number): (serde_json::Value, usize)| {
        T::deserialize(entry).map_err(|cause| io::Error::other(format!("entry {number}: {cause}")))
    };
    Ok(entries.into_iter().zip(1..).map(read))
}

/// Reads a metadata file, which may be compressed, with `parse`.
fn parse_file<T>(
    path: &Path,
    mut parse: impl FnMut(&mut dyn io::Read) -> io::Result<T>,
) -> io::Result<T> {
    let mut parsed = Err(io::Error::other("it is empty"));
    unpack(path, |member| {
        parsed = member.content.and_then(|content| {
            parse(&mut io::BufReader::new(encoding_rs_io::DecodeReaderBytes::new(content)))
        });
    })?;
    parsed
}
