//! XML reports, streamed. The root element picks the format, and a format sees only elements.

mod ctest;
mod findings;
mod fixture_time;
mod junit;
mod limits;
mod nunit2;
mod nunit3;
pub(crate) mod service;
mod source;
mod testng;
mod trx;
pub mod xml;
mod xunit;

use std::io::Read;

use encoding_rs::Encoding;

use findings::Report;
pub use limits::Limit;
use xml::Element;
pub(crate) use xml::Prolog;

use crate::{DiagnosticKind, Extraction};

const FORMATS: &[Format] = &[
    junit::FORMAT,
    nunit2::FORMAT,
    nunit3::FORMAT,
    trx::FORMAT,
    xunit::FORMAT,
    testng::FORMAT,
    ctest::FORMAT,
];

struct Format {
    name: &'static str,
    roots: &'static [&'static str],
    parser: fn() -> Box<dyn Parser>,
}

trait Parser {
    fn open(&mut self, element: &Element<'_>, report: &mut Report);

    /// Whether `close` needs the text of the element that has just opened.
    fn wants_text(&self, _: &Element<'_>) -> bool {
        false
    }

    /// Shows a piece of the text that is not wanted, as it is written.
    fn skipped_text(&mut self, _: &[u8]) {}

    fn close(&mut self, _name: &str, _text: &str, _: &mut Report) {}

    /// Comes after the durations have been read. Says whether the file was of this format, since other kinds of XML use the same roots.
    fn finish(self: Box<Self>, _: &mut Report) -> bool {
        true
    }
}

/// Why a file was refused as a report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum ReportError {
    #[error(
        "not a test report: its <{0}> is in none of the formats that are read ({formats})",
        formats = FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(", ")
    )]
    OtherXml(String),
    #[error("not a test report: it is empty, or is not XML")]
    NotXml,
    #[error("not a test report of GitLab or Jenkins: {0}")]
    NotServiceReport(String),
    #[error("the report is cut off: it ends inside <{0}>; fetch it again, or rerun the tests")]
    CutOff(String),
    #[error("the report is damaged near byte {byte}: {cause}; fetch it again, or rerun the tests")]
    Damaged { byte: u64, cause: String },
    #[error("the report cannot be read to its end: {0}")]
    Unreadable(String),
    #[error("the report is past a limit: {0}; if a runner wrote it, split or trim it")]
    PastLimit(#[from] Limit),
}

impl ReportError {
    /// Whether results may have been lost, as opposed to the file never having been a report.
    pub fn is_damage(&self) -> bool {
        !matches!(self, Self::OtherXml(_))
    }
}

/// Whether a name is that of a JVM or .NET class with its package, such as `org.x.CartTest`.
fn is_packaged_class(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, simple_name)| simple_name.starts_with(char::is_uppercase))
        && !name.contains([' ', '/'])
}

/// Whether a name is that of a JavaScript or TypeScript file.
fn is_script(name: &str) -> bool {
    const EXTENSIONS: &[&str] = &["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];
    let ends_in =
        |extension: &&str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
    EXTENSIONS.iter().any(ends_in)
}

pub(crate) fn is_known_root(root: &str) -> bool {
    format_of(root).is_some()
}

fn format_of(root: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.roots.contains(&root))
}

pub(crate) fn read(
    input: impl Read,
    encoding: &'static Encoding,
) -> Result<Extraction, ReportError> {
    let mut reading = Reading::default();
    xml::walk(input, encoding, &mut reading)?;
    let Reading { chosen, root, mut report } = reading;
    let (format, parser) = chosen.ok_or(ReportError::NotXml)?;
    report.read_durations();
    match parser.finish(&mut report) {
        false => Err(ReportError::OtherXml(root)),
        true if report.is_full() => Err(Limit::Results.into()),
        true => Ok(report.finish(format.name)),
    }
}

/// Shows a file's elements to the parser that its root calls for.
#[derive(Default)]
struct Reading {
    chosen: Option<(&'static Format, Box<dyn Parser>)>,
    root: String,
    report: Report,
}

impl xml::Visitor for Reading {
    fn root(&mut self, name: &str) -> Result<(), ReportError> {
        match &self.chosen {
            // Wide characters that nothing announced must not pass for some other XML.
            None if name.contains('\0') => return Err(ReportError::NotXml),
            None => {
                let format = format_of(name).ok_or_else(|| ReportError::OtherXml(name.into()))?;
                (self.chosen, self.root) = (Some((format, (format.parser)())), name.to_owned());
            }
            Some((format, _)) if format.roots.contains(&name) => {}
            Some(_) => {
                let message = format!("<{name}> follows the report, and may hold unread results");
                self.report.note(DiagnosticKind::Unclear, message);
            }
        }
        Ok(())
    }

    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError> {
        let (_, parser) = self.chosen.as_mut().ok_or(ReportError::NotXml)?;
        parser.open(element, &mut self.report);
        if self.report.is_full() {
            return Err(Limit::Results.into());
        }
        Ok(parser.wants_text(element))
    }

    fn skipped_text(&mut self, text: &[u8]) {
        if let Some((_, parser)) = &mut self.chosen {
            parser.skipped_text(text);
        }
    }

    fn close(&mut self, name: &str, text: &str) {
        if let Some((_, parser)) = &mut self.chosen {
            parser.close(name, text, &mut self.report);
        }
    }

    fn declares_entities(&mut self) {
        let message = "the report declares entities, which are not expanded".to_owned();
        self.report.note(DiagnosticKind::Unclear, message);
    }
}
