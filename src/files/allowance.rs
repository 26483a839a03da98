//! How far a packed file may unpack. A small file can be made to unpack without end.

use std::cell::Cell;
use std::io::{self, Read};

pub(super) const MAX_ZIP_MEMBERS: usize = 250_000;
/// 128 MiB, the most that `zstd` uses at any level or with a bare `--long`.
pub(super) const MAX_ZSTD_WINDOW_LOG: u32 = 27;

const FILE_BYTES: u64 = 4 << 30;
/// Real logs pack 10 to 50 times, so one of any size is read.
const FILE_RATIO: u64 = 100;
const ARTIFACT_BYTES: u64 = 1 << 30;

/// What one file, with all that is in it, may unpack to.
pub struct Allowance {
    bytes: u64,
    /// It may go past `bytes` while it is within this many times its packed size.
    ratio: u64,
    packed: Cell<u64>,
    unpacked: Cell<u64>,
}

impl Allowance {
    /// For a file that the user brings.
    pub fn of_file() -> Self {
        Self::new(FILE_BYTES, FILE_RATIO)
    }

    /// For a download, of which only the reports are unpacked.
    pub fn of_artifact() -> Self {
        Self::new(ARTIFACT_BYTES, 0)
    }

    pub fn new(bytes: u64, ratio: u64) -> Self {
        Self { bytes, ratio, packed: Cell::new(0), unpacked: Cell::new(0) }
    }

    /// Fails once more has been unpacked than is allowed.
    pub fn check(&self) -> io::Result<()> {
        if self.unpacked.get() <= self.bytes.max(self.packed.get().saturating_mul(self.ratio)) {
            return Ok(());
        }
        let size = self.bytes >> 30;
        let message = match self.ratio {
            0 => format!("its reports unpack to over {size} GiB"),
            ratio => format!(
                "it unpacks to over {size} GiB and {ratio} times its size; \
                 if that is right, unpack it first"
            ),
        };
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    }

    pub(super) fn add_packed(&self, bytes: u64) {
        self.packed.set(self.packed.get() + bytes);
    }

    /// Counts packed bytes as they are read, since a stream's size is not known ahead.
    pub(super) fn earn(&self, packed: impl Read) -> impl Read {
        Metered(packed, |bytes| {
            self.add_packed(bytes);
            Ok(())
        })
    }

    pub(super) fn spend(&self, unpacked: impl Read) -> impl Read {
        Metered(unpacked, |bytes| {
            self.unpacked.set(self.unpacked.get() + bytes);
            self.check()
        })
    }
}

/// Tells a function how much each read gave.
struct Metered<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(bytes)?;
        (self.1)(length as u64).map(|()| length)
    }
}
