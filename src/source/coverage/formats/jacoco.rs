//! Parses JaCoCo's XML report. It names no tests, so each test needs a report of its own.

use std::io::Read;

use failfirst_engine::coverage_matrix::{CoverageBuilder, FileId, Hit};
use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{Element, Visitor, walk};

use super::{FileStart, Format, ParsedCoverage};

pub(super) const FORMAT: Format = Format {
    name: "jacoco",
    advice: "run each test with a JaCoCo destfile of its own, and give a folder with an XML report \
             of each, named like org.example.CartTest.xml",
    matches: |head| {
        let markers = ["JACOCO", "<sessioninfo", "<package", "<group"];
        let is_report = head.prolog.root.as_deref() == Some("report");
        is_report && markers.iter().any(|marker| head.text.contains(marker))
    },
    read,
};

/// The parser's position in a report: the package, file, class and method that it is inside.
struct Report<'a> {
    builder: &'a mut CoverageBuilder,
    package: String,
    /// The current source file. `None` for a class that was compiled without its source file's
    /// name.
    file: Option<FileId>,
    class: String,
    method: String,
}

fn read(input: &mut dyn Read, head: &FileStart, into: &mut ParsedCoverage) -> Result<bool, String> {
    let [package, class, method] = Default::default();
    let mut report = Report { builder: &mut into.builder, package, file: None, class, method };
    walk(input, head.prolog.encoding, &mut report).map_err(|cause| cause.to_string())?;
    Ok(false)
}

impl Visitor for Report<'_> {
    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError> {
        let text = |key: &str| element.get(key).unwrap_or_default();
        let ran = |key: &str| !matches!(text(key), "" | "0");
        match (element.name, self.file) {
            ("package", _) if text("name").is_empty() => self.package.clear(),
            ("package", _) => self.package = format!("{}/", text("name")),
            ("class" | "sourcefile", _) => {
                let key = if element.name == "class" { "sourcefilename" } else { "name" };
                let path = element.get(key).map(|name| format!("{}{name}", self.package));
                self.file = path.map(|path| self.builder.file(&path));
                text("name").clone_into(&mut self.class);
            }
            ("method", _) => self.method = [&self.class, ".", text("name"), text("desc")].concat(),
            ("counter", Some(file))
                if element.parent == "method" && text("type") == "METHOD" && ran("covered") =>
            {
                self.builder.method(file, &self.method, [Hit::Unnamed]);
            }
            ("line", Some(file)) => {
                let hit = if ran("ci") { Hit::Unnamed } else { Hit::Never };
                self.builder.line(file, element.number("nr")?, hit);
            }
            _ => {}
        }
        Ok(false)
    }
}
