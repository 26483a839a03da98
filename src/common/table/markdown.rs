//! Text for a cell of a Markdown table.

/// What would be markup stays text, on one line. `also` has further characters to escape.
pub fn markdown_text(text: &str, also: &str) -> String {
    let is_markup = |c: char| r"\`*_[]<>|&~$#".contains(c) || also.contains(c);
    let letters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    letters.flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect()
}
