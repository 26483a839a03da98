//! Strips what CI services add to a job's output in a form that cannot be mistaken: full
//! timestamps, escape sequences and markers. `line_prefixes` finds the other prefixes. As a result,
//! no runner's parser needs to know about any service.

use jiff::Timestamp;

use super::Trigger;

pub(super) const ESCAPE: u8 = 0x1b;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

const FOLD_MARKERS: &[&[u8]] = &[b"travis_fold", b"travis_time", b"section_start", b"section_end"];
/// The markers that GitHub Actions puts at the start of a log line. It also puts them before a
/// job's real output, when a problem matcher recognizes that output.
const GITHUB_MARKERS: &[&[u8]] =
    &[b"##[group]", b"##[endgroup]", b"##[error]", b"##[warning]", b"##[command]", b"[command]"];

/// The patterns that select the log lines that may have a marker to strip, with `split_fold_marker`
/// or `after_marker`.
pub(super) const TRIGGERS: &[Trigger] = &[
    Trigger::Contains(&[":start:", ":end:", "_end:"]),
    Trigger::Prefix(&["section_", "##[", "[command]"]),
];

/// Splits off the timestamp of GitHub, GitLab, or Jenkins's timestamper (in brackets).
#[inline(always)]
pub(super) fn split_timestamp(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"[").unwrap_or(line);
    let fraction = after_template(line, b"0000-00-00T00:00:00.")?;
    let rest = skip(fraction, |byte| byte.is_ascii_digit()).strip_prefix(b"Z")?;
    let stamp = &line[..line.len() - rest.len()];
    let rest = rest.strip_prefix(b"]").unwrap_or(rest);
    Some((stamp, rest.strip_prefix(b" ").unwrap_or(rest)))
}

/// Splits off the timestamp that follows the job and step columns of `gh run view --log`.
pub(super) fn split_columns(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let second_tab = memchr::memchr_iter(b'\t', line).nth(1)?;
    split_timestamp(without_byte_order_mark(&line[second_tab + 1..]))
}

/// Returns the time in the escape sequence with which Buildkite starts a line.
#[inline]
pub(super) fn buildkite_time(line: &[u8]) -> Option<Timestamp> {
    let milliseconds = line.strip_prefix(b"\x1b_bk;t=")?.split(|&byte| byte == 7).next()?;
    Timestamp::from_millisecond(str::from_utf8(milliseconds).ok()?.parse().ok()?).ok()
}

/// Strips a byte order mark, which starts each of the files that a service joins into one log.
#[inline(always)]
pub(super) fn without_byte_order_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}

/// Returns the rest of a line that starts with a digit and matches `template`, in which `0` matches
/// any byte.
#[inline(always)]
fn after_template<'a, const N: usize>(line: &'a [u8], template: &[u8; N]) -> Option<&'a [u8]> {
    let (start, rest) = line.split_first_chunk::<N>().filter(|_| line[0].is_ascii_digit())?;
    (0..N).all(|at| template[at] == b'0' || template[at] == start[at]).then_some(rest)
}

/// Splits off GitLab's stream code, such as `01O `. Also returns whether a `+` after the code says
/// that the text continues the previous line.
#[inline]
pub(super) fn split_gitlab_stream(text: &[u8]) -> Option<(bool, &[u8])> {
    let [high, low, b'O' | b'E', rest @ ..] = text else { return None };
    match rest {
        _ if !high.is_ascii_hexdigit() || !low.is_ascii_hexdigit() => None,
        [] => Some((false, rest)),
        [mark @ (b' ' | b'+'), rest @ ..] => Some((*mark == b'+', rest)),
        _ => None,
    }
}

/// Splits a line into the job's output and a Travis or GitLab fold marker. The marker is the last
/// word of its line, and may directly follow output that had no line feed.
pub(super) fn split_fold_marker(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let last_word = memchr::memrchr(b' ', text).map_or(0, |space| space + 1);
    let output = memchr::memchr_iter(b':', &text[last_word..]).find_map(|colon| {
        FOLD_MARKERS.iter().find_map(|marker| text[..last_word + colon].strip_suffix(*marker))
    })?;
    Some((output.trim_ascii_end(), &text[output.len()..]))
}

/// Returns the text after the marker that GitHub puts before a line.
pub(super) fn after_marker(text: &[u8]) -> Option<&[u8]> {
    GITHUB_MARKERS.iter().find_map(|marker| text.strip_prefix(*marker))
}

/// Copies `text` to `plain` without terminal escape sequences (ECMA-48) and NULs. A line that is
/// written again from its first column keeps its prefix, whose length `prefix_length` gives.
pub(super) fn remove_escapes(
    mut text: &[u8],
    plain: &mut Vec<u8>,
    prefix_length: impl Fn(&[u8]) -> usize,
) {
    plain.clear();
    while let Some(at) = memchr::memchr2(ESCAPE, 0, text) {
        plain.extend_from_slice(&text[..at]);
        text = match &text[at..] {
            // Jenkins hides its annotations in concealed text.
            [ESCAPE, b'[', b'8', b'm', b'h', b'a', b':', rest @ ..] => skip(rest, |b| b != ESCAPE),
            [ESCAPE, b'[', rest @ ..] => match skip(rest, |byte| matches!(byte, b' '..=b'?')) {
                // A status bar is erased by moving back over it.
                [b'D', ESCAPE, b'[', b'0', b'K', after @ ..] => {
                    let columns = String::from_utf8_lossy(&rest[..rest.len() - after.len() - 5]);
                    plain.truncate(plain.len().saturating_sub(columns.parse().unwrap_or(0)));
                    after
                }
                [b'G', after @ ..]
                    if matches!(rest, [b'G', ..] | [b'0' | b'1', b'G', ..])
                        && !after.is_empty() =>
                {
                    plain.truncate(prefix_length(plain));
                    after
                }
                [b'@'..=b'~', rest @ ..] | rest => rest,
            },
            // A control string, such as a link or Buildkite's timestamp
            [ESCAPE, b']' | b'_', rest @ ..] => {
                match skip(rest, |byte| byte != 7 && byte != ESCAPE) {
                    [7, rest @ ..] | rest => rest,
                }
            }
            [ESCAPE, rest @ ..] => match skip(rest, |byte| matches!(byte, b'!'..=b'/')) {
                [b'0'..=b'~', rest @ ..] | rest => rest,
            },
            nuls => skip(nuls, |byte| byte == 0),
        };
    }
    plain.extend_from_slice(text);
}

/// Returns `text` from its first byte that is not `skipped`.
#[inline(always)]
pub(super) fn skip(text: &[u8], skipped: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|&&byte| skipped(byte)).count()..]
}
