//! Parses OpenCover's XML report with tracked methods, which AltCover also writes. A sequence point
//! counts as covering the line on which it starts.

use std::io::Read;

use failfirst_engine::coverage_matrix::{CoverageBuilder, FileId, Hit};
use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{Element, Visitor, walk};
use foldhash::HashMap;

use super::format::{FileStart, Format, ParsedCoverage, SequencePoints};

/// The line number that the compiler gives to code with no source.
const HIDDEN_LINE: u32 = 0xfee_fee;
/// The first character of a test's temporary name, which is followed by its `uid`. Such a name is
/// needed because a report declares its tests after the sequence points that refer to them. No real
/// name in XML can contain this character.
const PENDING: char = '\0';

pub(super) const FORMAT: Format = Format {
    name: "opencover",
    advice: "run OpenCover with -coverbytest:*.Tests.dll, or AltCover with --callContext",
    matches: |head| head.prolog.root.as_deref() == Some("CoverageSession"),
    read,
};

/// The state of parsing one report. Files and tests are keyed by their `uid` in it.
struct Session<'a> {
    builder: &'a mut CoverageBuilder,
    points: &'a mut SequencePoints,
    files: HashMap<u32, FileId>,
    tests: HashMap<u32, TrackedTest>,
    method: Method,
    point: Option<Point>,
}

/// A test, which OpenCover calls a tracked method.
#[derive(Default)]
struct TrackedTest {
    /// The test's index in the coverage builder. `None` until the report shows that the test ran
    /// some code.
    row: Option<usize>,
    name: Option<String>,
    points: u64,
}

/// The method that the parser is inside.
#[derive(Default)]
struct Method {
    name: String,
    file: Option<FileId>,
    tests: Vec<usize>,
    /// The `uid`s of the tests that reached the method's entry point. In a report that has only
    /// method coverage, nothing else shows which tests ran the method.
    entered_by: Vec<u32>,
    is_at_entry: bool,
}

/// The sequence point that the parser is inside.
struct Point {
    location: Option<(FileId, u32)>,
    is_visited: bool,
    has_test: bool,
}

fn read(input: &mut dyn Read, head: &FileStart, into: &mut ParsedCoverage) -> Result<bool, String> {
    let builder = &mut into.builder;
    let points = into.points.get_or_insert_default();
    let (files, tests, method) = Default::default();
    let mut session = Session { builder, points, files, tests, method, point: None };
    walk(input, head.prolog.encoding, &mut session).map_err(|cause| cause.to_string())?;

    let Session { builder, points, tests, .. } = session;
    builder.rename_tests(|name| match name.strip_prefix(PENDING) {
        Some(number) => tests[&number.parse().ok()?].name.clone(),
        None => Some(name.to_owned()),
    });
    let mut names_tests = false;
    for TrackedTest { name, points: count, row } in tests.into_values() {
        if let (Some(name), Some(_)) = (name, row) {
            *points.by_test.entry(name).or_default() += count;
            names_tests = true;
        }
    }
    Ok(names_tests)
}

impl Visitor for Session<'_> {
    fn open(&mut self, element: &Element<'_>) -> Result<bool, ReportError> {
        match element.name {
            "TrackedMethodRef" => self.add_test_reference(element.number("uid")?),
            "SequencePoint" => {
                let own = element.get("fileid").and_then(|id| self.files.get(&id.parse().ok()?));
                let file = own.copied().or(self.method.file);
                let line = element.number("sl")?;
                self.method.file = self.method.file.or(file);
                self.point = Some(Point {
                    location: file.map(|file| (file, line)).filter(|_| line != HIDDEN_LINE),
                    is_visited: element.get("vc").is_some_and(|count| count != "0"),
                    has_test: false,
                });
            }
            "MethodPoint" => self.method.is_at_entry = true,
            "FileRef" => self.method.file = self.files.get(&element.number("uid")?).copied(),
            "File" => {
                let file = self.builder.file(element.get("fullPath").unwrap_or_default());
                self.files.insert(element.number("uid")?, file);
            }
            "TrackedMethod" => {
                let tracked = self.tests.entry(element.number("uid")?).or_default();
                tracked.name = element.get("name").map(test_name);
            }
            _ => {}
        }
        Ok((element.name, element.parent) == ("Name", "Method"))
    }

    fn close(&mut self, name: &str, text: &str) {
        match name {
            "SequencePoint" => {
                self.point.take().into_iter().for_each(|point| self.finish_point(&point))
            }
            "Name" => text.clone_into(&mut self.method.name),
            "MethodPoint" => self.method.is_at_entry = false,
            "Method" => {
                let Method { name, file, mut tests, entered_by, .. } =
                    std::mem::take(&mut self.method);
                tests.extend(entered_by.into_iter().map(|number| self.row(number)));
                if let Some(file) = file {
                    self.builder.method(file, &name, tests.into_iter().map(Hit::Test));
                }
            }
            _ => {}
        }
    }
}

impl Session<'_> {
    /// Returns the builder's index for the test whose `uid` is `number`, adding it under a
    /// temporary name if it is new.
    fn row(&mut self, number: u32) -> usize {
        let TrackedTest { row, .. } = self.tests.entry(number).or_default();
        *row.get_or_insert_with(|| self.builder.test(&format!("{PENDING}{number}")))
    }

    /// Records that a test reached the current sequence point or method entry. References from
    /// branch points add nothing, and are ignored.
    fn add_test_reference(&mut self, number: u32) {
        if self.method.is_at_entry {
            self.method.entered_by.push(number);
        }
        let Some(point) = &mut self.point else { return };
        point.has_test = true;
        let location = point.location;
        let test = self.row(number);
        self.tests.entry(number).or_default().points += 1;
        self.method.tests.push(test);
        if let Some((file, line)) = location {
            self.builder.line(file, line, Hit::Test(test));
        }
    }

    fn finish_point(&mut self, &Point { location, is_visited, has_test }: &Point) {
        self.points.all += 1;
        self.points.visited += u64::from(is_visited);
        self.points.visited_by_no_test += u64::from(is_visited && !has_test);
        if let Some((file, line)) = location.filter(|_| !has_test) {
            self.builder.line(file, line, if is_visited { Hit::Unnamed } else { Hit::Never });
        }
    }
}

/// Converts a method's signature to the name that test runners print: `Shop.Tests+Inner.Adds` for
/// `System.Void Shop.Tests/Inner::Adds(System.Int32)`.
fn test_name(signature: &str) -> String {
    let Some((class, method)) = signature.split_once("::") else { return signature.to_owned() };
    let class = class.split_once(' ').map_or(class, |(_, class)| class);
    let method = method.rsplit_once('(').map_or(method, |(method, _)| method);
    format!("{}.{method}", class.replace('/', "+"))
}
