//! Parses pytest's node ids, such as `tests/test_cart.py::TestCoupon::test_prices[1.50 EUR]`.

use crate::log::text_parsing::FastSplit;
use crate::{Granularity, TestResult, Verdict};

/// Splits off the node id that `text` starts with. Only an id's parameters can hold spaces.
pub(super) fn split_id(text: &str) -> Option<(&str, &str)> {
    let word = &text[..memchr::memchr(b' ', text.as_bytes()).unwrap_or(text.len())];
    let colon =
        memchr::memchr_iter(b':', word.as_bytes()).find(|&at| word[at + 1..].starts_with(':'))?;
    // C++, Rust and Ruby names have no file's extension or folder before the colons.
    if colon > 0 && !word[..colon].contains(['.', '/']) || word[..colon].contains(['(', '"', '\''])
    {
        return None;
    }
    let Some(bracket) = word[colon..].find('[') else { return Some(text.split_at(word.len())) };
    let mut depth = 0;
    let mut last_end = None;
    for at in memchr::memchr2_iter(b'[', b']', text.as_bytes()).filter(|&at| at >= colon + bracket)
    {
        let opens = text.as_bytes()[at] == b'[';
        depth += if opens { 1 } else { -1 };
        if !opens && text.as_bytes().get(at + 1).is_none_or(|&next| next == b' ') {
            last_end = Some(at + 1);
            if depth <= 0 {
                break;
            }
        }
    }
    Some(text.split_at(last_end.unwrap_or(word.len())))
}

/// Returns the first node id anywhere in `text`.
pub(super) fn find_id(text: &str) -> Option<&str> {
    let start = text[..text.find("::")?].rfind(' ').map_or(0, |space| space + 1);
    Some(split_id(&text[start..])?.0)
}

/// Returns the file of a node id, or an empty string if it has none.
pub(super) fn file_of(id: &str) -> &str {
    id.cut("::").map_or("", |(file, _)| file)
}

/// Converts a file's path to the dotted name that pytest's JUnit report uses.
pub(super) fn dotted(file: &str) -> String {
    let mut dotted = file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    if dotted.contains('\\') {
        dotted = dotted.replace('\\', ".");
    }
    dotted
}

/// Builds a result with the suite and case that pytest's JUnit report would have. The file is the
/// module.
pub(super) fn result(id: &str, verdict: Verdict) -> TestResult {
    let path = &id[..id.find('[').unwrap_or(id.len())];
    let (parents, name) = path.cut_last("::").unwrap_or(("", path));
    let (file, classes) = parents.cut("::").unwrap_or((parents, ""));
    let mut suite = dotted(file);
    // Before 4.0, an instance stands between a class and its method.
    for class in classes.split(':').filter(|&part| !matches!(part, "" | "()")) {
        suite.push_str(if suite.is_empty() { "" } else { "." });
        suite.push_str(class);
    }
    TestResult {
        suite,
        module: Some(file).filter(|file| !file.is_empty()).map(str::to_owned),
        ..TestResult::of_case("", &id[path.len() - name.len()..], verdict, Granularity::Case)
    }
}

/// Builds the node id of a failure from its file and its heading, such as
/// `TestCoupon.test_prices[1.5]`.
pub(super) fn from_title(file: &str, title: &str) -> String {
    if let Some(name) = title.strip_prefix("[doctest] ") {
        return format!("{file}::{name}");
    }
    let (path, parameters) = title.split_at(title.find('[').unwrap_or(title.len()));
    format!("{file}::{}{parameters}", path.replace('.', "::"))
}

/// Returns the heading of a test's failure, given its node id.
pub(super) fn title(id: &str) -> String {
    let name = id.cut("::").map_or(id, |(_, name)| name);
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    path.replace("::()", "").replace("::", ".") + parameters
}

/// Returns a test's name as a result for its whole file lists it, given its pytest node id: `case`
/// for a function, or `module.Class#case` for a method.
pub(super) fn name_under_file(id: &str) -> String {
    let TestResult { suite, case, .. } = result(id, Verdict::Passed);
    let case = case.unwrap_or_default();
    if suite == dotted(file_of(id)) { case } else { format!("{suite}#{case}") }
}
