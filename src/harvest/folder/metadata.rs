//! Helpers for reading the metadata files that published log archives keep beside their logs.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::common::files::unpack;
use crate::store::JobRecord;

/// The jobs that a metadata file describes, with an error for each entry that cannot be read.
pub(super) type ListedJobs = Vec<io::Result<JobRecord>>;

/// Reads a JSON array from a file that may be compressed. Each entry is deserialized separately,
/// so that a bad one does not lose the others.
pub(super) fn json_entries<T: DeserializeOwned>(path: &Path) -> io::Result<Vec<io::Result<T>>> {
    let mut entries: io::Result<Vec<Value>> = Err(io::Error::other("it is empty"));
    unpack(path, |member| {
        entries = member.content.and_then(|content| {
            let json = io::BufReader::new(encoding_rs_io::DecodeReaderBytes::new(content));
            Ok(serde_json::from_reader(json)?)
        });
    })?;
    let read = |(entry, number): (Value, usize)| {
        T::deserialize(entry).map_err(|cause| io::Error::other(format!("entry {number}: {cause}")))
    };
    Ok(entries?.into_iter().zip(1..).map(read).collect())
}
