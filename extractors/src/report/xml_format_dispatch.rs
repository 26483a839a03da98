//! Reads an XML report with the parser that its root element selects.

use std::io::Read;

use encoding_rs::Encoding;

use super::{Element, FORMATS, Format, Limit, Parser, ReportBuilder, ReportError, xml};
use crate::{DiagnosticKind, Extraction};

/// Returns whether a supported format has a root element of this name.
pub(crate) fn is_known_root(root: &str) -> bool {
    FORMATS.iter().any(|format| format.roots.contains(&root))
}

fn format_of(root: &Element<'_>) -> Option<&'static Format> {
    FORMATS.iter().find(|Format { roots, namespace, .. }| {
        roots.contains(&root.name) && (namespace.is_empty() || root.declares_namespace(namespace))
    })
}

/// Extracts the results from an XML report.
pub(crate) fn read(
    input: impl Read,
    encoding: &'static Encoding,
) -> Result<Extraction, ReportError> {
    let mut dispatcher = Dispatcher::default();
    xml::walk(input, encoding, &mut dispatcher)?;
    let Dispatcher { chosen, root, mut report, .. } = dispatcher;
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
    wants_text_start: bool,
}

impl xml::Visitor for Dispatcher {
    fn root(&mut self, name: &str) -> Result<(), ReportError> {
        match &self.chosen {
            // UTF-16 with no byte order mark must not be mistaken for some other XML.
            None if name.contains('\0') => return Err(ReportError::NotXml),
            None if !is_known_root(name) => return Err(ReportError::OtherXml(name.into())),
            None => name.clone_into(&mut self.root),
            Some((format, _)) if format.roots.contains(&name) => {}
            Some(_) => {
                let message = format!("<{name}> follows the report, and may hold unread results");
                self.report.note(DiagnosticKind::Unclear, &message);
            }
        }
        Ok(())
    }

    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError> {
        let (_, parser) = match &mut self.chosen {
            Some(chosen) => chosen,
            none => {
                let other = || ReportError::OtherXml(element.name.into());
                let format = format_of(element).ok_or_else(other)?;
                none.insert((format, (format.parser)()))
            }
        };
        parser.open(element, &mut self.report);
        if self.report.is_past_limit() {
            return Err(Limit::Results.into());
        }
        self.wants_text_start = parser.wants_text_start(element)
            || self.report.failure.as_mut().is_some_and(|parts| parts.part(element.name).is_some());
        Ok(parser.wants_text(element))
    }

    fn wants_text_start(&self) -> bool {
        self.wants_text_start
    }

    fn skipped_text(&mut self, text: &[u8]) {
        if let Some((_, parser)) = &mut self.chosen {
            parser.skipped_text(text);
        }
    }

    fn close(&mut self, name: &str, text: &str) {
        if let Some(part) = self.report.failure.as_mut().and_then(|parts| parts.part(name)) {
            text.clone_into(part);
        }
        if let Some((_, parser)) = &mut self.chosen {
            parser.close(name, text, &mut self.report);
        }
    }

    fn declares_entities(&mut self) {
        let message = "the report declares entities, which are not expanded";
        self.report.note(DiagnosticKind::Unclear, message);
    }
}
