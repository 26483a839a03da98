//! Reads JSON Lines: an object on each line, with the columns as its keys. A key that is left out
//! is an empty cell.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::cell::Cell;
use super::header::{Column, Header};
use super::reader_trait::{Source, Visit};
use super::text_file::{NOT_UTF_8, with_text};

/// How many objects at the start of a JSON Lines file are scanned for keys, which serve as the
/// table's column names.
const HEAD_OBJECTS: usize = 1000;

/// A JSON Lines file, with a header made of the keys of its first objects.
pub(super) struct JsonLines {
    path: PathBuf,
    columns: &'static [Column],
    header: Header,
}

/// Returns whether a file, which starts with `head`, is meant to be JSON Lines.
///
/// An array of objects counts too, as does a `.jsonl` file with any `{`, so that their errors speak
/// of JSON and not of CSV.
pub(super) fn is_json(path: &Path, head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')) => true,
        _ => head.contains(&b'{') && path.extension().is_some_and(|e| e == "jsonl"),
    }
}

impl JsonLines {
    pub(super) fn open(path: &Path, columns: &'static [Column]) -> Result<Self, String> {
        let mut keys = BTreeSet::new();
        let mut objects = 0;
        let mut first_line = Ok(());
        each_object(path, |line, object| {
            objects += 1;
            match object {
                Ok(Object(entries)) => keys.extend(entries.into_iter().map(|(key, _)| key)),
                Err(problem) if objects == 1 => first_line = Err(format!("line {line}: {problem}")),
                Err(_) => {}
            }
            if objects < HEAD_OBJECTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        first_line?;
        // Objects may spell a key differently. Only within one object is that a repeat.
        let header =
            Header { repeated: None, ..Header::locate(columns, keys.iter().map(String::as_str)) };
        Ok(Self { path: path.to_owned(), columns, header })
    }

    /// Returns the index of the requested column that a JSON key names, and the key's index among
    /// that column's accepted names, where 0 is the preferred one.
    fn column_of(&self, key: &str) -> Option<(usize, usize)> {
        let mut columns = self.columns.iter().enumerate();
        columns.find_map(|(index, column)| Some((index, column.rank_of(key)?)))
    }

    /// Returns a JSON object's values as a row, with a cell for each requested column. `known_keys`
    /// caches the results of `column_of`.
    fn cells<'a>(
        &self,
        object: &'a Object,
        known_keys: &mut HashMap<String, Option<(usize, usize)>>,
    ) -> Result<Vec<Cell<'a>>, String> {
        let mut cells = vec![Cell::Empty; self.columns.len()];
        let mut ranks = vec![usize::MAX; self.columns.len()];
        for (key, value) in &object.0 {
            if !known_keys.contains_key(key) {
                known_keys.insert(key.clone(), self.column_of(key));
            }
            let Some((column, rank)) = known_keys[key] else { continue };
            match rank.cmp(&ranks[column]) {
                Ordering::Less => ranks[column] = rank,
                Ordering::Equal => return Err(format!("\"{key}\" is given twice; remove one")),
                Ordering::Greater => continue,
            }
            cells[column] = match value {
                Value::Null => Cell::Empty,
                Value::Bool(flag) => Cell::Flag(*flag),
                Value::String(text) => Cell::nonempty(text),
                Value::Number(number) => {
                    let inexact = || Cell::number(number.as_f64());
                    number.as_i64().map_or_else(inexact, Cell::Integer)
                }
                _ => return Err(format!("\"{key}\" holds a list or an object; give one value")),
            };
        }
        Ok(cells)
    }
}

impl Source for JsonLines {
    fn header(&self) -> &Header {
        &self.header
    }

    fn position_name(&self) -> &'static str {
        "line"
    }

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        let mut known_keys = HashMap::default();
        each_object(&self.path, |line, object| match object {
            Ok(object) => {
                visit(line, self.cells(&object, &mut known_keys).as_deref().map_err(String::clone))
            }
            Err(problem) => visit(line, Err(problem)),
        })
    }
}

/// Calls `visit` with the number and the parsed object of each line that is not blank.
fn each_object(
    path: &Path,
    mut visit: impl FnMut(u64, Result<Object, String>) -> ControlFlow<()>,
) -> Result<(), String> {
    with_text(path, |text| {
        for (bytes, line) in BufReader::new(text).split(b'\n').zip(1..) {
            let bytes = bytes.map_err(|cause| cause.to_string())?;
            if !bytes.trim_ascii().is_empty() && visit(line, Object::parse(&bytes)).is_break() {
                break;
            }
        }
        Ok(())
    })
}

/// A JSON object's entries in order. Unlike a map, it keeps a key that is given twice.
struct Object(Vec<(String, Value)>);

impl Object {
    fn parse(line: &[u8]) -> Result<Self, String> {
        let line = str::from_utf8(line).map_err(|_| NOT_UTF_8)?;
        serde_json::from_str(line).map_err(|cause| {
            let remedy = match line.as_bytes().get(cause.column().saturating_sub(1)..) {
                Some([b'N', b'a', b'N', ..]) => "JSON has no NaN, so write null",
                _ => "JSON Lines has one whole object on each line",
            };
            format!("{}; {remedy}", cause.to_string().replace(" at line 1 column ", " at column "))
        })
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
