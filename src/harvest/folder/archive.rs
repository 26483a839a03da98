//! Copies the jobs found in a source folder, with their files, into the store.

use std::collections::HashMap;
use std::path::Path;

use failfirst_engine::progress::Progress;

use super::group_files_into_jobs::{FoundJob, ScannedFolder, scan};
use crate::common::files::{UnpackedFile, unpack, without_compression_suffix};
use crate::common::parallel;
use crate::harvest::select_files::select;
use crate::harvest::summary::FileProblem;
use crate::harvest::{Error, HarvestSummary};
use crate::store::{self, JobRecord, Store, StoredFile};

/// Copies each CI job in the folder `root` into the store in `store_folder`, unless the store
/// already has it in the same state. `project_override` replaces the project name that `root`
/// implies.
pub fn harvest(
    root: &Path,
    store_folder: &Path,
    project_override: Option<&str>,
    progress: &dyn Progress,
) -> Result<(Store, HarvestSummary), Error> {
    let ScannedFolder { project, jobs, stray_files } = scan(root)?;
    let store = Store::open_for(store_folder, project_override.unwrap_or(&project))?;
    let stored: HashMap<_, _> = store.jobs()?.into_iter().map(|job| (job.key(), job)).collect();
    progress.begin("Harvesting", jobs.len());
    let archive = |FoundJob { mut record, files }| {
        let earlier = stored.get(&record.key());
        for file in files {
            record.files.extend(archive_file(&file.name, &file.path, &store)?);
        }
        let record = store.update_job(record, earlier)?;
        let damaged = if earlier == Some(&record) { Vec::new() } else { damage(&record, &store)? };
        progress.step();
        Ok((earlier, record, damaged))
    };
    let archived = parallel::try_map::<_, _, Error>(jobs, archive)?;

    let project = store.project().to_owned();
    let mut summary = HarvestSummary { project, stray_files, ..HarvestSummary::default() };
    for (earlier, record, damaged) in archived {
        summary.count_job(earlier, &record);
        summary.damaged_files.extend(damaged);
    }
    Ok((store, summary))
}

/// Returns the files of a job that could not be read to their end, or are damaged reports.
fn damage(job: &JobRecord, store: &Store) -> Result<Vec<FileProblem>, store::Error> {
    let mut problems = Vec::new();
    for file in &job.files {
        let error = store.extraction(file)?.and_then(Result::err).filter(|error| error.is_damage());
        let problem = file.problem.clone().or(error.map(|error| error.to_string()));
        problems.extend(problem.map(|problem| FileProblem { file: file.name.clone(), problem }));
    }
    Ok(problems)
}

/// Copies a file into the store or, if it is a zip, each log and report in it. Only a failure of
/// the store is an error. A problem with the file itself is recorded in the returned entry.
fn archive_file(name: &str, path: &Path, store: &Store) -> Result<Vec<StoredFile>, store::Error> {
    let plain_name = without_compression_suffix(name);
    let mut stored = Vec::new();
    let opened = unpack(path, |UnpackedFile { path_in_zip: inner, content }| {
        let (name, content) = match inner {
            Some(inner) => {
                let Some(content) = select(inner, content) else { return };
                (format!("{name}/{}", without_compression_suffix(inner)), content)
            }
            None => (plain_name.to_owned(), content),
        };
        stored.push(match content {
            Ok(content) => store.add_file(name, content),
            Err(cause) => Ok(StoredFile::unreadable(name, &cause)),
        });
    });
    stored.extend(opened.err().map(|cause| Ok(StoredFile::unreadable(plain_name.into(), &cause))));
    stored.into_iter().collect()
}
