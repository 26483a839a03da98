//! Extracts test results from console logs, in one streaming pass.
//!
//! `line_scanner` splits the input into lines and strips the `ci_decorations` from each.
//! `line_prefixes` strips the prefixes that it finds, and sorts the lines into `streams`. The
//! `prefilter` finds the few lines that match some parser's trigger (a cheap text pattern), and
//! `dispatch` passes those to the parsers in [`FORMATS`], one for each runner's output. Most
//! parsers collect a run's tests in a `result_collector`, and all write finished runs to the shared
//! `parser_output`. `job` reads the job's own configuration from the same lines.
//!
//! Three words recur. A *run* is one execution of a runner. Its *closing total* is the count of
//! tests that the runner prints at the end. Text is *glued* to a line when earlier output had no
//! line feed, so that the runner's line does not start in the first column.

mod ant;
mod cargo;
mod chunked_line_reader;
mod ci_decorations;
mod command_retries;
mod ctest;
mod discarded_run_markers;
mod dispatch;
mod duplicate_runs;
mod failed_test_reruns;
mod go;
mod gradle;
mod gtest;
mod jest;
mod job;
mod lazy_regex;
mod line_prefixes;
mod line_scanner;
mod minitest;
mod mocha;
mod nested_runs;
mod nunit;
mod parser;
mod parser_output;
mod partial_test_result;
mod prefilter;
mod prefix_grammar;
mod prefix_trial;
mod progress_dots;
mod pytest;
mod result_collector;
mod rspec;
mod service_notices;
mod streams;
mod suite_headings;
mod surefire;
mod text_parsing;
mod unittest;
mod vstest;
mod wrapper_commands;
mod xunit;

pub use discarded_run_markers::{RUN_BEGINS, RUN_DISCARDED};
pub use job::is_travis_variant_key;
use lazy_regex::pattern;
pub(crate) use line_scanner::read;
use parser::{Format, Interest, Line, Parser};
use parser_output::{ClosingTotal, Output};
use partial_test_result::Test;
use prefilter::Trigger;
use result_collector::TestList;

/// The supported log formats. Runners that wrap others come first, since the first parser to claim
/// a line keeps it.
const FORMATS: &[Format] = &[
    ctest::FORMAT,
    cargo::NEXTEST,
    pytest::FORMAT,
    jest::FORMAT,
    surefire::FORMAT,
    gradle::FORMAT,
    ant::FORMAT,
    cargo::LIBTEST,
    go::TEXT,
    go::JSON,
    unittest::FORMAT,
    gtest::FORMAT,
    vstest::FORMAT,
    xunit::FORMAT,
    nunit::V2,
    nunit::V3,
    mocha::FORMAT,
    rspec::FORMAT,
    minitest::FORMAT,
    progress_dots::FORMAT,
];
