//! `failfirst select` picks the tests for a code change from coverage, and then orders them as
//! `order` does.

use failfirst_engine::coverage::Objectives;

use super::options::policies_help;
use super::order;

/// The part of `select --help` that lists the objectives by which tests can be picked.
pub(super) const OBJECTIVES: &str = "Objectives:
  change    the most tests that run a changed line
  ddu       the greatest diagnosability: density, diversity and uniqueness
  coverage  the most methods of the changed files
  failures  the most past failures
  duration  the least expected time
  tests     the fewest tests";

const EXAMPLES: &str = "Examples:\n  failfirst select --base main --format pytest -- pytest\n  \
    failfirst select --coverage lcov.info --objectives failures,ddu --json";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = format!("{OBJECTIVES}\n\n{}\n\n{EXAMPLES}", policies_help()))]
pub(super) struct Args {
    /// The objectives to trade against each other, in order of preference
    #[arg(long, value_name = "A,B", default_value = Objectives::DEFAULT)]
    pub(super) objectives: Objectives,
    #[command(flatten)]
    pub(super) order: order::Args,
}
