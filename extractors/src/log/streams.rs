//! The streams of a log. The lines with one label, such as a package's name, are a stream with its
//! own parsers, since programs that run at once mix their lines. All other lines are the main
//! stream.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Line;
use super::dispatch::{Dispatcher, JOB_FACTS, NOTICES, PREFILTER};
use super::job::JobFactsReader;
use super::prefilter::ReaderSet;
use super::prefix_grammar::Package;
use super::service_notices::Notices;
use super::wrapper_commands::Boundary;
use crate::{Extraction, TestResult};

/// The most labelled streams that are open at once. One more closes the longest idle.
pub(super) const MAX_STREAMS: usize = 256;

/// A line without escape sequences and markers, which is not yet decoded.
#[derive(Clone, Copy)]
pub(super) struct CleanLine<'a> {
    pub(super) number: u64,
    pub(super) text: &'a [u8],
    pub(super) after_blank: bool,
    /// The readers whose substring patterns occur in the line.
    pub(super) matched: ReaderSet,
    /// The readers whose patterns of any kind match the line.
    pub(super) readers: ReaderSet,
}

impl CleanLine<'_> {
    /// Returns the line with only a part of its text, which may be empty.
    pub(super) fn with_text(self, text: &[u8]) -> CleanLine<'_> {
        let edges = || self.matched | PREFILTER.match_edges(text, self.after_blank);
        CleanLine { text, readers: if text.is_empty() { 0 } else { edges() }, ..self }
    }

    /// Decodes the line, and passes it to `read`.
    #[inline]
    pub(super) fn decoded(self, read: impl FnOnce(Line<'_>)) {
        // `from_utf8_lossy` alone takes several times as long on valid text.
        let text = simdutf8::basic::from_utf8(self.text)
            .map_or_else(|_| String::from_utf8_lossy(self.text), Cow::Borrowed);
        read(Line { number: self.number, text: &text, after_blank: self.after_blank });
    }
}

/// Everything that reads a log's lines: each stream's parsers, and the readers of the whole job.
#[derive(Default)]
pub(super) struct Streams {
    pub(super) main: Dispatcher,
    pub(super) notices: Notices,
    job_facts: JobFactsReader,
    /// `JOB_FACTS` while that reader wants every line, and otherwise 0.
    wants_all: ReaderSet,
    /// The open streams, by the id of their label.
    labelled: HashMap<u64, Box<Stream>>,
    /// What the closed streams gave.
    closed: Vec<(Start, Extraction)>,
    /// The number of lines that labelled streams have been given.
    clock: u64,
}

/// The lines that have one label.
struct Stream {
    dispatcher: Dispatcher,
    package: Option<String>,
    start: Start,
    /// The `clock` at the stream's last line.
    last_used: u64,
    after_blank: bool,
}

/// Where a stream began, which is where its results belong among the log's.
#[derive(Clone, Copy)]
struct Start {
    clock: u64,
    main_results: usize,
}

impl Streams {
    /// Reads a line of the main stream. It is decoded only if some reader wants it.
    #[inline(always)]
    pub(super) fn main_line(&mut self, line: CleanLine<'_>) {
        if line.readers | self.wants_all != 0 || self.main.wants_every_line() {
            self.wanted_main_line(line);
        }
    }

    fn wanted_main_line(&mut self, clean: CleanLine<'_>) {
        if clean.readers & NOTICES != 0 {
            self.read_notice(clean);
        }
        clean.decoded(|line| {
            self.read_job_facts(line, clean.readers);
            let before = self.main.command();
            if let Some(boundary) = self.main.dispatch(line, clean.readers) {
                self.each_labelled(|stream| stream.apply_boundary(boundary));
            }
            let command = self.main.command();
            if command != before {
                self.each_labelled(|stream| stream.set_command(command));
            }
        });
    }

    /// Reads a line that may be the service's notice, or mark a run of `failfirst order`.
    #[cold]
    pub(super) fn read_notice(&mut self, line: CleanLine<'_>) {
        line.decoded(|Line { number, text, .. }| {
            let step_end = self.notices.line(number, text);
            let read = |stream: &mut Dispatcher| {
                if step_end.is_some() {
                    stream.end_command();
                }
                stream.read_launch_marker(text);
            };
            read(&mut self.main);
            self.each_labelled(read);
            if let Some(end) = step_end {
                let causes = &mut self.job_facts.causes;
                if self.labelled.values().any(|stream| stream.dispatcher.output.totals.failed > 0) {
                    causes.note_failed_tests();
                }
                causes.end_step(end, number, &self.main.output);
            }
        });
    }

    #[inline]
    fn read_job_facts(&mut self, line: Line<'_>, readers: ReaderSet) {
        if (readers | self.wants_all) & JOB_FACTS != 0 {
            self.job_facts.line(line, &self.main.output);
            self.wants_all = if self.job_facts.wants_every_line() { JOB_FACTS } else { 0 };
        }
    }

    fn each_labelled(&mut self, visit: impl Fn(&mut Dispatcher)) {
        self.labelled.values_mut().for_each(|stream| visit(&mut stream.dispatcher));
    }

