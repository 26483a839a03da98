//! Opens gzip, zstd and zip files by what they hold, whatever they are named.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::allowance::{Allowance, MAX_ZIP_MEMBERS, MAX_ZSTD_WINDOW_LOG};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const ZIP: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
/// Read as a log, these would seem to hold no tests: each one's name, mark, and the mark's offset.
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

/// A file's unpacked content, or that of one file in a zip.
pub struct Member<'a> {
    /// Its path inside the zip.
    pub inner: Option<&'a str>,
    pub content: io::Result<Box<dyn Read + 'a>>,
}

pub fn without_compression_suffix(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, suffix)) if ["gz", "zst", "zstd"].contains(&&*suffix.to_lowercase()) => stem,
        _ => name,
    }
}

/// Calls `visit` with the file's content, or with each file in it by name if it is a zip.
pub fn unpack(path: &Path, visit: impl FnMut(Member<'_>)) -> io::Result<()> {
    let file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return unpack_stream(file, visit);
    }
    unpack_file(file, visit)
}

fn unpack_file(file: File, visit: impl FnMut(Member<'_>)) -> io::Result<()> {
    let file = Arc::new(file);
    let same = Arc::clone(&file);
    let allowance = Allowance::of_file().looking_ahead(Box::new(move || is_too_large(&same)));
    unpack_seekable(file, &allowance, visit)
}

/// Unpacks the file to nowhere, and puts its position back.
fn is_too_large(mut file: &File) -> io::Result<bool> {
    let position = file.stream_position()?;
    let allowance = Allowance::of_file();
    // Damage is left for the reading to report.
    let _ = unpack_seekable(file, &allowance, |Member { content, .. }| {
        let buffered = content.map(|content| io::BufReader::with_capacity(256 << 10, content));
        let _ = buffered.and_then(|mut content| io::copy(&mut content, &mut io::sink()));
    });
    file.seek(io::SeekFrom::Start(position))?;
    Ok(allowance.check().is_err())
}

/// The same as [`unpack`] for a file that is open, at any position.
pub fn unpack_seekable(
    file: impl Read + Seek,
    allowance: &Allowance,
    mut visit: impl FnMut(Member<'_>),
) -> io::Result<()> {
    // Counted after the buffer, which reads far past each of a zip's small files.
    let mut file = allowance.earn(io::BufReader::new(file))?;
    let head = read_head(&mut file)?;
    file.rewind()?;
    if is_zip(&head) {
        return unpack_zip(file, allowance, visit);
    }
    visit(Member { inner: None, content: decompress(file, allowance) });
    Ok(())
}

/// The same for input that can be read only once.
pub fn unpack_stream(mut input: impl Read, mut visit: impl FnMut(Member<'_>)) -> io::Result<()> {
    let head = read_head(&mut input)?;
    let mut whole = head.as_slice().chain(input);
    if is_zip(&head) || head.starts_with(GZIP) || is_zstd(&head) {
        // A zip's index is at its end, and any packed file may have to be measured.
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut whole, &mut copy)?;
        return unpack_file(copy, visit);
    }
    visit(Member { inner: None, content: if_supported(whole) });
    Ok(())
}

fn unpack_zip(
    file: impl Read + Seek,
    allowance: &Allowance,
    mut visit: impl FnMut(Member<'_>),
) -> io::Result<()> {
    let mut zip = ZipArchive::new(file)?;
    if zip.len() > MAX_ZIP_MEMBERS {
        let message = format!("it holds over {MAX_ZIP_MEMBERS} files; unpack it first");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut names: Vec<String> =
        zip.file_names().map(|name| Ok(name?.into_owned())).collect::<io::Result<_>>()?;
    // Archives made on macOS hold a hidden twin of each file.
    names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
    names.sort_by(|one, other| one.split('/').cmp(other.split('/')));
    for name in &names {
        allowance.check()?;
        let packed = zip.by_name(name).map_err(io::Error::from);
        let content = packed.and_then(|packed| decompress(packed, allowance));
        visit(Member { inner: Some(name), content });
    }
    if zip.has_duplicate_names() {
        let message = "some of its files share a name, and only the last of each can be read; \
                       unpack it first, keeping them all";
        return Err(io::Error::other(message));
    }
    Ok(())
}

fn decompress<'a>(
    mut input: impl Read + 'a,
    allowance: &'a Allowance,
) -> io::Result<Box<dyn Read + 'a>> {
    let head = read_head(&mut input)?;
    let gzip = head.starts_with(GZIP);
    let zstd = is_zstd(&head);
    let whole = io::Cursor::new(head).chain(input);
    // A packed file in a zip is counted before it is unpacked too, since it may unpack to nothing.
    let plain: Box<dyn Read> = match (gzip, zstd) {
        (true, _) => Box::new(MultiGzDecoder::new(allowance.spend(whole))),
        (_, true) => {
            let mut decoder = zstd::Decoder::new(allowance.spend(whole))?;
            decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => Box::new(whole),
    };
    if_supported(allowance.spend(plain))
}

fn if_supported<'a>(mut plain: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let head = read_head(&mut plain).map_err(explain_window)?;
    let marked = |(_, mark, at): &&(&str, &[u8], usize)| {
        head.get(*at..).is_some_and(|h| h.starts_with(mark))
    };
    match UNSUPPORTED.iter().find(marked) {
        Some((kind, ..)) => Err(io::Error::other(format!("it is a {kind} file; unpack it first"))),
        None => Ok(Box::new(io::Cursor::new(head).chain(plain))),
    }
}

/// zstd's errors differ only in their words.
fn explain_window(cause: io::Error) -> io::Error {
    if !cause.to_string().contains("requires too much memory") {
        return cause;
    }
    let mebibytes = 1 << (MAX_ZSTD_WINDOW_LOG - 20);
    io::Error::other(format!("its zstd window is over {mebibytes} MiB; unpack it first"))
}

/// `pzstd` begins with a frame that is to be skipped.
fn is_zstd(head: &[u8]) -> bool {
    head.starts_with(ZSTD) || matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn is_zip(head: &[u8]) -> bool {
    ZIP.iter().any(|mark| head.starts_with(mark))
}

fn read_head(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
