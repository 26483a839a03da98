//! Extracts test results from XML reports, and from the JSON reports of CI services.
//!
//! `xml` streams a file as elements, in bounded memory. `reader` picks a format from [`FORMATS`] by
//! the root element, and passes each element to that format's parser. Parsers add their results to
//! a `builder`, which parses durations, enforces the memory `limits`, and checks the results
//! against the counts in the report's headers.

mod builder;
mod ctest;
mod error;
mod fixture_time;
mod junit;
mod limits;
mod name_kinds;
mod nunit2;
mod nunit3;
mod parser;
mod reader;
pub(crate) mod service_json;
mod testng;
mod text_skipper;
mod trx;
pub mod xml;
mod xml_element;
mod xunit;

use builder::ReportBuilder;
pub use error::ReportError;
pub use limits::Limit;
use name_kinds::{is_packaged_class, is_script};
use parser::{Format, Parser};
pub(crate) use reader::{is_known_root, read};
pub(crate) use xml::Prolog;
use xml_element::Element;

/// The supported XML report formats.
const FORMATS: &[Format] = &[
    junit::FORMAT,
    nunit2::FORMAT,
    nunit3::FORMAT,
    trx::FORMAT,
    xunit::FORMAT,
    testng::FORMAT,
    ctest::FORMAT,
];
