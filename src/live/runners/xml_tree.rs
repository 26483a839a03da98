//! Reads a small XML file, such as a Maven POM, into a tree of elements. Attributes are dropped.

use std::path::Path;

use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{self, Prolog, Visitor};

/// An XML element with its text and its child elements.
#[derive(Default)]
pub(super) struct Element {
    name: String,
    pub(super) text: String,
    pub(super) children: Vec<Element>,
}

/// The stack of elements that are still open during parsing. The bottom one is a placeholder that
/// receives the root as its child.
struct OpenElements(Vec<Element>);

impl Visitor for OpenElements {
    fn open(&mut self, element: &xml::Element<'_>) -> Result<bool, ReportError> {
        self.0.push(Element { name: element.name.to_owned(), ..Element::default() });
        Ok(true)
    }

    fn close(&mut self, _: &str, text: &str) {
        if let Some((ended, outer)) = self.0.pop().zip(self.0.last_mut()) {
            outer.children.push(Element { text: text.to_owned(), ..ended });
        }
    }
}

impl Element {
    /// Returns a file's root element, or `None` if the file is unreadable or is not XML.
    pub(super) fn read(file: &Path) -> Option<Self> {
        let bytes = std::fs::read(file).ok()?;
        let mut open = OpenElements(vec![Self::default()]);
        xml::walk(&bytes[..], Prolog::parse(&bytes).encoding, &mut open).ok()?;
        open.0.pop()?.children.into_iter().next()
    }

    /// Returns the first child element with this name.
    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// Returns the text of the first child element with this name.
    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| child.text.as_str())
    }

    /// Returns the elements with this name at any depth below this one.
    pub(super) fn descendants(&self, name: &str) -> Vec<&Self> {
        let within = |child| Self::descendants(child, name);
        let own = self.children.iter().filter(|child| child.name == name);
        own.chain(self.children.iter().flat_map(within)).collect()
    }
}
