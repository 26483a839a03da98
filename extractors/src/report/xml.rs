//! XML as a stream of elements, in bounded memory. Declared entities are never expanded.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::Reader;
use quick_xml::encoding::detect_encoding;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::ReportError;
use super::limits::{Limit, MAX_ATTRIBUTES, MAX_DEPTH, MAX_MARKUP_BYTES};
use super::source::Source;

/// What the start of a file says about it.
pub struct Prolog {
    pub encoding: &'static Encoding,
    /// The name of the root element.
    pub root: Option<String>,
}

impl Prolog {
    pub fn of(head: &[u8]) -> Self {
        let mut encoding = detect_encoding(head).map_or(UTF_8, |found| found.encoding());
        let (text, ..) = encoding.decode(head);
        let mut reader = Reader::from_str(&text);
        let root = loop {
            match reader.read_event() {
                // Whether a file is in UTF-16 shows in its bytes, whatever it declares.
                Ok(Event::Decl(said)) if encoding == UTF_8 => {
                    encoding = said.encoder().map_or(UTF_8, Encoding::output_encoding)
                }
                Ok(Event::Start(root) | Event::Empty(root)) => {
                    break Some(local_name(&root).to_owned());
                }
                Ok(Event::Text(text)) if text.trim().is_empty() => {}
                Ok(Event::Decl(_) | Event::Comment(_) | Event::PI(_) | Event::DocType(_)) => {}
                _ => break None,
            }
        };
        Self { encoding, root }
    }
}

pub trait Visitor {
    /// Comes before each outermost element is read. Reports that were joined have several.
    fn root(&mut self, _name: &str) -> Result<(), ReportError> {
        Ok(())
    }

    /// Says whether the element's text is wanted.
    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError>;

    /// Shows a piece of the text that is not wanted, as it is written.
    fn skipped_text(&mut self, _: &[u8]) {}

    fn close(&mut self, _name: &str, _text: &str) {}

    fn declares_entities(&mut self) {}
}

/// An element that has not ended.
struct Open {
    name: String,
    /// What its tag and those around it leave of [`MAX_MARKUP_BYTES`].
    allowance: u64,
}

pub fn walk(
    input: impl Read,
    encoding: &'static Encoding,
    visitor: &mut impl Visitor,
) -> Result<(), ReportError> {
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(input);
    let mut reader = Reader::from_reader(Source::new(decoded).take(MAX_MARKUP_BYTES));
    reader.config_mut().allow_dangling_amp = true;

    let mut open: Vec<Open> = Vec::new();
    // The innermost element's text so far, if it is wanted.
    let mut text: Option<String> = None;
    let mut buffer = Vec::new();
    loop {
        let source = reader.get_mut();
        if text.is_none() {
            let skipped = source.get_mut().skip_text(|piece| visitor.skipped_text(piece));
            skipped.map_err(|e| ReportError::Unreadable(e.to_string()))?;
            source.set_limit(open.last().map_or(MAX_MARKUP_BYTES, |parent| parent.allowance));
        }
        let byte = source.get_ref().position;
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let allowance = reader.get_ref().limit();
        if allowance == 0 {
            return Err(Limit::Markup.into());
        }
        match (&event, &mut text) {
            (Ok(Event::Start(tag) | Event::Empty(tag)), _) => {
                let name = local_name(tag);
                match open.len() {
                    0 => visitor.root(name)?,
                    MAX_DEPTH => return Err(Limit::Depth.into()),
                    _ => {}
                }
                let parent = open.last().map_or("", |parent| &parent.name);
                let wants_text = visitor.open(&Element::of(tag, parent, byte)?)?;
                if matches!(event, Ok(Event::Empty(_))) {
                    text = None;
                    visitor.close(name, "");
                } else {
                    text = wants_text.then(String::new);
                    open.push(Open { name: name.to_owned(), allowance });
                }
            }
            (Ok(Event::End(_)), _) => {
                let name = open.pop().map(|ended| ended.name).unwrap_or_default();
                visitor.close(&name, text.take().unwrap_or_default().trim());
            }
            (Ok(Event::Text(part)), Some(text)) => text.push_str(part),
            (Ok(Event::CData(part)), Some(text)) => text.push_str(part),
            (Ok(Event::GeneralRef(name)), Some(text)) => {
                let written = format!("&{};", &**name);
                text.push_str(unescape(&written).as_deref().unwrap_or(&written));
            }
            (Ok(Event::DocType(declarations)), _) if declarations.contains("<!ENTITY") => {
                visitor.declares_entities()
            }
            // Every syntax error of quick-xml is an input that ended inside some markup.
            (Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)), _) if !open.is_empty() => {
                return Err(ReportError::CutOff(open.swap_remove(0).name));
            }
            (Ok(Event::Eof), _) => return Ok(()),
            (Err(quick_xml::Error::Io(cause)), _) => {
                return Err(ReportError::Unreadable(cause.to_string()));
            }
            (Err(cause), _) => return Err(ReportError::Damaged { byte, cause: cause.to_string() }),
            (Ok(_), _) => {}
        }
    }
}

