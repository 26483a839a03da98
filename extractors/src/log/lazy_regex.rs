//! Regular expressions that are compiled once, on first use.

/// Returns a static regular expression, which is compiled on first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::log::lazy_regex::compile($text));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// Compiles a pattern in which `\w` matches any non-ASCII character, since Unicode's own table of
/// word characters takes milliseconds to compile.
pub(super) fn compile(pattern: &str) -> regex::Regex {
    let pattern = pattern.replace(r"\w", r"[[:word:][:^ascii:]]");
    regex::Regex::new(&pattern).expect("a valid pattern")
}
