//! How long work tells its caller that it is moving.

/// `()` reports nothing.
pub trait Progress: Sync {
    /// A stage of so many steps begins.
    fn begin(&self, stage: &str, steps: usize);

    fn step(&self);
}

impl Progress for () {
    fn begin(&self, _: &str, _: usize) {}

    fn step(&self) {}
}