    /// Reads a line of the stream whose label has this `id`, and names this `package`. `text` is
    /// what follows the label, and is empty for a blank line.
    pub(super) fn labelled_line(
        &mut self,
        id: u64,
        package: Option<Package<'_>>,
        mut line: CleanLine<'_>,
        text: &[u8],
    ) {
        if !self.labelled.contains_key(&id) {
            self.open(id, package);
        }
        let Some(stream) = self.labelled.get_mut(&id) else { return };
        // Some tools put no label on a blank line.
        line.after_blank = stream.after_blank || line.after_blank && stream.last_used == self.clock;
        self.clock += 1;
        (stream.last_used, stream.after_blank) = (self.clock, text.is_empty());
        let clean = line.with_text(text);
        let is_wanted = clean.readers | self.wants_all != 0 || stream.dispatcher.wants_every_line();
        if is_wanted && !text.is_empty() {
            clean.decoded(|line| {
                if clean.readers & NOTICES != 0 {
                    stream.dispatcher.read_launch_marker(line.text);
                }
                stream.dispatcher.dispatch(line, clean.readers);
                // The commands that a printed file echoes do not end it.
                stream.dispatcher.output.duplicates.prints_a_file |=
                    self.main.output.duplicates.prints_a_file;
            });
            clean.decoded(|line| self.read_job_facts(line, clean.readers));
        }
    }

    fn open(&mut self, id: u64, package: Option<Package<'_>>) {
        if self.labelled.len() == MAX_STREAMS {
            let need = |stream: &Stream| (stream.dispatcher.wants_every_line(), stream.last_used);
            let idlest = self.labelled.iter().min_by_key(|(_, stream)| need(stream));
            let idlest = idlest.map(|(&id, _)| id).and_then(|id| self.labelled.remove(&id));
            self.closed.extend(idlest.and_then(|stream| stream.close()));
        }
        let mut dispatcher = Dispatcher::default();
        if let Some(name) = &self.main.output.duplicates.environment {
            dispatcher.apply_boundary(Boundary::Environment(name));
        }
        dispatcher.set_command(self.main.command());
        dispatcher.lacks_blank_lines = package.is_some_and(Package::drops_blank_lines);
        let stream = Stream {
            dispatcher,
            package: package.map(|package| String::from_utf8_lossy(package.name()).into_owned()),
            start: Start { clock: self.clock, main_results: self.main.output.results.len() },
            last_used: self.clock,
            after_blank: true,
        };
        self.labelled.insert(id, Box::new(stream));
    }

    /// Returns the parsers of the stream with this label, if it is open, or of the main stream.
    pub(super) fn dispatcher(&self, label: Option<u64>) -> Option<&Dispatcher> {
        label.map_or(Some(&self.main), |id| Some(&self.labelled.get(&id)?.dispatcher))
    }

    /// Finishes every reader, and returns what they found.
    pub(super) fn finish(mut self) -> Extraction {
        let mut extraction = self.main.finish();
        self.closed.extend(self.labelled.into_values().filter_map(|stream| stream.close()));
        if !self.closed.is_empty() {
            self.closed.sort_by_key(|(start, _)| start.clock);
            merge(&mut extraction, self.closed);
        }
        extraction.job.runners.sort_unstable();
        extraction.job.runners.dedup();
        self.job_facts.finish(&mut extraction);
        self.notices.finish(&mut extraction);
        extraction
    }
}

impl Stream {
    /// Returns what the stream's parsers found, if anything, marked with its package.
    fn close(self) -> Option<(Start, Extraction)> {
        let mut found = self.dispatcher.finish();
        if let Some(name) = &self.package {
            for TestResult { module, package, .. } in &mut found.results {
                match (&module, &package) {
                    (None, _) => *module = Some(name.clone()),
                    (_, None) => *package = Some(name.clone()),
                    (_, Some(inner)) => *package = Some(format!("{name}/{inner}")),
                }
            }
            found
                .test_tasks
                .iter_mut()
                .for_each(|task| _ = task.module.get_or_insert(name.clone()));
            found.diagnostics.iter_mut().for_each(|it| it.message += &format!(" (in {name})"));
        }
        (found != Extraction::default()).then_some((self.start, found))
    }
}

/// Adds what the labelled `streams` found to the main stream's extraction, and numbers the runs
/// again.
fn merge(all: &mut Extraction, streams: Vec<(Start, Extraction)>) {
    let mut main = std::mem::take(&mut all.results).into_iter();
    let main_results = main.len();
    for (start, found) in streams {
        let earlier = start.main_results.saturating_sub(main_results - main.len());
        append_runs(&mut all.results, main.by_ref().take(earlier));
        append_runs(&mut all.results, found.results);
        found.formats.iter().for_each(|format| all.note_format(format));
        all.complete &= found.complete;
        all.totals += found.totals;
        all.test_tasks.extend(found.test_tasks);
        all.diagnostics.extend(found.diagnostics);
        all.job.failed |= found.job.failed;
        all.job.ran_subset |= found.job.ran_subset;
        all.job.started_at = all.job.started_at.or(found.job.started_at);
        all.job.runners.extend(found.job.runners);
    }
    append_runs(&mut all.results, main);
}

fn append_runs(all: &mut Vec<TestResult>, results: impl IntoIterator<Item = TestResult>) {
    let mut previous = None;
    for result in results {
        let is_next = previous.replace(result.run) != Some(result.run);
        let run = all.last().map_or(0, |last| last.run.saturating_add(is_next.into()));
        all.push(TestResult { run, ..result });
    }
}
