//! Tests of one class and name in sibling suites of different names. The suites are environments if
//! they hold nearly the same tests, and packages if not.

use foldhash::{HashMap, HashSet};

use super::reporter::Reporter;
use super::suite::{Suite, name_of};
use crate::TestResult;
use crate::report::Report;

/// An environment shares nine tests in ten, and at least so many. A few shared names are more likely
/// those of two `describe` blocks.
const SHARED_BY_ENVIRONMENTS: usize = 5;

/// Gives the results in such suites the suite's name, as their environment or their package.
pub(super) fn tell_apart(suites: &[Suite], report: &mut Report) {
    // xmlrunner's suites differ by the time of the run.
    let named = || {
        let suites = suites.iter().enumerate();
        suites.filter(|(_, suite)| !suite.cases.is_empty() && suite.reporter != Reporter::Unittest)
    };
    if named().count() < 2 {
        return;
    }
    let mut tree = Tree::of(suites);
    let is_shared = tree.mark_collisions(named(), &report.extraction.results);
    let labels = tree.labels();
    let labelled: Vec<_> = named()
        .filter_map(|(position, suite)| Some((labels[tree.node_of_suite[position]]?, suite)))
        .collect();
    let are_environments = are_environments(&labelled, &is_shared);
    for (label, suite) in labelled {
        for index in suite.indexes() {
            let label = report.copy(label);
            let result = &mut report.extraction.results[index];
            if are_environments {
                result.environment.get_or_insert(label);
            } else if let Some(file) = &mut result.package {
                // The file is the package, but for a test that two suites have from one file.
                if is_shared[index] {
                    *file = format!("{label}/{file}");
                }
            } else {
                result.package = Some(label);
            }
        }
    }
}

/// Whether most of the labels share enough of their tests. One small board leaves the others environments.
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

/// The suites' nesting, where siblings of one name are one node. Node 0 is above the roots.
struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    node_of_suite: Vec<usize>,
}

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    /// Less than this node's own index.
    parent: usize,
    /// It holds a test that a sibling holds too.
    collides: bool,
}

impl<'a> Tree<'a> {
    fn of(suites: &'a [Suite]) -> Self {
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
        Self { nodes, node_of_suite }
    }

    /// Marks the siblings that share a test, and returns for each result whether its test is shared.
    fn mark_collisions<'s>(
        &mut self,
        suites: impl Iterator<Item = (usize, &'s Suite)> + Clone,
        results: &[TestResult],
    ) -> Vec<bool> {
        let mut is_shared = vec![false; results.len()];
        let classes = self.classes_in_several_nodes(suites.clone(), results);
        if classes.is_empty() {
            return is_shared;
        }
        let mut first_seen = HashMap::default();
        for (position, suite) in suites {
            let node = self.node_of_suite[position];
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

    /// Most reports have none of these, which spares them a table of all their tests.
    fn classes_in_several_nodes<'s, 'r>(
        &self,
        suites: impl Iterator<Item = (usize, &'s Suite)>,
        results: &'r [TestResult],
    ) -> HashSet<&'r str> {
        let mut first_nodes = HashMap::default();
        let mut classes = HashSet::default();
        for (position, suite) in suites {
            let node = self.node_of_suite[position];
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

    /// The siblings that two nodes are or lie in. There are none if one node holds the other.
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

    /// For each node, the name of the outermost one that collides, of itself and those that hold it.
    fn labels(&self) -> Vec<Option<&'a str>> {
        let mut labels = vec![None];
        for node in &self.nodes[1..] {
            // `chrome` of `CartTest: chrome` in `CartTest`, so that all classes have the same ones.
            let rest = node.name.strip_prefix(self.nodes[node.parent].name);
            let name = rest.and_then(|rest| rest.strip_prefix(": ")).unwrap_or(node.name);
            let own = (node.collides && !name.is_empty()).then_some(name);
            labels.push(labels[node.parent].or(own));
        }
        labels
    }
}
