//! `spmv solve`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use spmv_core::cg::{Outcome, Settings};
use spmv_core::io::DenseFormat;
use spmv_core::{Csr, Dense, DenseShape, Error, Layout};
use spmv_cpu::cg::{self, Solver};

use super::output::Output;
use crate::source::{Cache, Source, load_dense};
use crate::workloads::{NewValues, Preconditioning, positive};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A symmetric positive definite matrix: a file, - for standard input, a catalogue name or a generator
    matrix: String,
    /// One or more columns, as .npy, Matrix Market, or a row of numbers on each line [default: ones]
    #[arg(long, value_name = "FILE")]
    b: Option<PathBuf>,
    /// Replace the matrix's values; laplacian and spd make a symmetric pattern solvable
    #[arg(long, ignore_case = true)]
    values: Option<NewValues>,
    /// The preconditioner
    #[arg(long, default_value = "jacobi", ignore_case = true)]
    preconditioner: Preconditioning,
    /// The relative residual to reach [default: 1e-8]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Fail after this many iterations [default: ten for each row]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Where x goes: .npy, .mtx, .txt, .csv or .tsv [default: Matrix Market on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cache: Cache,
}

/// Writes nothing unless every column is solved.
pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let (b_path, out) = (arguments.b.as_deref(), arguments.out.as_deref());
    let source: Source = Source::parse(&arguments.matrix, &arguments.cache)?;
    let format: DenseFormat = out.map_or(Ok(DenseFormat::MatrixMarket), DenseFormat::of)?;
    let output: Output<'_> = Output::open(out, &source, b_path)?;
    let mut matrix: Csr<f64> = source.load(&arguments.cache)?;
    if let Some(values) = arguments.values {
        matrix = values.apply(matrix)?;
    }
    let rows: usize = matrix.rows();
    let check = |given: usize, _: usize| match given == rows {
        true => Ok(()),
        false => Err(Error::Shape(format!("b has {given} rows, and must have {rows}"))),
    };
    let given = b_path.map(|path| load_dense(path, check)).transpose()?;
    let is_vector: bool = given.as_ref().is_none_or(|b| b.is_vector);
    let b: Dense<f64> =
        given.map_or_else(|| Dense::filled(DenseShape::vector(rows), 1.0), |b| Ok(b.matrix))?;

    let settings: Settings = arguments.preconditioner.settings(arguments.tolerance);
    let settings: Settings =
        arguments.max_iterations.map_or(settings, |limit| settings.with_max_iterations(limit));
    let mut solver: Solver<'_, f64> = cg::solver(&matrix, &settings)?;
    let k: usize = b.shape().cols();
    let mut x: Dense<f64> = Dense::filled(DenseShape::new(rows, k, Layout::ColumnMajor), 0.0)?;
    for (side, x) in x.as_mut_slice().chunks_mut(rows.max(1)).enumerate() {
        let name: String = if k == 1 { "b".into() } else { format!("column {side} of b") };
        let b: Vec<f64> = (0..rows).map(|row| b.view().get(row, side)).collect();
        let outcome: Outcome = solver.solve(&b, x).with_context(|| format!("cannot solve for {name}"))?;
        say!("solved for {name}, to {outcome}");
    }
    output.write(|writer| format.write(writer, x.view(), is_vector))
}
