//! A small XML file, such as a POM, held whole. Attributes are left out.

use std::path::Path;

use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{self, Prolog, Visitor};

#[derive(Default)]
pub(super) struct Element {
    name: String,
    pub(super) text: String,
    pub(super) children: Vec<Element>,
}

/// The elements that have not ended, outermost first, after one that takes the root.
struct Open(Vec<Element>);

impl Visitor for Open {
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
    /// The file's root.
    pub(super) fn read(file: &Path) -> Option<Self> {
        let bytes = std::fs::read(file).ok()?;
        let mut open = Open(vec![Self::default()]);
        xml::walk(&bytes[..], Prolog::of(&bytes).encoding, &mut open).ok()?;
        open.0.pop()?.children.into_iter().next()
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| child.text.as_str())
    }

    /// The elements of this name, at any depth.
    pub(super) fn all(&self, name: &str) -> Vec<&Self> {
        let within = |child| Self::all(child, name);
        let own = self.children.iter().filter(|child| child.name == name);
        own.chain(self.children.iter().flat_map(within)).collect()
    }
}
