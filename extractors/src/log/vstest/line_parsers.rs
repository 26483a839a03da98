//! Parses the single lines that `dotnet test` prints about assemblies, tests and totals.

use crate::dotnet_result_parsing::{self, Assembly};
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::{Counts, FastSplit, parse_seconds, split_duration, split_indent};
use crate::{Verdict, target_framework};

const TOTAL: &[&str] = &["Total", "Total tests", "total"];
pub(super) const PASSED: &[&str] = &["Passed", "succeeded"];
pub(super) const FAILED: &[&str] = &["Failed", "failed"];
pub(super) const SKIPPED: &[&str] = &["Skipped", "skipped"];

/// Parses `bin/Shop.Tests.dll (.NETCoreApp,Version=v8.0)` or `bin/Shop.Tests.dll (net8.0|x64)`.
pub(super) fn parse_assembly(text: &str) -> Option<Assembly> {
    let (path, target) = text.strip_suffix(')')?.cut_last("(")?;
    let framework = match truncate_name(target).split_once('|') {
        Some((framework, _)) => Some(framework.to_owned()),
        None => target_framework::of_full_name(truncate_name(target)),
    };
    Some(Assembly {
        file: Some(
            truncate_name(&dotnet_result_parsing::assembly_file(path.trim_end())?).to_owned(),
        ),
        framework: framework.map(|name| target_framework::with_platform(name, truncate_name(path))),
    })
}

/// Returns the counts in `Passed!  - Failed: 0, Passed: 2, Skipped: 0, Total: 2, Duration: 1 ms`,
/// or in its earlier and later forms.
pub(super) fn one_line_total(text: &str) -> Option<&str> {
    let counts = match text.split_once('!') {
        Some(("Passed" | "Failed" | "Skipped", rest)) => rest.trim_start().strip_prefix("- ")?,
        _ if text.starts_with("Total tests: ") => text,
        _ => text.strip_prefix("Test summary: ")?,
    };
    let printed = Counts::after_labels(counts);
    (printed.has(SKIPPED) && (printed.has(TOTAL) || text.contains("Unknown"))).then_some(counts)
}

/// Parses a test's result line: `  Passed Shop.CartTests.Adds [150 ms]` or
/// `passed Shop.CartTests.Adds (150ms)`.
pub(super) fn result(text: &str, is_open: bool) -> Option<(Verdict, &str, Option<f64>)> {
    let (indent, words) = split_indent(text);
    let (word, rest) = words.split_once(' ')?;
    let verdict = match word {
        "Passed" | "passed" | "√" | "✓" => Verdict::Passed,
        "Failed" | "failed" | "X" => Verdict::Failed,
        "Skipped" | "skipped" | "!" => Verdict::Skipped,
        _ => return None,
    };
    if indent == 0 && word.starts_with(char::is_lowercase) {
        let (name, seconds) = split_duration(rest.trim_start_matches("(canceled) "));
        return seconds.map(|_| (verdict, name, seconds));
    }
    let timed = rest.strip_suffix(']').and_then(|rest| rest.cut_last(" ["));
    let timed = timed.and_then(|(name, duration)| match duration.strip_prefix("< ") {
        // Under a millisecond.
        Some(_) => Some((name, 0.0)),
        None => Some((name, parse_seconds(duration)?)),
    });
    let (name, seconds) = timed.map_or((rest, None), |(name, seconds)| (name, Some(seconds)));
    // With no duration it may be a sentence, such as `Failed to load`. Before 16.3 the word is
    // padded, and not indented.
    let is_name = seconds.is_some() || !name.trim_start().split('(').next()?.contains(' ');
    let is_aligned = indent == 2 || indent == 0 && rest.starts_with(' ');
    (is_open && is_aligned && is_name).then_some((verdict, name.trim_start(), seconds))
}

/// Splits the terminal logger's `Shop.CartTests.Totals (7ms): Error Message: no` into the test's
/// name, its duration and the start of its message.
pub(super) fn logged_error(text: &str) -> Option<(&str, f64, &str)> {
    let (timed, labelled) = text.cut("s): ")?;
    let (name, duration) = text[..=timed.len()].cut_last(" (")?;
    let seconds = if duration.starts_with("< ") { Some(0.0) } else { parse_seconds(duration) };
    Some((name, seconds?, labelled.split_once(':').map_or("", |(_, message)| message)))
}

/// Returns the file in `at Shop.CartTests.Totals() in /src/Tests.cs:line 9`, if that is `test`.
pub(super) fn own_file<'a>(text: &'a str, test: &str) -> Option<&'a str> {
    let (call, place) = text.trim_start().strip_prefix("at ")?.cut(") in ")?;
    let method = call.split('(').next()?;
    let before = method.strip_suffix(test.split('(').next()?)?;
    (before.is_empty() || before.ends_with('.')).then_some(place.rsplit_once(':')?.0)
}
