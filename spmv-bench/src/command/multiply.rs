//! `spmv multiply`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use spmv_core::io::DenseFormat;
use spmv_core::product::Problem;
use spmv_core::{Csr, CsrView, Dense, DenseShape, Error, Layout, Operation};
use spmv_cpu::Executor;
use spmv_report::records::Rejection;

use super::output::Output;
use crate::device::{Cpu, Device, Driver, GPU, Output as _, Place, all_cores, with_driver};
use crate::kernel::{Kernel, rejection};
use crate::options::{PluginLimit, Plugins};
use crate::plugin::{PluginFile, PluginKernel, Session};
use crate::registry::Registry;
use crate::source::{Cache, Source, load_dense};
use crate::workloads::PRODUCT;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, - for standard input, a catalogue name or a generator
    matrix: String,
    /// X, as .npy, Matrix Market, or a row of numbers on each line [default: one column of ones]
    #[arg(long, value_name = "FILE")]
    x: Option<PathBuf>,
    /// The kernel [default: cpu-auto, or a plugin's]
    #[arg(long, value_name = "ID")]
    kernel: Option<String>,
    #[command(flatten)]
    plugins: Plugins,
    #[command(flatten)]
    limit: PluginLimit,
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
    let plugins: Vec<PluginFile> = arguments.plugins.files()?;
    let registry: Registry = registry.with_plugins(&plugins, arguments.limit.time_limit)?;
    let id: &str =
        arguments.kernel.as_deref().unwrap_or(if plugins.is_empty() { "cpu-auto" } else { "plugin-*" });
    let [kernel] = &registry.select(PRODUCT, id)?[..] else { bail!("`{id}` must name exactly one kernel") };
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
    if let Some(entry) = kernel.entry_if() {
        let y: Dense<f64> =
            in_host(&entry, matrix.view(), &problem, &x, y_shape).with_context(|| kernel.info().id())?;
        return output.write(|writer| format.write(writer, y.view(), is_vector));
    }
    let device: Device = if kernel.device == GPU {
        Device::open(Place::Gpu)?
    } else {
        Device::Cpu(Cpu::new(Executor::default()))
    };
    with_driver!(&device, |driver| {
        let mut y = multiply(driver, kernel, matrix.view(), &problem, &x, Dense::filled(y_shape, 0.0)?)
            .with_context(|| kernel.info().id())?;
        let y: &Dense<f64> = y.on_host()?;
        output.write(|writer| format.write(writer, y.view(), is_vector))
    })
}

/// Y starts as NaN, so that an element which the plugin leaves out does not pass for a zero.
fn in_host(
    kernel: &PluginKernel,
    matrix: CsrView<'_, f64>,
    problem: &Problem,
    x: &Dense<f64>,
    y_shape: DenseShape,
) -> Result<Dense<f64>> {
    let mut y: Dense<f64> = Dense::filled(y_shape, f64::NAN)?;
    let called = Session::open(kernel, (matrix, problem), (1.0, x.view(), 0.0), (all_cores(), &[]))
        .and_then(|mut session| session.prepare(kernel).and_then(|_| session.call(&mut y)));
    called.map(|()| y).map_err(|error| match rejection(error) {
        Rejection::Skipped(reason) => Error::Unavailable(reason).into(),
        fault => Error::Backend(fault.reason().to_owned()).into(),
    })
}

fn multiply<D: Driver>(
    driver: &D,
    kernel: &Kernel,
    matrix: CsrView<'_, f64>,
    problem: &Problem,
    x: &Dense<f64>,
    y: Dense<f64>,
) -> spmv_core::Result<D::Output<f64>> {
    let (kernel, executor): (spmv_core::Kernel<D::Backend, Problem>, _) =
        (kernel.entry(), driver.executor()?);
    let plan = kernel.prepare(driver.share_matrix(matrix)?, problem, executor)?;
    let (y_shape, mut y): (DenseShape, D::Output<f64>) = (y.shape(), driver.output(y)?);
    D::apply_in_caller_order(
        executor,
        &plan,
        (1.0, &*driver.share(x.as_slice())?, x.shape()),
        (0.0, y.on_device(), y_shape),
    )?;
    Ok(y)
}
