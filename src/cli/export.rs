//! `failfirst export`

use std::path::PathBuf;

use super::options::{FromStore, check_apart, choice, mention_audit};
use super::{Console, Error};
use crate::history::Shape;
use crate::report::counted;
use crate::workflow::{self, Format};

const FORMATS: &[(&str, Format)] = &[
    ("parquet", Format::Parquet),
    ("csv", Format::Csv),
    ("coleman", Format::Coleman),
    ("audit", Format::Audit),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A dataset to convert [default: the store]
    dataset: Option<PathBuf>,
    /// coleman writes a folder, and audit each job's fate as JSON [default: by the extension of --out]
    #[arg(long, value_name = "F", ignore_case = true, value_parser = choice(FORMATS))]
    format: Option<Format>,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    store: FromStore,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let extension = args.out.extension().unwrap_or_default();
    let by_extension = FORMATS
        .iter()
        .find(|(name, _)| extension.eq_ignore_ascii_case(name))
        .map(|&(_, format)| format);
    let unclear = || {
        Error::Usage(format!(
            "{} does not end in .parquet or .csv; give --format",
            args.out.display()
        ))
    };
    let format = args.format.or(by_extension).ok_or_else(unclear)?;
    check_apart(&args.out, args.dataset.as_slice())?;

    let loaded = workflow::export(&args.store.source(args.dataset)?, format, &args.out, console)?;
    mention_audit(&loaded, console);
    let shape = Shape::of(&loaded.history);
    if format == Format::Coleman && shape.counts.skipped_results > 0 {
        let skipped = counted(shape.counts.skipped_results, "result");
        console.message(
            "note",
            &format!("left out {skipped} that ran no case, which COLEMAN's layout cannot express"),
        );
    }
    Ok(console.result(&[&shape], || {
        format!("Wrote {} to {}\n", counted(shape.counts.builds, "build"), args.out.display())
    })?)
}
