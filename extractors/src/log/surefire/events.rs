//! The events that Surefire's lines are parsed into, before they are assigned to runs.

use super::failed_case::FailedCase;
use super::failure_summary::ListEntry;
use crate::{TestResult, Totals};

/// Something that Surefire or Maven printed about a run.
pub(super) enum Event {
    /// The `T E S T S` banner, which opens a run.
    Open { module: Option<String> },
    /// A class began.
    Start(Start),
    /// A class ended.
    Result(ClassResult),
    /// One case's result, from the tree reporter.
    Case(Box<TestResult>),
    /// A run ended.
    Total(Total),
    /// Maven ended, and with it every run.
    BuildEnd,
}

/// A `Running X` line, which starts a class. Tests and other plugins print such lines too.
pub(super) struct Start {
    pub(super) class: String,
    pub(super) confidence: Confidence,
    pub(super) line: u64,
}

/// How sure it is that a `Running` line is Surefire's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    AnyText,
    ClassName,
    /// The `Running` line names a class with its package, and no other output comes before it on
    /// the line.
    Certain,
}

/// A class's `Tests run: ..., Time elapsed: ...` line, and the failures printed under it.
pub(super) struct ClassResult {
    /// The class that the line names. Before Surefire 2.15 it names none.
    pub(super) class: Option<String>,
    pub(super) counts: Totals,
    pub(super) seconds: Option<f64>,
    pub(super) failures: Vec<FailedCase>,
    pub(super) line: u64,
}

/// The total that ends a Surefire run, and the list of failed and flaky tests above it.
pub(super) struct Total {
    pub(super) counts: Totals,
    pub(super) listed: Vec<ListEntry>,
    pub(super) line: u64,
}

/// A class's result, matched with its name and its `Running` line.
pub(super) struct Class {
    pub(super) name: String,
    pub(super) printed: ClassResult,
    /// The number of the class's `Running` line.
    pub(super) started: Option<u64>,
    /// How the name was inferred, if the result's line names no class.
    pub(super) inferred: Option<Inferred>,
    pub(super) flaky: bool,
}

/// How a class's name was inferred for a Surefire result line that names none: while several runs
/// were printing at once, or while its own run was the only one.
#[derive(Clone, Copy)]
pub(super) enum Inferred {
    AmongRuns,
    WithinRun,
}
