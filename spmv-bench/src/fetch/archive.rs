//! Takes the matrix out of a collection's archive, and checks it. No path in the archive is ever written to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Take};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use flate2::read::MultiGzDecoder;
use spmv_core::io::with_archived_matrix;
use spmv_core::{Csr, Extent};
use spmv_matrices::Listing;
use spmv_report::units;

use super::download::Failure;
use crate::memory::{bytes_to_load, free_memory};
use crate::source::Member;

/// The most that an archive may unpack to: more than the text of the most entries that a matrix can have.
const MOST_BYTES: u64 = 128_000_000_000;
/// The most that a catalogued matrix's file may take: for its header, and for each entry.
const MOST_LISTED_BYTES: (u64, u64) = (1 << 20, 100);

/// Copies `NAME/NAME.mtx` to `file`.
pub(super) fn extract(member: &Member, packed: impl Read, file: &mut File) -> Result<(), Failure> {
    let limit: u64 = member
        .listing()
        .map_or(MOST_BYTES, |listing| MOST_LISTED_BYTES.0 + MOST_LISTED_BYTES.1 * listing.entries as u64);
    let mut rest: Take<MultiGzDecoder<_>> = MultiGzDecoder::new(packed).take(MOST_BYTES);
    let is_whole = with_archived_matrix(&mut rest, Some(&member.name), u64::MAX, |_, size, matrix| {
        if size > limit {
            let [size, limit]: [String; 2] = [size, limit].map(|bytes| units::bytes(bytes as usize));
            return Err(Failure::Lasting(anyhow!("its file has {size}, and the limit for it is {limit}")));
        }
        Ok(io::copy(matrix, file).map_err(failure)? == size)
    });
    let is_found: bool = is_whole.map_err(failure)?.unwrap_or(Ok(false))?;
    // The checksum comes last.
    io::copy(&mut rest, &mut io::sink()).map_err(failure)?;
    match (is_found, rest.limit()) {
        (_, 0) => Err(Failure::Lasting(anyhow!(
            "the archive unpacks to more than {}",
            units::bytes(MOST_BYTES as usize)
        ))),
        (false, _) => {
            Err(Failure::Lasting(anyhow!("the archive has no whole file {0}/{0}.mtx", member.name)))
        }
        (true, _) => Ok(()),
    }
}

fn failure(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            Failure::Lasting(anyhow!("cannot write to the cache: {error}"))
        }
        _ => Failure::Passing(anyhow!("the download is cut short or corrupt: {}", cause(&error))),
    }
}

pub(super) fn cause(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "timed out".into(),
        _ => error.to_string(),
    }
}

/// Reads the matrix if memory allows, or else its header, and compares its size with the catalogue's.
pub(super) fn check(member: &Member, file: &Path) -> Result<()> {
    let mut banner: Vec<u8> = Vec::new();
    BufReader::new(File::open(file)?.take(1024)).read_until(b'\n', &mut banner)?;
    if member.listing().is_none() && String::from_utf8_lossy(&banner).to_lowercase().contains(" complex ") {
        say!("{member} has complex values, which spmv cannot multiply");
        return Ok(());
    }
    // The temporary file's name would only mislead.
    let unreadable =
        |error: spmv_core::Error| anyhow!(error.to_string().replace(&file.display().to_string(), "its file"));
    let declared: Extent = spmv_core::io::read_extent(file).map_err(unreadable)?.unwrap_or_default();
    let listing: Option<&Listing> = member.listing();
    if let Some(&Listing { rows, cols, .. }) = listing {
        let found: (usize, usize) = (declared.rows as usize, declared.cols as usize);
        ensure!(
            found == (rows, cols),
            "it is {} x {}, and the catalogue says {rows} x {cols}",
            found.0,
            found.1
        );
    }
    if bytes_to_load(declared) > free_memory() as f64 {
        say!("{member} is too large to load here, so only its header is checked");
        return Ok(());
    }
    let matrix: Csr<f64> = spmv_core::io::read_sparse(file).map_err(unreadable)?.matrix;
    if let Some(&Listing { entries, .. }) = listing {
        ensure!(matrix.nnz() == entries, "it has {} entries, and the catalogue says {entries}", matrix.nnz());
    }
    Ok(())
}
