//! Reads a text report line by line, adding the line's number to any error.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::UTF_8;

use crate::common::files::decode_bom;

const LONGEST_LINE: u64 = 64 << 20;

/// Returns a buffered reader that converts `input` to UTF-8.
pub(super) fn decoded(input: impl Read) -> impl BufRead {
    BufReader::with_capacity(64 << 10, decode_bom(input))
}

/// Calls `visit` with each line of `input`, trimmed. Lines may end in LF, CRLF or CR.
pub(super) fn each_line(
    input: impl Read,
    mut visit: impl FnMut(&str) -> Result<(), String>,
) -> Result<(), String> {
    let mut text = decoded(input);
    let mut line = Vec::new();
    for number in 1_u64.. {
        line.clear();
        let outcome = match text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(0) => break,
            Ok(length) if length as u64 == LONGEST_LINE => {
                Err(format!("it is over {} MiB long", LONGEST_LINE >> 20))
            }
            Ok(_) => {
                let line = line.strip_suffix(b"\n").unwrap_or(&line);
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                let mut parts = line.split(|&byte| byte == b'\r').map(<[u8]>::trim_ascii);
                parts.try_for_each(|part| visit(&UTF_8.decode_without_bom_handling(part).0))
            }
            Err(cause) => Err(cause.to_string()),
        };
        outcome.map_err(|problem| format!("line {number}: {problem}"))?;
    }
    Ok(())
}
