//! A build's first recorded job settles its change, and the coverage that it goes by.

use failfirst_engine::history::Change;

use super::Checkout;
use crate::assemble::Layout;
use crate::error::Error;
use crate::source::git::{Repo, Untracked};
use crate::store::{BuildRecord, Finding, Store, StoredFile};

/// Tests leave files behind.
const UNTRACKED: Untracked<'_> = Untracked::None;

struct Found {
    change: Change,
    /// The coverage's files, and the change in its terms.
    bearing: Option<(Vec<StoredFile>, Change)>,
}

/// `builds` is the build as the job was told of it, and as it was recorded. Gives the change, unless
/// it was known.
pub(super) fn settle_change(
    builds @ (build, _): (&BuildRecord, &BuildRecord),
    checkout: &Checkout,
    layout: &mut Layout<'_>,
    store: &Store,
) -> Result<Option<Change>, Error> {
    let stored = layout.change_of(&build.name);
    if stored.is_some_and(|stored| stored.file.is_some()) {
        return Ok(None);
    }
    let found = find(builds, checkout, layout);
    let settled = match &found {
        // One record, so that a kill cannot leave the change without its coverage.
        Ok(Found { change, bearing: Some((files, carried)) }) => {
            let next = store.next_change(&build.name, (Finding::Checkout, Some(change)), stored)?;
            Some(store.update_bearing(&next, files.clone(), carried)?)
        }
        Ok(Found { change, .. }) => {
            store.update_change(&build.name, (Finding::Checkout, Some(change)), stored)?
        }
        Err(Error::Changes(_)) => {
            store.update_change(&build.name, (Finding::NoBase, None), stored)?
        }
        Err(_) => None,
    };
    settled.into_iter().for_each(|record| layout.note_change(record));
    Ok(Some(found?.change))
}

fn find(
    (build, recorded): (&BuildRecord, &BuildRecord),
    checkout: &Checkout,
    layout: &Layout<'_>,
) -> Result<Found, Error> {
    let repo = Repo::open(&checkout.path)?;
    let earlier = layout.builds_before(&build.name);
    let (measured, files) =
        layout.memory().inherited((&repo, repo.head()?), recorded, earlier).unzip();
    let base = checkout.base_or(&repo, build, &layout.first_builds(earlier)?, measured)?;
    let change = repo.working_change(base, UNTRACKED)?;
    let carried = measured.map(|measured| repo.carry_working(&change, measured, UNTRACKED));
    Ok(Found { bearing: files.zip(carried.transpose()?), change })
}
