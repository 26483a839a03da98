//! Decompresses gzip, zstd and zip files, recognizing each by its content and not its name.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::unpack_limit::{MAX_ZIP_MEMBERS, MAX_ZSTD_WINDOW_LOG, UnpackLimit};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const ZIP: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
/// The archive formats that are refused, since read as a log they would seem to hold no tests. Each
/// has its name, its magic bytes, and their offset.
const UNSUPPORTED: &[(&str, &[u8], usize)] = &[
    ("bzip2", b"1AY&SY", 4),
    ("xz", b"\xfd7zXZ\0", 0),
    ("7z", b"7z\xbc\xaf\x27\x1c", 0),
    ("rar", b"Rar!\x1a\x07", 0),
    ("lz4", b"\x04\x22\x4d\x18", 0),
    ("tar", b"ustar\0", 257),
    ("tar", b"ustar  \0", 257),
    ("nested zip", ZIP[0], 0),
    ("twice compressed", GZIP, 0),
    ("twice compressed", ZSTD, 0),
];
const HEAD_BYTES: u64 = 512;

/// The decompressed content of a file, or of one file in a zip.
pub struct UnpackedFile<'a> {
    /// The file's path inside the zip, or `None` if the input is not a zip.
    pub path_in_zip: Option<&'a str>,
    /// A reader of the decompressed bytes, or why they cannot be read.
    pub content: io::Result<Box<dyn Read + 'a>>,
}

/// A callback for each unpacked file. With trait objects, the decoders are compiled only once.
type Visit<'a> = &'a mut dyn FnMut(UnpackedFile<'_>);

/// An open file, on disk or in memory.
pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// Returns a file's name without a final `.gz`, `.zst` or `.zstd`, in any letter case.
pub fn without_compression_suffix(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, suffix)) if ["gz", "zst", "zstd"].contains(&&*suffix.to_lowercase()) => stem,
        _ => name,
    }
}

/// Calls `visit` with a file's decompressed content or, if it is a zip, with each file in it,
/// sorted by path.
pub fn unpack(path: &Path, mut visit: impl FnMut(UnpackedFile<'_>)) -> io::Result<()> {
    let mut file = File::open(path)?;
    match file.metadata()?.is_file() {
        true => unpack_file(file, &mut visit),
        false => unpack_stream(&mut file, &mut visit),
    }
}

fn unpack_file(file: File, visit: Visit<'_>) -> io::Result<()> {
    let mut file = Arc::new(file);
    let same = Arc::clone(&file);
    let limit = UnpackLimit::for_file().with_look_ahead(Box::new(move || is_too_large(&same)));
    unpack_seekable(&mut file, &limit, visit)
}

/// Decompresses the whole file without keeping it, and returns whether it expands to more than a
/// local file may. The file's position is restored.
fn is_too_large(mut file: &File) -> io::Result<bool> {
    let position = file.stream_position()?;
    let limit = UnpackLimit::for_file();
    // Any damage is reported later, when the file is read for its content.
    let _ = unpack_seekable(&mut file, &limit, &mut |UnpackedFile { content, .. }| {
        let buffered = content.map(|content| io::BufReader::with_capacity(256 << 10, content));
        let _ = buffered.and_then(|mut content| io::copy(&mut content, &mut io::sink()));
    });
    file.seek(io::SeekFrom::Start(position))?;
    Ok(limit.check().is_err())
}

/// Calls `visit` with the decompressed content of an open file, or of each file in a zip, within
/// `limit`. The file is read from its start, whatever its position.
pub fn unpack_seekable(
    file: &mut dyn Seekable,
    limit: &UnpackLimit,
    visit: Visit<'_>,
) -> io::Result<()> {
    // Bytes are counted after the buffer, which reads far past each of a zip's small files.
    let mut file = limit.count_compressed(io::BufReader::new(file))?;
    let head = read_head(&mut file)?;
    file.rewind()?;
    if is_zip(&head) {
        return unpack_zip(file, limit, visit);
    }
    visit(UnpackedFile { path_in_zip: None, content: decompress(file, limit) });
    Ok(())
}

/// Calls `visit` with the decompressed content of a stream that cannot seek, such as standard
/// input. Compressed input is first copied to a temporary file.
pub fn unpack_stream(mut input: &mut dyn Read, visit: Visit<'_>) -> io::Result<()> {
    let head = read_head(&mut input)?;
    let mut whole = head.as_slice().chain(input);
    if is_zip(&head) || head.starts_with(GZIP) || is_zstd(&head) {
        // A zip's index is at its end, and any compressed file may have to be measured first.
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut whole, &mut copy)?;
        return unpack_file(copy, visit);
    }
    visit(UnpackedFile { path_in_zip: None, content: reject_unsupported(whole) });
    Ok(())
}

