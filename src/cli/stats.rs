//! `failfirst stats`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::options::{FromStore, mention_audit};
use super::{Console, Error};
use crate::history::{Shape, TestProfile};
use crate::report;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file or folder in any format that export writes [default: the store]
    dataset: Option<PathBuf>,
    /// Show the flaky, most failing and slowest tests, and failures particular to one variant;
    /// with --json, a line for every test
    #[arg(long)]
    tests: bool,
    /// The rows in each of those tables
    #[arg(long, value_name = "N", default_value = "10", requires = "tests")]
    top: NonZeroUsize,
    #[command(flatten)]
    store: FromStore,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let loaded = args.store.source(args.dataset)?.load(console)?;
    mention_audit(&loaded, console);
    if args.tests {
        let profiles = TestProfile::of_each(&loaded.history);
        let has_variants = loaded.history.variants().len() > 1;
        let text = || report::standouts(&profiles, has_variants, args.top.get());
        return Ok(console.result(&profiles, text)?);
    }
    let shape = Shape::of(&loaded.history);
    Ok(console.result(&[&shape], || report::shape(&loaded.name, &shape))?)
}
