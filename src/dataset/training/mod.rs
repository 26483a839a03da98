//! Writes a dataset to train a ranking model on.
//!
//! It has a row of [features](failfirst_engine::features) and a label for each build, variant and
//! test, and a query group for each job. [`job_rows`] walks the history once, computing each job's
//! features before it sees that job's results. [`table`] or [`libsvm`] writes the rows, and
//! [`dataset_card`] describes them.

mod dataset_card;
mod job_rows;
mod libsvm;
mod options;
mod split;
mod summary;
mod table;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use failfirst_engine::features::FEATURES;
use failfirst_engine::history::History;

use job_rows::Group;
pub use options::{FileFormat, LIBSVM_EXTENSIONS, Label, Options};
use split::Part;
pub use split::Split;
use summary::PartCounts;
pub use summary::TrainingSummary;
pub use table::fields;

use super::Error;
use crate::common::files::{FileError, StagingFolder, check_regular_file, write_atomically};
use crate::common::table::{Cell, TableWriter};

/// Writes a history's training rows to `out`, in the format of its extension, and beside it a
/// dataset card that describes them in Markdown. The card appears last, so it shows that the rows
/// are complete. `source` is what the card calls the project or dataset that the rows came from.
pub fn write(
    history: &History,
    source: &str,
    out: &Path,
    options: &Options,
) -> Result<TrainingSummary, Error> {
    let format = FileFormat::of(out)?;
    let valid = libsvm::part_path(Part::Valid, out);
    let lacks_valid = options.split.as_ref().is_some_and(|split| split.parts().len() == 2);
    if format == FileFormat::LibSvm && lacks_valid && valid.exists() {
        return Err(Error::StalePart(valid));
    }
    let staging = StagingFolder::beside(out)?;
    let staged = staging.root().join(out.file_name().unwrap_or_default());
    let (mut written, mut files) = if format == FileFormat::LibSvm {
        let mut writer = libsvm::Writer::default();
        let counted = visit_and_count(history, options, |group| writer.write(group, &staged))?;
        (counted, writer.finish(&staged, options.split.is_some())?)
    } else {
        let mut writer = match format {
            FileFormat::Parquet => TableWriter::parquet(&staged, &fields())?,
            _ => TableWriter::csv(&staged, &fields(), b',')?,
        };
        let counted = for_each_row(history, options, |row| writer.write(row))?;
        writer.finish()?;
        (counted, vec![staged.clone()])
    };

    files.push(staged.with_added_extension("card.md"));
    let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap_or_default()).collect();
    written.files = names.iter().map(|name| out.with_file_name(name)).collect();
    let card = dataset_card::render(history, source, format, options, &written);
    write_atomically(&files[files.len() - 1], |file| file.write_all(card.as_bytes()))?;
    written.files.iter().try_for_each(|file| check_regular_file(file))?;
    let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
    staging.publish_all(&names, &out.with_file_name(""))?;
    Ok(written)
}

/// Calls `visit` with each training row, which has a cell for each of [`fields`]. Returns a summary
/// with the counts of the rows, whose list of files is empty.
pub(super) fn for_each_row(
    history: &History,
    options: &Options,
    mut visit: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<TrainingSummary, Error> {
    visit_and_count(history, options, |group| table::for_each_row(group, &mut visit))
}

/// Calls `visit` with each job's training rows, and returns a summary with their counts, whose list
/// of files is empty. Fails if a requested training, validation or test set gets no row.
fn visit_and_count(
    history: &History,
    options: &Options,
    mut visit: impl FnMut(&Group<'_>) -> Result<(), FileError>,
) -> Result<TrainingSummary, Error> {
    let build_parts = match &options.split {
        Some(split) => split.assign(history)?,
        None => vec![Part::Train; history.builds().len()],
    };
    let mut counts = BTreeMap::<Part, PartCounts>::new();
    let mut known = [0; FEATURES.len()];
    job_rows::for_each(history, options, &build_parts, |group| {
        counts.entry(group.part).or_default().add(&group);
        for example in &group.examples {
            for (count, value) in known.iter_mut().zip(example.features) {
                *count += usize::from(!value.is_nan());
            }
        }
        visit(&group)
    })?;
    let parts = options.split.as_ref().map_or(&[Part::Train][..], Split::parts);
    if let Some(part) = parts.iter().find(|part| !counts.contains_key(part)) {
        let name = if options.split.is_some() { part.as_str() } else { "the dataset" };
        return Err(Error::EmptyPart(name));
    }
    let known = FEATURES.iter().map(|feature| feature.name).zip(known).collect();
    Ok(TrainingSummary { files: Vec::new(), parts: counts, known })
}