fn unpack_zip(file: impl Read + Seek, limit: &UnpackLimit, visit: Visit<'_>) -> io::Result<()> {
    let mut zip = ZipArchive::new(file)?;
    if zip.len() > MAX_ZIP_MEMBERS {
        let message = format!("it holds over {MAX_ZIP_MEMBERS} files; unpack it first");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut names: Vec<String> =
        zip.file_names().map(|name| Ok(name?.into_owned())).collect::<io::Result<_>>()?;
    // Zips made on macOS hold a hidden metadata file for each real one.
    names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
    names.sort_by(|one, other| one.split('/').cmp(other.split('/')));
    for name in &names {
        limit.check()?;
        let entry = zip.by_name(name).map_err(io::Error::from);
        let content = entry.and_then(|entry| decompress(entry, limit));
        visit(UnpackedFile { path_in_zip: Some(name), content });
    }
    if zip.has_duplicate_names() {
        let message = "some of its files share a name, and only the last of each can be read; \
                       unpack it first, keeping them all";
        return Err(io::Error::other(message));
    }
    Ok(())
}

/// Decompresses gzip or zstd content, and passes any other content through.
fn decompress<'a>(
    mut input: impl Read + 'a,
    limit: &'a UnpackLimit,
) -> io::Result<Box<dyn Read + 'a>> {
    let head = read_head(&mut input)?;
    let gzip = head.starts_with(GZIP);
    let zstd = is_zstd(&head);
    let whole = io::Cursor::new(head).chain(input);
    // A compressed file inside a zip is also counted before it is decompressed, since a huge one
    // may decompress to nothing.
    let plain: Box<dyn Read> = match (gzip, zstd) {
        (true, _) => Box::new(MultiGzDecoder::new(limit.count_decompressed(whole))),
        (_, true) => {
            let mut decoder = zstd::Decoder::new(limit.count_decompressed(whole))?;
            decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => Box::new(whole),
    };
    reject_unsupported(limit.count_decompressed(plain))
}

/// Returns the content unchanged, or an error if it is in an archive format that is not supported.
fn reject_unsupported<'a>(mut plain: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let head = read_head(&mut plain).map_err(explain_window_error)?;
    let matches = |magic, offset: usize| head.get(offset..).unwrap_or_default().starts_with(magic);
    match UNSUPPORTED.iter().find(|&&(_, magic, offset)| matches(magic, offset)) {
        Some((kind, ..)) => Err(io::Error::other(format!("it is a {kind} file; unpack it first"))),
        None => Ok(Box::new(io::Cursor::new(head).chain(plain))),
    }
}

/// Rewords zstd's error for a file whose compression window is too large, and passes any other
/// error through. That error can be recognized only by its message.
fn explain_window_error(cause: io::Error) -> io::Error {
    if !cause.to_string().contains("requires too much memory") {
        return cause;
    }
    let mebibytes = 1 << (MAX_ZSTD_WINDOW_LOG - 20);
    io::Error::other(format!("its zstd window is over {mebibytes} MiB; unpack it first"))
}

/// Returns whether a file's first bytes are zstd's. `pzstd` begins with a skippable frame.
fn is_zstd(head: &[u8]) -> bool {
    head.starts_with(ZSTD) || matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn is_zip(head: &[u8]) -> bool {
    ZIP.iter().any(|magic| head.starts_with(magic))
}

fn read_head(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
