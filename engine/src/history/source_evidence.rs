//! What the source code says about a test and a build's change, as numbers and never as text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TestId;

/// The steps in which a signal is kept between 0 and 1.
const STEPS: u16 = 1000;

/// The evidence for each of a build's tests that was found in the source code.
pub type EvidenceByTest = BTreeMap<TestId, SourceEvidence>;

/// Declares [`Signal`], with each signal's name and description.
macro_rules! signals {
    ($($signal:ident, $name:literal, $about:literal;)*) => {
        /// One measure, from 0 to 1, of how closely a test's source code is tied to a change.
        ///
        /// A *match* is the BM25 score of the test's file for some words of the change, as a share
        /// of the best score among the project's test files.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Signal {
            $(#[doc = $about] $signal,)*
        }

        impl Signal {
            /// Every signal, in the order in which they are stored.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$signal),*];

            /// Returns the signal's name as a feature.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Returns one sentence that defines the signal.
            pub const fn description(self) -> &'static str {
                [$($about),*][self as usize]
            }
        }
    };
}

// Stores and datasets keep signals by position, so a new one goes last.
signals! {
    Bm25, "bm25", "The match with the identifiers and words of the diff, with 3 lines of context, by BM25 with its usual constants.";
    ChangedLines, "changed_lines_match", "The match with the words of the removed and added lines.";
    NearbyLines, "nearby_lines_match", "The match with the words within 3 lines of a change.";
    FunctionBodies, "function_body_match", "The match with the words of the changed functions.";
    FunctionNames, "function_name_match", "The match with the words in the changed functions' names.";
    Strings, "string_match", "The match with the strings on the changed lines.";
    FileNames, "file_name_match", "The match with the words in the changed files' names.";
    Calls, "calls_changed_function", "How rare a name the test uses of a changed function, or 0 if it uses none.";
    Closeness, "reference_closeness", "1 over the number of references from the test's file to a changed file, or 0 beyond 3.";
    Flow, "reference_flow", "The chance that a walk back along references from the changed files reaches the test's file, as a share of the best.";
    NameLikeness, "file_name_likeness", "The cosine similarity between the name of the test's file and that of a changed file.";
    NameInChange, "file_name_in_change", "The share of the words in the name of the test's file that are in or near the changed code.";
    BestCaseName, "best_case_name_match", "The best case_name_match in the test's file.";
    CaseText, "case_text_match", "For a case or an inner class, how well its own lines match the change, as a share of the best.";
    CaseName, "case_name_match", "For a case or an inner class, how well its name matches the change, as a share of the best.";
    CoChange, "co_change", "The share of the earlier commits to a changed file that also changed the test's file.";
    FileEdited, "source_file_edited", "1 if the change adds or edits the file that the test was found in.";
    Edited, "test_edited", "1 if the change adds or edits any of the test's own lines.";
    Added, "test_added", "1 if the change adds all of the test's own lines.";
}

/// The value of each [`Signal`] for one test in one build. It is serialized as a list of
/// thousandths.
///
/// ```
/// use failfirst_engine::history::{Signal, SourceEvidence};
///
/// let mut evidence = SourceEvidence::default();
/// evidence.set(Signal::ChangedLines, 0.25);
/// assert_eq!(evidence.get(Signal::ChangedLines), 0.25);
/// assert!(evidence.score() > SourceEvidence::default().score());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[u16; Signal::ALL.len()]")]
pub struct SourceEvidence([u16; Signal::ALL.len()]);

impl SourceEvidence {
    /// Returns a signal's value, from 0 to 1.
    pub fn get(&self, signal: Signal) -> f64 {
        f64::from(self.0[signal as usize]) / f64::from(STEPS)
    }

    /// Sets a signal's value. It is rounded to a thousandth, and kept between 0 and 1.
    pub fn set(&mut self, signal: Signal, value: f64) {
        self.0[signal as usize] = (value.clamp(0.0, 1.0) * f64::from(STEPS)).round() as u16;
    }

    /// Returns the greater value of each signal, which is the evidence for a test with several parts.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|signal| self.0[signal].max(other.0[signal])))
    }
}

impl TryFrom<[u16; Signal::ALL.len()]> for SourceEvidence {
    type Error = String;

    fn try_from(values: [u16; Signal::ALL.len()]) -> Result<Self, String> {
        match values.iter().find(|&&value| value > STEPS) {
            Some(value) => Err(format!("{value} is over {STEPS}")),
            None => Ok(Self(values)),
        }
    }
}
