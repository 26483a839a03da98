//! Fuzzes the log parsers, with any bytes as a job's log.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Input that begins like a report is read as one, and may be refused.
    if let Ok(extraction) = failfirst_extractors::extract("build.log", bytes) {
        failfirst_fuzz::check_extraction(&extraction);
    }
});
