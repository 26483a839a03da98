//! `failfirst plan` writes the test durations by which a build's shards are balanced.

use std::path::PathBuf;

use super::options::{AssemblyArgs, store_folder};
use super::{Console, Error};
use crate::common::format_numbers::counted;
use crate::live::ShardPlan;
use crate::store;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  failfirst plan --out plan.json\n  \
    failfirst order --shard 1/2 --plan plan.json --format pytest -- pytest")]
pub(super) struct Args {
    /// The file to write, for every shard's `order --plan`
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The store, or mine's --out
    #[arg(long, value_name = "DIR", default_value = store::DEFAULT_FOLDER, value_parser = store_folder())]
    store: PathBuf,
    #[command(flatten)]
    rules: AssemblyArgs,
}

/// Writes the file of expected test durations by which shards divide the tests. If the store cannot
/// be used, the file lists no tests, and the shards still agree on how to divide them.
pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let config = args.rules.load()?;
    let plan = ShardPlan::of_store(&args.store, &config, console).unwrap_or_else(|cause| {
        if !matches!(cause, crate::Error::Store(store::Error::Missing(_))) {
            console.message("warning", &format!("the plan has no durations, since {cause}"));
        }
        ShardPlan::default()
    });
    plan.write(&args.out)?;
    let tests = counted(plan.test_count(), "test");
    Ok(console.result(&[&plan], || format!("Planned {tests} in {}\n", args.out.display()))?)
}
