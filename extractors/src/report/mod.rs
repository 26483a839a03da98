//! XML reports, streamed. The root element picks the format, and a format sees only elements.

mod junit;
mod nunit2;
mod nunit3;
pub(crate) mod service;

use std::borrow::Cow;
use std::io::{BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::number::{self, DecimalMark};
use crate::{DiagnosticKind, Extraction, Origin, TestResult, Totals};

const FORMATS: &[Format] = &[junit::FORMAT, nunit2::FORMAT, nunit3::FORMAT];

struct Format {
    name: &'static str,
    roots: &'static [&'static str],
    parser: fn() -> Box<dyn Parser>,
}

trait Parser {
    fn open(&mut self, element: &Element<'_>, report: &mut Report);

    fn close(&mut self, name: &str, report: &mut Report);
}

/// Why a file was refused as a report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum ReportError {
    #[error("not a test report: <{0}> is not the root element of a JUnit or NUnit report")]
    OtherXml(String),
    #[error("not a test report: it is empty, or is not XML")]
    NotXml,
    #[error("not a test report of GitLab or Jenkins: {0}")]
    NotServiceReport(String),
    #[error("the report is cut off: it ends inside <{0}>; fetch it again, or rerun the tests")]
    CutOff(String),
    #[error("the report is damaged near byte {byte}: {cause}; fetch it again, or rerun the tests")]
    Damaged { byte: u64, cause: String },
}

impl ReportError {
    /// Whether results may have been lost, as opposed to the file never having been a report.
    pub fn is_damage(&self) -> bool {
        !matches!(self, Self::OtherXml(_))
    }
}

/// What the start of a file says about it.
pub(crate) struct Prolog {
    pub(crate) encoding: &'static Encoding,
    /// The name of the root element.
    pub(crate) root: Option<String>,
}

impl Prolog {
    pub(crate) fn of(head: &[u8]) -> Self {
        let (text, ..) = UTF_8.decode(head);
        let mut reader = Reader::from_str(&text);
        let mut encoding = UTF_8;
        let root = loop {
            match reader.read_event() {
                // A declaration that reads as ASCII is not in UTF-16, whatever it claims.
                Ok(Event::Decl(said)) => {
                    encoding = said.encoder().map_or(UTF_8, Encoding::output_encoding)
                }
                Ok(Event::Start(root) | Event::Empty(root)) => {
                    break Some(root.name().0.to_owned());
                }
                Ok(Event::Text(text)) if text.trim().is_empty() => {}
                Ok(Event::Comment(_) | Event::PI(_) | Event::DocType(_)) => {}
                _ => break None,
            }
        };
        Self { encoding, root }
    }

    pub(crate) fn has_known_root(&self) -> bool {
        self.root.as_deref().and_then(format_of).is_some()
    }
}

/// Whether a name is that of a JVM or .NET class with its package, such as `org.x.CartTest`.
fn is_packaged_class(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, simple_name)| simple_name.starts_with(char::is_uppercase))
        && !name.contains([' ', '/'])
}

fn format_of(root: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.roots.contains(&root))
}

pub(crate) fn read(
    input: impl Read,
    encoding: &'static Encoding,
) -> Result<Extraction, ReportError> {
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(input);
    let mut reader = Reader::from_reader(BufReader::with_capacity(64 << 10, text));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;

    let mut report = Report::default();
    let mut chosen: Option<(&Format, Box<dyn Parser>)> = None;
    let mut root = String::new();
    let (mut depth, mut buffer) = (0_usize, Vec::new());
    loop {
        buffer.clear();
        let byte = reader.buffer_position();
        let damaged =
            |cause: quick_xml::Error| ReportError::Damaged { byte, cause: cause.to_string() };
        match (reader.read_event_into(&mut buffer), &mut chosen) {
            (Ok(Event::Start(start)), chosen) => {
                let (_, parser) = match chosen {
                    Some(chosen) => chosen,
                    None => {
                        root = start.name().0.to_owned();
                        let format = format_of(&root).ok_or(ReportError::OtherXml(root.clone()))?;
                        chosen.insert((format, (format.parser)()))
                    }
                };
                parser.open(&Element::of(&start).map_err(damaged)?, &mut report);
                depth += 1;
            }
            (Ok(Event::End(end)), Some((_, parser))) => {
                parser.close(end.name().0, &mut report);
                depth = depth.saturating_sub(1);
            }
            (Ok(Event::Eof), Some((format, _))) if depth == 0 => {
                return Ok(report.finish(format.name));
            }
            // Every syntax error of quick-xml is an input that ended inside some markup.
            (Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)), Some(_)) => {
                return Err(ReportError::CutOff(root));
            }
            (Ok(Event::Eof), None) => return Err(ReportError::NotXml),
            (Err(cause), _) => return Err(damaged(cause)),
            (Ok(_), _) => {}
        }
    }
}

struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> Element<'a> {
    fn of(start: &'a BytesStart<'_>) -> Result<Self, quick_xml::Error> {
        let mut attributes = Vec::new();
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            // Runners write references that XML forbids, such as `&#0;`. Those stay as written.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            attributes.push((attribute.key.0, value.unwrap_or(attribute.value)));
        }
        Ok(Self { name: start.name().0, attributes })
    }

    /// An attribute's value, unless it is missing or empty.
    fn get(&self, key: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(name, _)| *name == key);
        found.map(|(_, value)| value.as_ref()).filter(|value| !value.is_empty())
    }

    /// Whether an attribute has one of the values, in any letter case.
    fn has(&self, key: &str, values: &[&str]) -> bool {
        self.get(key).is_some_and(|value| values.iter().any(|v| v.eq_ignore_ascii_case(value)))
    }
}

/// What a format fills in.
struct Report {
    extraction: Extraction,
    /// Each result's duration as written. The decimal mark is judged from all of them at the end.
    durations: Vec<Option<String>>,
    /// The mark to assume if no duration shows one.
    usual_mark: DecimalMark,
    /// The number of tests that the headers claim.
    claimed: u64,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            extraction: Extraction::new(Origin::Report),
            durations: Vec::new(),
            usual_mark: DecimalMark::Point,
            claimed: 0,
        }
    }
}

impl Report {
    fn add(&mut self, result: TestResult, duration: Option<String>) {
        self.extraction.results.push(result);
        self.durations.push(duration);
    }

    fn claim(&mut self, tests: Option<&str>) {
        self.claimed += tests.and_then(|tests| tests.parse::<u32>().ok()).map_or(0, u64::from);
    }

    fn suite_failed(&mut self, suite: &str) {
        let message = format!("{suite} failed outside any of its tests");
        self.extraction.diagnose(DiagnosticKind::SuiteFailure, None, message);
    }

    /// Notes a start time. One with no offset is taken as UTC.
    fn started(&mut self, text: Option<&str>) {
        let civil = |text: &str| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        let time = text.and_then(|text| text.parse::<Timestamp>().ok().or_else(|| civil(text)));
        let earliest = &mut self.extraction.job.started_at;
        *earliest = time.into_iter().chain(*earliest).min();
    }

    fn finish(self, format: &str) -> Extraction {
        let Self { mut extraction, durations, usual_mark, claimed } = self;
        let shown = durations.iter().flatten().find_map(|text| DecimalMark::shown_by(text));
        let mut unreadable = Vec::new();
        for (result, text) in extraction.results.iter_mut().zip(durations) {
            let Some(text) = text else { continue };
            // No runner groups thousands with a point.
            let only_point = text.contains('.') && !text.contains(',');
            let mark = if only_point { DecimalMark::Point } else { shown.unwrap_or(usual_mark) };
            result.seconds = number::seconds(&text, mark);
            unreadable.extend(result.seconds.is_none().then_some(text));
        }
        if let Some(first) = unreadable.first() {
            let message = format!(
                "\"{first}\" is no duration, so it is unknown ({} in all)",
                unreadable.len()
            );
            extraction.diagnose(DiagnosticKind::Unclear, None, message);
        }
        extraction.totals = Totals::of(&extraction.results);
        if claimed > extraction.totals.tests {
            let found = extraction.totals.tests;
            let message =
                format!("the report's headers count {claimed} tests, but it holds {found}");
            extraction.diagnose(DiagnosticKind::TotalsDiffer, None, message);
        }
        extraction.formats.push(format.to_owned());
        extraction
    }
}
