//! What CI services wrap around a job's output: timestamps, colour, folds and closing notices.
//! It is all removed here, so that no runner's parser knows of any service.

use jiff::Timestamp;

use super::Line;
use crate::{DiagnosticKind, Extraction};

const ESCAPE: u8 = 0x1b;
/// A line that GitLab continues without end is shown in pieces of this size.
const MAX_CONTINUED_BYTES: usize = 4 << 20;

/// GitHub puts these before real output too, when a problem matcher recognizes it.
const GITHUB_MARKERS: &[&str] =
    &["##[group]", "##[endgroup]", "##[error]", "##[warning]", "##[command]", "[command]"];

#[derive(Clone, Copy)]
enum Notice {
    Passed,
    Failed,
    CutOff,
    Removed,
}

/// The lines with which services end a job or its log. The first that fits applies.
const NOTICES: &[(&str, Notice)] = &[
    // Travis
    ("Done. Your build exited with 0", Notice::Passed),
    ("Done. Your build exited with", Notice::Failed),
    ("Done. Build script exited with: 0", Notice::Passed),
    ("Done. Build script exited with 0", Notice::Passed),
    ("Done. Build script exited with", Notice::Failed),
    ("Your build has been stopped", Notice::Failed),
    ("The job exceeded the maximum log length", Notice::CutOff),
    ("The job exceeded the maximum time limit", Notice::CutOff),
    ("The log length has exceeded the limit", Notice::CutOff),
    ("No output has been received in the last", Notice::CutOff),
    ("Done: Job Cancelled", Notice::CutOff),
    ("Log removed by ", Notice::Removed),
    // GitHub
    ("##[error]Process completed with exit code", Notice::Failed),
    ("##[error]The operation was canceled", Notice::CutOff),
    ("##[error]The runner has received a shutdown signal", Notice::CutOff),
    ("##[error]The job running on runner", Notice::CutOff),
    // GitLab
    ("Job succeeded", Notice::Passed),
    ("ERROR: Job failed: execution took longer than", Notice::CutOff),
    ("ERROR: Job failed: canceled", Notice::CutOff),
    ("ERROR: Job failed (system failure)", Notice::CutOff),
    ("ERROR: Job failed", Notice::Failed),
    ("Job's log exceeded limit of", Notice::CutOff),
    // Jenkins
    ("Finished: SUCCESS", Notice::Passed),
    ("Finished: FAILURE", Notice::Failed),
    ("Finished: UNSTABLE", Notice::Failed),
    ("Finished: ABORTED", Notice::CutOff),
];

#[derive(Default)]
pub(super) struct Framing {
    /// A GitLab line and its number, held back because the next one may continue it.
    held: Option<(u64, String)>,
    plain: String,
    facts: Facts,
}

#[derive(Default)]
struct Facts {
    started_at: Option<Timestamp>,
    /// Travis always prints a closing line, so a log without one has lost its end.
    travis: bool,
    failed: Option<bool>,
    ended_early: Option<(DiagnosticKind, u64, String)>,
}

