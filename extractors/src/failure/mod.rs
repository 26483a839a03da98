//! Why a test failed: the kind of failure, its exception and its signature.
//!
//! A parser gives what its runner printed about one failure to a [`FailureText`], which reads the
//! `exception` and each `frame` in it. From those come the failure's `kind` and `signature`.

mod exception;
mod frame;
mod kind;
mod plain_words;
mod signature;
#[cfg(test)]
mod tests;
mod text;

use serde::{Deserialize, Serialize};
pub(crate) use text::FailureText;

/// Why one test case failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Failure {
    /// The case that failed, named as in `failed_cases`. Null unless the result is for a whole
    /// suite.
    pub case: Option<String>,
    /// The test's source file, as printed with the failure.
    pub file: Option<String>,
    /// The kind of failure. Null if unknown.
    pub kind: Option<FailureKind>,
    /// The type of the exception, such as `java.net.ConnectException`.
    pub exception: Option<String>,
    /// A hash that is the same for failures with one cause, in any test or build. Null if the file
    /// says too little.
    pub signature: Option<String>,
    /// The start of the failure's message. It may hold credentials.
    pub message: Option<String>,
}

/// The kind of a test's failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// One of the test's checks did not hold.
    Assertion,
    /// The test raised an exception that it did not expect.
    Error,
    /// The test ran past its time limit.
    Timeout,
    /// The test killed its process.
    Crash,
    /// A fixture or hook failed, or the test's file or class could not be loaded.
    Setup,
}

impl FailureKind {
    /// Returns the kind as it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Error => "error",
            Self::Timeout => "timeout",
            Self::Crash => "crash",
            Self::Setup => "setup",
        }
    }
}
