//! Derives a JUnit case's suite and name, including for reporters whose `classname` is not a class.

use super::detect_reporter::Reporter;
use super::suite::Suite;
use crate::report::{Element, is_script};

/// The attributes, in order, that start a `testcase` from Node's JUnit reporter, which writes
/// `classname="test"` for every case.
const NODE_CASE: &[&str] = &["name", "time", "classname"];

/// Returns the suite and the name of a `testcase` in `suite`. `enclosing` names the open suites,
/// outermost first.
pub(super) fn of_case<'a>(
    case: &Element<'_>,
    suite: &Suite,
    enclosing: impl Iterator<Item = &'a str>,
) -> (String, String) {
    let name = case.get("name").unwrap_or_default();
    let class = case.get("classname").filter(|class| !class.trim().is_empty());
    let (class, name) = match (suite.reporter, class) {
        (Reporter::MochaXunit, _) => (class.unwrap_or_default(), name),
        (Reporter::MochaJunit, Some(class)) => {
            // `testCaseSwitchClassnameAndName` swaps the title and the full title.
            split_title(name, class).or(split_title(class, name)).unwrap_or((class, name))
        }
        (Reporter::Other, Some("test")) if case.starts_with_attributes(NODE_CASE) => {
            let titles: Vec<_> = enclosing.filter(|title| !title.is_empty()).collect();
            return (titles.join(" "), name.to_owned());
        }
        // jest-junit repeats the name as the class. Jest's log has the file there.
        (_, Some(class)) if class == name => {
            let files = [case.get("file").unwrap_or_default(), &suite.name];
            (files.into_iter().find(|file| is_script(file)).unwrap_or(class), name)
        }
        _ => (class.unwrap_or(&suite.name), name),
    };
    (class.to_owned(), name.to_owned())
}

/// Splits a full title into the titles of its `describe` blocks and the test's own.
fn split_title<'a>(full: &'a str, own: &'a str) -> Option<(&'a str, &'a str)> {
    let blocks = full.strip_suffix(own)?;
    (blocks.is_empty() || blocks.ends_with(' ')).then_some((blocks, own))
}
