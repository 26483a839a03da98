//! Decides which of the files in a folder or zip are read as logs and reports.

use std::io::{self, Cursor, Read};
use std::path::Path;

use failfirst_extractors::{FileKind, HEAD_BYTES, is_json_log, may_be_report};

use crate::common::files::{unpack, without_compression_suffix};

/// A file's decompressed content, or why it cannot be read.
type Content<'a> = io::Result<Box<dyn Read + 'a>>;

/// Returns whether a file could be a log or a report, judging by its path.
pub(super) fn may_hold_results(path: &str) -> bool {
    let path = without_compression_suffix(path);
    !matches!(FileKind::of(path), FileKind::Other(_)) && !is_allure_extra(path)
}

/// Returns whether a path is that of a file which Allure keeps beside its results: a test's
/// attachment or fixtures, or a report's metrics or licences. An attachment may be any log or report.
pub(super) fn is_allure_extra(path: &str) -> bool {
    let is_uuid =
        |text: &str| text.len() >= 32 && text.bytes().all(|c| c.is_ascii_hexdigit() || c == b'-');
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or_default();
    let stem = file.split('.').next().unwrap_or_default();
    matches!(stem.rsplit_once('-'), Some((id, "attachment" | "container")) if is_uuid(id))
        || file.ends_with(".js.LICENSE.txt")
        || matches!(
            (stem, parts.next(), parts.next()),
            (_, Some("attachments"), Some("data"))
                | ("influxDbData" | "prometheusData", Some("export"), _)
        )
}

/// Returns the content of a file if it could be a log or a report. Most JSON and CSV files are
/// neither, so their first bytes decide.
pub(super) fn select<'a>(path: &str, content: Content<'a>) -> Option<Content<'a>> {
    let name = without_compression_suffix(path);
    if !may_hold_results(path) {
        return None;
    }
    if !FileKind::of(name).is_data() {
        return Some(content);
    }
    let mut head = Vec::new();
    let whole = content.and_then(|mut rest| {
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Box::new(Cursor::new(head.clone()).chain(rest)) as Box<dyn Read>)
    });
    (may_be_report(name, &head) || is_json_log(&head)).then_some(whole)
}

/// What a file on disk may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Log,
    Report,
}

/// Returns whether the file at `path` is to be taken for a log or for a report, or `None` if it is
/// neither. Only JSON and CSV files are opened.
pub(super) fn role_of(path: &Path) -> Option<Role> {
    let name = path.to_string_lossy();
    let name = without_compression_suffix(&name);
    match FileKind::of(name) {
        _ if !may_hold_results(name) => None,
        FileKind::Xml | FileKind::AllureResult => Some(Role::Report),
        kind if kind.is_data() => {
            let mut head = Vec::new();
            // A file that cannot be read shows no sign of being a report.
            let _ = unpack(path, |file| {
                _ = file.content.and_then(|rest| rest.take(HEAD_BYTES).read_to_end(&mut head))
            });
            let log = || is_json_log(&head).then_some(Role::Log);
            may_be_report(name, &head).then_some(Role::Report).or_else(log)
        }
        _ => Some(Role::Log),
    }
}
