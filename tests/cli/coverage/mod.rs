//! Tests of per-test coverage: reading it, storing it, and using it to order, select and blame.

mod blame_failure_on_commit;
mod formats;
mod orders;
mod real_tools;
mod reuse_stored_coverage;
mod select;

use git2::Oid;

use crate::git_repository::Code;
use crate::support::*;

/// Builds an LCOV report with another machine's paths, from words such as `A:cart:1-3,9`: a test, a
/// file in `src` and its lines. The test `-` means code that ran outside any test.
fn lcov(sections: &str) -> String {
    let section = |word: &str| {
        let [test, file, lines] = word.split(':').collect::<Vec<_>>()[..] else { panic!("{word}") };
        let test = if test == "-" { String::new() } else { format!("a.{test}") };
        let lines = lines.split(',').flat_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            first.parse::<u32>().unwrap()..=last.parse().unwrap()
        });
        let hits: String = lines.map(|line| format!("DA:{line},1\n")).collect();
        format!("TN:{test}\nSF:/home/ci/shop/src/{file}.c\n{hits}end_of_record\n")
    };
    sections.split_whitespace().map(section).collect()
}

/// Returns a source file of 100 lines, of which those in `edited` are changed, after `above` extra
/// lines.
fn source(name: &str, above: usize, edited: &[usize]) -> String {
    let line =
        |line| format!("{name} {line}{}\n", if edited.contains(&line) { " edited" } else { "" });
    "// new\n".repeat(above) + &(1..=100).map(line).collect::<String>()
}

/// The coverage of the sample project. From largest to smallest, its tests are Big, Tax, Cart and
/// Coupon.
const SHOP: &str = "Big:tax:1-90 Tax:tax:61-100 Cart:cart:11-40 Coupon:cart:51-60 -:cart:1-2";
const PASSING: &str = "Big Cart Coupon Tax";

/// A checkout of a small sample project, at the root of a sandbox.
struct Shop {
    sandbox: Sandbox,
    code: Code,
    first: Oid,
}

impl std::ops::Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Shop {
    /// Creates the project, with its coverage in `lcov.info` and nothing recorded.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let code = Code::new(sandbox.path(""));
        let cart = source("cart", 0, &[]);
        let tax = source("tax", 0, &[]);
        let files = [
            ("src/cart.c", &*cart),
            ("src/tax.c", &tax),
            ("src/idle.c", "idle"),
            ("README", "a shop"),
        ];
        let first = code.commit(&[], &files);
        code.check_out(first);
        sandbox.write(".git/info/exclude", "/*.*\n/logs\n/other\n").write("lcov.info", lcov(SHOP));
        Self { sandbox, code, first }
    }

    /// Creates the project, and records its first build with coverage.
    fn measured() -> Self {
        let shop = Self::new();
        shop.built(PASSING, "--build 1 --coverage lcov.info");
        shop
    }

    /// Records a build with these Maven results.
    fn built(&self, classes: &str, options: &str) -> (String, String) {
        self.write("run.log", maven(classes)).run(&format!("record run.log {options}"))
    }

    /// Commits these files on top of the checkout, and checks out the new commit.
    fn push(&self, files: &[(&str, &str)]) -> Oid {
        let commit = self.code.commit(&[self.code.git.head().unwrap().target().unwrap()], files);
        self.code.check_out(commit);
        commit
    }

    fn edit_cart(&self, above: usize, edited: &[usize]) -> Oid {
        self.push(&[("src/cart.c", &source("cart", above, edited))])
    }
}

impl Sandbox {
    /// Runs a command, and returns the tests that it lists, without their package.
    fn listed(&self, line: &str) -> String {
        self.run(line)
            .0
            .lines()
            .map(|test| test.trim_start_matches("a."))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Runs a command, and asserts that its messages contain `phrase`.
    fn says(&self, line: &str, phrase: &str) {
        let (_, messages) = self.run(line);
        assert!(messages.contains(phrase), "{messages}");
    }
}
