//! Collects the start of an XML element's text, in bounded memory.

use quick_xml::escape::unescape;

use super::limits::MAX_FAILURE_BYTES;

/// The start of an element's text.
#[derive(Default)]
pub(super) struct TextStart {
    decoded: String,
    /// The latest pieces, which may end inside a character or a reference.
    raw: Vec<u8>,
    is_raw_cdata: bool,
    bytes: usize,
}

impl TextStart {
    /// Appends a raw piece of the text, as far as there is room.
    pub(super) fn push(&mut self, piece: &[u8], is_cdata: bool) {
        if is_cdata != self.is_raw_cdata {
            self.decode();
            self.is_raw_cdata = is_cdata;
        }
        let kept = &piece[..piece.len().min(MAX_FAILURE_BYTES - self.bytes)];
        self.raw.extend_from_slice(kept);
        self.bytes += kept.len();
    }

    /// Returns the text, with its references resolved.
    pub(super) fn finish(mut self) -> String {
        self.decode();
        self.decoded
    }

    fn decode(&mut self) {
        let raw = std::mem::take(&mut self.raw);
        let text = String::from_utf8_lossy(&raw);
        if self.is_raw_cdata {
            return self.decoded.push_str(&text);
        }
        if let Ok(unescaped) = unescape(&text) {
            return self.decoded.push_str(&unescaped);
        }
        // A reference that is invalid or cut off stays as written, and spoils no other.
        for part in text.split_inclusive(';') {
            let (plain, reference) = part.split_at(part.rfind('&').unwrap_or(part.len()));
            self.decoded += plain;
            self.decoded += unescape(reference).as_deref().unwrap_or(reference);
        }
    }
}
