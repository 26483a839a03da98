//! Parses Open Test Reporting, in its event-based and its hierarchical form.
//!
//! Both describe a tree of nodes. JUnit marks each as a test or a container. Without that mark, a
//! node with no children is a test.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::{Element, FailureParts, Format, Parser, ReportBuilder, TestName, setup_teardown_time};
use crate::{DiagnosticKind, FailureKind, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "open-test-reporting",
    roots: &["events", "execution"],
    namespace: "opentest4j.org",
    parser: || Box::<OpenTestReporting>::default(),
};

/// The most enclosing nodes whose names are part of a test's name.
const MAX_SUITES: usize = 20;

#[derive(Default)]
struct OpenTestReporting {
    /// All nodes, in the order in which they are first mentioned. Events may come in any order.
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
    /// The nodes that the open elements describe, outermost first.
    open: Vec<usize>,
}

#[derive(Default)]
struct Node {
    name: String,
    /// JUnit's name for the node in its other reports, such as `adds(int)[2]`.
    legacy_name: Option<String>,
    parent: Option<usize>,
    class: Option<String>,
    method: Option<String>,
    file: Option<String>,
    /// Whether JUnit marks the node as a test, or else as a container.
    is_test: Option<bool>,
    has_children: bool,
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    duration: Option<f64>,
    has_ended: bool,
    /// Whether a node inside this one failed.
    holds_failure: bool,
    status: Option<String>,
    failure: Option<Box<FailureParts>>,
}

impl Parser for OpenTestReporting {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let time = || element.get("time").or(element.get("start"))?.parse::<Timestamp>().ok();
        match element.name {
            "events" => self.by_id.clear(),
            "started" | "root" | "child" => {
                let (index, parent) = match element.get("id").filter(|_| element.name == "started")
                {
                    Some(id) => {
                        let parent = element.get("parentId").map(|id| self.with_id(id, report));
                        (self.with_id(id, report), parent)
                    }
                    None => (self.add_node(report), self.open.last().copied()),
                };
                parent.into_iter().for_each(|parent| self.nodes[parent].has_children = true);
                self.open.push(index);
                let node = &mut self.nodes[index];
                node.name = report.copy(element.get("name").unwrap_or_default());
                node.parent = parent;
                node.start = time();
                node.duration =
                    report.duration(element.get("duration"), |text| seconds(text.parse().ok()?));
                node.has_ended |= node.duration.is_some();
                report.started_at(node.start);
            }
            "reported" | "finished" => {
                let index = self.with_id(element.get("id").unwrap_or_default(), report);
                self.open.push(index);
                if element.name == "finished" {
                    self.nodes[index].has_ended = true;
                    self.nodes[index].end = time();
                }
            }
            _ => self.current().into_iter().for_each(|node| node.read(element, report)),
        }
    }

    fn wants_text_start(&self, element: &Element<'_>) -> bool {
        matches!(element.name, "type" | "legacyReportingName" | "throwable" | "reason")
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        report.count_bytes(text.len());
        match (name, self.current()) {
            ("started" | "reported" | "finished" | "root" | "child", _) => _ = self.open.pop(),
            ("type", Some(node)) => node.is_test = Some(text.contains("TEST")),
            ("legacyReportingName", Some(node)) => node.legacy_name = Some(text.to_owned()),
            ("throwable" | "reason", Some(Node { failure: Some(parts), .. })) => {
                let part = if name == "reason" { "message" } else { "stack-trace" };
                parts.part(part).into_iter().for_each(|part| text.clone_into(part));
            }
            _ => {}
        }
    }

    fn finish(mut self: Box<Self>, report: &mut ReportBuilder) -> bool {
        let failed = self.nodes.iter().filter(|node| node.failure.is_some());
        let around: Vec<usize> = failed.flat_map(|node| self.ancestors(node)).collect();
        around.into_iter().for_each(|at| self.nodes[at].holds_failure = true);
        for node in self.nodes.iter_mut().filter(|node| node.is_test == Some(false)) {
            node.failure.iter_mut().for_each(|parts| parts.stated = Some(FailureKind::Setup));
        }
        // The results of the tests in each outermost class.
        let mut classes: HashMap<usize, Vec<usize>> = HashMap::default();
        for node in &self.nodes {
            let index = report.results.len();
            self.add(node, report);
            if report.is_past_limit() {
                return true;
            }
            let class = self.ancestors(node).filter(|&at| self.nodes[at].class.is_some()).last();
            if let Some(class) = class.filter(|_| index < report.results.len()) {
                classes.entry(class).or_default().push(index);
            }
        }
        for (class, tests) in classes {
            if let Some(seconds) = self.nodes[class].seconds() {
                setup_teardown_time::add_remainder(&mut report.results, tests.into_iter(), seconds);
            }
        }
        true
    }
}

