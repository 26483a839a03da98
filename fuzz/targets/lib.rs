//! What must hold of anything that is read.

use std::path::Path;

use failfirst_extractors::Extraction;

pub fn check_extraction(extraction: &Extraction) {
    for seconds in extraction.results.iter().filter_map(|result| result.seconds) {
        assert!(seconds.is_finite() && seconds >= 0.0, "{seconds} is no duration");
    }
    // As assembly adds them up.
    let _ = failfirst_extractors::Totals::of(&extraction.results).passed();
    let _ = extraction.totals.passed();
}

pub fn check_dataset(path: &Path) {
    let Ok(history) = failfirst::read_dataset(path) else { return };
    for result in history.jobs().iter().flat_map(|job| &job.results) {
        assert!(result.seconds().is_none_or(f64::is_finite), "{result:?} has no duration");
    }
}
