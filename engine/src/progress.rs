//! Progress reporting for long-running work.

/// Receives progress reports from long-running work. Pass `&()` to ignore them.
///
/// Every method does nothing by default.
pub trait Progress: Sync {
    /// Starts a stage with the given number of steps. 0 means that the number is unknown.
    fn begin(&self, _stage: &str, _steps: usize) {}

    /// Records that one step of the current stage is done.
    fn step(&self) {}

    /// Sets the text to show beside the step count, until the next stage starts.
    fn detail(&self, _text: &str) {}

    /// Reports something that the user should know now, such as why the work is waiting.
    fn note(&self, _text: &str) {}
}

impl Progress for () {}

/// A progress reporter that forwards only [`Progress::note`] messages, for work that is one step of
/// a larger stage.
pub struct NotesOnly<'a>(pub &'a dyn Progress);

impl Progress for NotesOnly<'_> {
    fn note(&self, text: &str) {
        self.0.note(text);
    }
}
