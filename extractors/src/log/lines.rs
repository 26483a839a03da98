//! Streams a log as lines of text, in bounded memory.

use std::io::{ErrorKind, Read};

use crate::{DiagnosticKind, Extraction};

const CHUNK_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 4 << 20;
/// What is kept of a longer line is its end, where a runner's own line would be glued on.
const KEPT_BYTES: usize = 64 << 10;

/// Calls `visit` with each line and its number. What goes wrong is noted in `extraction`.
pub(super) fn for_each(
    mut input: impl Read,
    extraction: &mut Extraction,
    mut visit: impl FnMut(u64, &str),
) {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let mut bytes = vec![0; CHUNK_BYTES];
    let mut text = String::new();
    let (mut number, mut last_shortened) = (1, 0);
    loop {
        let length = match input.read(&mut bytes) {
            Ok(length) => length,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => {
                // The line in hand is torn, so it is dropped.
                let message = format!("the rest of the file cannot be read: {error}");
                return extraction.diagnose(DiagnosticKind::CutOff, Some(number), message);
            }
        };
        let searched = text.len();
        text.reserve(decoder.max_utf8_buffer_length(length).unwrap_or_default());
        let _ = decoder.decode_to_string(&bytes[..length], &mut text, length == 0);
        if length == 0 {
            return visit(number, &text);
        }

        let mut start = 0;
        for offset in memchr::memchr_iter(b'\n', &text.as_bytes()[searched..]) {
            visit(number, &text[start..searched + offset]);
            (start, number) = (searched + offset + 1, number + 1);
        }
        if text.len() - start > MAX_LINE_BYTES {
            // Progress bars are redrawn after a carriage return, so what precedes one is whole.
            if let Some(redraw) = text[start..].rfind('\r') {
                visit(number, &text[start..start + redraw]);
                start += redraw + 1;
            } else {
                start = text.ceil_char_boundary(text.len() - KEPT_BYTES);
                if std::mem::replace(&mut last_shortened, number) != number {
                    let limit = MAX_LINE_BYTES >> 20;
                    let message = format!("the line is over {limit} MiB; only its end was read");
                    extraction.diagnose(DiagnosticKind::Unclear, Some(number), message);
                }
            }
        }
        text.drain(..start);
    }
}
