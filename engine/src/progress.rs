//! How long work tells its caller that it is moving.

/// `()` reports nothing.
pub trait Progress: Sync {
    /// A stage of so many steps begins, or of an unknown number if that is 0.
    fn begin(&self, stage: &str, steps: usize);

    fn step(&self);

    /// Words to show beside the count, until the next stage.
    fn detail(&self, _text: &str) {}

    /// Something that the user should know now, such as why nothing moves.
    fn note(&self, _text: &str) {}
}

impl Progress for () {
    fn begin(&self, _: &str, _: usize) {}

    fn step(&self) {}
}

/// For work that is one step of a larger stage: only its notes get through.
pub struct Quiet<'a>(pub &'a dyn Progress);

impl Progress for Quiet<'_> {
    fn begin(&self, _: &str, _: usize) {}

    fn step(&self) {}

    fn note(&self, text: &str) {
        self.0.note(text);
    }
}
