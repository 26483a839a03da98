//! A build's first recorded job settles its change, and the coverage that it goes by.

use super::Checkout;
use crate::changes::{self, Repo, Untracked};
use crate::dataset::assemble::Layout;
use crate::history::Change;
use crate::store::{BuildRecord, Finding, Store, StoredFile};
use crate::workflow::Error;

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
    match &found {
        Ok(Found { change, bearing }) => {
            let stored =
                store.update_change(&build.name, (Finding::Checkout, Some(change)), stored)?;
            if let Some((stored, (files, carried))) = stored.zip(bearing.as_ref()) {
                store.update_bearing(&stored, files.clone(), carried)?;
            }
        }
        Err(_) => _ = store.update_change(&build.name, (Finding::NoBase, None), stored)?,
    }
    layout.reread_changes()?;
    Ok(Some(found?.change))
}

fn find(
    (build, recorded): (&BuildRecord, &BuildRecord),
    checkout: &Checkout,
    layout: &Layout<'_>,
) -> Result<Found, changes::Error> {
    let (repo, earlier) = (Repo::open(&checkout.path)?, layout.builds_before(&build.name));
    let (measured, files) =
        layout.memory().inherited((&repo, repo.head()?), recorded, earlier).unzip();
    let base = checkout.base_or(&repo, build, layout.builds().take(earlier), measured)?;
    let change = repo.working_change(base, UNTRACKED)?;
    let carried = measured.map(|measured| repo.carry_working(&change, measured, UNTRACKED));
    Ok(Found { bearing: files.zip(carried.transpose()?), change })
}
