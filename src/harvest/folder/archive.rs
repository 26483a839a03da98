//! Archives the jobs that a folder was found to hold.

use std::collections::HashMap;
use std::path::Path;

use failfirst_engine::progress::Progress;
use rayon::prelude::*;

use super::{Folder, Found, may_hold_results};
use crate::common::files::{Member, unpack, without_compression_suffix};
use crate::harvest::{Error, FileProblem, Harvested};
use crate::store::{self, JobRecord, Store, StoredFile};

#[derive(PartialEq)]
enum Change {
    New,
    Updated,
    Unchanged,
}

impl Folder {
    /// Archives each job that the store lacks, or has an older state of.
    pub fn harvest(self, store: &Store, progress: &dyn Progress) -> Result<Harvested, Error> {
        let known: HashMap<_, _> =
            store.jobs()?.into_iter().map(|record| (record.key(), record)).collect();
        progress.begin("Harvesting", self.jobs.len());
        let take = |found: Found| {
            let earlier = known.get(&found.record.key());
            take_job(found, earlier, store).inspect(|_| progress.step())
        };
        let taken: Vec<_> = self.jobs.into_par_iter().map(take).collect::<Result<_, _>>()?;
        let count = |wanted: Change| taken.iter().filter(|(change, _)| *change == wanted).count();
        Ok(Harvested {
            project: store.project().to_owned(),
            new_jobs: count(Change::New),
            updated_jobs: count(Change::Updated),
            unchanged_jobs: count(Change::Unchanged),
            damaged_files: taken.into_iter().flat_map(|(_, problems)| problems).collect(),
            stray_files: self.strays,
            ..Harvested::default()
        })
    }
}

fn take_job(
    found: Found,
    earlier: Option<&JobRecord>,
    store: &Store,
) -> Result<(Change, Vec<FileProblem>), store::Error> {
    let Found { mut record, files } = found;
    for (name, path) in files {
        record.files.extend(take_file(&name, &path, store)?);
    }
    let record = store.update_job(record, earlier)?;
    if earlier == Some(&record) {
        return Ok((Change::Unchanged, Vec::new()));
    }

    let mut problems = Vec::new();
    for file in &record.files {
        let refusal =
            store.extraction(file)?.and_then(Result::err).filter(|refusal| refusal.is_damage());
        let problem = file.problem.clone().or(refusal.map(|refusal| refusal.to_string()));
        problems.extend(problem.map(|problem| FileProblem { file: file.name.clone(), problem }));
    }
    Ok((if earlier.is_some() { Change::Updated } else { Change::New }, problems))
}

/// Only a failure of the store is an error. What is wrong with the file is noted in its entry.
fn take_file(name: &str, path: &Path, store: &Store) -> Result<Vec<StoredFile>, store::Error> {
    let mut stored = Vec::new();
    let opened = unpack(path, |Member { inner, content }| {
        let name = match inner {
            Some(inner) if !may_hold_results(inner) => return,
            Some(inner) => format!("{name}/{}", without_compression_suffix(inner)),
            None => without_compression_suffix(name).to_owned(),
        };
        stored.push(match content {
            Ok(content) => store.add_file(name, content),
            Err(cause) => Ok(StoredFile::unreadable(name, &cause)),
        });
    });
    stored.extend(opened.err().map(|cause| {
        Ok(StoredFile::unreadable(without_compression_suffix(name).to_owned(), &cause))
    }));
    stored.into_iter().collect()
}
