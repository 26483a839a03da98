//! Reads the lines that junit-interface and ScalaCheck log for each test.

use crate::Verdict::{Failed, Passed, Skipped};
use crate::log::TestList;
use crate::log::text_parsing::{FastSplit, is_dotted_name, join_name, parse_seconds};

/// Reads a line such as `Test org.example.CartTest.adds started`, and returns `None` if it is not
/// one. A test that has started counts as passed until a line says otherwise.
pub(super) fn read(text: &str, line: u64, tests: &mut TestList) -> Option<()> {
    let rest = text.strip_prefix("Test ")?;
    let timed = rest.cut_last(", took ").map(|(rest, time)| (rest, parse_seconds(time)));
    let (rest, seconds) = timed.unwrap_or((rest, None));
    if let Some(assumed) = rest.strip_prefix("assumption in test ") {
        let name = test_name(assumed.cut(" failed: ")?.0)?;
        tests.merge_mention(&name, Skipped, line).verdict = Some(Skipped);
    } else if let Some((name, message)) = rest.cut(" failed: ") {
        let test = tests.merge_mention(&test_name(name)?, Failed, line);
        test.seconds = seconds;
        test.failure_text().line(message);
    } else {
        let (name, event) = rest.rsplit_once(' ')?;
        let name = test_name(name)?;
        match event {
            "started" => _ = tests.add(&name, Some(Passed), line),
            "ignored" => _ = tests.add(&name, Some(Skipped), line),
            "finished" => tests.find(&name)?.seconds = seconds,
            _ => return None,
        }
    }
    Some(())
}

/// Reads `+ Cart.adds: OK, passed 100 tests.` or `! Cart.adds: Falsified after 2 passed tests.`
pub(super) fn read_property(text: &str, line: u64, tests: &mut TestList) -> Option<()> {
    let (name, verdict) = match text.split_at_checked(2)? {
        ("+ ", rest) => (rest.cut_last(": OK, p")?.0, Passed),
        ("! ", rest) => {
            let outcomes = [": Falsified after ", ": Exception raised on ", ": Gave up after "];
            (outcomes.iter().find_map(|outcome| rest.cut_last(outcome))?.0, Failed)
        }
        _ => return None,
    };
    let (suite, case) = name.split_once('.')?;
    tests.add(&join_name(suite, case), Some(verdict), line);
    Some(())
}

/// Splits `org.example.CartTest.adds[1.5]` at the last dot before any parameters. JUnit 5's
/// interface has a `#` there.
fn test_name(text: &str) -> Option<String> {
    let plain = text.split(['[', '(', ' ']).next()?;
    let at = plain.find('#').or_else(|| plain.rfind('.'))?;
    is_dotted_name(&text[..at]).then(|| join_name(&text[..at], &text[at + 1..]))
}