impl Framing {
    /// Shows what the job printed on one line of the file: nothing, a line, or several.
    pub(super) fn strip(&mut self, number: u64, raw: &str, show: &mut impl FnMut(Line<'_>)) {
        let raw = raw.trim_start_matches('\u{feff}');
        let (stamp, text) = split_timestamp(raw).unwrap_or_else(|| ("", without_clock(raw)));
        if self.facts.started_at.is_none() && !stamp.is_empty() {
            self.facts.started_at = stamp.parse().ok();
        }
        match (split_gitlab_stream(text).filter(|_| !stamp.is_empty()), &mut self.held) {
            (Some((true, more)), Some((_, held))) if held.len() < MAX_CONTINUED_BYTES => {
                held.push_str(more);
            }
            (Some((_, text)), _) => {
                self.flush(show);
                self.held = Some((number, text.to_owned()));
            }
            (None, _) => {
                self.flush(show);
                self.unwrap_line(number, text, show);
            }
        }
    }

    pub(super) fn flush(&mut self, show: &mut impl FnMut(Line<'_>)) {
        if let Some((number, text)) = self.held.take() {
            self.unwrap_line(number, &text, show);
        }
    }

    fn unwrap_line(&mut self, number: u64, text: &str, show: &mut impl FnMut(Line<'_>)) {
        // Markers and progress bars end in a carriage return, and real output follows it.
        for mut text in text.split('\r') {
            if memchr::memchr2(ESCAPE, 0, text.as_bytes()).is_some() {
                remove_escapes(text, &mut self.plain);
                text = &self.plain;
            }
            text = self.facts.take_fold_marker(text.trim_end());
            self.facts.read_notice(number, text);
            text = GITHUB_MARKERS.iter().find_map(|m| text.strip_prefix(m)).unwrap_or(text);
            if !text.is_empty() {
                show(Line { number, text });
            }
        }
    }

    /// The service has the last word on when the job began and whether it failed.
    pub(super) fn finish(self, extraction: &mut Extraction) {
        let Facts { started_at, travis, failed, ended_early } = self.facts;
        extraction.job.started_at = started_at.or(extraction.job.started_at);
        extraction.job.failed = failed.unwrap_or(extraction.job.failed);
        if let Some((kind, line, notice)) = ended_early {
            extraction.complete = false;
            extraction.diagnose(kind, Some(line), format!("the service says: {notice}"));
        } else if travis && failed.is_none() && extraction.complete {
            let message = "the log ends before Travis's closing line".to_owned();
            extraction.diagnose(DiagnosticKind::CutOff, None, message);
        }
    }
}

impl Facts {
    /// Removes a Travis or GitLab marker. It is the last word of its line, and may be glued to
    /// output that had no line feed.
    fn take_fold_marker<'a>(&mut self, text: &'a str) -> &'a str {
        let last_word = text.rfind(' ').map_or(0, |space| space + 1);
        let Some(marker) = find_fold_marker(&text[last_word..]) else { return text };
        let (output, marker) = text.split_at(last_word + marker);
        self.travis |= marker.starts_with("travis_");
        self.started_at = self.started_at.or_else(|| time_in_marker(marker));
        output.trim_end()
    }

    fn read_notice(&mut self, number: u64, text: &str) {
        let Some(&(_, notice)) = NOTICES.iter().find(|(start, _)| text.starts_with(start)) else {
            return;
        };
        let kind = match notice {
            Notice::Passed => return self.failed = Some(false),
            Notice::Failed => return self.failed = Some(true),
            Notice::CutOff => DiagnosticKind::CutOff,
            Notice::Removed if number > 3 => return,
            Notice::Removed => DiagnosticKind::Removed,
        };
        let words = text.trim_start_matches("##[error]").chars().take(200);
        self.ended_early.get_or_insert_with(|| (kind, number, words.collect()));
    }
}

fn find_fold_marker(word: &str) -> Option<usize> {
    memchr::memchr_iter(b':', word.as_bytes()).find_map(|colon| {
        let markers = ["travis_fold", "travis_time", "section_start", "section_end"];
        markers.iter().find_map(|marker| word[..colon].strip_suffix(marker)).map(str::len)
    })
}

fn time_in_marker(marker: &str) -> Option<Timestamp> {
    if let Some(rest) = marker.strip_prefix("section_start:") {
        return Timestamp::from_second(rest.split(':').next()?.parse().ok()?).ok();
    }
    let nanoseconds: i64 = marker.split_once(":start=")?.1.split(',').next()?.parse().ok()?;
    Timestamp::from_second(nanoseconds / 1_000_000_000).ok()
}

/// Splits off the timestamp of GitHub, GitLab, or Jenkins's timestamper (in brackets), and the
/// job and step columns that `gh run view --log` puts before it.
fn split_timestamp(line: &str) -> Option<(&str, &str)> {
    leading_timestamp(line).or_else(|| {
        let second_tab = memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)?;
        leading_timestamp(line[second_tab + 1..].trim_start_matches('\u{feff}'))
    })
}

/// Jenkins's timestamper can also print just the time of day.
fn without_clock(line: &str) -> &str {
    after_shape(line, "00:00:00 ").unwrap_or(line)
}

/// The rest of a line that starts as `shape` does, with any digit in the place of each `0`.
fn after_shape<'a>(line: &'a str, shape: &str) -> Option<&'a str> {
    let fits = |(byte, shape): (u8, u8)| byte == shape || shape == b'0' && byte.is_ascii_digit();
    line.get(shape.len()..).filter(|_| line.bytes().zip(shape.bytes()).all(fits))
}

fn leading_timestamp(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix('[').unwrap_or(line);
    let rest =
        after_shape(line, "0000-00-00T00:00:00.")?.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = rest.strip_prefix('Z')?;
    let stamp = &line[..line.len() - rest.len()];
    let rest = rest.strip_prefix(']').unwrap_or(rest);
    Some((stamp, rest.strip_prefix(' ').unwrap_or(rest)))
}

/// Splits off GitLab's stream code, such as `01O `. A `+` after it continues the previous line.
fn split_gitlab_stream(text: &str) -> Option<(bool, &str)> {
    match *text.as_bytes() {
        [high, low, b'O' | b'E', ref rest @ ..]
            if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
        {
            match rest.first() {
                None => Some((false, "")),
                Some(&mark @ (b' ' | b'+')) => Some((mark == b'+', &text[4..])),
                Some(_) => None,
            }
        }
        _ => None,
    }
}

/// Copies `text` to `plain` without terminal escape sequences (ECMA-48) and NULs.
fn remove_escapes(mut text: &str, plain: &mut String) {
    plain.clear();
    while let Some(at) = memchr::memchr2(ESCAPE, 0, text.as_bytes()) {
        plain.push_str(&text[..at]);
        let sequence = &text[at..];
        text = if let Some(rest) = sequence.strip_prefix("\x1b[8mha:") {
            // Jenkins hides its annotations in concealed text.
            rest.trim_start_matches(|c| c != '\x1b')
        } else if let Some(rest) = sequence.strip_prefix("\x1b[") {
            let rest = rest.trim_start_matches(|c| matches!(c, ' '..='?'));
            rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest)
        } else if let Some(rest) = sequence.strip_prefix("\x1b]") {
            rest.trim_start_matches(|c| c != '\x07' && c != '\x1b').trim_start_matches('\x07')
        } else if let Some(rest) = sequence.strip_prefix('\x1b') {
            let rest = rest.trim_start_matches(|c| matches!(c, '!'..='/'));
            rest.strip_prefix(|c| matches!(c, '0'..='~')).unwrap_or(rest)
        } else {
            &sequence[1..]
        };
    }
    plain.push_str(text);
}
