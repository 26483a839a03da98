//! `dotnet test` only filters, so it gets batches. A filter passes through MSBuild and each test
//! framework, which all have escapes of their own, so it names no more than classes and methods.

use aho_corasick::AhoCorasick;
use foldhash::HashSet;

use super::batches::Batch;
use super::units::Units;
use super::{Folders, Instructions, Selection};
use crate::history::Test;

const PROPERTY: &str = "FullyQualifiedName";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    /// The start of its tests' full names.
    Class(String),
    /// Its full name, which NUnit's adapter follows with the arguments.
    Method(String),
    /// The end of a full name, from a log that names no class.
    BareMethod(String),
}

pub(super) fn instruct(selection: &Selection<'_>, _: &Folders<'_>) -> Instructions {
    let mut units = Units::of(selection, units_of);
    // A bare name may be a display name, whose test only a run of the unlisted reaches.
    units.only_listed &= !units.order.iter().any(|unit| matches!(unit, Unit::BareMethod(_)));
    spare_the_selected(&mut units);
    let batches = units.short_batches(|unit| condition(unit, true).len() + 1);
    let run = |batch: &Batch<Unit>| {
        let (units, is_negated, joint) = match batch {
            Batch::Only(units) => (units, false, "|"),
            Batch::AllBut(units) => (units, true, "&"),
        };
        let conditions: Vec<_> = units.iter().map(|unit| condition(unit, is_negated)).collect();
        if units.is_empty() { Vec::new() } else { vec!["--filter".into(), conditions.join(joint)] }
    };
    Instructions { runs: batches.iter().map(run).collect(), ..units.instructions() }
}

/// As NUnit spells a fixture or a case.
pub(super) fn full_name(test: &Test) -> Option<String> {
    match (&test.suite, &test.case) {
        (Some(suite), Some(case)) => Some(format!("{suite}.{case}")),
        (None, Some(_)) => None,
        (_, None) => Some(test.name.clone()),
    }
}

fn units_of(test: &Test) -> Vec<Unit> {
    let name = full_name(test).unwrap_or_else(|| test.name.clone());
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '+');
    let (plain, rest) = name.split_at(name.find(|c| !is_plain(c)).unwrap_or(name.len()));
    // Anything but arguments makes it a display name, which says nothing of the full name.
    if plain.is_empty() || !(rest.is_empty() || rest.trim_start().starts_with('(')) {
        return Vec::new();
    }
    let (class, method) = (Unit::Class(format!("{plain}.")), Unit::Method(plain.to_owned()));
    match (&test.suite, &test.case) {
        (Some(_), None) if rest.is_empty() => vec![class],
        _ if !plain.contains('.') => vec![Unit::BareMethod(format!(".{plain}"))],
        // A listed name may be either.
        (None, None) if rest.is_empty() => vec![method, class],
        _ => vec![method],
    }
}

fn condition(unit: &Unit, is_negated: bool) -> String {
    let (not, or) = if is_negated { ("!", "&") } else { ("", "|") };
    match unit {
        Unit::Class(part) | Unit::BareMethod(part) => format!("{PROPERTY}{not}~{part}"),
        Unit::Method(name) => format!(r"{PROPERTY}{not}={name}{or}{PROPERTY}{not}~{name}\("),
    }
}

/// A filter has no "starts with" and ignores case, so `Shop.Cart.` also matches `WebShop.Cart.Adds`.
/// Whatever may match a selected test is not excluded.
fn spare_the_selected(units: &mut Units<Unit>) {
    let text = |unit: &Unit| match unit {
        Unit::Class(part) | Unit::BareMethod(part) => part.to_lowercase(),
        Unit::Method(name) => format!("{}(", name.to_lowercase()),
    };
    if units.only_listed || units.left_out.is_empty() {
        return;
    }
    let mut spared = HashSet::default();
    match AhoCorasick::new(units.left_out.iter().map(text)) {
        Ok(excluded) => {
            let selected = super::lines(units.order.iter().map(text));
            let found = excluded.find_overlapping_iter(&selected);
            spared.extend(found.map(|found| found.pattern().as_usize()));
        }
        Err(_) => spared.extend(0..units.left_out.len()),
    }
    // A selected method of no known class may be in any class.
    let may_be_anywhere = units.order.iter().any(|unit| matches!(unit, Unit::BareMethod(_)));
    let before = units.left_out.len();
    let mut places = 0..;
    units.left_out.retain(|unit| {
        let is_matched = places.next().is_some_and(|place| spared.contains(&place));
        !(is_matched || may_be_anywhere && !matches!(unit, Unit::BareMethod(_)))
    });
    units.surplus += before - units.left_out.len();
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HOSTILE, Project, case, listed, selection, suite};
    use super::*;

    fn filters(tests: &[Test], likeliest: usize, left_out: &[Test]) -> Vec<String> {
        let given = Project::new().instruct(instruct, &selection(tests, likeliest, left_out));
        given.runs.iter().map(|run| run.join(" ").replace(PROPERTY, "N")).collect()
    }

    #[test]
    fn arguments_and_display_names_stay_out_of_a_filter() {
        let tests = [case("A.B", &format!("C({HOSTILE})")), case("A.B", HOSTILE), suite("A.D+E")];
        assert_eq!(
            filters(&tests, 3, &[listed("F(1)")]),
            [
                r"--filter N=A.B.C|N~A.B.C\(|N~A.D+E.",
                r"--filter N!=A.B.C&N!~A.B.C\(&N!~A.D+E.&N!~.F"
            ]
        );
    }

    #[test]
    fn an_exclusion_never_reaches_a_selected_test() {
        let left_out = [suite("Shop.Cart"), suite("Shop.Page")];
        assert_eq!(filters(&[suite("Webshop.Cart")], 0, &left_out), ["--filter N!~Shop.Page."]);
        assert_eq!(filters(&[listed("Adds")], 0, &left_out), [""]);
    }
}
