//! Reads a job's build, commit and id from the file name of its log.

use std::sync::LazyLock;

use regex::Regex;

use crate::store::{BuildRecord, JobRecord};

/// The regexes of the log file names in published archives of CI logs, such as `BUILD_SHA_JOB.log`.
/// A name must end in one or more extensions.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        // TravisTorrent, with or without the build's id, and GitLabCI Torrent.
        r"(?<build>[0-9]+)_(?:[0-9]+_)?(?<sha>[0-9a-fA-F]{4,64})_(?<job>[0-9]+)",
        // BugSwarm.
        r"(?<sha>[0-9a-fA-F]{4,64})-(?<build>[0-9]+)\.(?<job>[0-9]+)",
    ]
    .map(|stem| Regex::new(&format!(r"^{stem}(?:\.[A-Za-z0-9]+)+$")).expect("a valid pattern"))
});

/// Returns the job that a log's file name describes, if it fits a known pattern such as
/// `BUILD_SHA_JOB.log`. Unless the file is in the top folder (`at_top`), `SHA` must look like a
/// real commit hash, since `20240105_120000_1.log` fits too.
pub(super) fn job_in_name(file: &str, at_top: bool) -> Option<JobRecord> {
    let found = PATTERNS.iter().find_map(|pattern| pattern.captures(file))?;
    let commit = if at_top { found["sha"].to_lowercase() } else { as_commit(&found["sha"])? };
    let name = found["build"].to_owned();
    let build = BuildRecord { name, commit: Some(commit), ..BuildRecord::default() };
    Some(JobRecord { build, id: found["job"].to_owned(), ..JobRecord::default() })
}

/// Returns the build or job number in a file name such as `1042.log`, `build-12.log.gz` or
/// `12.3.log`.
pub fn number_in_name(file: &str) -> Option<u64> {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?i-u)^(?:(?:build|job|log|run)[-_ ]?)?(\d+)(?:\.\d+)?(?:\.[a-z][a-z0-9]*)*$";
        Regex::new(pattern).expect("a valid pattern")
    });
    NUMBERED.captures(file)?[1].parse().ok()
}

/// Returns `name` in lower case if it is almost certainly a commit hash, and not a number or a
/// word.
pub(super) fn as_commit(name: &str) -> Option<String> {
    let is_hex =
        (7..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hex && (name.len() >= 40 || name.contains(char::is_alphabetic)))
        .then(|| name.to_lowercase())
}
