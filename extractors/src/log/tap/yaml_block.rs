//! Reads the YAML block after a test point, for the fields that Node, tape and node-tap write.

use super::subtests::Leaf;
use crate::failure::FailureText;
use crate::log::text_parsing::{FastSplit, parse_seconds, split_indent, unquote};
use crate::{FailureKind, Verdict};

/// The most bytes that are kept of a field.
const MAX_FIELD_BYTES: usize = 4096;

/// The fields of a block so far.
#[derive(Default)]
pub(super) struct YamlBlock {
    /// The indentation of the block's `---`.
    pub(super) indent: usize,
    /// The indentation of the block's own keys.
    key_indent: Option<usize>,
    /// The key whose value is being printed.
    key: String,
    exception: String,
    message: String,
    stack: String,
    kind: Option<FailureKind>,
    /// Whether the block compares two values, as that of a failed assertion does.
    compares: bool,
    seconds: Option<f64>,
    /// Whether the test point is a `describe` of Node's, and so no test.
    pub(super) is_suite: bool,
}

impl YamlBlock {
    pub(super) fn new(indent: usize) -> Self {
        Self { indent, ..Self::default() }
    }

    pub(super) fn line(&mut self, text: &str) {
        let (indent, mut value) = split_indent(text);
        if indent == *self.key_indent.get_or_insert(indent) {
            let (key, rest) = value.cut(":").unwrap_or_default();
            key.clone_into(&mut self.key);
            value = unquote(rest.trim_start());
            if value.starts_with(['|', '>']) && value.len() <= 3 {
                return;
            }
        }
        match (self.key.as_str(), value) {
            ("duration_ms", _) => self.seconds = parse_seconds(&format!("{value}ms")),
            ("type", "suite") => self.is_suite = true,
            ("failureType", "testTimeoutFailure") => self.kind = Some(FailureKind::Timeout),
            ("failureType", "hookFailed") => self.kind = Some(FailureKind::Setup),
            ("name" | "type", _) if value.ends_with("Error") => {
                value.clone_into(&mut self.exception)
            }
            ("operator" | "compare" | "diff", _) => self.compares |= value != "error",
            ("error" | "message", _) => push_line(&mut self.message, "", value),
            ("stack", _) => {
                let is_bare_frame = !value.starts_with("at ") && !value.contains(": ");
                push_line(&mut self.stack, if is_bare_frame { "at " } else { "" }, value);
            }
            _ => {}
        }
    }

    /// Gives the block's duration and failure to the test that it describes.
    pub(super) fn apply_to(self, leaf: &mut Leaf) {
        leaf.result.seconds = self.seconds.or(leaf.result.seconds);
        if leaf.result.verdict == Verdict::Failed {
            // An assertion's description is its message, unless it has another.
            let described =
                leaf.result.case.as_deref().filter(|_| self.compares && self.message.is_empty());
            let message = described.unwrap_or(&self.message);
            let mut failure = FailureText::of_report(&self.exception, message, &self.stack);
            if let Some(kind) = self.kind.or(self.compares.then_some(FailureKind::Assertion)) {
                failure.set_kind(kind);
            }
            leaf.failure = Some(Box::new(failure));
        }
    }
}

fn push_line(field: &mut String, prefix: &str, text: &str) {
    let room = MAX_FIELD_BYTES.saturating_sub(field.len());
    if room > 0 {
        field.extend([prefix, &text[..text.floor_char_boundary(room)], "\n"]);
    }
}
