//! Tells apart tests that have the same class and name in differently named sibling suites of a
//! JUnit report. If the suites hold nearly the same tests, their names are taken for environments
//! that the tests ran in, such as browsers, and otherwise for packages.

use foldhash::{HashMap, HashSet};

use super::detect_reporter::Reporter;
use super::suite::{Suite, name_of};
use crate::TestResult;
use crate::report::ReportBuilder;

/// The fewest tests that a suite must share with its siblings to be taken for the same tests run in
/// another environment, such as another browser. It must also share nine in ten of its tests. A few
/// shared names are more likely those of two `describe` blocks.
const SHARED_BY_ENVIRONMENTS: usize = 5;

/// Tells apart tests of the same name in sibling suites, by recording each suite's name in its
/// results: as the `environment`, such as a browser, if the suites hold nearly the same tests, and
/// otherwise as the `package`.
pub(super) fn tell_apart(suites: &[Suite], report: &mut ReportBuilder) {
    // xmlrunner's suites differ by the time of the run.
    let is_named = |suite: &Suite| !suite.cases.is_empty() && suite.reporter != Reporter::Unittest;
    if suites.iter().filter(|suite| is_named(suite)).count() < 2 {
        return;
    }
    let (mut tree, mut named) = Tree::of(suites);
    named.retain(|(_, suite)| is_named(suite));
    let is_shared = tree.mark_collisions(&named, &report.results);
    let labels = tree.labels();
    let labelled: Vec<_> =
        named.iter().filter_map(|&(node, suite)| Some((labels[node]?, suite))).collect();
    let are_environments = are_environments(&labelled, &is_shared);
    for (label, suite) in labelled {
        for index in suite.indexes() {
            let label = report.copy(label);
            let result = &mut report.results[index];
            if are_environments {
                result.environment.get_or_insert(label);
            } else if let Some(file) = &mut result.package {
                // The file stays the package, unless two suites have this test from one file.
                if is_shared[index] {
                    *file = format!("{label}/{file}");
                }
            } else {
                result.package = Some(label);
            }
        }
    }
}

/// Returns whether sibling suites are the same tests run in different environments, such as
/// browsers or hardware boards: whether most of them share nearly all their tests. A majority will
/// do, so that one board with few tests does not decide it.
fn are_environments(labelled: &[(&str, &Suite)], is_shared: &[bool]) -> bool {
    let mut counts: HashMap<&str, (usize, usize)> = HashMap::default();
    for (label, suite) in labelled {
        let (tests, shared) = counts.entry(label).or_default();
        *tests += suite.cases.len();
        *shared += suite.indexes().filter(|&index| is_shared[index]).count();
    }
    let shares_enough = |&&(tests, shared): &&(usize, usize)| {
        shared >= SHARED_BY_ENVIRONMENTS && 10 * shared >= 9 * tests
    };
    2 * counts.values().filter(shares_enough).count() > counts.len()
}

/// The tree of a report's suites, in which siblings of one name are one node. Node 0 is above the
/// roots.
struct Tree<'a> {
    nodes: Vec<Node<'a>>,
}

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    /// The parent's index, which is less than this node's own.
    parent: usize,
    /// Whether the node holds a test that a sibling holds too.
    collides: bool,
}

impl<'a> Tree<'a> {
    /// Builds the tree, and also returns each suite with the index of its node.
    fn of(suites: &'a [Suite]) -> (Self, Vec<(usize, &'a Suite)>) {
        let mut nodes = vec![Node::default()];
        let mut node_of_suite = Vec::new();
        let mut known = HashMap::default();
        for suite in suites {
            let parent = suite.parent.map_or(0, |parent| node_of_suite[parent]);
            node_of_suite.push(*known.entry((parent, &suite.name)).or_insert_with(|| {
                nodes.push(Node { name: &suite.name, parent, collides: false });
                nodes.len() - 1
            }));
        }
        (Self { nodes }, node_of_suite.into_iter().zip(suites).collect())
    }

    /// Marks the siblings that share a test, and returns for each result whether its test is
    /// shared.
    fn mark_collisions(&mut self, suites: &[(usize, &Suite)], results: &[TestResult]) -> Vec<bool> {
        let mut is_shared = vec![false; results.len()];
        let classes = Self::classes_in_several_nodes(suites, results);
        if classes.is_empty() {
            return is_shared;
        }
        let mut first_seen = HashMap::default();
        for &(node, suite) in suites {
            for index in suite.indexes().filter(|&index| classes.contains(&*results[index].suite)) {
                let result = &results[index];
                let test = (name_of(result), &result.environment, &result.package);
                let (first_node, first_index) = *first_seen.entry(test).or_insert((node, index));
                if let Some(siblings) = self.siblings_above(first_node, node) {
                    siblings.into_iter().for_each(|sibling| self.nodes[sibling].collides = true);
                    is_shared[first_index] = true;
                    is_shared[index] = true;
                }
            }
        }
        is_shared
    }

    /// Returns the classes that appear in more than one node. Most reports have none, which spares
    /// them a table of all their tests.
    fn classes_in_several_nodes<'r>(
        suites: &[(usize, &Suite)],
        results: &'r [TestResult],
    ) -> HashSet<&'r str> {
        let mut first_nodes = HashMap::default();
        let mut classes = HashSet::default();
        for &(node, suite) in suites {
            let mut previous = None;
            for class in suite.indexes().map(|index| &*results[index].suite) {
                if previous.replace(class) != Some(class)
                    && *first_nodes.entry(class).or_insert(node) != node
                {
                    classes.insert(class);
                }
            }
        }
        classes
    }

    /// Returns the two children of the lowest common ancestor of the nodes `one` and `other` that
    /// lead to them. Returns `None` if one node is, or contains, the other.
    fn siblings_above(&self, mut one: usize, mut other: usize) -> Option<[usize; 2]> {
        while one != other {
            if self.nodes[one].parent == self.nodes[other].parent {
                return Some([one, other]);
            }
            if self.nodes[one].parent > self.nodes[other].parent {
                one = self.nodes[one].parent;
            } else {
                other = self.nodes[other].parent;
            }
        }
        None
    }

    /// Returns, for each node of the suite tree, the name that tells its tests from others of the
    /// same name: that of the outermost suite, among itself and its ancestors, that shares a test
    /// with a sibling.
    fn labels(&self) -> Vec<Option<&'a str>> {
        let mut labels = vec![None];
        for node in &self.nodes[1..] {
            // Use `chrome` for `CartTest: chrome` inside `CartTest`, so that all classes get the
            // same labels.
            let rest = node.name.strip_prefix(self.nodes[node.parent].name);
            let name = rest.and_then(|rest| rest.strip_prefix(": ")).unwrap_or(node.name);
            let own = (node.collides && !name.is_empty()).then_some(name);
            labels.push(labels[node.parent].or(own));
        }
        labels
    }
}
