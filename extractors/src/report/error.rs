//! The reasons for which a report is refused.

use super::{FORMATS, Limit};

/// Why a file was refused as a report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum ReportError {
    /// The file is XML of no supported format. Holds the root element's name.
    #[error(
        "not a test report: its root element <{0}> belongs to no supported format ({formats})",
        formats = FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(", ")
    )]
    OtherXml(String),
    /// The file is empty, or is not XML.
    #[error("not a test report: it is empty, or is not XML")]
    NotXml,
    /// The file is neither a log nor a report of a supported format. Holds what it is.
    #[error(
        "not a test report or a log: it is {0}, in no supported format; name a console log, \
         or a report such as JUnit XML, CTRF or Allure's results"
    )]
    OtherFormat(String),
    /// A report in JSON or CSV is malformed or cut off. Holds the cause.
    #[error("the report is damaged: {0}; fetch it again, or rerun the tests")]
    Invalid(String),
    /// The file ends inside an element. Holds the root element's name.
    #[error("the report is cut off: it ends inside <{0}>; fetch it again, or rerun the tests")]
    CutOff(String),
    /// The XML is malformed.
    #[error("the report is damaged near byte {byte}: {cause}; fetch it again, or rerun the tests")]
    Damaged {
        /// The offset of the fault in the decoded text.
        byte: u64,
        /// What is wrong there.
        cause: String,
    },
    /// Reading the file failed. Holds the I/O error.
    #[error("the report cannot be read to its end: {0}")]
    Unreadable(String),
    /// The report would take too much memory.
    #[error("the report exceeds a limit: {0}; if a runner wrote it, split or trim it")]
    PastLimit(#[from] Limit),
}

impl ReportError {
    /// Returns whether results may have been lost, as opposed to the file being of another format.
    pub fn is_damage(&self) -> bool {
        !matches!(self, Self::OtherXml(_) | Self::OtherFormat(_))
    }
}
