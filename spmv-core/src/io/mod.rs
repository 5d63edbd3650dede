//! Matrix Market files and edge lists. A name that ends in `.gz` means gzip, and `.tar.gz` a SuiteSparse archive.

mod container;
mod edge_list;
mod line;
mod lines;
mod matrix_market;
mod plain;
mod write;

use std::io::Read;
use std::path::Path;

use container::{Wanted, file_error, open, with_lines};
use lines::Lines;
pub use write::{write_dense, write_sparse};

use crate::graph::Stream;
use crate::{Csr, Dense, DenseShape, Extent, Layout, Result};

/// A matrix as a file gave it.
#[derive(Debug)]
#[non_exhaustive]
pub struct MatrixFile {
    /// The matrix, with symmetric storage expanded and repeated entries summed. An entry of a
    /// coordinate file is kept even if it is zero; the zeros of an array are dropped.
    pub matrix: Csr<f64>,
    /// False if the file has only positions, each of which counts as 1.
    pub has_values: bool,
}

/// Reads a sparse matrix. The file is Matrix Market if it has that banner or is named `.mtx`, and an
/// edge list otherwise.
pub fn read_sparse(path: impl AsRef<Path>) -> Result<MatrixFile> {
    read_sparse_from(&path, open(path.as_ref())?)
}

/// Reads a sparse matrix from `reader` as [`read_sparse`] would from a file called `name`.
pub fn read_sparse_from(name: impl AsRef<Path>, reader: impl Read) -> Result<MatrixFile> {
    with_lines(name.as_ref(), reader, Wanted::All, |lines| match matrix_market::is_expected(lines) {
        true => matrix_market::read(lines, |value| value == 0.0),
        false => edge_list::read(lines),
    })
}

/// Reads an edge list in its order of arrival, with any repeats and without any weights.
pub fn read_edges(path: impl AsRef<Path>) -> Result<Stream> {
    with_lines(path.as_ref(), open(path.as_ref())?, Wanted::All, |lines| {
        match matrix_market::is_expected(lines) {
            true => {
                Err(lines.file_error("this is a Matrix Market file, whose entries have no order of arrival"))
            }
            false => edge_list::read_stream(lines),
        }
    })
}

/// The size that a Matrix Market file's header declares, or `None` for an edge list.
#[doc(hidden)]
pub fn read_extent(path: &Path) -> Result<Option<Extent>> {
    with_lines(path, open(path)?, Wanted::Header, |lines| {
        matrix_market::is_expected(lines).then(|| matrix_market::read_extent(lines)).transpose()
    })
}

/// Reads a Matrix Market file, usually an array, as a row-major dense matrix.
pub fn read_dense(path: impl AsRef<Path>) -> Result<Dense<f64>> {
    let path: &Path = path.as_ref();
    // A negative zero keeps its sign.
    let read = |lines: &mut Lines<'_>| matrix_market::read(lines, |value| value.to_bits() == 0);
    let matrix: Csr<f64> = with_lines(path, open(path)?, Wanted::All, read)?.matrix;
    let shape: DenseShape = DenseShape::new(matrix.rows(), matrix.cols(), Layout::RowMajor);
    let mut dense: Dense<f64> = Dense::filled(shape, 0.0).map_err(|error| file_error(path, error))?;
    for (row, column, value) in matrix.view().entries() {
        dense.as_mut_slice()[shape.offset(row, column)] = value;
    }
    Ok(dense)
}
