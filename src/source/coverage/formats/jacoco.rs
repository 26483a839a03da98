//! JaCoCo's XML. It names no test, so each test needs a report of its own.

use std::io::Read;

use failfirst_engine::matrix::{Builder, FileId, Hit};
use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{Element, Visitor, walk};

use super::{Format, Head, Reading, has_root};

pub(super) const FORMAT: Format = Format {
    name: "jacoco",
    advice: "run each test with a JaCoCo destfile of its own, and give a folder with an XML report \
             of each, named like org.example.CartTest.xml",
    begins: |head| {
        let marks = ["JACOCO", "<sessioninfo", "<package", "<group"];
        has_root(head, "report") && marks.iter().any(|mark| head.text.contains(mark))
    },
    read,
};

struct Report<'a> {
    builder: &'a mut Builder,
    package: String,
    /// None for a class that was compiled without its source's name.
    file: Option<FileId>,
    class: String,
    method: String,
}

fn read(input: &mut dyn Read, head: &Head, reading: &mut Reading) -> Result<bool, String> {
    let [package, class, method] = Default::default();
    let mut report = Report { builder: &mut reading.builder, package, file: None, class, method };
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
                let name =
                    element.get(if element.name == "class" { "sourcefilename" } else { "name" });
                self.file = name.map(|name| self.builder.file(&format!("{}{name}", self.package)));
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
