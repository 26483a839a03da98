//! `failfirst stats`

use std::path::PathBuf;

use super::options::{FromStore, mention_audit};
use super::{Console, Error};
use crate::history::Shape;
use crate::report;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file or folder in any format that export writes [default: the store]
    dataset: Option<PathBuf>,
    #[command(flatten)]
    store: FromStore,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let loaded = args.store.source(args.dataset)?.load(console)?;
    mention_audit(&loaded, console);
    let shape = Shape::of(&loaded.history);
    Ok(console.result(&[&shape], || report::shape(&loaded.name, &shape))?)
}
