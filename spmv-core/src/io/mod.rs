//! Matrix Market files and edge lists. A name that ends in `.gz` means gzip.

mod edge_list;
mod lines;
mod matrix_market;
mod write;

use std::io::Read;
use std::path::Path;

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
    parse_sparse(Lines::open(path.as_ref())?)
}

/// Reads a sparse matrix from `reader` as [`read_sparse`] would from a file called `name`.
pub fn read_sparse_from(name: impl AsRef<Path>, reader: impl Read) -> Result<MatrixFile> {
    parse_sparse(Lines::new(name.as_ref(), reader)?)
}

/// Reads an edge list in its order of arrival, with any repeats and without any weights.
pub fn read_edges(path: impl AsRef<Path>) -> Result<Stream> {
    let mut lines: Lines<'_> = Lines::open(path.as_ref())?;
    if matrix_market::is_expected(&lines) {
        return Err(lines.file_error("this is a Matrix Market file, whose entries have no order of arrival"));
    }
    edge_list::read_stream(&mut lines)
}

/// The size that a Matrix Market file's header declares, or `None` for an edge list.
#[doc(hidden)]
pub fn read_extent(path: &Path) -> Result<Option<Extent>> {
    let mut lines: Lines<'_> = Lines::open(path)?;
    matrix_market::is_expected(&lines).then(|| matrix_market::read_extent(&mut lines)).transpose()
}

fn parse_sparse(mut lines: Lines<'_>) -> Result<MatrixFile> {
    let read = if matrix_market::is_expected(&lines) { matrix_market::read } else { edge_list::read };
    read(&mut lines)
}

/// Reads a Matrix Market file, usually an array, as a row-major dense matrix.
pub fn read_dense(path: impl AsRef<Path>) -> Result<Dense<f64>> {
    let mut lines = Lines::open(path.as_ref())?;
    let matrix = matrix_market::read(&mut lines)?.matrix;
    let shape = DenseShape::new(matrix.rows(), matrix.cols(), Layout::RowMajor);
    let mut dense = Dense::filled(shape, 0.0).map_err(|error| lines.file_error(error))?;
    for (row, column, value) in matrix.view().entries() {
        dense.as_mut_slice()[shape.offset(row, column)] = value;
    }
    Ok(dense)
}
