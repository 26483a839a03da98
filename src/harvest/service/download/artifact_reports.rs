//! Decides which artifacts are worth downloading, and archives the test reports in one.
//!
//! Nothing is unpacked to disk, so a path inside a zip is only a name and cannot escape the store.

use std::io::{self, Read};

use failfirst_extractors::{FileKind, HEAD_BYTES, may_be_report};

use crate::common::config::matches;
use crate::common::files::{
    UnpackLimit, UnpackedFile, unpack_seekable, without_compression_suffix,
};
use crate::harvest::select_files::is_allure_extra;
use crate::harvest::service::ci_run::Artifact;
use crate::harvest::service::http::TokenMask;
use crate::store::{self, Store, StoredFile};

/// The largest artifact to download whatever its name.
const MAX_BYTES: u64 = 8 << 20;
/// The largest artifact to download if its name suggests test results.
const MAX_RESULT_BYTES: u64 = 512 << 20;
const RESULT_WORDS: &[&str] = &[
    "test", "report", "result", "unit", "surefire", "failsafe", "spec", "trx", "xml", "allure",
    "ctrf",
];

impl Artifact {
    /// Returns whether the artifact's name suggests test results. The `test` in `ubuntu-latest`
    /// does not count.
    pub(super) fn is_named_like_results(&self) -> bool {
        let name = self.name.to_lowercase().replace("latest", "");
        RESULT_WORDS.iter().any(|word| name.contains(word))
    }

    /// Returns why the artifact should not be downloaded, or `None` if it should. If the user gave
    /// `--artifact` name `patterns`, only they decide. Otherwise its size does.
    pub(super) fn reason_to_skip(&self, patterns: &[String]) -> Option<String> {
        if !patterns.is_empty() {
            let is_wanted = patterns.iter().any(|pattern| matches(pattern, &self.name));
            return (!is_wanted).then(|| "--artifact does not name it".to_owned());
        }
        let limit = if self.is_named_like_results() { MAX_RESULT_BYTES } else { MAX_BYTES };
        (self.bytes > limit).then(|| {
            format!("it is over {} MiB; to fetch it, name it with --artifact", limit >> 20)
        })
    }
}

/// Copies the test reports in a downloaded artifact into the store, each named `artifact-ID/PATH`.
/// A download that is not a zip is one file, named after the artifact.
///
/// The outer error is the store's. The inner one means that the artifact is damaged or, with the
/// kind `FileTooLarge`, that it exceeds `limit`.
pub(super) fn archive_reports(
    mut download: impl Read + io::Seek,
    artifact: &Artifact,
    store: &Store,
    mask: &TokenMask,
    limit: &UnpackLimit,
) -> Result<io::Result<Vec<StoredFile>>, store::Error> {
    let mut files = Vec::new();
    let mut archive = |UnpackedFile { path_in_zip: inner, content }: UnpackedFile<'_>| {
        let own_name = without_compression_suffix(inner.unwrap_or(&artifact.name));
        let kind = FileKind::of(own_name);
        if inner.is_some()
            && (kind != FileKind::Xml && !kind.is_data() || is_allure_extra(own_name))
        {
            return;
        }
        let mut head = Vec::new();
        let name = format!("artifact-{}/{own_name}", artifact.id);
        let content = content.and_then(|mut content| {
            content.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            Ok(content)
        });
        match content {
            _ if !may_be_report(own_name, &head) => {}
            Ok(rest) => files.push(store.add_file(name, mask.wrap(head.as_slice().chain(rest)))),
            Err(cause) => files.push(Ok(StoredFile::unreadable(name, &cause))),
        }
    };
    let opened = unpack_seekable(&mut download, limit, &mut archive);
    let files = files.into_iter().collect::<Result<_, _>>()?;
    Ok(opened.and(limit.check()).map(|()| files))
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use super::*;

    #[test]
    fn json_reports_are_archived_and_other_json_is_not() {
        let id = "1884b871-44ad-4e62-aad1-5e5e03661960";
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in [
            (&*format!("{id}-result.json"), r#"{"name": "a"}"#),
            (&format!("{id}-attachment.xml"), "<testsuite/>"),
            ("out.json", r#"{"reportFormat": "CTRF"}"#),
            ("package.json", r#"{"name": "tests"}"#),
        ] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_for(folder.path(), "p").unwrap();
        let limit = UnpackLimit::new(1 << 20, 0);
        let files = archive_reports(
            zip.finish().unwrap(),
            &Artifact::default(),
            &store,
            &TokenMask::default(),
            &limit,
        );
        let names: Vec<_> = files.unwrap().unwrap().into_iter().map(|file| file.name).collect();
        assert_eq!(names, [&format!("artifact-0/{id}-result.json"), "artifact-0/out.json"]);
    }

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
        let artifact = Artifact::default();
        let mask = TokenMask::default();
        let open =
            |cap| archive_reports(zip.clone(), &artifact, &store, &mask, &UnpackLimit::new(cap, 0));
        // The start of each file is read to tell its kind.
        let both = 2 * report.len() as u64 + 512;
        assert_eq!(open(both).unwrap().unwrap().len(), 2);
        assert_eq!(open(both - 1).unwrap().unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
