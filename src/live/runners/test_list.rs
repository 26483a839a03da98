//! Parses the list of tests given to `--tests`, which may be a runner's own listing.
//!
//! A runner's listing is recognized only by a complete heading or closing line, so a plain list of
//! names passes through unchanged.

use std::sync::LazyLock;

use regex::Regex;

use super::find_sources_and_reports::regex;

static PYTEST_TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(no|[0-9]+|[0-9]+/[0-9]+) tests? collected.* in [0-9.]+s( \([0-9:]+\))?$")
});

/// Returns the trimmed lines of `text` that name a test, without a runner's headings and totals.
pub fn parse_test_list(text: &str) -> Vec<&str> {
    let lines = text.trim_start_matches('\u{feff}').trim_end().lines();
    let lines: Vec<_> = lines.flat_map(|line| line.split('\r')).collect();
    let readers = [pytest, ctest, dotnet, go, nextest];
    let tests = readers.iter().find_map(|read| read(&lines)).unwrap_or(lines);
    tests.into_iter().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// The result of parsing text as one test runner's listing of its tests: the lines that name tests,
/// or `None` if the text is not in that runner's format.
type Tests<'a> = Option<Vec<&'a str>>;

/// Parses the output of `pytest --collect-only -q`. Warnings can follow the ids, after a blank
/// line.
fn pytest<'a>(lines: &[&'a str]) -> Tests<'a> {
    let (last, before) = lines.split_last()?;
    let ids = before.iter().copied().take_while(|line| !line.trim().is_empty());
    (last.contains(" collected") && PYTEST_TOTAL.is_match(last)).then(|| ids.collect())
}

/// Parses the output of `ctest -N`, which has lines such as ` Test #1: name (Disabled)`.
fn ctest<'a>(lines: &[&'a str]) -> Tests<'a> {
    let name = |line: &&'a str| {
        let numbered = line.trim_start().strip_prefix("Test ")?.trim_start().strip_prefix('#')?;
        let (_, name) = numbered.split_once(": ")?;
        Some(name.strip_suffix(" (Disabled)").unwrap_or(name))
    };
    let is_listing = lines.last()?.starts_with("Total Tests: ")
        && lines.iter().any(|line| line.starts_with("Test project "));
    is_listing.then(|| lines.iter().filter_map(name).collect())
}

/// Parses the output of `dotnet test --list-tests`, which indents tests further than build
/// messages.
fn dotnet<'a>(lines: &[&'a str]) -> Tests<'a> {
    let heading = lines.iter().position(|line| *line == "The following Tests are available:")?;
    Some(lines[heading..].iter().copied().filter(|line| line.starts_with("    ")).collect())
}

/// Parses the output of `go test -list .`, which ends each package with a summary line.
fn go<'a>(lines: &[&'a str]) -> Tests<'a> {
    let is_package = |line: &&str| line.starts_with("ok  \t") || line.starts_with("?   \t");
    let tests = lines.iter().copied().filter(|line| !is_package(line));
    lines.last().is_some_and(is_package).then(|| tests.collect())
}

/// Parses the output of `cargo nextest list`: each binary and a colon, then its tests, indented.
fn nextest<'a>(lines: &[&'a str]) -> Tests<'a> {
    let is_test = |line: &&str| line.starts_with("    ");
    let is_binary = |line: &&str| line.ends_with(':') && !line.contains(' ');
    let is_listing = lines.first().is_some_and(is_binary)
        && lines.last().is_some_and(is_test)
        && lines.iter().all(|line| is_test(line) || is_binary(line));
    is_listing.then(|| lines.iter().copied().filter(is_test).collect())
}

#[cfg(test)]
mod tests {
    use super::parse_test_list;

    #[test]
    fn a_runners_own_lines_are_dropped() {
        for listing in [
            "\u{feff} a \r\n\r\nb c\r\n",
            "a\nb c\n\n=== warnings summary ===\nx.py:1\n\n2/3 tests collected (1 deselected) in 0.01s\n",
            "Test project /x\n  Test  #9: a\nCould not find executable\n  Test #10: b c (Disabled)\n\nTotal Tests: 2\n",
            "  X -> x.dll\nThe following Tests are available:\n    a\nTest run for y.dll\n    b c\n",
            "a\nok  \tx.org/m\t0.002s\nb c\n?   \tx.org/m/docs\t[no test files]\n",
            "shop:\n    a\nshop::bin/shop:\n    b c\n",
        ] {
            assert_eq!(parse_test_list(listing), ["a", "b c"], "{listing}");
        }
    }

    #[test]
    fn a_plain_list_comes_through_whole() {
        let names =
            ["a:", "# b", "ok c", "1 test collected in 0.1s", "Test #1: d", "Total Tests: 1"];
        assert_eq!(parse_test_list(&names.join("\n")), names);
    }
}
