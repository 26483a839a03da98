//! Why a test failed.

use serde::Serialize;

/// Why one test failed in one job. If several of its cases failed, the kind, exception, signature
/// and message are those of the commonest cause among them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The names of the cases that failed, if the test is a whole suite.
    pub cases: Vec<String>,
    /// The kind of failure: `assertion`, `error`, `timeout`, `crash` or `setup`.
    pub kind: Option<String>,
    /// The type of the exception, such as `java.net.ConnectException`.
    pub exception: Option<String>,
    /// A hash that is the same for failures with one cause, in any test or build.
    pub signature: Option<String>,
    /// The start of the failure's message.
    pub message: Option<String>,
    /// Whether the same cause failed much of the job.
    pub is_mass: bool,
}
