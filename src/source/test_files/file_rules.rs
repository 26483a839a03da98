//! A project's rules for which test files its runner runs.

use regex::{Regex, RegexSet};

use super::patterns;

patterns! {
    QUOTED = r#""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'"#;
}

/// Which files a runner runs, as regular expressions over their paths from the project's root.
#[derive(Default)]
pub(super) struct FileRules {
    /// A test file matches each of these sets.
    required: Vec<RegexSet>,
    /// Files that may not run. An exclusion can depend on a condition, or apply to one module.
    excluded: RegexSet,
    /// Whether the build leaves out tests by their tags.
    pub(super) filters_tags: bool,
}

impl FileRules {
    /// Requires a file to match one of `patterns`, if there are any.
    pub(super) fn require(mut self, patterns: impl IntoIterator<Item = String>) -> Self {
        let patterns: Vec<_> = patterns.into_iter().collect();
        self.required.extend((!patterns.is_empty()).then(|| compile(patterns)));
        self
    }

    /// Sets the patterns of the files that may not run.
    pub(super) fn exclude(self, patterns: impl IntoIterator<Item = String>) -> Self {
        Self { excluded: compile(patterns), ..self }
    }

    pub(super) fn filter_tags_if(self, filters_tags: bool) -> Self {
        Self { filters_tags, ..self }
    }

    pub(super) fn includes(&self, path: &str) -> bool {
        self.required.iter().all(|patterns| patterns.is_match(path))
    }

    pub(super) fn may_exclude(&self, path: &str) -> bool {
        self.excluded.is_match(path)
    }
}

/// Compiles the patterns that are valid.
fn compile(patterns: impl IntoIterator<Item = String>) -> RegexSet {
    let valid = patterns.into_iter().filter(|pattern| Regex::new(pattern).is_ok());
    RegexSet::new(valid).unwrap_or_default()
}

/// Returns a pattern for the files that a glob names from the root, and those in the folders that it
/// names.
pub(super) fn from_root(glob: &str) -> String {
    format!("^{}(/|$)", translate(glob))
}

/// Returns a pattern like that of [`from_root`], but which can start at any folder.
pub(super) fn anywhere(glob: &str) -> String {
    format!("(^|/){}(/|$)", translate(glob))
}

/// Translates a glob into a regular expression. It can have `**`, `[ab]`, `{a,b}` and `+(a|b)`.
fn translate(glob: &str) -> String {
    let mut rest = glob.trim_start_matches("./").trim_matches('/');
    if rest.is_empty() || rest == "." {
        return ".*".to_owned();
    }
    let mut pattern = String::new();
    // What closes each open group.
    let mut closers = Vec::new();
    while let Some(first) = rest.chars().next() {
        let long = ["**/", "**", "?(", "+(", "*(", "@("].into_iter().find(|t| rest.starts_with(t));
        let token;
        (token, rest) = rest.split_at(long.map_or(first.len_utf8(), str::len));
        match token {
            "**/" => pattern += "(.*/)?",
            "**" => pattern += ".*",
            "*" => pattern += "[^/]*",
            "?" => pattern += "[^/]",
            "{" | "(" | "?(" | "+(" | "*(" | "@(" => {
                pattern += "(";
                closers.push(format!("){}", token.trim_matches(['{', '(', '@'])));
            }
            "}" | ")" => pattern += &closers.pop().unwrap_or_default(),
            "," | "|" if !closers.is_empty() => pattern += "|",
            "[" | "]" | "-" => pattern += token,
            _ => pattern += &regex::escape(token),
        }
    }
    pattern
}

/// Returns the contents of the string literals in `code`.
pub(super) fn strings(code: &str) -> impl Iterator<Item = String> {
    QUOTED.captures_iter(code).map(|string| string.extract::<1>().1[0].replace(r"\\", r"\"))
}

/// Returns the first group of each match of `pattern`.
pub(super) fn captured<'a>(pattern: &Regex, text: &'a str) -> Vec<&'a str> {
    pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}
