//! Any bytes, as a test report in XML or, if they begin so, as a service's in JSON.

#![no_main]

use failfirst_extractors::{ServiceReport, extract};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"{") { ServiceReport::FILE_NAME } else { "report.xml" };
    if let Ok(extraction) = extract(name, bytes) {
        failfirst_fuzz::check_extraction(&extraction);
    }
});
