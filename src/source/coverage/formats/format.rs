//! The interface that each coverage format implements, and what the formats parse reports into.

use std::collections::BTreeMap;
use std::io::Read;

use failfirst_engine::coverage_matrix::CoverageBuilder;
use failfirst_extractors::xml::Prolog;

/// A coverage report format: how to recognize it, and how to parse it.
pub(super) struct Format {
    pub name: &'static str,
    /// The advice shown to the user on making this format's tool record coverage for each test.
    pub advice: &'static str,
    /// Returns whether a file that starts this way is in this format.
    pub matches: fn(&FileStart) -> bool,
    /// Parses a report, and returns whether it names any test.
    pub read: fn(&mut dyn Read, &FileStart, &mut ParsedCoverage) -> Result<bool, String>,
}

/// The first bytes of a file, from which its format is recognized.
pub(super) struct FileStart {
    pub text: String,
    pub prolog: Prolog,
}

impl FileStart {
    pub fn of(bytes: &[u8]) -> Self {
        let prolog = Prolog::parse(bytes);
        Self { text: prolog.encoding.decode(bytes).0.trim_start().to_owned(), prolog }
    }
}

/// The coverage parsed from some reports, with file paths still as the reports wrote them.
#[derive(Default)]
pub struct ParsedCoverage {
    pub builder: CoverageBuilder,
    /// The names of the formats that the reports were in.
    pub formats: Vec<&'static str>,
    /// The counts of sequence points, which only OpenCover reports have.
    pub points: Option<SequencePoints>,
    /// Remarks about the reports, to show to the user.
    pub notes: Vec<String>,
}

/// Counts of OpenCover's sequence points, which are roughly statements.
#[derive(Clone, Debug, Default)]
pub struct SequencePoints {
    pub all: u64,
    pub visited: u64,
    pub visited_by_no_test: u64,
    pub by_test: BTreeMap<String, u64>,
}
