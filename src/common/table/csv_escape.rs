//! Escapes text in CSV, so that it survives being read back and no spreadsheet runs it.
//!
//! An apostrophe goes before text that a spreadsheet would run as a formula. A pair of apostrophes
//! goes around text with a space at an end, since readers trim cells. Text that merely looks
//! escaped is escaped too, so that reading can remove exactly what writing added.

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Returns the apostrophes, if any, to write before and after a CSV cell's text, so that no
/// spreadsheet runs it as a formula and no reader trims its spaces.
pub(super) fn apostrophes(text: &str) -> (&'static str, &'static str) {
    match (needs_pair(text), is_formula(text)) {
        (true, _) => ("'", "'"),
        (false, true) => ("'", ""),
        (false, false) => ("", ""),
    }
}

/// Returns whether a text must be put in quotes. This goes beyond what CSV requires: a spreadsheet
/// may split at other separators too, and must not find a formula in `a;=1+1`.
pub(super) fn needs_quotes(text: &str, separator: u8) -> bool {
    let mut splits = memchr::memchr3_iter(b',', b';', b'\t', text.as_bytes());
    memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_some()
        || splits.any(|index| {
            text.as_bytes()[index] == separator
                || text[index + 1..].trim_start_matches(' ').starts_with(FORMULA_STARTS)
        })
}

/// Removes the apostrophes that escaping added to a cell, which must already be trimmed.
pub(super) fn unescape(cell: &str) -> &str {
    let Some(rest) = cell.strip_prefix('\'') else { return cell };
    let paired = rest.strip_suffix('\'').filter(|inner| needs_pair(inner));
    paired.unwrap_or(if is_formula(rest) { rest } else { cell })
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

/// Returns whether a CSV cell's text must be escaped with apostrophes on both sides: it has a space
/// at an end, which readers would trim, or looks like the escaped form of a text that has.
fn needs_pair(text: &str) -> bool {
    let core = text.trim_matches('\'');
    let written_with_apostrophe = text.starts_with('\'') || is_formula(text);
    core.starts_with(|c: char| c.is_whitespace() && !FORMULA_STARTS.contains(&c))
        || text.ends_with(char::is_whitespace)
        || written_with_apostrophe && core.ends_with(char::is_whitespace)
}

#[cfg(test)]
mod tests {
    use super::{FORMULA_STARTS, apostrophes, needs_quotes, unescape};

    fn written(text: &str) -> String {
        let (before, after) = apostrophes(text);
        format!("{before}{text}{after}")
    }

    #[test]
    fn only_text_at_risk_is_touched() {
        let texts = ["=1", "'=1", "\tx", " =1", "a ", "'quoted'", "splits on ' '", "a=b"];
        let cells = ["'=1", "''=1", "'\tx", "' =1'", "'a '", "'quoted'", "splits on ' '", "a=b"];
        assert_eq!(texts.map(written), cells);
    }

    #[test]
    fn a_formula_behind_any_separator_is_quoted() {
        let texts = ["a,=1", "a\t +1", "a;b", "a\"b", "a\nb", "[0, 1]", "a=b"];
        let quoted = [true, true, true, true, true, false, false];
        assert_eq!(texts.map(|text| needs_quotes(text, b';')), quoted);
    }

    #[test]
    fn every_short_text_is_no_formula_and_reads_back() {
        let mut texts = vec![String::new()];
        for _ in 0..6 {
            let longer = |text: &String| ['\'', '=', ' ', '\t', 'a'].map(|c| format!("{text}{c}"));
            texts = texts.iter().flat_map(longer).collect();
            for text in &texts {
                let cell = written(text);
                assert!(!cell.trim().starts_with(FORMULA_STARTS), "{text:?}");
                assert_eq!(unescape(cell.trim()), text);
            }
        }
    }
}
