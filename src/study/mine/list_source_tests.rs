//! Lists the test files and classes in the commit of each job that does not name its passing tests.

use failfirst_engine::progress::Progress;
use foldhash::HashMap;

use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::source::git::Repo;
use crate::source::test_files::TestLister;
use crate::store::JobRecord;

/// Stores a list of tests with each job that lacks one and could use one. A job whose commit the
/// repository lacks, or cannot read, is left as it is.
pub(super) fn list_source_tests(
    index: &BuildIndex<'_>,
    repo: &Repo,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let jobs = index.jobs_to_list_tests_for();
    if jobs.is_empty() {
        return Ok(());
    }
    let store = index.store();
    let stored: HashMap<_, _> =
        store.cached_jobs()?.into_iter().map(|job| (job.key(), job)).collect();
    let mut lister = TestLister::new(repo);
    let mut lists = HashMap::default();
    progress.begin("Listing tests", jobs.len());
    for job in jobs {
        progress.step();
        let Some(commit) = job.commits.iter().find_map(|id| repo.find_by_id(id)) else { continue };
        let key = (commit, job.runners);
        if !lists.contains_key(&key) {
            let tests = lister.list(commit, &key.1).ok();
            lists.insert(
                key.clone(),
                tests.map(|tests| store.add_source_tests(&tests)).transpose()?,
            );
        }
        if let Some(record) = stored.get(&job.key) {
            store.update_job(
                JobRecord { source_tests: lists[&key].clone(), ..record.clone() },
                Some(record),
            )?;
        }
    }
    Ok(())
}
