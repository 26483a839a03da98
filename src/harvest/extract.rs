//! Extracts test results directly from CI logs and test reports, given as files, folders or zips,
//! without storing anything.

use std::io;
use std::path::{Path, PathBuf};

use failfirst_extractors::{Extraction, FileKind, allure_folder, join_allure_files};
use serde::Serialize;

use super::Error;
use super::folder::visible_entries;
use super::select_files::{is_allure_extra, may_hold_results, select};
use crate::common::files::{
    FileError, UnpackedFile, unpack, unpack_stream, without_compression_suffix,
};
use crate::common::parallel;
use crate::common::secrets::mask_variable;

const STANDARD_INPUT: &str = "-";

/// The results extracted from one log or report. `extract --json` prints one on each line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExtractedFile {
    /// The path as the user gave it, followed for a folder or zip by the path inside it.
    pub file: String,
    /// The test results and diagnostics found in the file.
    #[serde(flatten)]
    pub extraction: Extraction,
}

type Item = Result<ExtractedFile, Error>;

/// Extracts results from each path, or from standard input for `-`. A folder or zip yields an item
/// for each log or report in it, sorted by name.
pub fn extract(paths: &[PathBuf]) -> impl Iterator<Item = Item> {
    let is_folder = |path: &Path| path != STANDARD_INPUT && path.is_dir();
    let groups = paths.chunk_by(move |one, next| !is_folder(one) && !is_folder(next));
    // `allure-results/*` names the attachments too.
    let has_allure =
        paths.iter().any(|path| FileKind::of(&path.to_string_lossy()) == FileKind::AllureResult);
    let is_wanted =
        move |path: &&PathBuf| !(has_allure && is_allure_extra(&path.to_string_lossy()));
    groups.flat_map(move |group| -> Box<dyn Iterator<Item = Item>> {
        match group {
            [folder] if is_folder(folder) => Box::new(read_folder(folder)),
            files => Box::new(in_batches(files.iter().filter(is_wanted), |file| {
                at_least_one(read_file(file, true).into_iter(), file, "zip").collect()
            })),
        }
    })
}

/// Joins the consecutive files of each folder of Allure's into one item, which is named after the
/// folder, so that each test is listed once.
pub fn join_allure_folders(items: impl Iterator<Item = Item>) -> impl Iterator<Item = Item> {
    let folder_of = |item: &Item| {
        let ExtractedFile { file, extraction } = item.as_ref().ok()?;
        allure_folder(file, extraction).map(str::to_owned)
    };
    let mut items = items.peekable();
    let next_group = move || {
        let first = items.next()?;
        let Some(folder) = folder_of(&first) else { return Some(vec![first]) };
        let is_part = |item: &Item| item.is_err() || folder_of(item).as_ref() == Some(&folder);
        let parts = [first].into_iter().chain(std::iter::from_fn(|| items.next_if(is_part)));
        let (files, mut group): (Vec<_>, Vec<_>) = parts.partition(Result::is_ok);
        let (mut names, files): (Vec<_>, _) =
            files.into_iter().flatten().map(|part| (part.file, part.extraction)).unzip();
        let file = match names.len() {
            1 => names.remove(0),
            _ if folder.is_empty() => ".".to_owned(),
            _ => folder,
        };
        group.insert(0, Ok(ExtractedFile { file, extraction: join_allure_files(files) }));
        Some(group)
    };
    std::iter::from_fn(next_group).flatten()
}

/// Reads the inputs in parallel, one batch at a time. Batches keep the output in order, and only a
/// few files' results in memory.
fn in_batches<T: Send>(
    mut inputs: impl Iterator<Item = T>,
    read: fn(T) -> Vec<Item>,
) -> impl Iterator<Item = Item> {
    let next_batch = move || {
        let batch: Vec<T> = inputs.by_ref().take(8 * rayon::current_num_threads()).collect();
        (!batch.is_empty()).then(|| parallel::map(batch, read))
    };
    std::iter::from_fn(next_batch).flatten().flatten()
}

fn read_folder(folder: &Path) -> impl Iterator<Item = Item> {
    let items = in_batches(visible_entries(folder), |entry| match entry {
        Ok(entry) if entry.file_type().is_file() => {
            let is_wanted = may_hold_results(&entry.path().to_string_lossy());
            if is_wanted { read_file(entry.path(), false) } else { Vec::new() }
        }
        Ok(_) => Vec::new(),
        Err(cause) => {
            let path = cause.path().map(Path::to_owned).unwrap_or_default();
            // A symlink loop has no I/O error. It is skipped, since it leads to nothing new.
            cause.into_io_error().map(|cause| Err(unreadable(&path, cause))).into_iter().collect()
        }
    });
    at_least_one(items, folder, "folder")
}

/// Extracts results from a file, or from each file in it if it is a zip. `is_named` is whether the
/// user named the file, as opposed to a folder that holds it.
fn read_file(path: &Path, is_named: bool) -> Vec<Item> {
    let mut items = Vec::new();
    let mut read = |UnpackedFile { path_in_zip: inner, content }: UnpackedFile<'_>| {
        let file = match inner {
            Some(inner) => format!("{}/{inner}", path.display()),
            None => path.display().to_string(),
        };
        let is_named = is_named && inner.is_none();
        let Some(content) = (if is_named { Some(content) } else { select(&file, content) }) else {
            return;
        };
        let name = without_compression_suffix(&file);
        let extraction = content.map(|content| failfirst_extractors::extract(name, content));
        items.push(match extraction {
            Ok(Ok(mut extraction)) => {
                for (name, value) in &mut extraction.job.env {
                    *value = mask_variable(name, value).into_owned();
                }
                Ok(ExtractedFile { file, extraction })
            }
            // Folders and zips also hold files of other formats, which is not an error.
            Ok(Err(cause)) if !cause.is_damage() && !is_named => return,
            Ok(Err(cause)) => Err(Error::Report { file, cause }),
            Err(cause) => Err(unreadable(Path::new(&file), cause)),
        });
    };
    let opened = match path == STANDARD_INPUT {
        true => unpack_stream(&mut io::stdin().lock(), &mut read),
        false => unpack(path, read),
    };
    items.extend(opened.err().map(|cause| Err(unreadable(path, cause))));
    items
}

/// Passes through `items`, the results extracted from the folder or zip at `path`, or yields an
/// error if there are none, so that finding nothing is not mistaken for finding no failures.
fn at_least_one(
    items: impl Iterator<Item = Item>,
    path: &Path,
    kind: &str,
) -> impl Iterator<Item = Item> {
    let mut items = items.peekable();
    let nothing = || io::Error::other(format!("the {kind} holds no log or report"));
    items.peek().is_none().then(|| Err(unreadable(path, nothing()))).into_iter().chain(items)
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    FileError { action: "read", path: path.to_owned(), cause }.into()
}
