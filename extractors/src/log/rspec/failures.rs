//! Reads RSpec's numbered list of failures, and matches its entries to the examples.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::Verdict;
use crate::failure::FailureText;
use crate::log::TestList;
use crate::log::text_parsing::{split_indent, split_numbered, unquote};

/// The entries under `Failures:`.
#[derive(Default)]
pub(super) struct Failures {
    /// The description and text of each entry that no example has taken yet.
    entries: VecDeque<(String, FailureText)>,
    /// Whether the last entry is being printed.
    is_open: bool,
    /// Whether several lines of the example's source are being quoted.
    in_source: bool,
}

impl Failures {
    /// Reads a line under `Failures:`, and returns whether an entry is being printed.
    pub(super) fn line(&mut self, text: &str, after_blank: bool) -> bool {
        let (indent, words) = split_indent(text);
        self.in_source &= !after_blank;
        // A description with line breaks continues without indentation.
        self.is_open &= indent > 0 || !after_blank;
        if let Some((_, name)) = split_numbered(words).filter(|_| indent == 2) {
            self.entries.push_back((name.to_owned(), FailureText::default()));
            (self.is_open, self.in_source) = (true, false);
        } else if let Some((_, failure)) =
            self.entries.back_mut().filter(|_| self.is_open && indent > 0)
        {
            if !self.in_source || words.starts_with("# ") {
                failure.line(text);
            }
            self.in_source |= words == "Failure/Error:";
        }
        self.is_open
    }

    /// Returns the failure of the next example under `Failed examples:`, which are in the same
    /// order. `location` is like `./spec/a_spec.rb:12` or `'./spec/a_spec.rb[1:2]'`.
    pub(super) fn take(&mut self, location: &str, name: &str) -> Box<FailureText> {
        let entry = self.entries.pop_front().filter(|(listed, _)| listed.starts_with(name));
        let mut text = Box::new(entry.map(|(_, text)| text).unwrap_or_default());
        let location = unquote(location);
        let end = if location.ends_with(']') { location.rfind('[') } else { location.rfind(':') };
        text.set_file(&location[..end.unwrap_or(location.len())]);
        text
    }
}

/// Moves the failures of the `listed` examples to those of the same names in the `tree`.
pub(super) fn move_to_tree(listed: TestList, tree: &mut TestList) {
    let mut by_name: HashMap<_, VecDeque<_>> = HashMap::default();
    for test in listed.entries.into_iter().filter(|test| test.failure.is_some()) {
        by_name.entry(test.name.replace(' ', "")).or_default().extend(test.failure);
    }
    for test in tree.iter_mut().filter(|test| test.verdict == Some(Verdict::Failed)) {
        test.failure = by_name.get_mut(&test.name.replace(' ', "")).and_then(VecDeque::pop_front);
    }
}
