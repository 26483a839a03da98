//! Puts a test's strongest evidence into words, for `order --explain`.

use failfirst_engine::history::{Signal, SourceEvidence};

use crate::common::files::file_name;

/// The least value of a signal that is worth giving as a reason.
const NOTABLE: f64 = 0.5;
/// The least rarity of a function's name at which a test that has it probably calls that function.
const RARE_NAME: f64 = 0.3;
/// The least share of shared commits that is worth giving as a reason.
const OFTEN: f64 = 0.25;

/// The names behind a test's evidence. They come from the source code, so they are never stored.
#[derive(Clone, Copy)]
pub(super) struct Links<'a> {
    /// A changed function that the test names.
    pub(super) function: Option<&'a str>,
    /// The number of references to a changed file, and the name of the first file on the way.
    pub(super) reference: Option<(u32, &'a str)>,
    /// The changed file whose name is most like that of the test's file.
    pub(super) namesake: Option<&'a str>,
}

/// Returns the most direct tie between a test and the change, if it has a notable one.
pub(super) fn reason(evidence: &SourceEvidence, links: Links<'_>) -> Option<String> {
    let is = |signal| evidence.get(signal) >= NOTABLE;
    let function = links.function.filter(|_| evidence.get(Signal::Calls) >= RARE_NAME);
    let namesake = links.namesake.filter(|_| is(Signal::NameLikeness));
    Some(match (function, namesake, links.reference) {
        _ if is(Signal::Added) => "the change adds it".to_owned(),
        _ if is(Signal::Edited) => "the change edits it".to_owned(),
        (Some(function), ..) => format!("calls {function}, which changed"),
        _ if is(Signal::FileEdited) => "its file changed".to_owned(),
        _ if is(Signal::Strings) => "its file shares a string with the changed lines".to_owned(),
        (_, Some(path), _) => format!("named after {}, which changed", file_name(path)),
        _ if is(Signal::CaseText) || is(Signal::CaseName) => {
            "shares rare words with the change".to_owned()
        }
        (.., Some((1, name))) => format!("its file refers to {name}, which changed"),
        _ if is(Signal::ChangedLines) || is(Signal::FunctionBodies) => {
            "its file shares rare words with the change".to_owned()
        }
        _ if evidence.get(Signal::CoChange) >= OFTEN => {
            "its file often changes with the changed files".to_owned()
        }
        (.., Some((2, name))) => {
            format!("its file refers to {name}, which refers to a changed file")
        }
        _ => return None,
    })
}
