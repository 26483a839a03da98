//! Limits how much a compressed file may expand to, as a defence against decompression bombs.

use std::cell::Cell;
use std::io::{self, Read, Seek};

pub(super) const MAX_ZIP_MEMBERS: usize = 250_000;
/// The largest zstd window to accept, as a power of two: 128 MiB, the most that `zstd` uses at any
/// level or with a bare `--long`.
pub(super) const MAX_ZSTD_WINDOW_LOG: u32 = 27;

const FILE_BYTES: u64 = 4 << 30;
/// How many times its compressed size a large file may expand to. Real logs compress 10 to 50
/// times, so a real log of any size is accepted.
const FILE_RATIO: u64 = 100;
const ARTIFACT_BYTES: u64 = 1 << 30;
/// How many bytes a file may expand to before its whole decompressed size is measured in a separate
/// pass. Even the densest content of this size is parsed in a moment.
const LOOK_AHEAD_AFTER_BYTES: u64 = 16 << 20;

/// A callback that decompresses a whole file in a separate pass, and returns whether it expands to
/// more than is allowed.
type LookAhead = Box<dyn FnOnce() -> io::Result<bool>>;

/// A limit on the decompressed size of one file or zip, with the count of bytes used so far.
#[derive(Default)]
pub struct UnpackLimit {
    /// The decompressed size that is always allowed.
    bytes: u64,
    /// A file may exceed `bytes` while it stays within this many times its compressed size.
    ratio: u64,
    compressed_size: Cell<u64>,
    compressed_read: Cell<u64>,
    decompressed: Cell<u64>,
    look_ahead: Cell<Option<LookAhead>>,
    will_be_exceeded: Cell<bool>,
}

impl UnpackLimit {
    /// Returns the limit on the decompressed size of a local file that the user supplies.
    pub(super) fn for_file() -> Self {
        Self::new(FILE_BYTES, FILE_RATIO)
    }

    /// Returns the limit on the decompressed size of a downloaded CI artifact. Only its test
    /// reports are decompressed, so only they count.
    pub fn for_artifact() -> Self {
        Self::new(ARTIFACT_BYTES, 0)
    }

    /// Creates a limit on a file's decompressed size: `bytes`, or `ratio` times its compressed size
    /// if that is more.
    pub fn new(bytes: u64, ratio: u64) -> Self {
        Self { bytes, ratio, ..Self::default() }
    }

    /// Adds a callback that measures the file's whole decompressed size, and is called once the
    /// part read so far has expanded by more than `ratio`. This refuses a decompression bomb early:
    /// parsing up to the limit can take minutes and gigabytes, while only decompressing takes a
    /// second or two.
    pub(super) fn with_look_ahead(self, look_ahead: LookAhead) -> Self {
        Self { look_ahead: Cell::new(Some(look_ahead)), ..self }
    }

    /// Fails with `FileTooLarge` once the file's decompressed size is known to exceed this limit.
    pub fn check(&self) -> io::Result<()> {
        if !self.will_be_exceeded.get() && !self.exceeds(self.bytes, self.compressed_size.get()) {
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

    /// Returns whether the size decompressed so far exceeds both `bytes` and `self.ratio` times
    /// `compressed`.
    fn exceeds(&self, bytes: u64, compressed: u64) -> bool {
        self.decompressed.get() > bytes.max(compressed.saturating_mul(self.ratio))
    }

    /// Records the compressed file's size, and wraps the file to count the bytes read from it.
    pub(super) fn count_compressed(
        &self,
        mut file: impl Read + Seek,
    ) -> io::Result<impl Read + Seek> {
        self.compressed_size.set(file.seek(io::SeekFrom::End(0))?);
        file.rewind()?;
        Ok(CountingReader(file, |bytes| {
            self.compressed_read.set(self.compressed_read.get() + bytes);
            Ok(())
        }))
    }

    /// Wraps decompressed content to count its bytes, and to fail when they exceed the limit.
    pub(super) fn count_decompressed(&self, decompressed: impl Read) -> impl Read {
        CountingReader(decompressed, |bytes| {
            self.decompressed.set(self.decompressed.get() + bytes);
            if self.exceeds(LOOK_AHEAD_AFTER_BYTES, self.compressed_read.get())
                && let Some(look_ahead) = self.look_ahead.take()
            {
                self.will_be_exceeded.set(look_ahead()?);
            }
            self.check()
        })
    }
}

/// A reader that reports the length of each read to a callback, which can make the read fail.
struct CountingReader<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for CountingReader<R, F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        failfirst_engine::interrupt::check();
        let length = self.0.read(bytes)?;
        (self.1)(length as u64).map(|()| length)
    }
}

impl<R: Seek, F> Seek for CountingReader<R, F> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.0.stream_position()
    }
}
