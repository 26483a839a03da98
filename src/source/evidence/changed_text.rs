//! The words of a change: those of its lines, and of the functions and files that they are in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use failfirst_engine::history::{ChangedFile, FileStatus, Hunk};

use super::Comparison;
use crate::source::index::LARGEST_SOURCE;
use crate::source::index::declarations::declarations;
use crate::source::index::file_roles::{Content, is_named_as_test, is_skipped_folder, module_name};
use crate::source::index::terms::{self, Term};

/// How many lines on each side of a hunk count as near it.
const CONTEXT_LINES: u32 = 3;

/// A set of terms to search for. It is ordered, so that sums over it always round alike.
pub(super) type Query = BTreeSet<Term>;

/// The terms of a change. All are words, unless a field says otherwise.
#[derive(Default)]
pub(super) struct ChangedText {
    pub(super) lines: Query,
    /// The words and whole identifiers of the changed and nearby lines, which a diff would show.
    pub(super) diff: Query,
    pub(super) nearby_lines: Query,
    pub(super) function_bodies: Query,
    pub(super) function_names: Query,
    /// The words and whole identifiers in the changed lines' strings.
    pub(super) strings: Query,
    pub(super) file_names: Query,
    /// The names of the changed functions, by their terms as whole identifiers.
    pub(super) functions: BTreeMap<Term, String>,
}

impl ChangedText {
    /// Reads the changed files, before and after. A test's own edits are left out, since they say
    /// nothing about other tests. A file that cannot be read gives only its name.
    pub(super) fn of(Comparison { repo, base, tree, change }: &Comparison<'_>) -> Self {
        let mut changed = Self::default();
        let before = repo.tree_of(*base).ok();
        for file in change.files.iter().filter(|file| !is_named_as_test(&file.path)) {
            if Content::of(&file.path) != Content::Other {
                changed.file_names.extend(terms::words(module_name(&file.path)));
            }
            if !has_telling_lines(file) {
                continue;
            }
            let read = |tree, path| repo.text(&repo.file(tree, path)?, LARGEST_SOURCE).ok();
            let ranges = |range: fn(Hunk) -> Range<u32>| {
                Some(file.hunks.as_ref()?.iter().copied().map(range).collect())
            };
            if let Some(text) = before.as_ref().and_then(|before| read(before, file.base_path())) {
                changed.add(&text, ranges(Hunk::old_range).unwrap_or_default());
            }
            if let Some(text) = read(tree, &file.path) {
                changed.add(
                    &text,
                    ranges(Hunk::new_range)
                        .unwrap_or_else(|| std::iter::once(1..u32::MAX).collect()),
                );
            }
        }
        changed
    }

    /// Returns every term, with repeats.
    pub(super) fn all_terms(&self) -> impl Iterator<Item = Term> {
        let Self {
            lines,
            diff,
            nearby_lines,
            function_bodies,
            function_names,
            strings,
            file_names,
            functions,
        } = self;
        let queries =
            [lines, diff, nearby_lines, function_bodies, function_names, strings, file_names];
        queries.into_iter().flatten().chain(functions.keys()).copied()
    }

    /// Adds one version of a file, with its changed `ranges` of lines in order.
    fn add(&mut self, text: &str, ranges: Vec<Range<u32>>) {
        let lines: Vec<_> = text.lines().collect();
        let between = |start: u32, end: u32| {
            let index = |line: u32| (line.saturating_sub(1) as usize).min(lines.len());
            &lines[index(start)..index(end)]
        };
        for &Range { start, end } in &ranges {
            for line in between(start, end) {
                self.lines.extend(terms::words(line));
                self.strings.extend(strings(line).flat_map(terms::words));
                self.strings
                    .extend(strings(line).flat_map(terms::identifiers).map(terms::identifier));
            }
            let above = between(start.saturating_sub(CONTEXT_LINES), start);
            let below = between(end, end.saturating_add(CONTEXT_LINES));
            self.nearby_lines.extend(above.iter().chain(below).flat_map(|line| terms::words(line)));
            for line in above.iter().chain(between(start, end)).chain(below) {
                self.diff.extend(
                    terms::words(line).chain(terms::identifiers(line).map(terms::identifier)),
                );
            }
        }
        for function in declarations(text) {
            if !function.is_group && touches(&ranges, &function.lines) {
                self.function_bodies.extend(terms::words(function.text));
                self.function_names.extend(terms::words(function.name));
                self.functions.insert(terms::identifier(function.name), function.name.to_owned());
            }
        }
    }
}

/// Whether a file's changed lines say what the change is about. Those of a new data file do not: it
/// may be anything that a build wrote.
fn has_telling_lines(file: &ChangedFile) -> bool {
    let is_own = !file.path.split('/').rev().skip(1).any(is_skipped_folder);
    match Content::of(&file.path) {
        Content::Code => is_own,
        Content::Data => is_own && file.status != Some(FileStatus::Added),
        Content::Other => false,
    }
}

/// Whether any of `ranges`, which are in order, has one of `lines`, or is empty and lies among them.
pub(super) fn touches(ranges: &[Range<u32>], lines: &Range<u32>) -> bool {
    let first = ranges.partition_point(|range| range.end <= lines.start);
    ranges.get(first).is_some_and(|range| range.start < lines.end)
}

/// Returns what is between each pair of quotes on a line.
fn strings(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (quote, rest) = line[line.find(['"', '\''])?..].split_at(1);
        let (string, rest) = rest.split_once(quote)?;
        line = rest;
        Some(string)
    })
}
