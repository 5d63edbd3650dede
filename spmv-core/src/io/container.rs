//! Gets at a file's content, which may be in gzip or in a SuiteSparse archive, and tells text from NumPy's formats.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::{Archive, Entry};

use super::foreign;
use super::lines::Lines;
use super::preamble::Preamble;
use crate::{Error, Result};

/// The most of an archive that is unpacked before its matrix, and again after it.
const MAX_OTHER_BYTES: u64 = 1 << 30;
const TAR_HEADER_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Header,
    All,
}

pub(super) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| file_error(path, error))
}

pub(super) enum Content<'a, 'l> {
    Text(&'a mut Lines<'l>, Preamble),
    /// A `.npy` file.
    Array(Bytes<'a>),
    Zip(Bytes<'a>),
}

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

pub(super) fn is_zip(file: impl Read) -> bool {
    peek(Box::new(file)).is_ok_and(|(start, _)| starts_as_zip(&start))
}

fn starts_as_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

/// The first bytes, and all of them.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start: Vec<u8> = Vec::new();
    bytes.by_ref().take(foreign::SIGNATURE_BYTES as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Gives `read` what is in `file`, whose name is `path`.
pub(super) fn with_content<R>(
    path: &Path,
    file: impl Read,
    wanted: Wanted,
    read: impl FnOnce(Content<'_, '_>) -> Result<R>,
) -> Result<R> {
    let unzipped = peek(Box::new(file)).and_then(|(start, bytes)| match start.starts_with(b"\x1f\x8b") {
        true => peek(Box::new(MultiGzDecoder::new(bytes))),
        false => Ok((start, bytes)),
    });
    let (start, bytes): (Vec<u8>, Bytes<'_>) = unzipped.map_err(|error| file_error(path, error))?;
    if let Some(refusal) = foreign::by_signature(&start) {
        Err(file_error(path, refusal))
    } else if starts_as_zip(&start) {
        read(Content::Zip(bytes))
    } else if start.starts_with(b"\x93NUMPY") {
        read(Content::Array(bytes))
    } else if has_extension(path, "tgz") || is_named(path, "tar") {
        with_member(path, bytes, wanted, read)
    } else {
        with_text(path, bytes, read).map_err(|error| match (foreign::by_name(path), error) {
            (Some(refusal), Error::File { line: Some(line), cause, .. }) => {
                file_error(path, format!("{refusal} (as text, line {line}: {cause})"))
            }
            (Some(refusal), Error::File { .. }) => file_error(path, refusal),
            (_, error) => error,
        })
    }
}

fn with_text<R>(path: &Path, bytes: impl Read, read: impl FnOnce(Content<'_, '_>) -> Result<R>) -> Result<R> {
    let mut lines: Lines<'_> = Lines::new(path, bytes)?;
    let preamble: Preamble = Preamble::read(&mut lines)?;
    read(Content::Text(&mut lines, preamble))
}

fn with_member<R>(
    path: &Path,
    mut bytes: Bytes<'_>,
    wanted: Wanted,
    read: impl FnOnce(Content<'_, '_>) -> Result<R>,
) -> Result<R> {
    let content = with_archived_matrix(&mut bytes, None, MAX_OTHER_BYTES, |name, _, member| {
        with_text(&path.join(name), member, read)
    });
    let content: R = content.map_err(|error| file_error(path, error))?.ok_or_else(|| {
        file_error(path, "the archive has no NAME/NAME.mtx, as SuiteSparse's do; unpack it and name the file")
    })??;
    if wanted == Wanted::All {
        // The checksum comes last.
        io::copy(&mut bytes.take(MAX_OTHER_BYTES), &mut io::sink())
            .map_err(|error| file_error(path, error))?;
    }
    Ok(content)
}

/// Gives `read` the name, the size and the content of the first plain file `NAME/NAME.mtx` in a tar archive, or of the
/// one with this `name`. The others are right-hand sides and the like, of which it unpacks at most `most_skipped` bytes.
pub fn with_archived_matrix<R>(
    archive: impl Read,
    name: Option<&str>,
    most_skipped: u64,
    read: impl FnOnce(&Path, u64, &mut dyn Read) -> R,
) -> io::Result<Option<R>> {
    let mut skipped: u64 = 0;
    // Raw, because a long name would be read whole, whatever its size.
    for entry in Archive::new(archive).entries()?.raw(true) {
        let mut entry: Entry<'_, _> = entry?;
        let path: PathBuf = entry.path()?.into_owned();
        let folder: Option<&OsStr> = path.parent().and_then(Path::file_name);
        if let Some(folder) = folder.filter(|&folder| name.is_none_or(|name| folder == name))
            && entry.header().entry_type().is_file()
            && has_extension(&path, "mtx")
            && Some(folder) == path.file_stem()
        {
            let name: PathBuf = Path::new(folder).join(path.file_name().unwrap_or_default());
            return Ok(Some(read(&name, entry.size(), &mut entry)));
        }
        skipped = skipped.saturating_add(entry.size()).saturating_add(TAR_HEADER_BYTES);
        if skipped > most_skipped {
            let limit: u64 = most_skipped >> 30;
            return Err(io::Error::other(format!(
                "what precedes the matrix in the archive is past the limit of {limit} GiB"
            )));
        }
    }
    Ok(None)
}

/// Whether the name ends in `extension`, before any `.gz`.
pub(super) fn is_named(path: &Path, extension: &str) -> bool {
    has_extension(path, extension)
        || has_extension(path, "gz") && has_extension(&path.with_extension(""), extension)
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A fault of a file as a whole.
pub(super) fn file_error(path: &Path, cause: impl Display) -> Error {
    Error::File { path: path.to_owned(), line: None, cause: cause.to_string() }
}
