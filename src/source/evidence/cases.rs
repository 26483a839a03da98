//! Compares the single cases in a test file with a change.

use std::ops::Range;

use foldhash::HashMap;

use super::changed_text::{ChangedText, touches};
use super::text_match::TextMatcher;
use crate::source::index::declarations::{Declaration, declarations};
use crate::source::index::terms::{self, Term};

/// The number of distinct words at which a case's match starts to be discounted for its length.
const TYPICAL_WORDS: f64 = 40.0;

/// How one case, or the best of a group of them, matches a change.
#[derive(Clone, Copy, Default)]
pub(super) struct CaseMatch {
    pub(super) text: f64,
    pub(super) name: f64,
    /// The rarest changed function that the case names.
    pub(super) calls: Option<Term>,
    pub(super) is_edited: bool,
    pub(super) is_added: bool,
}

/// The matches of what one file declares.
#[derive(Default)]
pub(super) struct FileCases {
    /// Each declaration's match, by the term of its name.
    pub(super) by_name: HashMap<Term, CaseMatch>,
    pub(super) best: CaseMatch,
}

/// Matches cases against one change.
pub(super) struct CaseMatcher<'a> {
    changed: &'a ChangedText,
    matcher: &'a TextMatcher,
    /// The rarity of each word of the changed lines, and of the changed functions' names.
    weights: HashMap<Term, f64>,
}

impl<'a> CaseMatcher<'a> {
    pub(super) fn new(changed: &'a ChangedText, matcher: &'a TextMatcher) -> Self {
        let words = changed.lines.iter().chain(&changed.function_names);
        Self {
            changed,
            matcher,
            weights: words.map(|&word| (word, matcher.rarity(word))).collect(),
        }
    }

    /// Matches the declarations in a file's text. `edits` are the lines that the change gave it.
    pub(super) fn match_file(&self, text: &str, edits: &[Range<u32>]) -> FileCases {
        let mut cases = FileCases::default();
        // Going backwards, a group comes after its members, which are still on the stack.
        let mut members: Vec<(u32, CaseMatch)> = Vec::new();
        for declaration in declarations(text).iter().rev() {
            let Range { start, end } = declaration.lines;
            let mut own = if declaration.is_group {
                CaseMatch::default()
            } else {
                self.match_case(declaration)
            };
            while let Some((_, member)) = members.pop_if(|&mut (line, _)| line < end) {
                own = self.best_of(own, member);
            }
            own.is_edited = touches(edits, &declaration.lines);
            // A diff may give a new case's last line, such as a bracket, to the case before it.
            own.is_added = own.is_edited
                && edits.iter().any(|edit| edit.start <= start && edit.end + 1 >= end);
            members.push((start, own));
            let namesakes = cases.by_name.entry(terms::declaration(declaration.name)).or_default();
            *namesakes = self.best_of(*namesakes, own);
            cases.best = self.best_of(cases.best, own);
        }
        cases
    }

    fn match_case(&self, case: &Declaration<'_>) -> CaseMatch {
        let weight =
            |words: &[Term]| words.iter().filter_map(|word| self.weights.get(word)).sum::<f64>();
        let words = terms::distinct(terms::words(case.text));
        let identifiers = terms::identifiers(case.text).map(terms::identifier);
        CaseMatch {
            text: weight(&words) / (1.0 + words.len() as f64 / TYPICAL_WORDS).sqrt(),
            name: weight(&terms::distinct(terms::words(case.name))),
            calls: self
                .rarest(identifiers.filter(|name| self.changed.functions.contains_key(name))),
            ..CaseMatch::default()
        }
    }

    /// Returns the function that the fewest files name.
    fn rarest(&self, functions: impl Iterator<Item = Term>) -> Option<Term> {
        functions
            .max_by(|&one, &other| self.matcher.rarity(one).total_cmp(&self.matcher.rarity(other)))
    }

    pub(super) fn best_of(&self, one: CaseMatch, other: CaseMatch) -> CaseMatch {
        CaseMatch {
            text: one.text.max(other.text),
            name: one.name.max(other.name),
            calls: self.rarest(one.calls.into_iter().chain(other.calls)),
            is_edited: one.is_edited || other.is_edited,
            is_added: one.is_added || other.is_added,
        }
    }
}
