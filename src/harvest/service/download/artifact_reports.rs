//! Which artifacts are worth downloading, and the reports in one.
//!
//! Nothing is unpacked to disk, so a path in an archive is only ever a name.

use std::io::{self, Read};

use failfirst_extractors::{HEAD_BYTES, is_report_name, may_be_report};

use super::http::Mask;
use super::provider::Artifact;
use crate::common::config::matches;
use crate::common::files::{Allowance, Member, unpack_seekable, without_compression_suffix};
use crate::store::{self, Store, StoredFile};

/// Any artifact is downloaded up to the first size, and one named like test results up to the second.
const MAX_BYTES: u64 = 8 << 20;
const MAX_NAMED_BYTES: u64 = 512 << 20;
const WORDS_OF_TESTS: [&str; 9] =
    ["test", "report", "result", "unit", "surefire", "failsafe", "spec", "trx", "xml"];

impl Artifact {
    pub(super) fn is_named_like_results(&self) -> bool {
        let name = self.name.to_lowercase().replace("latest", "");
        WORDS_OF_TESTS.iter().any(|word| name.contains(word))
    }

    /// Why it is not to be downloaded, if it is not.
    pub(super) fn objection(&self, patterns: &[String]) -> Option<String> {
        if !patterns.is_empty() {
            let is_wanted = patterns.iter().any(|pattern| matches(pattern, &self.name));
            return (!is_wanted).then(|| "--artifact does not name it".to_owned());
        }
        let limit = if self.is_named_like_results() { MAX_NAMED_BYTES } else { MAX_BYTES };
        (self.bytes > limit).then(|| {
            format!("it is over {} MiB; to fetch it, name it with --artifact", limit >> 20)
        })
    }
}

pub(super) enum Opened {
    Reports(Vec<StoredFile>),
    TooLarge(io::Error),
    Damaged(io::Error),
}

/// Archives the reports in a download. `folder` begins their names. A download that is no zip is
/// one file, called `name`.
pub(super) fn open(
    download: impl Read + io::Seek,
    (folder, name): (&str, &str),
    (store, mask): (&Store, &Mask),
    allowance: &Allowance,
) -> Result<Opened, store::Error> {
    let mut files = Vec::new();
    let opened = unpack_seekable(download, allowance, |Member { inner, content }| {
        let own_name = without_compression_suffix(inner.unwrap_or(name));
        if inner.is_some() && !is_report_name(own_name) {
            return;
        }
        let mut head = Vec::new();
        let name = format!("{folder}/{own_name}");
        let content = content.and_then(|mut content| {
            content.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            Ok(content)
        });
        match content {
            _ if !may_be_report(own_name, &head) => {}
            Ok(rest) => {
                files.push(store.add_file(name, mask.over(&mut head.as_slice().chain(rest))))
            }
            Err(cause) => files.push(Ok(StoredFile::unreadable(name, &cause))),
        }
    });
    let files = files.into_iter().collect::<Result<_, _>>()?;
    Ok(match opened.and(allowance.check()) {
        Ok(()) => Opened::Reports(files),
        Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => Opened::TooLarge(cause),
        Err(cause) => Opened::Damaged(cause),
    })
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use super::*;

    #[test]
    fn the_cap_is_on_all_reports_together_as_they_unpack() {
        let report = format!("<testsuite>{}</testsuite>", " ".repeat(10_000));
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a.xml", "b.xml", "other.bin"] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(report.as_bytes()).unwrap();
        }
        let zip = zip.finish().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_for(folder.path(), "p").unwrap();
        let open = |cap| {
            open(zip.clone(), ("x", "x"), (&store, &Mask::default()), &Allowance::new(cap, 0))
                .unwrap()
        };
        // The start of each file is read to tell its kind.
        let both = 2 * report.len() as u64 + 512;
        assert!(matches!(open(both), Opened::Reports(files) if files.len() == 2));
        assert!(matches!(open(both - 1), Opened::TooLarge(_)));
    }
}
