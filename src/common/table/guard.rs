//! Apostrophes and quotes that keep text in CSV as it is.
//!
//! An apostrophe goes before text that a spreadsheet would run as a formula. A pair goes around
//! text with a space at an end, since readers trim cells. Text that only looks guarded is guarded
//! too, so that reading can take off exactly what writing put on.

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// What to write before and after the text.
pub(super) fn around(text: &str) -> (&'static str, &'static str) {
    match (needs_pair(text), is_formula(text)) {
        (true, _) => ("'", "'"),
        (false, true) => ("'", ""),
        (false, false) => ("", ""),
    }
}

/// Beyond what CSV asks for: a spreadsheet may split at other separators too, and must not find a
/// formula in `a;=1+1`.
pub(super) fn needs_quotes(text: &str, separator: u8) -> bool {
    let mut splits = memchr::memchr3_iter(b',', b';', b'\t', text.as_bytes());
    memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_some()
        || splits.any(|place| {
            text.as_bytes()[place] == separator
                || text[place + 1..].trim_start_matches(' ').starts_with(FORMULA_STARTS)
        })
}

/// The text that a trimmed cell stands for.
pub(super) fn remove(cell: &str) -> &str {
    let Some(rest) = cell.strip_prefix('\'') else { return cell };
    let paired = rest.strip_suffix('\'').filter(|inner| needs_pair(inner));
    paired.unwrap_or(if is_formula(rest) { rest } else { cell })
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

fn needs_pair(text: &str) -> bool {
    let core = text.trim_matches('\'');
    let written_with_apostrophe = text.starts_with('\'') || is_formula(text);
    core.starts_with(|c: char| c.is_whitespace() && !FORMULA_STARTS.contains(&c))
        || text.ends_with(char::is_whitespace)
        || written_with_apostrophe && core.ends_with(char::is_whitespace)
}

#[cfg(test)]
mod tests {
    use super::{FORMULA_STARTS, around, needs_quotes, remove};

    fn written(text: &str) -> String {
        let (before, after) = around(text);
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
                assert_eq!(remove(cell.trim()), text);
            }
        }
    }
}
