//! OpenCover's XML with tracked methods, which AltCover writes too. A line is where a sequence point starts.

use std::collections::BTreeMap;
use std::io::Read;

use failfirst_engine::matrix::{Builder, FileId, Hit};
use failfirst_extractors::ReportError;
use failfirst_extractors::xml::{Element, Visitor, walk};
use foldhash::HashMap;

use super::{Format, Head, Reading, has_root};

/// The compiler's mark for code that has no source.
const HIDDEN_LINE: u32 = 0xfee_fee;
/// Tests are declared after the points that refer to them. Until then a test is named by this,
/// which no XML can hold, and its number.
const PENDING: char = '\0';

pub(super) const FORMAT: Format = Format {
    name: "opencover",
    advice: "run OpenCover with -coverbytest:*.Tests.dll, or AltCover with --callContext",
    begins: |head| has_root(head, "CoverageSession"),
    read,
};

/// Counts of sequence points.
#[derive(Clone, Debug, Default)]
pub struct Points {
    pub all: u64,
    pub visited: u64,
    pub visited_by_no_test: u64,
    pub by_test: BTreeMap<String, u64>,
}

struct Session<'a> {
    builder: &'a mut Builder,
    points: &'a mut Points,
    files: HashMap<u32, FileId>,
    tests: HashMap<u32, Tracked>,
    method: Method,
    point: Option<Point>,
}

#[derive(Default)]
struct Tracked {
    row: Option<usize>,
    name: Option<String>,
    points: u64,
}

#[derive(Default)]
struct Method {
    name: String,
    file: Option<FileId>,
    tests: Vec<usize>,
    /// Those of its entry, which is all that a report cut down to methods has.
    entered_by: Vec<u32>,
    is_at_entry: bool,
}

struct Point {
    place: Option<(FileId, u32)>,
    is_visited: bool,
    has_test: bool,
}

fn read(input: &mut dyn Read, head: &Head, reading: &mut Reading) -> Result<bool, String> {
    let builder = &mut reading.builder;
    let points = reading.points.get_or_insert_default();
    let (files, tests, method) = Default::default();
    let mut session = Session { builder, points, files, tests, method, point: None };
    walk(input, head.prolog.encoding, &mut session).map_err(|cause| cause.to_string())?;

    let Session { builder, points, tests, .. } = session;
    builder.rename_tests(|name| match name.strip_prefix(PENDING) {
        Some(number) => tests[&number.parse().ok()?].name.clone(),
        None => Some(name.to_owned()),
    });
    let mut names_tests = false;
    for Tracked { name, points: count, row } in tests.into_values() {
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
            "TrackedMethodRef" => self.refer(element.number("uid")?),
            "SequencePoint" => {
                let own = element.get("fileid").and_then(|id| self.files.get(&id.parse().ok()?));
                let file = own.copied().or(self.method.file);
                let line = element.number("sl")?;
                self.method.file = self.method.file.or(file);
                self.point = Some(Point {
                    place: file.map(|file| (file, line)).filter(|_| line != HIDDEN_LINE),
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
            "SequencePoint" => self.point.take().into_iter().for_each(|point| self.end(&point)),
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
    fn row(&mut self, number: u32) -> usize {
        let Tracked { row, .. } = self.tests.entry(number).or_default();
        *row.get_or_insert_with(|| self.builder.test(&format!("{PENDING}{number}")))
    }

    /// Branch points refer to tests too, and add nothing.
    fn refer(&mut self, number: u32) {
        if self.method.is_at_entry {
            self.method.entered_by.push(number);
        }
        let Some(point) = &mut self.point else { return };
        point.has_test = true;
        let place = point.place;
        let test = self.row(number);
        self.tests.entry(number).or_default().points += 1;
        self.method.tests.push(test);
        if let Some((file, line)) = place {
            self.builder.line(file, line, Hit::Test(test));
        }
    }

    fn end(&mut self, &Point { place, is_visited, has_test }: &Point) {
        self.points.all += 1;
        self.points.visited += u64::from(is_visited);
        self.points.visited_by_no_test += u64::from(is_visited && !has_test);
        if let Some((file, line)) = place.filter(|_| !has_test) {
            self.builder.line(file, line, if is_visited { Hit::Unnamed } else { Hit::Never });
        }
    }
}

/// `Shop.Tests+Inner.Adds` for `System.Void Shop.Tests/Inner::Adds(System.Int32)`, as runners spell it.
fn test_name(signature: &str) -> String {
    let Some((class, method)) = signature.split_once("::") else { return signature.to_owned() };
    let class = class.split_once(' ').map_or(class, |(_, class)| class);
    let method = method.rsplit_once('(').map_or(method, |(method, _)| method);
    format!("{}.{method}", class.replace('/', "+"))
}
