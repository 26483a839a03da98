//! Parses coverage.py's JSON report with contexts.
//!
//! The report repeats a test's name for every line, so it is parsed one source file at a time.

use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

use failfirst_engine::coverage_matrix::{CoverageBuilder, Hit};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::line_reader::decoded;
use super::{FileStart, Format, ParsedCoverage};

pub(super) const FORMAT: Format = Format {
    name: "coverage.py",
    advice: "run `pytest --cov --cov-context=test`, and then `coverage json --show-contexts`",
    matches: |head| {
        let markers = ["\"show_contexts\"", "\"executed_lines\"", "\"contexts\""];
        head.text.starts_with('{') && markers.iter().any(|marker| head.text.contains(marker))
    },
    read,
};

/// The report's entry for one source file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
    contexts: Contexts,
    /// The file's functions, which coverage.py lists from version 7.6. The one with an empty name
    /// is the rest of the module.
    functions: HashMap<String, Function>,
}

#[derive(Deserialize)]
struct Function {
    executed_lines: Vec<u32>,
}

/// The contexts (usually tests) that ran each line of a file, with each name stored once.
#[derive(Default)]
struct Contexts {
    names: IndexSet<String, RandomState>,
    /// For each line, the indexes in `names` of the contexts that ran it.
    by_line: HashMap<u32, Vec<u32>>,
}

fn read(input: &mut dyn Read, _: &FileStart, into: &mut ParsedCoverage) -> Result<bool, String> {
    let mut names_tests = false;
    let add = |path: String, file| names_tests |= add_file(&path, file, &mut into.builder);
    let report = Report(Entries::new(add));
    let mut json = serde_json::Deserializer::from_reader(decoded(input));
    json.deserialize_map(report).and_then(|()| json.end()).map_err(|cause| {
        format!("it is cut off or damaged: {cause}; run `coverage json --show-contexts` again")
    })?;
    Ok(names_tests)
}

/// Adds one source file's line and function coverage to `builder`, and returns whether any test ran
/// code in the file.
fn add_file(path: &str, source: File, builder: &mut CoverageBuilder) -> bool {
    let file = builder.file(path);
    let Contexts { names, by_line } = source.contexts;
    let hit = |name: &String| {
        test_from_context(name).map_or(Hit::Unnamed, |test| Hit::Test(builder.test(test)))
    };
    let hits: Vec<_> = names.iter().map(hit).collect();
    let hits_of =
        |line: &u32| by_line.get(line).into_iter().flatten().map(|&index| hits[index as usize]);
    let mut lines: Vec<_> = by_line.keys().chain(&source.executed_lines).collect();
    lines.sort_unstable();
    lines.dedup();
    for line in lines {
        let unnamed = (!by_line.contains_key(line)).then_some(Hit::Unnamed);
        hits_of(line).chain(unnamed).for_each(|hit| builder.line(file, *line, hit));
    }
    source.missing_lines.iter().for_each(|&line| builder.line(file, line, Hit::Never));
    for (name, function) in &source.functions {
        builder.method(file, name, function.executed_lines.iter().flat_map(hits_of));
    }
    hits.iter().any(|&hit| hit != Hit::Unnamed)
}

/// Returns the test that a context names, if any. A context is `STATIC|TEST|PHASE`, where any part
/// may be missing and a test's arguments may contain a `|`. A static context alone, such as
/// `py311`, is not a test.
fn test_from_context(context: &str) -> Option<&str> {
    let is_test = |text: &str| text.contains("::") || text.to_lowercase().contains("test");
    let phases = ["|run", "|setup", "|teardown"];
    let name = phases.iter().find_map(|phase| context.strip_suffix(phase)).unwrap_or(context);
    let after_static = name.split_once('|').filter(|(first, _)| !first.contains('['));
    let name = after_static.map_or(name, |(_, test)| test);
    Some(name).filter(|name| is_test(name))
}

impl<'de> Deserialize<'de> for Contexts {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut contexts = Self::default();
        let add_line = |line: u32, names: Vec<String>| {
            let indexes = names.into_iter().map(|name| contexts.names.insert_full(name).0 as u32);
            contexts.by_line.insert(line, indexes.collect());
        };
        Entries::new(add_line).deserialize(json).map(|()| contexts)
    }
}

/// Deserializes a JSON object by passing each entry to a function, without storing them.
struct Entries<K, V, F>(F, PhantomData<(K, V)>);

/// Deserializes the report's outermost object, passing `files` to `S` and ignoring the rest.
struct Report<S>(S);

impl<K, V, F: FnMut(K, V)> Entries<K, V, F> {
    fn new(visit: F) -> Self {
        Self(visit, PhantomData)
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>, F: FnMut(K, V)> DeserializeSeed<'de>
    for Entries<K, V, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>, F: FnMut(K, V)> Visitor<'de>
    for Entries<K, V, F>
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            (self.0)(key, value);
        }
        Ok(())
    }
}

impl<'de, S: DeserializeSeed<'de, Value = ()>> Visitor<'de> for Report<S> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut files = Some(self.0);
        while let Some(key) = map.next_key::<String>()? {
            match files.take_if(|_| key == "files") {
                Some(files) => map.next_value_seed(files)?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_name_is_taken_from_its_context() {
        for (context, test) in [
            ("a.py::f[x|run]|setup", Some("a.py::f[x|run]")),
            ("py311|a.py::f|run", Some("a.py::f")),
            ("linux|test_cart.test_adds", Some("test_cart.test_adds")),
            ("py311", None),
            ("", None),
        ] {
            assert_eq!(super::test_from_context(context), test, "{context}");
        }
    }
}
