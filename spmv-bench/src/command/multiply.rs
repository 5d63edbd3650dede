//! `spmv multiply`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use spmv_core::io::DenseFormat;
use spmv_core::product::Problem;
use spmv_core::{Csr, Dense, DenseShape, Layout, Operation};

use super::output::Output;
use crate::registry::{Kernel, Registry};
use crate::results::Workload;
use crate::source::{Cache, Source, load_dense};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, - for standard input, a catalogue name or a generator
    matrix: String,
    /// X, as .npy, Matrix Market, or a row of numbers on each line [default: one column of ones]
    #[arg(long, value_name = "FILE")]
    x: Option<PathBuf>,
    /// The kernel
    #[arg(long, value_name = "ID", default_value = "cpu-auto")]
    kernel: String,
    /// Multiply by the transpose
    #[arg(long)]
    transpose: bool,
    /// Where Y goes: .npy, .mtx, .txt, .csv or .tsv [default: Matrix Market on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cache: Cache,
}

pub(super) fn run(registry: &Registry, arguments: &Arguments) -> Result<()> {
    let id: &str = &arguments.kernel;
    let [kernel] = &registry.select(Workload::Product, id)?[..] else {
        bail!("`{id}` must name exactly one kernel")
    };
    let (x_path, out) = (arguments.x.as_deref(), arguments.out.as_deref());
    let source: Source = Source::parse(&arguments.matrix, &arguments.cache)?;
    let format: DenseFormat = out.map_or(Ok(DenseFormat::MatrixMarket), DenseFormat::of)?;
    let output: Output<'_> = Output::open(out, &source, x_path)?;
    let matrix: Csr<f64> = source.load(&arguments.cache)?;

    let problem = |k: usize| Problem::new(k).with_transpose(arguments.transpose).with_expected_calls(1);
    let check = |rows: usize, k: usize| {
        let (_, y_shape) = problem(k).operand_shapes(matrix.rows(), matrix.cols())?;
        problem(k).check_operands(
            matrix.rows(),
            matrix.cols(),
            DenseShape::new(rows, k, Layout::RowMajor),
            y_shape,
        )
    };
    let given = x_path.map(|path| load_dense(path, check)).transpose()?;
    let problem: Problem = problem(given.as_ref().map_or(1, |x| x.matrix.shape().cols()));
    let (x_shape, y_shape) = problem.operand_shapes(matrix.rows(), matrix.cols())?;
    let is_vector: bool = given.as_ref().is_none_or(|x| x.is_vector);
    let x = given.map_or_else(|| Dense::filled(x_shape, 1.0), |x| Ok(x.matrix))?;
    let mut y = Dense::filled(y_shape, 0.0)?;
    multiply(kernel, &matrix, &problem, &x, &mut y).with_context(|| kernel.info().id())?;
    output.write(|writer| format.write(writer, y.view(), is_vector))
}

fn multiply(
    kernel: &Kernel,
    matrix: &Csr<f64>,
    problem: &Problem,
    x: &Dense<f64>,
    y: &mut Dense<f64>,
) -> spmv_core::Result<()> {
    match kernel {
        Kernel::Cpu(kernel) => {
            kernel.prepare(matrix, problem, &spmv_cpu::Executor::default())?.apply(1.0, x, 0.0, y)
        }
        #[cfg(feature = "cuda")]
        Kernel::Gpu(kernel) => {
            use spmv_gpu::{DeviceCsr, DeviceView, Executor};
            let gpu = Executor::open(0)?;
            let mut plan = kernel.prepare(&DeviceCsr::upload(&gpu, matrix.view())?, problem, &gpu)?;
            let (device_x, mut device_y) = (gpu.upload(x.as_slice())?, gpu.upload(y.as_slice())?);
            let x = DeviceView::new(&device_x, x.shape())?;
            crate::product::apply_in_caller_order(&mut plan, &gpu, 1.0, x, 0.0, (&mut device_y, y.shape()))?;
            gpu.download(&device_y, y.as_mut_slice())
        }
        _ => unreachable!("it was selected among the product's kernels"),
    }
}
