//! Writes Matrix Market, with the fewest digits that read back to the same bits.

use std::io::{self, BufWriter, Write};

use crate::{CsrView, DenseView, Scalar};

/// Writes a sparse matrix in coordinate form.
pub fn write_sparse<T: Scalar>(writer: impl Write, matrix: CsrView<'_, T>) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    writeln!(writer, "%%MatrixMarket matrix coordinate real general")?;
    writeln!(writer, "{} {} {}", matrix.rows(), matrix.cols(), matrix.nnz())?;
    for (row, column, value) in matrix.entries() {
        writeln!(writer, "{} {} {:?}", row + 1, column + 1, value.to_f64())?;
    }
    writer.flush()
}

/// Writes a dense matrix as an array, which lists it column by column.
pub fn write_dense<T: Scalar>(writer: impl Write, matrix: DenseView<'_, T>) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    let (rows, cols) = (matrix.shape().rows(), matrix.shape().cols());
    writeln!(writer, "%%MatrixMarket matrix array real general")?;
    writeln!(writer, "{rows} {cols}")?;
    for column in 0..cols {
        for row in 0..rows {
            writeln!(writer, "{:?}", matrix.get(row, column).to_f64())?;
        }
    }
    writer.flush()
}
