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
mod exunit;
mod failed_test_reruns;
mod failure_list;
mod go;
mod gradle;
mod gtest;
mod jasmine;
mod jest;
mod job;
mod junit_text;
mod karma;
mod lazy_regex;
mod line_ends;
mod line_prefixes;
mod line_scanner;
mod minitest;
mod mocha;
mod nested_runs;
mod nunit;
mod parser;
mod parser_output;
mod partial_test_result;
mod phpunit;
mod prefilter;
mod prefix_grammar;
mod prefix_trial;
mod progress_dots;
mod pytest;
mod result_collector;
mod rspec;
mod sbt;
mod service_notices;
mod streams;
mod suite_headings;
mod surefire;
mod tap;
mod text_parsing;
mod totals_only;
mod unittest;
mod vitest;
mod vstest;
mod wrapper_commands;
mod xctest;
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
    vitest::FORMAT,
    tap::PROVE,
    tap::NODE_SPEC,
    xctest::FORMAT,
    karma::FORMAT,
    mocha::FORMAT,
    rspec::FORMAT,
    minitest::FORMAT,
    phpunit::FORMAT,
    junit_text::FORMAT,
    sbt::FORMAT,
    jasmine::FORMAT,
    exunit::FORMAT,
    totals_only::FORMAT,
    // These come last, since they check whether another parser has counted their tests.
    tap::STREAM,
    progress_dots::FORMAT,
];
