//! `spmv info`.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;
use spmv_core::Csr;
use spmv_report::records::RowLengths;
use spmv_report::table::Table;

use crate::portrait::row_lengths;

pub(super) fn print(matrix: &Csr<f64>, as_json: bool) -> Result<()> {
    let lengths: RowLengths = row_lengths(matrix.view());
    let (rows, cols, nnz, symmetric) =
        (matrix.rows(), matrix.cols(), matrix.nnz(), matrix.view().is_symmetric());
    let mut out = io::stdout();
    if as_json {
        let info =
            json!({"rows": rows, "cols": cols, "nnz": nnz, "symmetric": symmetric, "row_lengths": lengths});
        return Ok(writeln!(out, "{info:#}")?);
    }

    let RowLengths { mean, deviation, variation, skewness, min, max, empty_rows, histogram } = lengths;
    writeln!(
        out,
        "{rows} rows, {cols} columns, {nnz} entries{}",
        if symmetric { ", symmetric" } else { "" }
    )?;
    writeln!(out, "Row lengths: {min} to {max}, with {empty_rows} empty rows")?;
    writeln!(
        out,
        "Mean {mean:.2}, deviation {deviation:.2}, variation {variation:.2}, skewness {skewness:.2}\n"
    )?;
    let mut table: Table = Table::new(&["length", ">rows", ">share"]);
    for bin in histogram {
        table.add([
            bin.lengths(),
            bin.rows.to_string(),
            format!("{:.1} %", 100.0 * bin.rows as f64 / rows.max(1) as f64),
        ]);
    }
    Ok(writeln!(out, "{}", table.text())?)
}
