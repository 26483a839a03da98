//! Parses the output of `go test -json`: one event per line, from several packages at once.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::{JSON_FORMAT_NAME, Package, PackageEnd};
use crate::Verdict;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};

pub(in crate::log) const FORMAT: Format = Format {
    name: JSON_FORMAT_NAME,
    runner: "go",
    triggers: &[Trigger::Prefix(&[r#"{"Time":"#, r#"{"Action":"#])],
    parser: || Box::<Events>::default(),
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    action: &'a str,
    #[serde(borrow, default)]
    package: Cow<'a, str>,
    #[serde(borrow, default)]
    test: Cow<'a, str>,
    #[serde(borrow, default)]
    output: Cow<'a, str>,
    elapsed: Option<f64>,
    failed_build: Option<serde::de::IgnoredAny>,
}

#[derive(Default)]
struct Events {
    running: BTreeMap<String, Package>,
}

impl Parser for Events {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        if let Ok(event) = serde_json::from_str(line.text) {
            self.take(&event, line.number, out);
        }
        Interest::Triggers
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        if !self.running.is_empty() {
            out.cut_off("go test");
        }
        for (name, package) in self.running {
            package.emit(FORMAT.name, &name, None, out);
        }
    }
}

impl Events {
    fn take(&mut self, event: &Event<'_>, line: u64, out: &mut Output) {
        let Event { package: name, test, output, .. } = event;
        let verdict = match event.action {
            "start" | "run" => None,
            "pass" => Some(Verdict::Passed),
            "fail" => Some(Verdict::Failed),
            "skip" => Some(Verdict::Skipped),
            "output" => {
                if let Some(package) = self.running.get_mut(&**name) {
                    (**test).clone_into(&mut package.printing);
                    package.read_output(output.trim_end(), line);
                }
                return;
            }
            _ => return,
        };
        let seconds = event.elapsed.filter(|&seconds| seconds >= 0.0);
        let package = self.running.entry(name.to_string()).or_default();
        package.is_verbose = true;
        match verdict {
            None if test.is_empty() => {}
            None => _ = package.tests.add(test, None, line),
            Some(verdict) if test.is_empty() => {
                let was_built = event.failed_build.is_none();
                let end = PackageEnd { verdict, seconds, was_built, line };
                std::mem::take(package).emit(FORMAT.name, name, Some(end), out);
                self.running.remove(&**name);
            }
            Some(verdict) => package.end_test(test, verdict, seconds, line),
        }
    }
}
