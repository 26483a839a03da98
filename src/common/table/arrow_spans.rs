//! Finds a Parquet file's time spans. Parquet has no type for them, so pandas, Polars and PyArrow
//! store bare counts, and give the unit only in Arrow's schema, among the file's metadata.

use std::error::Error;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

pub(super) const KEY: &str = "ARROW:schema";

/// For each column of time spans, how many of its counts make a second.
pub(super) fn counts_a_second(encoded: &str) -> Result<HashMap<String, f64>, Box<dyn Error>> {
    let bytes = BASE64_STANDARD.decode(encoded)?;
    let message = match &bytes[..] {
        // A marker and a length, which early writers left out.
        [0xff, 0xff, 0xff, 0xff, _, _, _, _, message @ ..] | message => message,
    };
    let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()?
    else {
        return Err("it holds no schema".into());
    };
    let mut spans = HashMap::default();
    for field in schema.fields()?.into_iter().flatten() {
        let field = field?;
        // A type that is too new to be read is no time span.
        if let (Some(name), Ok(Some(TypeRef::Duration(span)))) = (field.name()?, field.type_()) {
            let counts = match span.unit()? {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            };
            spans.insert(name.to_owned(), counts);
        }
    }
    Ok(spans)
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::counts_a_second;

    /// PyArrow's, of a whole number `n`, and the time spans `s` and `us`.
    const SCHEMA: &str = "/////9gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAMAAABwAAAAMAAAAAQAAACs////AAABEhAAAAAUAAAABAAAAAAAAAACAAAAdXMAANr///8AAAIA1P///wAAARIQAAAAGAAAAAQAAAAAAAAAAQAAAHMABgAIAAYABgAAAAAAAAAQABQACAAGAAcADAAAABAAEAAAAAAAAQIQAAAAHAAAAAQAAAAAAAAAAQAAAG4AAAAIAAwACAAHAAgAAAAAAAABQAAAAAAAAAA=";

    #[test]
    fn each_span_has_its_own_unit() {
        let spans = counts_a_second(SCHEMA).unwrap();
        assert_eq!((spans.len(), spans["s"], spans["us"]), (2, 1.0, 1e6));
    }

    #[test]
    fn damage_is_never_a_panic() {
        let whole = BASE64_STANDARD.decode(SCHEMA).unwrap();
        let read = |bytes: &[u8]| counts_a_second(&BASE64_STANDARD.encode(bytes));
        for place in 0..whole.len() {
            let cut = read(&whole[..place]);
            assert!(cut.is_err() || cut.unwrap().len() == 2, "cut at {place}");
            for byte in [0, 1, 0x7f, 0x80, 0xff] {
                let mut damaged = whole.clone();
                damaged[place] = byte;
                assert!(read(&damaged).map_or(0, |spans| spans.len()) <= 3);
            }
        }
    }
}
