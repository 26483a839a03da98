//! Reads an XML report with the parser that its root element selects.

use std::io::Read;

use encoding_rs::Encoding;

use super::{Element, FORMATS, Format, Limit, Parser, ReportBuilder, ReportError, xml};
use crate::{DiagnosticKind, Extraction};

/// Returns whether a supported format has a root element of this name.
pub(crate) fn is_known_root(root: &str) -> bool {
    format_of(root).is_some()
}

fn format_of(root: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.roots.contains(&root))
}

/// Extracts the results from an XML report.
pub(crate) fn read(
    input: impl Read,
    encoding: &'static Encoding,
) -> Result<Extraction, ReportError> {
    let mut dispatcher = Dispatcher::default();
    xml::walk(input, encoding, &mut dispatcher)?;
    let Dispatcher { chosen, root, mut report } = dispatcher;
    let (format, parser) = chosen.ok_or(ReportError::NotXml)?;
    report.read_durations();
    match parser.finish(&mut report) {
        false => Err(ReportError::OtherXml(root)),
        true if report.is_past_limit() => Err(Limit::Results.into()),
        true => Ok(report.finish(format.name)),
    }
}

/// Passes a file's elements to the parser that its root element selects.
#[derive(Default)]
struct Dispatcher {
    chosen: Option<(&'static Format, Box<dyn Parser>)>,
    root: String,
    report: ReportBuilder,
}

impl xml::Visitor for Dispatcher {
    fn root(&mut self, name: &str) -> Result<(), ReportError> {
        match &self.chosen {
            // UTF-16 with no byte order mark must not be mistaken for some other XML.
            None if name.contains('\0') => return Err(ReportError::NotXml),
            None => {
                let format = format_of(name).ok_or_else(|| ReportError::OtherXml(name.into()))?;
                (self.chosen, self.root) = (Some((format, (format.parser)())), name.to_owned());
            }
            Some((format, _)) if format.roots.contains(&name) => {}
            Some(_) => {
                let message = format!("<{name}> follows the report, and may hold unread results");
                self.report.note(DiagnosticKind::Unclear, &message);
            }
        }
        Ok(())
    }

    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError> {
        let (_, parser) = self.chosen.as_mut().ok_or(ReportError::NotXml)?;
        parser.open(element, &mut self.report);
        if self.report.is_past_limit() {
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
        let message = "the report declares entities, which are not expanded";
        self.report.note(DiagnosticKind::Unclear, message);
    }
}
