//! Translates the lines of `dotnet test` into English, so that one parser reads every language.

use super::languages::{LANGUAGES, Language};
use crate::log::text_parsing::FastSplit;

const VERDICTS: [&str; 3] = ["Passed", "Failed", "Skipped"];
const TOTALS: [&str; 5] = ["Total tests", "Passed", "Failed", "Skipped", "Total time"];
const HEADINGS: [&str; 2] = ["Error Message", "Stack Trace"];

impl Language {
    /// Returns the language that an unindented line identifies.
    pub(super) fn of(text: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| {
            language.assembly(text).is_some()
                || language.marks[1..].iter().any(|mark| is_at_edge(mark, text))
        })
    }

    /// Returns the language of the terminal logger's line about a failed test.
    pub(super) fn of_error(text: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| text.contains(&format!("s): {}", language.headings[0])))
    }

    /// Returns a line in English, if it is one that the parser reads.
    pub(super) fn translate(&self, text: &str) -> Option<String> {
        let words = text.trim_start();
        let [_, matched, summary] = self.marks;
        if let Some(assembly) = self.assembly(text) {
            return Some(format!("Test run for {assembly}"));
        } else if is_at_edge(matched, text) {
            return Some("A total of 1 test files matched".to_owned());
        } else if words.starts_with(self.aborted) {
            return Some("The active test run was aborted".to_owned());
        } else if let Some(counts) = text.strip_prefix(summary) {
            let [total, failed, passed, skipped] = four_counts(counts)?;
            return total_line("Test summary:", total, [failed, passed, skipped]);
        }
        let labels = self.totals.iter().zip(TOTALS).chain(self.headings.iter().zip(HEADINGS));
        for (label, english) in labels {
            // French has a space before a colon.
            let rest = words.strip_prefix(label).map(str::trim_start);
            if let Some(rest) = rest.filter(|rest| rest.starts_with(':')) {
                return Some(format!("  {english}{rest}"));
            }
        }
        for (word, english) in self.verdicts.iter().zip(VERDICTS) {
            let name = text.strip_prefix("  ").and_then(|words| words.strip_prefix(word));
            if let Some(name) = name.filter(|name| name.starts_with(' ')) {
                return Some(format!("  {english}{name}"));
            }
        }
        // The order of the counts is the same in every language.
        let (_, counts) = text.split_once('!').filter(|_| text.contains(".dll"))?;
        let [failed, passed, skipped, total] = four_counts(counts)?;
        total_line("Passed! -", total, [failed, passed, skipped])
    }

    /// Returns the path and the framework on the line that names an assembly.
    fn assembly(&self, text: &str) -> Option<String> {
        let (before, after) = text.cut(self.marks[0]).filter(|_| text.contains(",Version="))?;
        Some(format!("{before}{after}").replace('"', "").trim().to_owned())
    }
}

fn is_at_edge(mark: &str, text: &str) -> bool {
    text.starts_with(mark) || text.ends_with(mark)
}

fn four_counts(text: &str) -> Option<[u64; 4]> {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<u32>().ok());
    numbers.map(u64::from).take(4).collect::<Vec<_>>().try_into().ok()
}

/// Writes a total in English, if the counts add up.
fn total_line(start: &str, total: u64, [failed, passed, skipped]: [u64; 3]) -> Option<String> {
    (failed + passed + skipped == total).then(|| {
        format!("{start} Failed: {failed}, Passed: {passed}, Skipped: {skipped}, Total: {total}")
    })
}
