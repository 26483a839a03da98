//! Parses Allure 1's `*-testsuite.xml`. It marks no retries.

use super::names::{Identity, Pair};
use super::{Attempt, span};
use crate::report::{Element, Format, Parser, ReportBuilder};

pub(in crate::report) const FORMAT: Format = Format {
    name: "allure1",
    roots: &["test-suite"],
    namespace: "model.allure.qatools",
    parser: || Box::<Allure1>::default(),
};

#[derive(Default)]
struct Allure1 {
    suite: String,
    case: Option<Case>,
    /// The name of the latest element's parent.
    parent: String,
}

#[derive(Default)]
struct Case {
    name: String,
    status: Option<String>,
    start: Option<f64>,
    stop: Option<f64>,
    message: String,
    trace: String,
    labels: Vec<Pair>,
    parameters: Vec<Pair>,
}

impl Parser for Allure1 {
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder) {
        element.parent.clone_into(&mut self.parent);
        let text = |key| element.get(key).unwrap_or_default();
        let mut pair = || {
            report.count_item(text("name").len() + text("value").len());
            Pair::new(text("name"), text("value"))
        };
        match (element.name, &mut self.case) {
            ("test-case", case) => {
                let [start, stop] = ["start", "stop"].map(|key| text(key).parse().ok());
                let status = element.get("status").map(str::to_owned);
                *case = Some(Case { status, start, stop, ..Case::default() });
            }
            ("label", Some(case)) if ["framework", "language"].contains(&text("name")) => {
                case.labels.push(pair())
            }
            // The other kinds describe the environment.
            ("parameter", Some(case)) if element.has("kind", &["argument"]) => {
                case.parameters.push(pair())
            }
            _ => {}
        }
    }

    fn wants_text_start(&self, element: &Element<'_>) -> bool {
        matches!(
            (element.parent, element.name),
            ("test-suite" | "test-case", "name") | ("failure", _)
        )
    }

    fn close(&mut self, name: &str, text: &str, report: &mut ReportBuilder) {
        match (&*self.parent, name, &mut self.case) {
            ("test-suite", "name", _) => text.clone_into(&mut self.suite),
            ("test-case", "name", Some(case)) => text.clone_into(&mut case.name),
            ("failure", "message", Some(case)) => text.clone_into(&mut case.message),
            ("failure", "stack-trace", Some(case)) => text.clone_into(&mut case.trace),
            (_, "test-case", case) => {
                case.take().into_iter().for_each(|case| case.add_to(&self.suite, report))
            }
            _ => {}
        }
    }
}

impl Case {
    fn add_to(mut self, suite: &str, report: &mut ReportBuilder) {
        self.labels.push(Pair::new("suite", suite));
        let Self { name: title, labels, parameters, .. } = &self;
        let attempt = Attempt {
            status: self.status.as_deref(),
            message: Some(&self.message),
            trace: Some(&self.trace),
            start: self.start,
            milliseconds: span(self.start, self.stop),
        };
        attempt.add_to(Identity { title, full_name: "", labels, parameters }.name(), report);
    }
}
