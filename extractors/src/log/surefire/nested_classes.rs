//! Handles `@Nested` classes, for each of which Surefire 3 prints a line before the outer class's.
//!
//! ```text
//! Running shop.CartTest
//! Running shop.CartTest$WhenEmpty
//! Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in shop.CartTest$WhenEmpty
//! Tests run: 0, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.3 s -- in shop.CartTest
//! ```
//!
//! Each line stays a result, and together they add up to the top-level class. A display name does
//! not identify that class, so its line gets the name of the class around it.

use foldhash::HashSet;

use super::events::Class;
use super::is_packaged_class;
use crate::log::suite_headings::truncate_name;
use crate::{TestResult, Totals, Verdict};

/// The deepest nesting of classes that is followed. The limit keeps the work linear.
const MAX_DEPTH: usize = 16;

/// Subtracts the time and counts of `@Nested` classes from their outer classes, so that nothing
/// counts twice. A nested class that is printed under a display name takes its outer class's name.
pub(super) fn separate_nested(classes: &mut [Class], total: Option<Totals>) {
    let parents = parents(classes);
    subtract_children(classes, &parents, total);
    // A parent's line comes after its children's.
    for (index, parent) in parents.iter().enumerate().rev() {
        if let Some(parent) = *parent
            && !is_named_inside(&classes[parent], &classes[index])
        {
            classes[index].name = truncate_name(&classes[parent].name).to_owned();
        }
    }
}

/// Marks a class's result that counts no test as passed, not skipped, if other results of the same
/// top-level class ran tests, as when all its tests are in `@Nested` classes.
pub(super) fn pass_empty_lines(results: &mut [TestResult]) {
    if results.iter().all(|line| line.count > 0) {
        return;
    }
    let top_level = |line: &TestResult| line.suite.split('$').next().unwrap_or_default().to_owned();
    let ran = results.iter().filter(|line| line.verdict != Verdict::Skipped);
    let ran: HashSet<String> = ran.map(top_level).collect();
    for line in results.iter_mut().filter(|line| line.count == 0 && ran.contains(&top_level(line)))
    {
        line.verdict = line.verdict.max(Verdict::Passed);
    }
}

/// Returns, for each class, the index of the class that it is nested in.
fn parents(classes: &[Class]) -> Vec<Option<usize>> {
    let mut parents = vec![None; classes.len()];
    // The classes around the current one, going backwards through the lines.
    let mut open: Vec<usize> = Vec::new();
    for (index, class) in classes.iter().enumerate().rev() {
        open.retain(|&outer| classes[outer].started.is_some_and(|line| line < class.printed.line));
        parents[index] = open.iter().rev().copied().find(|&outer| encloses(&classes[outer], class));
        if open.len() < MAX_DEPTH {
            open.push(index);
        }
    }
    parents
}

/// Returns whether a class that ended while `outer` ran is nested in it, and did not run in another
/// fork.
fn encloses(outer: &Class, inner: &Class) -> bool {
    let has_display_name = !inner.name.is_empty() && !is_packaged_class(&inner.name);
    is_named_inside(outer, inner) || has_display_name && outer.printed.counts.tests == 0
}

fn is_named_inside(outer: &Class, inner: &Class) -> bool {
    inner.name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with('$'))
}

/// Subtracts each nested class's time from its outer class's. If the total shows that outer classes
/// count their nested tests too, moves those counts and failures to the outer class.
fn subtract_children(classes: &mut [Class], parents: &[Option<usize>], total: Option<Totals>) {
    let outermost = classes.iter().zip(parents).filter(|(_, parent)| parent.is_none());
    let outermost_tests: u64 = outermost.map(|(class, _)| class.printed.counts.tests).sum();
    let counts_include = total.is_some_and(|total| total.tests == outermost_tests);
    for (index, parent) in parents.iter().enumerate().rev() {
        let Some(parent) = *parent else { continue };
        let Ok([child, parent]) = classes.get_disjoint_mut([index, parent]) else { continue };
        if let Some((whole, part)) = parent.printed.seconds.as_mut().zip(child.printed.seconds) {
            *whole = ((*whole - part).max(0.0) * 1000.0).round() / 1000.0;
        }
        if counts_include {
            child.printed.counts = Totals::default();
            parent.printed.failures.append(&mut child.printed.failures);
        }
    }
}
