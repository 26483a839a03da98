//! Results from files, with no store.

use std::io;
use std::path::Path;

use failfirst_extractors::Extraction;
use schemars::JsonSchema;
use serde::Serialize;

use super::Error;
use crate::files::{AtPath, Member, unpack, unpack_stream, without_compression_suffix};
use crate::harvest::may_hold_results;

/// A line of `extract --json`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Extracted {
    /// As it was given, followed for a zip by the path inside it.
    pub file: String,
    #[serde(flatten)]
    pub extraction: Extraction,
}

/// Reads a file, or standard input for `-`. A zip gives an item for each log or report in it.
pub fn extract(path: &Path) -> Vec<Result<Extracted, Error>> {
    let mut items = Vec::new();
    let read = |Member { inner, content }: Member<'_>| {
        let file = match inner {
            Some(inner) if !may_hold_results(inner) => return,
            Some(inner) => format!("{}/{inner}", path.display()),
            None => path.display().to_string(),
        };
        let extraction =
            content.at("read", Path::new(&file)).map_err(Error::from).and_then(|content| {
                let extraction =
                    failfirst_extractors::extract(without_compression_suffix(&file), content);
                extraction.map_err(|cause| Error::Report { file: file.clone(), cause })
            });
        // Artifacts hold other XML beside their reports, and nobody named it as one.
        if inner.is_none()
            || !matches!(&extraction, Err(Error::Report { cause, .. }) if !cause.is_damage())
        {
            items.push(extraction.map(|extraction| Extracted { file, extraction }));
        }
    };
    let opened = if path == Path::new("-") {
        unpack_stream(io::stdin().lock(), read)
    } else {
        unpack(path, read)
    };
    let nothing = || io::Error::other("the zip holds no log or report");
    let failure = opened.err().or_else(|| items.is_empty().then(nothing));
    items.extend(failure.map(|cause| Err(cause).at("read", path).map_err(Error::from)));
    items
}
