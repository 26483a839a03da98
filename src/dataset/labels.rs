//! The rules of the labels that datasets give to failures. Columns and cards quote them.

/// The rule of a first failure.
pub const FIRST_FAILURE: &str =
    "The test failed, and either is new or passed its previous run in the variant.";
/// The rule of a flaky failure.
pub const FLAKY_FAILURE: &str = "The test failed, and also passed on the same commit: in a retry, or in an earlier or later build of the variant that is not a pull request.";
/// The rule of a mass failure.
pub const MASS_FAILURE: &str = "The test failed with a signature that at least 5 of the job's cases share, and at least a third of all that it ran.";
