//! How far a packed file may unpack. A small file can be made to unpack without end.

use std::cell::Cell;
use std::io::{self, Read, Seek};

pub(super) const MAX_ZIP_MEMBERS: usize = 250_000;
/// 128 MiB, the most that `zstd` uses at any level or with a bare `--long`.
pub(super) const MAX_ZSTD_WINDOW_LOG: u32 = 27;

const FILE_BYTES: u64 = 4 << 30;
/// Real logs pack 10 to 50 times, so one of any size is read.
const FILE_RATIO: u64 = 100;
const ARTIFACT_BYTES: u64 = 1 << 30;
/// Below this, even the densest content is parsed in a moment.
const LOOK_AHEAD_AFTER_BYTES: u64 = 16 << 20;

/// Says whether the whole file unpacks to more than is allowed.
type LookAhead = Box<dyn FnOnce() -> io::Result<bool>>;

/// What one file, with all that is in it, may unpack to.
#[derive(Default)]
pub struct Allowance {
    bytes: u64,
    /// It may go past `bytes` while it is within this many times its packed size.
    ratio: u64,
    packed_size: Cell<u64>,
    packed_read: Cell<u64>,
    unpacked: Cell<u64>,
    look_ahead: Cell<Option<LookAhead>>,
    will_be_exceeded: Cell<bool>,
}

impl Allowance {
    /// For a file that the user brings.
    pub(super) fn of_file() -> Self {
        Self::new(FILE_BYTES, FILE_RATIO)
    }

    /// For a download, of which only the reports are unpacked.
    pub fn of_artifact() -> Self {
        Self::new(ARTIFACT_BYTES, 0)
    }

    pub fn new(bytes: u64, ratio: u64) -> Self {
        Self { bytes, ratio, ..Self::default() }
    }

    /// Parsing up to the limit can take minutes and gigabytes, and unpacking alone a second or two.
    /// So a file that starts to unpack at more than the ratio is measured before it is read on.
    pub(super) fn looking_ahead(self, look_ahead: LookAhead) -> Self {
        Self { look_ahead: Cell::new(Some(look_ahead)), ..self }
    }

    /// Fails once it is known that the file unpacks to more than is allowed.
    pub fn check(&self) -> io::Result<()> {
        if !self.will_be_exceeded.get() && !self.is_past(self.bytes, self.packed_size.get()) {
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

    fn is_past(&self, bytes: u64, packed: u64) -> bool {
        self.unpacked.get() > bytes.max(packed.saturating_mul(self.ratio))
    }

    /// Takes the file's size, and counts what is read of it.
    pub(super) fn earn(&self, mut file: impl Read + Seek) -> io::Result<impl Read + Seek> {
        self.packed_size.set(file.seek(io::SeekFrom::End(0))?);
        file.rewind()?;
        Ok(Metered(file, |bytes| {
            self.packed_read.set(self.packed_read.get() + bytes);
            Ok(())
        }))
    }

    pub(super) fn spend(&self, unpacked: impl Read) -> impl Read {
        Metered(unpacked, |bytes| {
            self.unpacked.set(self.unpacked.get() + bytes);
            if self.is_past(LOOK_AHEAD_AFTER_BYTES, self.packed_read.get())
                && let Some(look_ahead) = self.look_ahead.take()
            {
                self.will_be_exceeded.set(look_ahead()?);
            }
            self.check()
        })
    }
}

/// Tells a function how much each read gave.
struct Metered<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        failfirst_engine::interrupt::check();
        let length = self.0.read(bytes)?;
        (self.1)(length as u64).map(|()| length)
    }
}

impl<R: Seek, F> Seek for Metered<R, F> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.0.stream_position()
    }
}
