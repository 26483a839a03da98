//! Reads the traceback under a failure's heading.

use crate::FailureKind;
use crate::log::Test;
use crate::log::suite_headings::truncate_name;

/// The part of a failure's block that is being printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Block {
    #[default]
    Closed,
    /// The test's docstring, before the line of dashes.
    Heading,
    Traceback,
}

impl Block {
    /// Opens the block under the `heading` of a failed test, unless a subtest has had one.
    pub(super) fn open(test: &mut Test, heading: &str) -> Self {
        let kind = match heading {
            _ if test.failure.is_some() => return Self::Closed,
            _ if heading.starts_with("FAIL") => FailureKind::Assertion,
            _ if heading.starts_with("ERROR") => FailureKind::Error,
            _ => return Self::Closed,
        };
        test.failure_text().set_kind(kind);
        Self::Heading
    }

    /// Reads a line of the test's block.
    pub(super) fn line(&mut self, test: &mut Test, text: &str) {
        let is_rule = text.starts_with("-----");
        match self {
            Self::Heading if is_rule => *self = Self::Traceback,
            Self::Traceback if is_rule || matches!(text, "Stdout:" | "Stderr:") => {
                *self = Self::Closed;
            }
            Self::Traceback => {
                let file = own_file(text, truncate_name(&test.name));
                let failure = test.failure_text();
                file.into_iter().for_each(|file| failure.set_file(file));
                failure.line(text);
            }
            Self::Heading | Self::Closed => {}
        }
    }
}

/// Returns the file in `File "test_cart.py", line 3, in test_adds`, if that function is the test.
fn own_file<'a>(text: &'a str, test: &str) -> Option<&'a str> {
    let (file, rest) = text.strip_prefix("  File \"")?.split_once('"')?;
    let path = test.split([' ', '(']).next()?;
    (rest.rsplit(' ').next() == path.rsplit('.').next()).then_some(file)
}
