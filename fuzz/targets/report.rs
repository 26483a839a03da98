//! Fuzzes the report parsers, with any bytes as XML or, if they begin with `{`, a service's JSON.

#![no_main]

use failfirst_extractors::{ServiceReport, extract};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"{") { ServiceReport::FILE_NAME } else { "report.xml" };
    if let Ok(extraction) = extract(name, bytes) {
        failfirst_fuzz::check_extraction(&extraction);
    }
});
