//! `@Nested` classes, which Surefire 3 gives a line each, before that of the class around them.
//!
//! ```text
//! Running shop.CartTest
//! Running shop.CartTest$WhenEmpty
//! Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in shop.CartTest$WhenEmpty
//! Tests run: 0, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.3 s -- in shop.CartTest
//! ```
//!
//! Each line stays a result, under the top-level class's name, and together they add up to that class.

use foldhash::HashSet;

use super::run::Class;
use super::{Start, is_packaged_class};
use crate::Totals;
use crate::log::outline::heading;

/// Classes are not nested deeper. The limit keeps the work linear.
const MAX_DEPTH: usize = 16;

/// `unended` are the classes that started and printed no line.
pub(super) fn put_under_top_level(classes: &mut [Class], unended: &[Start], total: Option<Totals>) {
    let ran =
        classes.iter().map(|class| &class.name).chain(unended.iter().map(|start| &start.class));
    let ran: HashSet<&str> = ran.map(String::as_str).collect();
    let top_level = |class: &Class| {
        let mut outer =
            class.name.match_indices('$').take(MAX_DEPTH).map(|(at, _)| &class.name[..at]);
        outer.find(|name| ran.contains(name)).map(str::to_owned)
    };
    let mut tops: Vec<Option<String>> = classes.iter().map(top_level).collect();
    let parents = parents(classes);
    // A parent's line comes after its children's.
    for (index, parent) in parents.iter().enumerate().rev() {
        if let Some(parent) = *parent {
            tops[index] =
                Some(heading(tops[parent].as_ref().unwrap_or(&classes[parent].name)).to_owned());
        }
    }
    subtract_children(classes, &parents, total);
    for (class, top) in classes.iter_mut().zip(tops) {
        let Some(top) = top else { continue };
        if class.name.starts_with(&top) {
            for case in &mut class.printed.failures {
                case.class.get_or_insert_with(|| heading(&class.name).to_owned());
            }
        }
        class.name = top;
    }
}

/// For each class, the index of the one that was running around it.
fn parents(classes: &[Class]) -> Vec<Option<usize>> {
    let mut parents = vec![None; classes.len()];
    // The classes around the current one, going backwards through the lines.
    let mut open: Vec<usize> = Vec::new();
    for (index, class) in classes.iter().enumerate().rev() {
        open.retain(|&outer| classes[outer].started.is_some_and(|line| line < class.printed.line));
        parents[index] = open.iter().rev().copied().find(|&outer| holds(&classes[outer], class));
        if open.len() < MAX_DEPTH {
            open.push(index);
        }
    }
    parents
}

/// Whether a class that ended while `outer` ran is nested in it, and did not run in another fork.
fn holds(outer: &Class, inner: &Class) -> bool {
    let is_named_inside =
        inner.name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with('$'));
    let has_display_name = !inner.name.is_empty() && !is_packaged_class(&inner.name);
    is_named_inside || has_display_name && outer.printed.counts.tests == 0
}

/// A class's time includes its children's. Its counts do too where the total says so.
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
