//! Finds what one run left in the checkout for a later one to use.

use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use crate::source::git::{Repo, Untracked};

/// Code is compiled into these by whichever run needs it first.
const BUILD_FOLDERS: [&str; 3] = ["__pycache__", "build", "target"];

/// Returns a new or edited file that git does not ignore, and that was last written within this time.
/// None outside a repository.
pub(super) fn written_within(
    project: &Path,
    store: &Path,
    time: Range<SystemTime>,
) -> Option<String> {
    let repo = Repo::open(project).ok()?;
    let root = repo.root()?;
    let change = repo.working_change(repo.head().ok()?, Untracked::AllBut(store)).ok()?;
    change.files.into_iter().map(|file| file.path).find(|path| {
        let modified = root.join(path).metadata().and_then(|file| file.modified());
        let is_built = path.split('/').any(|folder| BUILD_FOLDERS.contains(&folder));
        !is_built && modified.is_ok_and(|modified| time.contains(&modified))
    })
}
