//! `spmv multiply`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use spmv_core::product::Problem;
use spmv_core::{Csr, Dense, io};

use super::output;
use crate::registry::{Kernel, Registry};
use crate::results::Workload;
use crate::source::{Cache, Source};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, - for standard input, a catalogue name or a generator
    matrix: String,
    /// X, as a Matrix Market array [default: one column of ones]
    #[arg(long, value_name = "FILE")]
    x: Option<PathBuf>,
    /// The kernel
    #[arg(long, value_name = "ID", default_value = "cpu-auto")]
    kernel: String,
    /// Multiply by the transpose
    #[arg(long)]
    transpose: bool,
    /// Where Y goes, as a Matrix Market array [default: standard output]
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
    let matrix = Source::load(&arguments.matrix, &arguments.cache)?;
    let given = arguments.x.as_ref().map(io::read_dense).transpose()?;
    let problem = Problem::new(given.as_ref().map_or(1, |x| x.shape().cols()))
        .with_transpose(arguments.transpose)
        .with_expected_calls(1);
    let (x_shape, y_shape) = problem.operand_shapes(matrix.rows(), matrix.cols())?;
    if let Some((x, path)) = given.as_ref().zip(arguments.x.as_ref()) {
        problem
            .check_operands(matrix.rows(), matrix.cols(), x.shape(), y_shape)
            .with_context(|| path.display().to_string())?;
    }
    let x = given.map_or_else(|| Dense::filled(x_shape, 1.0), Ok)?;
    let mut y = Dense::filled(y_shape, 0.0)?;
    multiply(kernel, &matrix, &problem, &x, &mut y).with_context(|| kernel.info().id())?;
    output::write(arguments.out.as_deref(), |writer| io::write_dense(writer, y.view()))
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
