//! Matrix Market, edge lists, SciPy's `.npz`, NumPy's `.npy` and tables of numbers. Any may be in gzip, and a
//! name that ends in `.tar.gz` means a SuiteSparse archive.
//!
//! ```
//! use spmv_core::io::{Ids, Reader};
//!
//! let triplets = "1 1 2\n1 3 4\n2 2 3\n".as_bytes();
//! let file = Reader::new().with_ids(Ids::Triplets).sparse_from("a.txt", triplets)?;
//! assert_eq!((file.matrix.rows(), file.matrix.cols()), (2, 3));
//! # Ok::<(), spmv_core::Error>(())
//! ```

mod cells;
mod container;
mod dense_table;
mod edge_list;
mod foreign;
mod line;
mod lines;
mod matrix_market;
mod numpy;
mod plain;
mod preamble;
mod reader;
mod returns;
mod table;
#[doc(hidden)]
pub mod unnamed;
mod write;

use std::io::Read;
use std::path::Path;

#[doc(hidden)]
pub use container::with_archived_matrix;
pub use reader::{Ids, Reader};
#[doc(hidden)]
pub use reader::{is_other_text, read_extent};
#[doc(hidden)]
pub use write::{DenseFormat, SparseFormat};
pub use write::{write_dense, write_sparse};

use crate::graph::Stream;
use crate::{Csr, Dense, Extent, Result};

/// Is shown a file's size before anything of that size is allocated, and may refuse it.
type Admission<'a> = &'a dyn Fn(Extent) -> Result<()>;

/// A matrix as a file gave it.
#[derive(Debug)]
#[non_exhaustive]
pub struct MatrixFile {
    /// The matrix, with symmetric storage expanded and repeated entries summed. An entry of a
    /// coordinate file is kept even if it is zero; the zeros of an array are dropped.
    pub matrix: Csr<f64>,
    /// False if the file has only positions, each of which counts as 1.
    pub has_values: bool,
    /// How the file was understood.
    pub reading: Reading,
}

/// A dense matrix as a file gave it.
#[derive(Debug)]
#[non_exhaustive]
pub struct DenseFile {
    /// The matrix, row-major.
    pub matrix: Dense<f64>,
    /// Whether it is a single column that NumPy would load with one dimension.
    pub is_vector: bool,
    /// How the file was understood.
    pub reading: Reading,
}

/// How a file was understood, to tell whoever named it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The format, the size and each choice that was made, on one line.
    pub description: String,
    /// Whether this is a list that was counted from 0, although no id is 0. [`Ids`] has the other readings.
    pub may_count_from_one: bool,
}

impl Reading {
    fn new(description: String) -> Self {
        Self { description, may_count_from_one: false }
    }
}

impl MatrixFile {
    fn new(matrix: Csr<f64>, has_values: bool, format: &str) -> Self {
        let size: String = format!("{} x {} with {}", matrix.rows(), matrix.cols(), entries(matrix.nnz()));
        Self { matrix, has_values, reading: Reading::new(format!("{format}, {size}")) }
    }
}

fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

/// Reads a sparse matrix: Matrix Market, a `.npz` or `.npy` file, or else an edge list.
pub fn read_sparse(path: impl AsRef<Path>) -> Result<MatrixFile> {
    Reader::new().sparse(path)
}

/// Reads a sparse matrix from `reader` as [`read_sparse`] would from a file called `name`.
pub fn read_sparse_from(name: impl AsRef<Path>, reader: impl Read) -> Result<MatrixFile> {
    Reader::new().sparse_from(name, reader)
}

/// Reads an edge list in its order of arrival, with any repeats and without any weights. An undirected edge
/// arrives as two.
pub fn read_edges(path: impl AsRef<Path>) -> Result<Stream> {
    Ok(Reader::new().edges(path)?.0)
}

/// Reads a row-major dense matrix: Matrix Market, a `.npy` or `.npz` file, or else a row of numbers on each line.
pub fn read_dense(path: impl AsRef<Path>) -> Result<Dense<f64>> {
    Ok(Reader::new().dense(path)?.matrix)
}
