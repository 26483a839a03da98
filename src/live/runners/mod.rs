//! Translates an order and a selection of tests into the arguments and files of each test runner.
//!
//! A [`Runner`] turns a [`Selection`] into a [`RunSetup`] for exactly one start of the runner, so
//! that the reports it writes are complete. This module starts no tests and writes no files;
//! `launch` does. To add a runner, write a file here and list it in [`RUNNERS`]. `plugins/` holds
//! the code that is loaded into runners.
//!
//! No test may be lost. So unwanted tests are excluded by name, which lets new tests run. A runner
//! also spells a name the same way to include it and to exclude it, so a test whose name matches
//! nothing still runs, in the one shard that runs new tests.

mod command_and_file_edits;
mod ctest;
mod dotnet;
mod find_sources_and_reports;
mod go;
mod go_arguments;
mod include_exclude_lists;
mod invocation_context;
mod jest;
mod junit5;
mod jvm;
mod maven_pom;
mod nextest;
mod nunit;
mod nunit2;
mod pytest;
mod runner;
mod surefire;
#[cfg(test)]
mod test_helpers;
mod test_list;
mod test_lookup;
mod test_names;
mod tests_to_run;
mod xml_tree;

pub use command_and_file_edits::{Reordering, RunSetup};
pub use invocation_context::RunContext;
pub use runner::{OUTCOME_FILE, ResultSource, Runner, RunnerOptions};
pub use test_list::parse_test_list;
pub use test_lookup::TestLookup;
pub use tests_to_run::{RunMode, Selection};

/// Every test runner that `--format` can name.
pub const RUNNERS: &[Runner] = &[
    surefire::RUNNER,
    junit5::RUNNER,
    nunit::RUNNER,
    nunit2::RUNNER,
    dotnet::RUNNER,
    ctest::RUNNER,
    pytest::RUNNER,
    nextest::RUNNER,
    jest::RUNNER,
    go::RUNNER,
];

impl Runner {
    /// Returns the runner with this `--format` name, ignoring case.
    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name.eq_ignore_ascii_case(name))
    }
}

#[cfg(test)]
mod tests {
    use super::test_helpers::{Project, case, selection};
    use super::*;

    #[test]
    fn the_usual_run_of_every_test_is_the_plain_command() {
        let tests = [case("a.B", "TestC")];
        for runner in RUNNERS {
            let usual = Selection { mode: RunMode::Usual, ..selection(&tests, &[]) };
            let setup = Project::new().prepare(runner, &usual);
            assert!(setup.arguments.is_empty() && setup.files.is_empty(), "{}", runner.name);
        }
    }

    #[test]
    fn ten_thousand_tests_fit_on_a_command_line() {
        let test = |n| case(&format!("org.example.shop.Cart{n}Test"), &format!("TestAddsItem{n}"));
        let tests: Vec<_> = (0..20_000).map(test).collect();
        for (runner, only_listed) in RUNNERS.iter().flat_map(|r| [(r, false), (r, true)]) {
            let half = Selection { only_listed, ..selection(&tests[..10_000], &tests[10_000..]) };
            let length = Project::new().prepare(runner, &half).arguments.join(" ").len();
            assert!(
                length < include_exclude_lists::MAX_FILTER_BYTES + 1000,
                "{}: {length}",
                runner.name
            );
        }
    }

    #[test]
    fn a_unit_is_its_own_unit() {
        for runner in RUNNERS {
            let unit = (runner.unit_of)(&case("shop.cart.CartTest", "TestAdds")).unwrap();
            assert_eq!(runner.unit_name(&unit), unit.name, "{}", runner.name);
        }
    }

    #[test]
    fn our_arguments_go_before_those_for_the_tests() {
        for (command, end) in [("cargo nextest run -- x", Some(3)), ("sudo -- nextest run", None)] {
            let project = Project::new().started_by(command);
            let setup = project.prepare(&nextest::RUNNER, &selection(&[case("shop", "a")], &[]));
            assert_eq!(setup.insert_before, end, "{command}");
        }
    }
}
