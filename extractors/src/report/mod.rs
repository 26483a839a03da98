//! Extracts test results from reports in XML, JSON and CSV.
//!
//! `xml` streams a file as elements, in bounded memory. `xml_format_dispatch` picks a format from
//! [`FORMATS`] by the root element, and passes each element to that format's parser. Parsers add
//! their results to a `result_collector`, which parses durations, enforces the memory `limits`, and
//! checks the results against the counts in the report's headers. `json` picks a format by a
//! document's keys, and parses it whole.

pub(crate) mod allure;
mod attempts;
mod ctest;
mod ctrf;
mod detect_class_or_script;
mod error;
mod failure_parts;
pub(crate) mod json;
mod junit;
mod limits;
mod nunit2;
mod nunit3;
mod open_test_reporting;
mod parser;
mod result_collector;
pub(crate) mod service_json;
mod setup_teardown_time;
mod skip_xml_text;
mod test_names;
mod testng;
mod text_start;
mod trx;
pub mod xml;
mod xml_element;
mod xml_format_dispatch;
mod xunit;

use detect_class_or_script::{is_packaged_class, is_script};
pub use error::ReportError;
use failure_parts::FailureParts;
pub use limits::Limit;
use parser::{Format, Parser};
use result_collector::ReportBuilder;
use test_names::TestName;
pub(crate) use xml::Prolog;
use xml_element::Element;
pub(crate) use xml_format_dispatch::{is_known_root, read};

/// The supported XML report formats.
const FORMATS: &[Format] = &[
    junit::FORMAT,
    // This comes before NUnit 3, which has the same root in no namespace.
    allure::version1::FORMAT,
    nunit2::FORMAT,
    nunit3::FORMAT,
    trx::FORMAT,
    xunit::FORMAT,
    testng::FORMAT,
    ctest::FORMAT,
    open_test_reporting::FORMAT,
];
