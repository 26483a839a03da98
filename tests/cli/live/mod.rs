//! `record`, `order` and `store merge`.

mod as_replay;
#[cfg(unix)]
mod launch;
mod long;
mod order;
mod record;
mod separate_runs;
mod subsets;

use crate::support::Sandbox;

/// A JUnit report with a case for each word. `B!` fails, `B=3` takes 3 s, and `B?` is skipped.
/// `s/B` is in the suite `s`, and the others are in none.
fn junit(cases: &str) -> String {
    let case = |word: &str| {
        let bare = word.trim_end_matches(['!', '?']);
        let (name, seconds) = bare.split_once('=').unwrap_or((bare, "1"));
        let (suite, name) = name.split_once('/').unwrap_or(("", name));
        let inner = match &word[bare.len()..] {
            "!" => "<failure/>",
            "?" => "<skipped/>",
            _ => "",
        };
        format!(
            r#"<testcase classname="{suite}" name="{name}" time="{seconds}">{inner}</testcase>"#
        )
    };
    format!("<testsuite>{}</testsuite>", String::from_iter(cases.split(' ').map(case)))
}

impl Sandbox {
    fn record(&self, cases: &str, options: &str) -> &Self {
        self.write("report.xml", junit(cases)).run(&format!("record report.xml {options}"));
        self
    }

    /// Records builds from 1, of the variant `x`.
    fn with_builds(builds: &[&str]) -> Self {
        let sandbox = Self::new();
        for (cases, build) in builds.iter().zip(1..) {
            sandbox.record(cases, &format!("--variant x --build {build}"));
        }
        sandbox
    }

    /// The order, on one line.
    fn order(&self, options: &str) -> String {
        Vec::from_iter(self.run(&format!("order {options}")).0.lines()).join(" ")
    }

    fn listing(&self, tests: &str) -> &Self {
        self.write("tests.txt", tests.replace(' ', "\n"))
    }
}

fn sorted(order: &str) -> String {
    let mut tests = Vec::from_iter(order.split_whitespace());
    tests.sort_unstable();
    tests.join(" ")
}
