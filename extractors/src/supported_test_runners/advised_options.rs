//! Recognizes, in a command, the options that a runner's advice names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// An option that a runner's advice names.
pub(super) struct AdvisedOption {
    pub(super) runner: &'static str,
    /// The part of the runner's advice that the option makes needless.
    pub(super) advice: &'static str,
    /// The programs that take the option. Empty if no other runner has an option so spelled.
    programs: &'static [&'static str],
    /// The ways to give the option, with a space for any `=`. A final `*` matches any text.
    spellings: &'static [&'static str],
}

type Words = &'static [&'static str];

const fn option(
    runner: &'static str,
    advice: &'static str,
    programs: Words,
    spellings: Words,
) -> AdvisedOption {
    AdvisedOption { runner, advice, programs, spellings }
}

const PYTEST: Words = &["pytest", "py.test"];
const UNITTEST: Words = &["unittest", "nosetests", "nose2"];
const MOCHA: Words = &["mocha", "_mocha"];

#[rustfmt::skip]
pub(super) const OPTIONS: &[AdvisedOption] = &[
    option("maven", "-Dsurefire.printSummary=true", &[], &["-Dsurefire.printSummary true"]),
    option("ctest", "--output-junit report.xml", &[], &["--output-junit"]),
    option("nunit", "--labels=After, or -labels in NUnit 2", &["nunit*"], &["--labels*", "-labels"]),
    option("pytest", "-vv", PYTEST, &["-vv*", "-svv*", "-xvv*", "-v -v", "--verbose --verbose"]),
    option("pytest", "--durations=0", PYTEST, &["--durations 0"]),
    option("pytest", "--junitxml=report.xml", &[], &["--junitxml", "--junit-xml"]),
    option("unittest", "-v", UNITTEST, &["-v", "-vv*", "--verbose", "--verbosity 2"]),
    option("unittest", "python -m xmlrunner", &[], &["-m xmlrunner"]),
    option("dotnet", r#"--logger "console;verbosity=normal""#, &["dotnet"], &["console;verbosity normal", "console;verbosity detailed"]),
    option("dotnet", "--logger trx", &["dotnet"], &["--logger trx*", "-l trx*", "--logger:trx*", "-l:trx*"]),
    option("xunit", "-verbose", &["xunit*"], &["-verbose"]),
    option("xunit", "-xml report.xml", &["xunit*"], &["-xml"]),
    option("gtest", "--gtest_output=xml", &[], &["--gtest_output xml*"]),
    option("go", "go test -v", &["go test", "gotestsum"], &["-v", "-test.v"]),
    option("go", "gotestsum --junitfile report.xml", &[], &["--junitfile"]),
    option("jest", "--verbose", &["jest", "jest.js", "react-scripts"], &["--verbose"]),
    option("jest", "--reporters=jest-junit", &[], &["--reporters jest-junit"]),
    option("mocha", "--reporter spec", MOCHA, &["--reporter spec", "-R spec"]),
    option("mocha", "--reporter xunit", MOCHA, &["--reporter xunit", "-R xunit"]),
    option("rspec", "--format documentation", &["rspec"], &["--format d*", "-f d*", "-fd*"]),
    option("rspec", "--format RspecJunitFormatter", &[], &["RspecJunitFormatter"]),
    option("minitest", "--verbose", &["rake", "rails", "ruby"], &["--verbose", "TESTOPTS -v", "test -v"]),
    option("vitest", "--reporter=verbose", &["vitest"], &["--reporter verbose"]),
    option("vitest", "--reporter=junit", &["vitest"], &["--reporter junit"]),
    option("node", "--test-reporter=spec", &[], &["--test-reporter spec"]),
    option("node", "--test-reporter=junit", &[], &["--test-reporter junit"]),
    option("prove", "--formatter TAP::Formatter::JUnit", &[], &["TAP::Formatter::JUnit"]),
    option("karma", "--reporters spec", &["karma"], &["--reporters spec*"]),
    option("phpunit", "--testdox", &[], &["--testdox"]),
    option("phpunit", "--log-junit report.xml", &[], &["--log-junit"]),
    option("scalatest", "-u FOLDER", &["org.scalatest.tools.Runner"], &["-u"]),
    option("xctest", "xcpretty --report junit", &["xcpretty"], &["--report junit", "-r junit"]),
    option("xctest", "--xunit-output", &[], &["--xunit-output"]),
];

impl AdvisedOption {
    /// Returns the option as `JobFacts::given_options` has it.
    pub(super) fn label(&self) -> String {
        format!("{} {}", self.runner, self.advice)
    }

    fn is_in(&self, words: &[&str]) -> bool {
        let is_at =
            |at: usize, phrases: Words| phrases.iter().any(|p| starts_with(&words[at..], p));
        let program = match self.programs {
            [] => Some(0),
            programs => (0..words.len()).find(|&at| is_at(at, programs)),
        };
        program.is_some_and(|program| (program..words.len()).any(|at| is_at(at, self.spellings)))
    }
}

/// Finds a word without which each of [`OPTIONS`] cannot be given. Few commands have any.
static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let programs = OPTIONS.iter().flat_map(|option| option.programs);
    let unique = OPTIONS.iter().filter(|option| option.programs.is_empty());
    let spellings = unique.flat_map(|option| option.spellings);
    let longest_words = spellings.filter_map(|text| text.split(' ').max_by_key(|word| word.len()));
    let keywords = programs.map(|name| name.trim_end_matches('*')).chain(longest_words);
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(keywords).expect("a few short words")
});

/// Adds to `given` the label of each advised option that a shell command gives to its runner.
pub(crate) fn add_advised_options(command: &str, given: &mut BTreeSet<String>) {
    if !command.contains('-') || !KEYWORDS.is_match(command) {
        return;
    }
    let words = command.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty());
    // A program may be given by its path.
    let words: Vec<&str> =
        words.map(|word| word.rsplit(['/', '\\']).next().unwrap_or(word)).collect();
    let parts =
        words.split_inclusive(|word| matches!(*word, "&&" | "||" | "|") || word.ends_with(';'));
    let found = parts.flat_map(|part| OPTIONS.iter().filter(move |option| option.is_in(part)));
    given.extend(found.map(AdvisedOption::label));
}

/// Returns whether `words` start with those of `phrase`.
fn starts_with(words: &[&str], phrase: &str) -> bool {
    // Nearly every comparison ends here.
    if words[0].as_bytes().first() != phrase.as_bytes().first() {
        return false;
    }
    let mut words = words.iter().map(|word| word.trim_end_matches(';'));
    phrase.split(' ').all(|expected| {
        words.next().is_some_and(|word| match expected.strip_suffix('*') {
            Some(start) => word.starts_with(start),
            None => word == expected,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::OPTIONS;
    use crate::Runner;

    #[test]
    fn each_option_is_in_its_runner_s_advice_until_it_is_given() {
        for option in OPTIONS {
            let runner = Runner::by_name(option.runner).unwrap();
            assert!(runner.remedy(&[].into()).contains(option.advice), "{}", option.label());
            let remedy = runner.remedy(&[option.label()].into());
            assert!(!remedy.contains(option.advice), "{remedy}");
        }
    }
}
