//! The invariants that the fuzz targets check on whatever was read.

use std::path::Path;

use failfirst_extractors::Extraction;

/// Checks that an extraction's durations are valid, and that its counts add up without overflow.
pub fn check_extraction(extraction: &Extraction) {
    for seconds in extraction.results.iter().filter_map(|result| result.seconds) {
        assert!(seconds.is_finite() && seconds >= 0.0, "{seconds} is no duration");
    }
    // Assembly adds them up in the same way.
    let _ = failfirst_extractors::Totals::of(&extraction.results).passed();
    let _ = extraction.totals.passed();
}

/// Reads a dataset and, unless it is refused, checks that its durations are finite.
pub fn check_dataset(path: &Path) {
    let Ok(history) = failfirst::read_dataset(path) else { return };
    for result in history.jobs().iter().flat_map(|job| &job.results) {
        assert!(result.seconds().is_none_or(f64::is_finite), "{result:?} has no duration");
    }
}
