//! The one error type of the workspace.

use std::convert::Infallible;
use std::path::PathBuf;

use crate::outcome::{Cause, Outcome};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arrays or entries do not form a valid matrix.
    #[error("invalid matrix: {0}")]
    InvalidMatrix(String),
    /// An operand does not fit the matrix, the problem or its own storage.
    #[error("wrong shape: {0}")]
    Shape(String),
    /// A kernel id, generator or setting is unknown or out of range.
    #[error("{0}")]
    InvalidArgument(String),
    /// A size is past [`MAX_SIZE`](crate::MAX_SIZE).
    #[error("too large: {0}")]
    TooLarge(String),
    /// The host or the device refused an allocation.
    #[error("out of memory: {0}")]
    OutOfMemory(String),
    /// A file could not be read or written, or its content is wrong.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(": line {line}")).unwrap_or_default())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1, if the fault has one.
        line: Option<u64>,
        /// What is wrong.
        cause: String,
    },
    /// A solve or a preconditioner cannot use a diagonal entry.
    #[error("the diagonal entry of row {row}, counted from 0, {cause}")]
    Singular {
        /// The first such row.
        row: usize,
        /// What is wrong with it, as `is missing`.
        cause: &'static str,
    },
    /// An iterative solve did not reach its tolerance.
    #[error("{cause}; x has {outcome}")]
    NotSolved {
        /// Why.
        cause: Cause,
        /// How far it came.
        outcome: Outcome,
    },
    /// The kernel does not apply to this matrix or problem.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// This build or machine lacks a feature, library, instruction set or device.
    #[error("{0}")]
    Unavailable(String),
    /// A driver or a vendor's library reported a failure.
    #[error("{0}")]
    Backend(String),
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

/// Why a kernel does not apply. Another kernel may.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsupported {
    /// It has no transposed product.
    #[error("does not compute the transposed product")]
    Transpose,
    /// It has only the transposed product.
    #[error("computes only the transposed product")]
    OnlyTranspose,
    /// It does not take this many dense columns.
    #[error("does not apply to k = {0}")]
    Columns(usize),
    /// It does not take these layouts or strides.
    #[error("does not take this layout of X and Y")]
    Layout,
    /// It needs a symmetric matrix.
    #[error("the matrix is not symmetric")]
    NotSymmetric,
    /// It needs a square matrix.
    #[error("the matrix is not square")]
    NotSquare,
    /// Its format would be mostly padding.
    #[error("with padding, the format would be {:.1} times the matrix", *slots as f64 / *entries as f64)]
    #[non_exhaustive]
    Padding {
        /// The slots that it would have.
        slots: usize,
        /// The entries that they would hold.
        entries: usize,
    },
    /// It needs dense blocks.
    #[error("the matrix has no dense blocks")]
    NoBlocks,
    /// It needs at least one entry.
    #[error("the matrix has no entries")]
    Empty,
    /// It cannot merge a batch into a graph.
    #[error("only rebuilds a graph, and cannot merge a batch into it")]
    Merge,
    /// Any other reason, in words.
    #[error("{0}")]
    Other(String),
}