fn local_name<'a>(tag: &'a BytesStart<'_>) -> &'a str {
    let name = tag.name().0;
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

pub struct Element<'a> {
    /// Without its namespace's prefix.
    pub name: &'a str,
    /// Empty for the root.
    pub parent: &'a str,
    attributes: Vec<(&'a str, Cow<'a, str>)>,
    /// Where it begins.
    byte: u64,
}

impl<'a> Element<'a> {
    fn of(tag: &'a BytesStart<'_>, parent: &'a str, byte: u64) -> Result<Self, ReportError> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|cause| ReportError::Damaged {
                byte,
                cause: format!("an attribute is ill-formed ({cause})"),
            })?;
            if attributes.len() == MAX_ATTRIBUTES {
                return Err(Limit::Attributes.into());
            }
            // Runners write references that XML forbids, such as `&#0;`. Those stay as written.
            // So do line breaks, which XML would turn into spaces: a log shows them too.
            let has_reference = attribute.value.bytes().fold(false, |any, c| any | (c == b'&'));
            let unescaped = has_reference.then(|| unescape(&attribute.value).ok()).flatten();
            let value = unescaped.map(Cow::into_owned).map_or(attribute.value, Cow::Owned);
            attributes.push((attribute.key.0, value));
        }
        Ok(Self { name: local_name(tag), parent, attributes, byte })
    }

    /// An attribute's value, unless it is missing or empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(name, _)| *name == key);
        found.map(|(_, value)| value.as_ref()).filter(|value| !value.is_empty())
    }

    /// An attribute that must hold a whole number.
    pub fn number(&self, key: &str) -> Result<u32, ReportError> {
        self.get(key).and_then(|value| value.parse().ok()).ok_or_else(|| ReportError::Damaged {
            byte: self.byte,
            cause: format!("<{}> has no number in {key}", self.name),
        })
    }

    /// Whether it has this attribute and no other, not even an empty one.
    pub(super) fn has_only(&self, key: &str) -> bool {
        matches!(self.attributes[..], [(name, _)] if name == key)
    }

    /// Whether it has this attribute, with nothing in it.
    pub(super) fn has_empty(&self, key: &str) -> bool {
        self.attributes.iter().any(|(name, value)| *name == key && value.is_empty())
    }

    /// Whether its first attributes are these, in this order.
    pub(super) fn starts_with_attributes(&self, keys: &[&str]) -> bool {
        self.attributes.iter().map(|(name, _)| name).take(keys.len()).eq(keys)
    }

    /// Whether an attribute has one of the values, in any letter case.
    pub(super) fn has(&self, key: &str, values: &[&str]) -> bool {
        self.get(key).is_some_and(|value| values.iter().any(|v| v.eq_ignore_ascii_case(value)))
    }

    /// A time given as a date and a time of day.
    pub(super) fn moment(&self, date: &str, time: &str) -> Option<String> {
        Some(format!("{}T{}", self.get(date)?, self.get(time)?))
    }
}
