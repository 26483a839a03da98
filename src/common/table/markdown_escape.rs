//! Escapes text for a cell of a Markdown table.

/// Escapes Markdown's markup characters and those in `also`, and puts the text on one line.
pub fn escape_markdown(text: &str, also: &str) -> String {
    let is_markup = |c: char| r"\`*_[]<>|&~$#".contains(c) || also.contains(c);
    let letters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    letters.flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect()
}
