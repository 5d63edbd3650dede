//! Gets at a file's text, which by the file's name may be in gzip or in a SuiteSparse archive.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::{Archive, Entry};

use super::lines::Lines;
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

/// Gives `read` the lines in `file`, whose name is `path`.
pub(super) fn with_lines<R>(
    path: &Path,
    file: impl Read,
    wanted: Wanted,
    read: impl FnOnce(&mut Lines<'_>) -> Result<R>,
) -> Result<R> {
    let is_tgz: bool = has_extension(path, "tgz");
    let bytes: Box<dyn Read> = if is_tgz || has_extension(path, "gz") {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    if !is_tgz && !is_named(path, "tar") {
        return read(&mut Lines::new(path, bytes)?);
    }
    let mut archive: Archive<Box<dyn Read>> = Archive::new(bytes);
    let (name, member) = find_matrix(&mut archive).map_err(|error| file_error(path, error))?;
    let content: R = read(&mut Lines::new(&path.join(name), member)?)?;
    if wanted == Wanted::All {
        // The checksum comes last.
        io::copy(&mut archive.into_inner().take(MAX_OTHER_BYTES), &mut io::sink())
            .map_err(|error| file_error(path, error))?;
    }
    Ok(content)
}

/// The member `NAME/NAME.mtx`. The others are right-hand sides and the like.
fn find_matrix<R: Read>(archive: &mut Archive<R>) -> io::Result<(PathBuf, Entry<'_, R>)> {
    let mut skipped: u64 = 0;
    // Raw, because a long name would be read whole, whatever its size.
    for entry in archive.entries()?.raw(true) {
        let entry: Entry<'_, R> = entry?;
        let path: PathBuf = entry.path()?.into_owned();
        let folder: Option<&OsStr> = path.parent().and_then(Path::file_name);
        let name = |folder: &OsStr| Path::new(folder).join(path.file_name().unwrap_or_default());
        if entry.header().entry_type().is_file() && has_extension(&path, "mtx") && folder == path.file_stem()
        {
            return Ok((folder.map(name).unwrap_or_default(), entry));
        }
        skipped = skipped.saturating_add(entry.size()).saturating_add(TAR_HEADER_BYTES);
        if skipped > MAX_OTHER_BYTES {
            return Err(io::Error::other(
                "what precedes the matrix in the archive is past the limit of 1 GiB",
            ));
        }
    }
    Err(io::Error::other(
        "the archive has no NAME/NAME.mtx, as SuiteSparse's do; unpack it and name the file",
    ))
}

/// Whether the name ends in `extension`, before any `.gz`.
pub(super) fn is_named(path: &Path, extension: &str) -> bool {
    has_extension(path, extension)
        || has_extension(path, "gz") && has_extension(&path.with_extension(""), extension)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A fault of a file as a whole.
pub(super) fn file_error(path: &Path, cause: impl Display) -> Error {
    Error::File { path: path.to_owned(), line: None, cause: cause.to_string() }
}