impl OpenTestReporting {
    fn current(&mut self) -> Option<&mut Node> {
        self.nodes.get_mut(*self.open.last()?)
    }

    fn add_node(&mut self, report: &mut ReportBuilder) -> usize {
        report.count_bytes(size_of::<Node>());
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    /// Returns the index of the node with this id, adding one if there is none.
    fn with_id(&mut self, id: &str, report: &mut ReportBuilder) -> usize {
        self.by_id.get(id).copied().unwrap_or_else(|| {
            self.by_id.insert(report.copy(id), self.nodes.len());
            self.add_node(report)
        })
    }

    /// Returns the indexes of the nodes around a node, innermost first.
    fn ancestors(&self, node: &Node) -> impl Iterator<Item = usize> {
        std::iter::successors(node.parent, |&at| self.nodes[at].parent).take(MAX_SUITES)
    }

    /// Adds a node's result or diagnostic, if it has one. A class or method that failed or was
    /// skipped before any of its tests started is one result, since the tests are not listed.
    fn add(&self, node: &Node, report: &mut ReportBuilder) {
        let is_test = node.is_test.unwrap_or(!node.has_children);
        let verdict = match node.status.as_deref() {
            Some("SUCCESSFUL") => Verdict::Passed,
            Some("FAILED" | "ERRORED") => Verdict::Failed,
            Some("SKIPPED" | "ABORTED") => Verdict::Skipped,
            None if !node.has_ended => {
                if is_test {
                    let message = format!("{} started and never ended", node.name);
                    report.note(DiagnosticKind::Unfinished, &message);
                }
                return report
                    .note(DiagnosticKind::CutOff, "the run did not end, so tests may be missing");
            }
            other if is_test => return report.unknown_verdict(other),
            _ => return,
        };
        let stands_for_tests =
            !node.has_children && node.class.is_some() && verdict != Verdict::Passed;
        if is_test || stands_for_tests {
            let mut result = self.name(node).result(verdict);
            result.seconds = node.seconds();
            node.failure.iter().for_each(|parts| parts.add_to(&mut result));
            report.add(result, None);
        } else if verdict == Verdict::Failed && (!node.holds_failure || node.is_test.is_some()) {
            // Unlike JUnit, some writers mark every node around a failed test as failed.
            report.suite_failed(node.class.as_deref().unwrap_or(&node.name));
        }
    }

    fn name(&self, node: &Node) -> TestName {
        let around: Vec<&Node> = self.ancestors(node).map(|at| &self.nodes[at]).collect();
        let inwards = || around.iter().copied().rev().chain([node]);
        // An inherited method's source may name its base class, so the enclosing class comes first.
        let classes = inwards().rev().filter(|node| node.method.is_none());
        let Some(class) = classes.chain(inwards().rev()).find_map(|node| node.class.as_deref())
        else {
            let suites: Vec<_> = around.iter().rev().map(|node| &*node.name).collect();
            return match inwards().rev().find_map(|node| node.file.as_deref()) {
                Some(file) if suites.is_empty() => TestName::in_file(file, &node.name),
                _ => TestName::in_suites(&suites, &node.name),
            };
        };
        let name = match (&node.legacy_name, &node.method) {
            (Some(legacy), _) => {
                legacy.strip_suffix(&format!("({class})")).unwrap_or(legacy).to_owned()
            }
            // A row of a parameterized test has the method of its parent.
            (None, Some(method))
                if around.first().is_some_and(|parent| parent.method.is_some()) =>
            {
                format!("{method} {}", node.name)
            }
            (None, Some(method)) => method.clone(),
            (None, None) => node.name.clone(),
        };
        TestName::in_class(class, name.strip_suffix("()").unwrap_or(&name))
    }
}

impl Node {
    fn seconds(&self) -> Option<f64> {
        self.duration.or_else(|| seconds(self.end?.duration_since(self.start?)))
    }

    /// Reads the start tag of an element that describes the node.
    fn read(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        let mut copy = |key| element.get(key).map(|text| report.copy(text));
        match element.name {
            "classSource" | "methodSource" => {
                self.class = copy("className");
                self.method = copy("methodName");
            }
            "fileSource" => self.file = copy("path"),
            "result" => {
                self.status = copy("status");
                let parts = match self.status.as_deref() {
                    Some("ERRORED") => FailureParts::hinted(FailureKind::Error),
                    Some("FAILED") => FailureParts::default(),
                    _ => return,
                };
                self.failure = Some(Box::new(parts.in_file(self.file.as_deref().unwrap_or(""))));
            }
            "throwable" => {
                self.failure.iter_mut().for_each(|parts| parts.set_type(element.get("type")))
            }
            _ => {}
        }
    }
}

fn seconds(duration: SignedDuration) -> Option<f64> {
    (!duration.is_negative()).then(|| duration.as_secs_f64())
}
