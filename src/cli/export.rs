//! `failfirst export` writes a project's history of test results as a dataset, from the store or
//! from a dataset in another format.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::options::{StoreArgs, check_not_input, report_audit};
use super::training_options::TrainingArgs;
use super::{Console, Error};
use crate::common::files::without_compression_suffix;
use crate::common::format_numbers::counted;
use crate::dataset::export::{ExportFormat, export};
use crate::dataset::{Losses, training};
use crate::study::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  failfirst export --out results.parquet\n  \
    failfirst export out --format tcp-ci --out tcp\n  \
    failfirst export out --format features --split 80/20 --out rows.parquet")]
pub(super) struct Args {
    /// A dataset to convert [default: the store]
    dataset: Option<PathBuf>,
    /// The format to write; coleman, rtptorrent and tcp-ci are folders, features is rows to train a
    /// ranker on, jobs is a table of every job and why it failed, and audit is JSON that says
    /// whether each job was used [default: by the extension of --out]
    #[arg(long, value_name = "F", ignore_case = true, value_parser = formats())]
    format: Option<ExportFormat>,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    training: TrainingArgs,
}

/// Returns the parser of `--format`.
fn formats() -> impl TypedValueParser<Value = ExportFormat> {
    let mut names: Vec<&str> = ExportFormat::all().map(ExportFormat::name).collect();
    names.sort_unstable();
    PossibleValuesParser::new(names).try_map(|chosen| {
        let found = ExportFormat::all().find(|format| format.name().eq_ignore_ascii_case(&chosen));
        found.ok_or("it is not one of the choices")
    })
}

/// Refuses a file name whose extension contradicts the format. Other programs rely on the
/// extension, and so does our own reading of Parquet.
fn check_extension(out: &Path, format: ExportFormat) -> Result<(), Error> {
    if matches!(format, ExportFormat::Features) {
        let format = training::FileFormat::of(out);
        return format.map(drop).map_err(|cause| Error::Usage(cause.to_string()));
    }
    let name = out.to_string_lossy();
    let format = format.name();
    let problem = match ExportFormat::of(out).map(ExportFormat::name) {
        Some("parquet") if format != "parquet" && format != "jobs" => {
            format!("{format} is not Parquet")
        }
        _ if without_compression_suffix(&name) != name => "export does not compress".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::Usage(format!("{problem}, so give {name} another extension")))
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    let out = args.out.display();
    let unclear = format!("{out} does not end in .parquet, .csv or .jsonl; give --format");
    let format =
        args.format.or_else(|| ExportFormat::of(&args.out)).ok_or(Error::Usage(unclear))?;
    check_extension(&args.out, format)?;
    check_not_input(&args.out, args.dataset.as_slice())?;
    let options = args.training.options();
    if options != training::Options::default() && !matches!(format, ExportFormat::Features) {
        let message =
            "--split, --label, --failing-only, --balanced and --seed need --format features";
        return Err(Error::Usage(message.to_owned()));
    }

    let source = args.store.source(args.dataset)?;
    let (exported, loaded) = export(&source, format, &args.out, &options, console)?;
    report_audit(&loaded, console);
    let Losses { lost, left_empty } = &exported.losses;
    for (losses, heading) in [
        (lost, "cannot hold all of this history"),
        (left_empty, "is read by tools that may expect a value in every cell"),
    ] {
        if !losses.is_empty() {
            let list: String =
                losses.iter().map(|one| format!("\n  {}", one.explanation)).collect();
            console.message("note", &format!("{} {heading}:{list}", exported.format));
        }
    }
    let builds = counted(exported.history.counts.builds, "build");
    let plain = || format!("Wrote {builds} to {out}\n");
    let text = || exported.features.as_ref().map_or_else(plain, report::training);
    Ok(console.result(&[&exported], text)?)
}
