//! The weights that turn a test's source evidence into one score, which are the same for every
//! project.

use crate::history::{Signal, SourceEvidence};

/// Each signal's weight, as `cargo bench --bench fit_source_model` fits it to real faults.
const FITTED: &[(Signal, f64)] = &[
    (Signal::ChangedLines, 1.12),
    (Signal::NearbyLines, 0.75),
    (Signal::FunctionBodies, 0.92),
    (Signal::FunctionNames, 0.49),
    (Signal::Strings, 1.34),
    (Signal::FileNames, 0.82),
    (Signal::Calls, 0.60),
    (Signal::Closeness, 0.66),
    (Signal::Flow, 0.83),
    (Signal::NameLikeness, 1.07),
    (Signal::NameInChange, 1.24),
    (Signal::BestCaseName, 1.80),
    (Signal::CaseText, 2.18),
    (Signal::CaseName, 1.48),
    (Signal::CoChange, 1.12),
];

/// The weights that are set by judgement, since none of those faults edits a test.
const JUDGED: &[(Signal, f64)] = &[(Signal::FileEdited, 2.0), (Signal::Edited, 3.0)];

impl SourceEvidence {
    /// Returns the test's score. If a change breaks one of a job's tests, each one's chance of being
    /// that test is in proportion to `exp(score)`.
    pub fn score(&self) -> f64 {
        FITTED.iter().chain(JUDGED).map(|&(signal, weight)| weight * self.get(signal)).sum()
    }
}
