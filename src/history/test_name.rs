//! How a test's name is put together, and comes apart whichever tool spelled it.

use std::borrow::Cow;

use super::addresses;
use crate::secrets;

/// What tools put between the parts of a name.
pub const SEPARATORS: [char; 8] = ['.', ':', '#', '/', '\\', ' ', '$', '+'];

/// The extensions of JavaScript and TypeScript files.
pub const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub fn split_arguments(name: &str) -> (&str, &str) {
    name.split_at(name.find(['(', '[']).unwrap_or(name.len()))
}

/// A name with no arguments, as its file, without Python's extension, and what follows that.
pub fn split_file(path: &str) -> [&str; 2] {
    let (file, rest) = path.split_at(path.find(':').unwrap_or(path.len()));
    [file.strip_suffix(".py").unwrap_or(file), rest]
}

/// A runner with no suites leaves the suite empty, or repeats the case there.
pub fn join(suite: &str, case: &str) -> String {
    if suite.trim().is_empty() || suite == case {
        case.to_owned()
    } else {
        [suite, "::", case].concat()
    }
}

/// The name of a test that others in other modules share.
pub fn qualified(module: &str, name: &str) -> String {
    format!("{module}/{name}")
}

/// The part of `name` that the runner printed, without what [`qualified`] and [`secrets::numbered`] added.
pub(super) fn as_printed<'a>(name: &'a str, suite: &str, case: Option<&str>) -> &'a str {
    let own = |name: &'a str| {
        let before = match case {
            Some(case) if suite.is_empty() || suite == case => name.strip_suffix(case)?,
            Some(case) => name.strip_suffix(case)?.strip_suffix("::")?.strip_suffix(suite)?,
            None => name.strip_suffix(suite).filter(|_| !suite.is_empty())?,
        };
        (before.is_empty() || before.ends_with('/')).then(|| &name[before.len()..])
    };
    let unnumbered = || name.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
    own(name).or_else(|| own(unnumbered()?.0)).unwrap_or(name)
}

/// A name that is the same in every run and safe to publish: on one line, and with no memory address
/// or credential.
pub fn stable(name: &str) -> Cow<'_, str> {
    let mut stable = printable(name);
    for step in [secrets::mask, addresses::normalize] {
        if let Cow::Owned(changed) = step(&stable) {
            stable = Cow::Owned(changed);
        }
    }
    stable
}

/// Whether [`stable`] may have taken something out of this name.
pub fn has_placeholder(name: &str) -> bool {
    addresses::has_placeholder(name) || name.contains(secrets::MASK)
}

/// A name must fit on one line of an order, and survive a trip through CSV. A line break becomes a
/// space, as it does in an XML attribute. Borrowed only if nothing changes.
pub fn printable(name: &str) -> Cow<'_, str> {
    let is_plain = name.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if (is_plain || !name.contains(char::is_control)) && name.trim().len() == name.len() {
        return Cow::Borrowed(name);
    }
    let lines = name.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let mut printable = String::with_capacity(name.len());
    for c in lines.collect::<Vec<_>>().join(" ").chars() {
        if c.is_control() { printable.extend(c.escape_default()) } else { printable.push(c) }
    }
    Cow::Owned(printable)
}

/// The Python module of a dotted suite: `tests.test_a` of `tests.test_a.TestX.TestInner`.
pub fn without_classes(mut suite: &str) -> &str {
    while let Some((outer, last)) = suite.rsplit_once('.')
        && last.trim_start_matches('_').starts_with(char::is_uppercase)
        && !last.ends_with("_test")
    {
        suite = outer;
    }
    suite
}

/// The top-level function of a Go test, if the case is named like one: `TestA` of `TestA/subtest`.
pub fn go_function(case: &str) -> Option<&str> {
    let function = case.split('/').next()?;
    let is_test =
        ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|it| function.starts_with(it));
    (is_test && function.chars().all(|c| c == '_' || c.is_alphanumeric())).then_some(function)
}
