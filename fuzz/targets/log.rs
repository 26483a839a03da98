//! Any bytes, as a build's log.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // One that begins as a report is read as one, and may be refused.
    if let Ok(extraction) = failfirst_extractors::extract("build.log", bytes) {
        failfirst_fuzz::check_extraction(&extraction);
    }
});
