//! Finds the duration columns of a Parquet file, and their units.
//!
//! Parquet has no duration type. pandas, Polars and PyArrow store plain integers, and record the
//! unit only in an Arrow schema in the file's metadata.

use std::error::Error;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

/// The metadata key under which a Parquet file stores its Arrow schema.
pub(super) const KEY: &str = "ARROW:schema";

/// Decodes a base64 Arrow schema, and returns each duration column's name and units per second.
pub(super) fn units_per_second(encoded: &str) -> Result<HashMap<String, f64>, Box<dyn Error>> {
    let bytes = BASE64_STANDARD.decode(encoded)?;
    let message = match &bytes[..] {
        // Skip the continuation marker and the length, which early writers left out.
        [0xff, 0xff, 0xff, 0xff, _, _, _, _, message @ ..] | message => message,
    };
    let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()?
    else {
        return Err("it holds no schema".into());
    };
    let mut durations = HashMap::default();
    for field in schema.fields()?.into_iter().flatten() {
        let field = field?;
        let Some(name) = field.name()? else { continue };
        // A type that is too new to be decoded is not a duration.
        let Ok(Some(TypeRef::Duration(duration))) = field.type_() else { continue };
        let units = match duration.unit()? {
            TimeUnit::Second => 1.0,
            TimeUnit::Millisecond => 1e3,
            TimeUnit::Microsecond => 1e6,
            TimeUnit::Nanosecond => 1e9,
        };
        durations.insert(name.to_owned(), units);
    }
    Ok(durations)
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::units_per_second;

    /// A schema written by PyArrow, with an integer column `n` and duration columns `s` and `us`.
    const SCHEMA: &str = "/////9gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAMAAABwAAAAMAAAAAQAAACs////AAABEhAAAAAUAAAABAAAAAAAAAACAAAAdXMAANr///8AAAIA1P///wAAARIQAAAAGAAAAAQAAAAAAAAAAQAAAHMABgAIAAYABgAAAAAAAAAQABQACAAGAAcADAAAABAAEAAAAAAAAQIQAAAAHAAAAAQAAAAAAAAAAQAAAG4AAAAIAAwACAAHAAgAAAAAAAABQAAAAAAAAAA=";

    #[test]
    fn each_duration_column_has_its_own_unit() {
        let durations = units_per_second(SCHEMA).unwrap();
        assert_eq!((durations.len(), durations["s"], durations["us"]), (2, 1.0, 1e6));
    }

    #[test]
    fn damage_is_never_a_panic() {
        let whole = BASE64_STANDARD.decode(SCHEMA).unwrap();
        let read = |bytes: &[u8]| units_per_second(&BASE64_STANDARD.encode(bytes));
        for index in 0..whole.len() {
            let cut = read(&whole[..index]);
            assert!(cut.is_err() || cut.unwrap().len() == 2, "cut at {index}");
            for byte in [0, 1, 0x7f, 0x80, 0xff] {
                let mut damaged = whole.clone();
                damaged[index] = byte;
                assert!(read(&damaged).map_or(0, |durations| durations.len()) <= 3);
            }
        }
    }
}
