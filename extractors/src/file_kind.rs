//! Tells what a file is from its name and its first bytes.

use crate::HEAD_BYTES;
use crate::report::{self, Prolog, allure, json};

/// The extensions of files that are neither logs nor XML or JSON reports, and what such files are.
const OTHER_EXTENSIONS: &[(&str, &[&str])] = &[
    ("a program", &["bin", "class", "dll", "exe", "jar", "pdb", "so", "war"]),
    ("coverage data or a dump", &["coverage", "coveragexml", "dump", "dumpstream", "exec"]),
    (HTML, &["htm", "html"]),
    ("part of a web page", &["css", "eot", "ico", "js", "ttf", "woff", "woff2"]),
    ("a document", &["md", "pdf"]),
    ("an image or a video", &["gif", "jpeg", "jpg", "mp4", "png", "svg", "webm"]),
    (TABLE, &["parquet", "tsv"]),
    ("a configuration file", &["properties", "toml", "yaml", "yml"]),
];
/// The folders in which the reports of Allure 2 and 3 keep a file for each result.
const ALLURE_FOLDERS: [&str; 2] = ["test-cases", "data/test-results"];
const HTML: &str = "HTML";
const TABLE: &str = "a table";
pub(crate) const JSON: &str = "JSON";

/// What a file's name says of its content. Extraction depends on nothing else in the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A `.xml` or `.trx` file, which must be a report.
    Xml,
    /// A `*test-report.json`, as a CI service's report is named.
    ServiceReport,
    /// One of the JSON files that Allure names with a random id.
    AllureResult,
    /// Any other `.json` file.
    Json,
    /// A `.csv` file.
    Csv,
    /// A file that holds no results, such as an image. Holds what it is.
    Other(&'static str),
    /// A name that says nothing, so the file is probably a log.
    Unknown,
}

impl FileKind {
    /// Returns the kind of the file at this path, which has no compression suffix.
    pub fn of(path: &str) -> Self {
        let (stem, extension) = path.rsplit_once('.').unwrap_or_default();
        let (folder, stem) = stem.rsplit_once(['/', '\\']).unwrap_or(("", stem));
        match &*extension.to_ascii_lowercase() {
            "xml" | "trx" => Self::Xml,
            "json" if stem.ends_with("test-report") => Self::ServiceReport,
            "json" if stem.strip_suffix("-result").is_some_and(is_id) => Self::AllureResult,
            "json" if is_id(stem) && ALLURE_FOLDERS.iter().any(|name| folder.ends_with(name)) => {
                Self::AllureResult
            }
            "json" => Self::Json,
            "csv" => Self::Csv,
            other => (OTHER_EXTENSIONS.iter().find(|(_, all)| all.contains(&other)))
                .map_or(Self::Unknown, |(what, _)| Self::Other(what)),
        }
    }

    /// Returns whether the name ends in `.json`.
    pub(crate) fn is_json(self) -> bool {
        matches!(self, Self::ServiceReport | Self::AllureResult | Self::Json)
    }

    /// Returns whether most files of this kind hold no results, so that only the content can tell.
    pub fn is_data(self) -> bool {
        self.is_json() || self == Self::Csv
    }

    /// Returns what a file of this kind with this start is, unless it could be a console log.
    pub(crate) fn describe_non_log(self, head: &[u8], prolog: &Prolog) -> Option<&'static str> {
        let (text, ..) = prolog.encoding.decode(head);
        let start = text.trim_start().get(..14).unwrap_or_default();
        match (self, prolog.root.as_deref()) {
            _ if is_json_log(head) => None,
            (Self::Other(what), _) => Some(what),
            (Self::Csv, _) => Some(TABLE),
            _ if self.is_json() || json::is_json(head) => Some(JSON),
            _ if start.eq_ignore_ascii_case("<!doctype html") => Some(HTML),
            (_, Some(root)) if root.eq_ignore_ascii_case("html") => Some(HTML),
            _ if is_binary(&text) => Some("a binary file"),
            _ => is_table(&text).then_some(TABLE),
        }
    }
}

/// Returns whether a text is a UUID or a hash.
fn is_id(text: &str) -> bool {
    text.len() >= 10 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Returns whether over a twentieth of a text is control characters that terminals do not use.
fn is_binary(text: &str) -> bool {
    let is_odd = |byte: &u8| matches!(byte, 0..=6 | 16..=26 | 28..=31);
    20 * text.bytes().filter(is_odd).count() > text.len()
}

/// Returns whether a text is a header and rows with the same number of fields.
fn is_table(text: &str) -> bool {
    let whole_lines = text.rsplit_once('\n').map_or("", |(lines, _)| lines);
    let header = whole_lines.lines().next().unwrap_or_default();
    let is_split_by = |separator: &str| {
        let count = |line: &str| -> usize {
            line.split('"').step_by(2).map(|unquoted| unquoted.matches(separator).count()).sum()
        };
        count(header) > 0 && whole_lines.lines().all(|line| count(line) == count(header))
    };
    // Prose has a space after a comma, and a log's lines may all start with a time or an escape
    // sequence.
    header.len() < whole_lines.len()
        && !header.contains(", ")
        && !header.contains([':', '\x1b'])
        && [",", ";", "\t"].into_iter().any(is_split_by)
}

/// Returns whether a file name ends in `.xml` or `.trx`, so that the file must be a test report.
pub fn is_report_name(name: &str) -> bool {
    FileKind::of(name) == FileKind::Xml
}

/// Returns whether a file is worth archiving as a test report, judging by its name and its first
/// [`HEAD_BYTES`]. Unsupported XML reports count too, since artifacts expire.
pub fn may_be_report(name: &str, head: &[u8]) -> bool {
    let speaks_of_tests = |text: &str| text.to_lowercase().contains("test");
    let file = name.rsplit('/').next().unwrap_or(name);
    let kind = FileKind::of(name);
    if kind == FileKind::AllureResult || json::is_report(head) || allure::table::is_report(head) {
        return true;
    }
    match Prolog::parse(head).root {
        _ if kind.is_data() => false,
        Some(root) => report::is_known_root(&root) || speaks_of_tests(&root),
        // The root may lie beyond the head, behind a long comment.
        None => kind == FileKind::Xml && (head.len() as u64 >= HEAD_BYTES || speaks_of_tests(file)),
    }
}

/// Returns whether a file with these first [`HEAD_BYTES`] is the output of `go test -json`, which
/// is a log even if it is named like a JSON document.
pub fn is_json_log(head: &[u8]) -> bool {
    let keys = json::Keys::of(&String::from_utf8_lossy(head));
    keys.has(1, "Action") && (keys.has(1, "Package") || keys.has(1, "ImportPath"))
}
