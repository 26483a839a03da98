//! Streams XML as elements, in bounded memory. Declared entities are never expanded.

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
use super::skip_xml_text::TextSkipper;
use super::text_start::TextStart;
pub use super::xml_element::Element;

/// The encoding and root element of an XML file, as its first bytes show them.
pub struct Prolog {
    /// The file's character encoding. UTF-8 if nothing says otherwise.
    pub encoding: &'static Encoding,
    /// The name of the root element, or `None` if the bytes do not begin an XML document.
    pub root: Option<String>,
}

impl Prolog {
    /// Reads the encoding and root element from a file's first bytes.
    pub fn parse(head: &[u8]) -> Self {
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

/// Receives the elements of an XML file from [`walk`].
pub trait Visitor {
    /// Receives the name of each outermost element, before it is opened. Concatenated reports have
    /// several.
    fn root(&mut self, _name: &str) -> Result<(), ReportError> {
        Ok(())
    }

    /// Receives an element's start tag, and returns whether `close` should get its text.
    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError>;

    /// Returns whether `close` should get the start of the text of the element that has just
    /// opened, although `open` returned false. The rest is skipped, so it may be of any length.
    fn wants_text_start(&self) -> bool {
        false
    }

    /// Receives a raw piece of text that is not collected for `close`, as when `open` returned
    /// false for its element.
    fn skipped_text(&mut self, _: &[u8]) {}

    /// Receives an element's end, with its trimmed text if that was wanted.
    fn close(&mut self, _name: &str, _text: &str) {}

    /// Is called when the document declares entities, which are not expanded.
    fn declares_entities(&mut self) {}
}

/// An element that has not ended.
struct Open {
    name: String,
    /// The bytes of [`MAX_MARKUP_BYTES`] that remain after this element's tag and those around it.
    bytes_left: u64,
}

/// Streams an XML document to `visitor`. Fails if it is malformed, cut off or past a [`Limit`].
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
    let mut reader = Reader::from_reader(TextSkipper::new(decoded).take(MAX_MARKUP_BYTES));
    reader.config_mut().allow_dangling_amp = true;

    let mut open: Vec<Open> = Vec::new();
    // The innermost element's text so far, if it is wanted.
    let mut text: Option<String> = None;
    let mut start: Option<TextStart> = None;
    let mut buffer = Vec::new();
    loop {
        let source = reader.get_mut();
        if text.is_none() {
            let skipped = source.get_mut().skip_text(|piece, is_cdata| match &mut start {
                Some(start) => start.push(piece, is_cdata),
                None => visitor.skipped_text(piece),
            });
            skipped.map_err(|e| ReportError::Unreadable(e.to_string()))?;
            source.set_limit(open.last().map_or(MAX_MARKUP_BYTES, |parent| parent.bytes_left));
        }
        let byte = source.get_ref().position;
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let bytes_left = reader.get_ref().limit();
        if bytes_left == 0 {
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
                    (text, start) = (None, None);
                    visitor.close(name, "");
                } else {
                    text = wants_text.then(String::new);
                    start = visitor.wants_text_start().then(TextStart::default);
                    open.push(Open { name: name.to_owned(), bytes_left });
                }
            }
            (Ok(Event::End(_)), _) => {
                let name = open.pop().map(|ended| ended.name).unwrap_or_default();
                let text = text.take().or(start.take().map(TextStart::finish));
                visitor.close(&name, text.unwrap_or_default().trim());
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

    /// Returns an attribute's value as a whole number, or an error if it is not one.
    pub fn number(&self, key: &str) -> Result<u32, ReportError> {
        self.get(key).and_then(|value| value.parse().ok()).ok_or_else(|| ReportError::Damaged {
            byte: self.byte,
            cause: format!("<{}> has no number in {key}", self.name),
        })
    }
}
