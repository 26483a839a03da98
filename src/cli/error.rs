//! Why a command line failed, and what kind of failure that is.

use std::error::Error as _;
use std::io;

use failfirst_engine::replay;

use crate::common::files::FileError;
use crate::source::coverage;
use crate::{Error as Command, dataset, harvest, store};

/// Why a command line failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command's own work failed.
    #[error(transparent)]
    Command(#[from] Command),
    /// Standard output is closed or full.
    #[error("cannot write to standard output: {0}")]
    Output(#[from] io::Error),
    /// The arguments are wrong.
    #[error("{0}")]
    Usage(String),
    /// `discover` could read none of its projects.
    #[error("no project could be read")]
    NoProjectRead,
    /// Every project given to `mine --corpus` failed to be mined. Holds the first one's error.
    #[error("no project could be mined. The first failure was {0}")]
    NoneMined(String),
    /// `mine` wrote its outputs, but some downloads failed.
    #[error(
        "the outputs are written but incomplete, since the service failed to give {0}; mine again to fetch the rest"
    )]
    Incomplete(String),
    /// The command could not process some of its input files, and has already printed the error for
    /// each.
    #[error("some files could not be read")]
    Reported,
    /// The test runner exited with this status, and has printed its own explanation.
    #[error("the tests failed")]
    Runner(u8),
}

/// The kind of an [`Error`]. It decides the exit status, and the exception that Python raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The arguments are wrong.
    Usage,
    /// A file, a folder or a store does not exist.
    NotFound,
    /// A file cannot be read or written.
    File,
    /// A CI service failed.
    Service,
    /// A failure of any other kind.
    Other,
}

/// Implements `From` for the error types of library modules that commands call directly, so that
/// `?` converts them to [`Error`].
macro_rules! from_stage {
    ($($stage:ty),*) => {$(
        impl From<$stage> for Error {
            fn from(cause: $stage) -> Self {
                Self::Command(cause.into())
            }
        }
    )*};
}
from_stage!(FileError, coverage::Error, dataset::Error, harvest::Error, replay::Error);

impl Error {
    /// Returns the kind of failure, which decides the exit status.
    pub fn kind(&self) -> ErrorKind {
        if let Some(cause) = self.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
            let is_missing = cause.kind() == io::ErrorKind::NotFound;
            return if is_missing { ErrorKind::NotFound } else { ErrorKind::File };
        }
        match self {
            Self::Usage(_)
            | Self::Command(
                Command::OraclePolicy(_)
                | Command::UnnamedBuild
                | Command::StoreInOutput { .. }
                | Command::NoCloneUrl
                | Command::Dataset(dataset::Error::NoAudit(_))
                | Command::Replay(replay::Error::NeedsHistory(_))
                | Command::Harvest(harvest::Error::Usage(_)),
            ) => ErrorKind::Usage,
            Self::Command(
                Command::Store(store::Error::Missing(_))
                | Command::Dataset(dataset::Error::Store(store::Error::Missing(_)))
                | Command::Harvest(harvest::Error::NoSource(_)),
            ) => ErrorKind::NotFound,
            Self::Incomplete(_)
            | Self::Command(Command::Harvest(
                harvest::Error::Service(_) | harvest::Error::GaveUp(_),
            )) => ErrorKind::Service,
            _ => ErrorKind::Other,
        }
    }
}
