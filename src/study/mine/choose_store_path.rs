//! Chooses the folder for `mine`'s store, which holds raw logs and so must stay outside the output
//! folder.

use std::io;
use std::path::{Path, PathBuf};

use crate::common::files::{self, AtPath};
use crate::error::Error;
use crate::store;

/// Returns the folder that `--store` names, or else the default beside `out`. Naming `out` itself
/// also means the default, and any other folder inside `out` is refused.
pub fn choose(out: &Path, named: Option<&Path>) -> Result<PathBuf, Error> {
    let Some(named) = named else { return beside(out) };
    let owner = if named.ends_with(store::DEFAULT_FOLDER) { files::parent(named) } else { named };
    if files::resolve_path(owner)? == files::resolve_path(out)? {
        return beside(out);
    }
    check_outside(out, named)?;
    Ok(store::find(named))
}

/// Returns the default store folder beside `out`, after checking that it exists or can be created.
pub fn beside(out: &Path) -> Result<PathBuf, Error> {
    let folder = store::beside(out)?;
    check_outside(out, &folder)?;
    let parent = files::parent(&folder);
    if !folder.exists()
        && parent.is_dir()
        && let Err(cause) = tempfile::tempfile_in(parent)
    {
        let kind = cause.kind();
        let remedy = format!("{kind}; name a folder outside --out with --store");
        Err(io::Error::new(kind, remedy)).at("create the store", &folder)?;
    }
    Ok(folder)
}

fn check_outside(out: &Path, folder: &Path) -> Result<(), Error> {
    if files::resolve_path(folder)?.starts_with(files::resolve_path(out)?) {
        return Err(Error::StoreInOutput { store: folder.to_owned(), out: out.to_owned() });
    }
    Ok(())
}
