//! Resolves and stores a build's code change during `record`, with the coverage that the build
//! uses. The build's first recorded job does this.

use failfirst_engine::history::Change;

use super::Checkout;
use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::source::git::{Repo, Untracked};
use crate::store::{BuildRecord, ChangeStatus, StoredFile};

/// Which untracked files count as part of a recorded code change: none, since by then the tests
/// have left files behind.
const UNTRACKED: Untracked<'_> = Untracked::None;

/// The stored coverage files that a build uses, and the build's code change with its paths and line
/// numbers translated to the commit at which that coverage was collected.
type MappedCoverage = (Vec<StoredFile>, Change);

/// Reads a build's code change from the checkout, stores it, and returns it. Returns `None` if an
/// earlier job has stored it already. `build` is the build as the options and the CI service
/// describe it, and `recorded` is the same build as it was stored.
pub(super) fn resolve_change(
    build: &BuildRecord,
    recorded: &BuildRecord,
    checkout: &Checkout,
    index: &mut BuildIndex<'_>,
) -> Result<Option<Change>, Error> {
    let store = index.store();
    let name = &build.name;
    let stored = index.change_of(name);
    if stored.is_some_and(|stored| stored.file.is_some()) {
        return Ok(None);
    }
    let found = read_change(build, recorded, checkout, index);
    let record = match &found {
        // Both go in one record, so that a kill cannot leave the change without its coverage.
        Ok((change, Some((files, mapped)))) => {
            let next = store.next_change(name, ChangeStatus::Checkout, Some(change), stored)?;
            Some(store.update_coverage_reference(&next, files.clone(), mapped)?)
        }
        Ok((change, None)) => {
            store.update_change(name, (ChangeStatus::Checkout, Some(change)), stored)?
        }
        Err(Error::Git(_)) => store.update_change(name, (ChangeStatus::NoBase, None), stored)?,
        Err(_) => None,
    };
    record.into_iter().for_each(|record| index.update_change(record));
    Ok(Some(found?.0))
}

/// Reads a build's code change from the checkout. Also returns the stored coverage of the
/// checked-out commit or of its nearest ancestor that has any, with the change translated to that
/// commit's line numbers.
fn read_change(
    build: &BuildRecord,
    recorded: &BuildRecord,
    checkout: &Checkout,
    index: &BuildIndex<'_>,
) -> Result<(Change, Option<MappedCoverage>), Error> {
    let repo = Repo::open(&checkout.path)?;
    let earlier = index.builds_before(&build.name);
    let head = (&repo, repo.head()?);
    let inherited = index.coverage_timeline().of_nearest_ancestor(head, recorded, earlier);
    let (measured, files) = inherited.unzip();
    let base = checkout.find_base(&repo, build, &index.first_builds(earlier)?, measured)?;
    let change = repo.working_change(base, UNTRACKED)?;
    let mapped = measured.map(|measured| repo.map_working_change(&change, measured, UNTRACKED));
    Ok((change, files.zip(mapped.transpose()?)))
}
