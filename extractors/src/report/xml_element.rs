//! An XML start tag, and look-ups of its attributes.

use std::borrow::Cow;

/// The start tag of an XML element.
pub struct Element<'a> {
    /// The element's name, without its namespace prefix.
    pub name: &'a str,
    /// The name of the enclosing element, or empty for the root.
    pub parent: &'a str,
    pub(super) attributes: Vec<(&'a str, Cow<'a, str>)>,
    /// The offset at which the tag begins.
    pub(super) byte: u64,
}

impl Element<'_> {
    /// Returns an attribute's value, unless it is missing or empty.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(name, _)| *name == key);
        found.map(|(_, value)| value.as_ref()).filter(|value| !value.is_empty())
    }

    /// Returns whether the element has this attribute and no other, not even an empty one.
    pub(super) fn has_only(&self, key: &str) -> bool {
        matches!(self.attributes[..], [(name, _)] if name == key)
    }

    /// Returns whether the element declares a namespace whose name contains `part`.
    pub(super) fn declares_namespace(&self, part: &str) -> bool {
        self.attributes
            .iter()
            .any(|(name, value)| name.starts_with("xmlns") && value.contains(part))
    }

    /// Returns whether the element has this attribute with an empty value.
    pub(super) fn has_empty(&self, key: &str) -> bool {
        self.attributes.iter().any(|(name, value)| *name == key && value.is_empty())
    }

    /// Returns whether the element's first attributes are these, in this order.
    pub(super) fn starts_with_attributes(&self, keys: &[&str]) -> bool {
        self.attributes.iter().map(|(name, _)| name).take(keys.len()).eq(keys)
    }

    /// Returns whether an attribute has one of the values, in any letter case.
    #[inline(always)]
    pub(super) fn has(&self, key: &str, values: &[&str]) -> bool {
        self.get(key).is_some_and(|value| values.iter().any(|v| v.eq_ignore_ascii_case(value)))
    }

    /// Returns the sum of the counts in these attributes. A missing or invalid count is 0.
    pub(super) fn sum(&self, keys: &[&str]) -> u64 {
        keys.iter().filter_map(|key| self.get(key)?.trim().parse::<u32>().ok()).map(u64::from).sum()
    }

    /// Joins a date attribute and a time attribute into one ISO 8601 time.
    pub(super) fn date_time(&self, date: &str, time: &str) -> Option<String> {
        Some(format!("{}T{}", self.get(date)?, self.get(time)?))
    }
}
