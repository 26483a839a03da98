//! Per-test coverage: its formats, its memory, and the orders, selections and blame that come of it.

mod blame;
mod formats;
mod memory;
mod orders;
mod real;
mod select;

use git2::Oid;

use crate::code::Code;
use crate::support::*;

/// LCOV as another machine wrote it, from words such as `A:cart:1-3,9`: a test, a file in `src` and
/// its lines. `-` is no test.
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

/// A file of 100 lines below `above` new ones, in which some lines differ.
fn source(name: &str, above: usize, edited: &[usize]) -> String {
    let line =
        |line| format!("{name} {line}{}\n", if edited.contains(&line) { " edited" } else { "" });
    "// new\n".repeat(above) + &(1..=100).map(line).collect::<String>()
}

/// By size the order is Big, Tax, Cart, Coupon.
const SHOP: &str = "Big:tax:1-90 Tax:tax:61-100 Cart:cart:11-40 Coupon:cart:51-60 -:cart:1-2";
const PASSING: &str = "Big Cart Coupon Tax";

/// A checkout, at the root of a sandbox.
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
    /// Its coverage lies in `lcov.info`.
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

    /// With its first build and its coverage in the store.
    fn measured() -> Self {
        let shop = Self::new();
        shop.built(PASSING, "--build 1 --coverage lcov.info");
        shop
    }

    fn built(&self, classes: &str, options: &str) -> (String, String) {
        self.write("run.log", maven(classes)).run(&format!("record run.log {options}"))
    }

    /// Commits these files on top of the checkout, and checks that out.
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
    /// The tests that a command lists, without their package.
    fn listed(&self, line: &str) -> String {
        self.run(line)
            .0
            .lines()
            .map(|test| test.trim_start_matches("a."))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn says(&self, line: &str, phrase: &str) {
        let (_, messages) = self.run(line);
        assert!(messages.contains(phrase), "{messages}");
    }
}
