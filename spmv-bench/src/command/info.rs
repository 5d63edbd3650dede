//! `spmv info`.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::{Value, json};
use spmv_core::{Csr, HistogramBin, RowStatistics};

use crate::report::table;

pub(super) fn print(matrix: &Csr<f64>, as_json: bool) -> Result<()> {
    let RowStatistics { mean, deviation, variation, skewness, min, max, empty_rows, histogram, .. } =
        RowStatistics::of(matrix.view());
    let (rows, cols, nnz, symmetric) =
        (matrix.rows(), matrix.cols(), matrix.nnz(), matrix.view().is_symmetric());
    let mut out = io::stdout();
    if as_json {
        let bins: Vec<Value> =
            histogram.iter().map(|bin| json!({"min": bin.min, "max": bin.max, "rows": bin.rows})).collect();
        let lengths = json!({
            "mean": mean, "deviation": deviation, "variation": variation, "skewness": skewness,
            "min": min, "max": max, "empty_rows": empty_rows, "histogram": bins,
        });
        let info =
            json!({"rows": rows, "cols": cols, "nnz": nnz, "symmetric": symmetric, "row_lengths": lengths});
        return Ok(writeln!(out, "{info:#}")?);
    }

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
    let mut table = table(&["length", "rows", "share"], 1);
    for HistogramBin { min, max, rows: count, .. } in histogram {
        let lengths = if min == max { min.to_string() } else { format!("{min} to {max}") };
        table.add_row([
            lengths,
            count.to_string(),
            format!("{:.1} %", 100.0 * count as f64 / rows.max(1) as f64),
        ]);
    }
    Ok(writeln!(out, "{}", table.trim_fmt())?)
}
