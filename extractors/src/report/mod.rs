//! Extracts test results from XML reports, and from the JSON reports of CI services.
//!
//! `xml` streams a file as elements, in bounded memory. `xml_format_dispatch` picks a format from
//! [`FORMATS`] by the root element, and passes each element to that format's parser. Parsers add
//! their results to a `result_collector`, which parses durations, enforces the memory `limits`, and
//! checks the results against the counts in the report's headers.

mod ctest;
mod detect_class_or_script;
mod error;
mod junit;
mod limits;
mod nunit2;
mod nunit3;
mod parser;
mod result_collector;
pub(crate) mod service_json;
mod setup_teardown_time;
mod skip_xml_text;
mod testng;
mod trx;
pub mod xml;
mod xml_element;
mod xml_format_dispatch;
mod xunit;

use detect_class_or_script::{is_packaged_class, is_script};
pub use error::ReportError;
pub use limits::Limit;
use parser::{Format, Parser};
use result_collector::ReportBuilder;
pub(crate) use xml::Prolog;
use xml_element::Element;
pub(crate) use xml_format_dispatch::{is_known_root, read};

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
