//! The nested blocks of a test file, from which its cases are counted.
//!
//! A language's parser only says what each block is, and how often it runs. A case then runs as often
//! as all the blocks around it, multiplied together.

use std::collections::BTreeMap;

use crate::store::CaseCounts;

/// The most cases that a test which is generated at run time is taken to stand for, on average.
const CASES_PER_GENERATED: u64 = 20;

/// How often a block's cases run.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub(super) fewest: u32,
    /// Whether they may run more often, as in a loop.
    pub(super) is_generated: bool,
    pub(super) may_be_skipped: bool,
    /// Whether they have a tag, by which a build can leave them out without a word.
    pub(super) is_tagged: bool,
}

/// What a block of code is.
pub(super) enum Block {
    /// A test case, with its name if a subclass can override it.
    Case(Option<String>),
    /// A group of cases, such as a `describe`.
    Group,
    Class(Class),
    /// Any other block or statement, such as a loop or a set-up method.
    Other,
}

/// A class of test cases, or a file's cases that are in no class.
#[derive(Default)]
pub(super) struct Class {
    /// The class's name, with its package if it declares one.
    pub(super) name: String,
    /// The simple names of its base classes.
    pub(super) parents: Vec<String>,
    /// Whether the class only passes its cases on to its subclasses.
    pub(super) is_abstract: bool,
    /// Whether the runner may count the whole file as one case, when it skips it.
    pub(super) may_count_once: bool,
    /// How often the class itself runs.
    pub(super) runs: Runs,
    /// How often each case runs, in one run of the class.
    pub(super) cases: BTreeMap<String, Runs>,
}

/// A file's blocks. The first is the file itself, and each comes after the one that it is in.
pub(super) struct Outline {
    nodes: Vec<Node>,
    /// The depth and index of each block that is still open, innermost last.
    open: Vec<(usize, usize)>,
}

struct Node {
    block: Block,
    runs: Runs,
    parent: usize,
    /// The nearest case, group or class, which may be this block.
    scope: usize,
}

impl Runs {
    pub(super) const ONCE: Self =
        Self { fewest: 1, is_generated: false, may_be_skipped: false, is_tagged: false };
    /// At least once.
    pub(super) const REPEATED: Self = Self { is_generated: true, ..Self::ONCE };
    /// Any number of times, as under a condition or in a helper function.
    pub(super) const UNKNOWN: Self = Self { fewest: 0, ..Self::REPEATED };

    pub(super) fn skipped_if(self, may_be_skipped: bool) -> Self {
        Self { may_be_skipped: self.may_be_skipped || may_be_skipped, ..self }
    }

    /// Returns how often a block runs that is inside another.
    pub(super) fn times(self, other: Self) -> Self {
        Self {
            fewest: self.fewest.saturating_mul(other.fewest),
            is_generated: self.is_generated || other.is_generated,
            may_be_skipped: self.may_be_skipped || other.may_be_skipped,
            is_tagged: self.is_tagged || other.is_tagged,
        }
    }

    /// Returns the counts of a case that runs this often.
    pub(super) fn counts(self) -> CaseCounts {
        let fewest = u64::from(self.fewest);
        let most = if self.is_generated { fewest.max(1) * CASES_PER_GENERATED } else { fewest };
        let (unskipped, skippable) = if self.may_be_skipped { (0, most) } else { (fewest, 0) };
        CaseCounts { fewest, most, unskipped, skippable, conditional: u64::from(fewest == 0) }
    }
}

impl Default for Runs {
    fn default() -> Self {
        Self::ONCE
    }
}

impl Class {
    pub(super) fn simple_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl Outline {
    /// Starts the outline of a file. `file` will hold the cases that are in no class.
    pub(super) fn new(file: Class) -> Self {
        let root = Node { runs: file.runs, block: Block::Class(file), parent: 0, scope: 0 };
        Self { nodes: vec![root], open: Vec::new() }
    }

    /// Adds a block, after closing those whose `depth` is no less. A depth can be an indentation.
    /// What a case holds belongs to that case, so it is not a block of its own.
    pub(super) fn add(&mut self, depth: usize, block: Block, runs: Runs) {
        while self.open.pop_if(|&mut (open, _)| open >= depth).is_some() {}
        let parent = self.innermost();
        if matches!(self.nodes[parent].block, Block::Case(_)) {
            return;
        }
        let index = self.nodes.len();
        let scope = if matches!(block, Block::Other) { self.nodes[parent].scope } else { index };
        self.nodes.push(Node { block, runs, parent, scope });
        self.open.push((depth, index));
    }

    /// Notes that the code added last can skip the nearest case, group or class around it.
    pub(super) fn may_skip(&mut self) {
        let scope = self.nodes[self.innermost()].scope;
        self.nodes[scope].runs.may_be_skipped = true;
    }

    fn innermost(&self) -> usize {
        self.open.last().map_or(0, |&(_, index)| index)
    }

    /// Returns the classes with their cases, in the file's order.
    pub(super) fn into_classes(self) -> Vec<Class> {
        let mut classes: Vec<Class> = Vec::new();
        // For each block, the index of its class, and how often it runs in one run of that class.
        let mut places: Vec<(usize, Runs)> = Vec::new();
        for Node { block, runs, parent, .. } in self.nodes {
            let (class, outer) = places.get(parent).copied().unwrap_or_default();
            let mut place = (class, outer.times(runs));
            match block {
                Block::Class(inner) => {
                    let around = classes.get(class).map_or(Runs::ONCE, |class| class.runs);
                    let runs = around.times(place.1);
                    place = (classes.len(), Runs::ONCE);
                    classes.push(Class { runs, ..inner });
                }
                Block::Case(name) => {
                    let Class { name: class, cases, .. } = &mut classes[class];
                    let name = name.unwrap_or_else(|| format!("{class} {}", places.len()));
                    cases.insert(name, place.1);
                }
                Block::Group | Block::Other => {}
            }
            places.push(place);
        }
        classes.retain(|class| !class.name.is_empty() || !class.cases.is_empty());
        classes
    }
}

/// Returns the lines that are not blank, each with its indentation.
pub(super) fn indented<'a>(
    lines: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = (usize, &'a str)> {
    let split = |line: &'a str| (line.len() - line.trim_start().len(), line.trim());
    lines.map(split).filter(|(_, words)| !words.is_empty())
}

/// Splits code that has no strings or comments at each `separator` that is outside brackets.
pub(super) fn split_outside_brackets(code: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    code.split(move |c: char| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == separator && depth == 0
    })
}

/// Removes the comments from code, and replaces each string by `""`. `tokens` matches both, and
/// captures a comment.
pub(super) fn without_text(code: &str, tokens: &regex::Regex) -> String {
    let blank = |token: &regex::Captures<'_>| if token.get(1).is_some() { "" } else { "\"\"" };
    tokens.replace_all(code, blank).into_owned()
}
