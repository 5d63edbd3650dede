//! The same iteration on cuSPARSE's product, factor and solves, and on cuBLAS. Its scalars stay on the device too.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use spmv_core::cg::Iterate;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported};

use super::course::{CURVATURE, Course, DESCENT, FIT};
use super::factor::factor;
use super::iteration::{Iteration, Start, Steps, Work};
use super::passes::Pass;
use super::preconditioning::Preconditioning;
use super::{Kernel, Preconditioner, Setup};
use crate::cublas::Cublas;
use crate::cusparse::descriptors::Descriptor;
use crate::cusparse::{Cusparse, of_precision};
use crate::device::CsrArrays;
use crate::product::{self, Plan};
use crate::triangular::Side;
use crate::{DeviceBuffer, DeviceCsr, DeviceSlice, Error, Executor, Problem};

const PRODUCTS: [&str; 6] = [
    "cusparse-csr-alg1",
    "cusparse-csr-alg2",
    "cusparse-op-alg1",
    "cusparse-op-alg2",
    "cusparse-sell",
    "cusparse-bsr",
];
/// One of those, by its place.
const PRODUCT: Parameter = Parameter::choice("product", &[0, 1, 2, 3, 4, 5]);
/// The backward solve is transposed by cuSPARSE, or has a stored transpose.
const SOLVES: [&str; 2] = ["cusparse-triangular", "cusparse-triangular-stored"];
const SOLVE: Parameter = Parameter::choice("solve", &[0, 1]);
const USE_LEVELS: c_int = 1;

pub(super) fn kernel(name: &'static str) -> Kernel {
    let info =
        KernelInfo::new(name, "the same iteration on cuSPARSE's product, IC(0) and solves, and on cuBLAS");
    Kernel::new(info.with_parameter(PRODUCT).with_parameter(SOLVE), prepare, prepare)
}

struct Vendor<'a, T: Scalar> {
    product: Plan<'a, T>,
    preconditioning: Preconditioning<T>,
    /// The latest sum, minus the step, the pending step, the turn, and 1.
    numbers: DeviceBuffer<T>,
    executor: Executor,
    charged: Duration,
}

fn prepare<'a, T: Scalar>(setup: Setup<'_, 'a, T>, _: &'a ()) -> Result<Box<dyn Iterate<Executor, T> + 'a>> {
    let (Setup { matrix, problem, executor, info }, start) = (setup, Instant::now());
    executor.cublas()?;
    let solve: usize = info.setting(&SOLVE).unwrap_or(0);
    if solve > 0 && matches!(problem.preconditioner(), Preconditioner::None | Preconditioner::Jacobi) {
        return Err(Unsupported::Other("this preconditioner has no solves".into()).into());
    }
    let kernel = product::kernel(PRODUCTS[info.setting(&PRODUCT).unwrap_or(0)])?;
    let product: Plan<'a, T> = kernel.prepare(matrix, &Problem::new(1), executor)?;
    let preconditioning = Preconditioning::new(setup, its_factor, [SOLVES[0], SOLVES[solve]])?;
    let charged: Duration = start.elapsed().saturating_sub(product.uncharged() + preconditioning.uncharged());
    let (numbers, executor) = (executor.filled(5, 0)?, executor.clone());
    let steps: Vendor<'a, T> = Vendor { product, preconditioning, numbers, executor, charged };
    Ok(Box::new(Iteration::new(steps, setup)?))
}

/// cuSPARSE has no Gauss-Seidel and no shifts, so for those it is given our factor.
fn its_factor<T: Scalar>(lower: &Side<'_, T>, kind: Preconditioner) -> Result<DeviceCsr<'static, T>> {
    if kind == Preconditioner::IncompleteCholesky {
        let own: DeviceCsr<'static, T> = incomplete_cholesky(lower)?;
        match Side::of_definite(own.view(), lower.executor).map(drop) {
            Err(Error::Singular { .. }) => {}
            checked => return checked.map(|()| own),
        }
    }
    factor(lower, kind)
}

fn incomplete_cholesky<T: Scalar>(lower: &Side<'_, T>) -> Result<DeviceCsr<'static, T>> {
    let (executor, triangle): (&Executor, CsrArrays<T>) = (lower.executor, lower.to_csr()?);
    let cusparse @ Cusparse { functions, handle, .. }: &Cusparse = executor.cusparse()?;
    let own = cusparse.cholesky_functions()?;
    let (size, analyse, factorise) = of_precision::<T, _>(
        (own.size_f32, own.analyse_f32, own.factorise_f32),
        (own.size_f64, own.analyse_f64, own.factorise_f64),
    );
    let (rows, entries): (c_int, c_int) = (lower.rows() as c_int, triangle.values.len() as c_int);
    let (values, offsets, columns) =
        (triangle.values.address(), triangle.offsets.address(), triangle.columns.address());
    // SAFETY: the arrays are a valid square matrix of these sizes, and the buffer has the size that cuSPARSE asks for.
    unsafe {
        let kind = Descriptor::new("describe the matrix", functions.destroy_kind, |raw| {
            (functions.create_kind)(raw)
        })?;
        let (info, mut bytes) = (Descriptor::new("start a factor", own.destroy, |raw| (own.create)(raw))?, 0);
        size(*handle, rows, entries, kind.raw, values, offsets, columns, info.raw, &mut bytes)
            .check("size its buffer")?;
        let buffer: DeviceBuffer<u8> = executor.allocate(bytes as usize)?;
        for stage in [analyse, factorise] {
            let buffer = cusparse.workspace(&buffer);
            stage(*handle, rows, entries, kind.raw, values, offsets, columns, info.raw, USE_LEVELS, buffer)
                .check("factorise")?;
        }
        executor.synchronize().map(|()| DeviceCsr::owning(executor, lower.rows(), triangle))
    }
}

/// Has the course take `x' y`.
fn sum<T: Scalar>(
    cublas: &Cublas,
    [x, y]: [&DeviceSlice<T>; 2],
    numbers: &mut DeviceSlice<T>,
    (course, events): (&Course, u32),
) -> Result<()> {
    cublas.dot(x, y, numbers)?;
    course.take(events, numbers)
}

impl<T: Scalar> Steps<T> for Vendor<'_, T> {
    fn mul(&mut self, p: &DeviceSlice<T>, q: &mut DeviceSlice<T>) -> Result<()> {
        self.product.mul(p, q)
    }

    fn iterate(
        &mut self,
        Work { r, p, q, course, vectors }: &mut Work<T>,
        x: &mut DeviceSlice<T>,
        from: Start,
    ) -> Result<()> {
        let (cublas, numbers): (&Cublas, &mut DeviceSlice<T>) = (self.executor.cublas()?, &mut self.numbers);
        let (fitted, is_identity): ([&DeviceSlice<T>; 2], bool) = match (&mut self.preconditioning, from) {
            (_, Start::Preconditioned) => ([r, q], false),
            (Preconditioning::Solves(solves), _) => ([solves.apply(r, q)?; 2], false),
            (Preconditioning::Weights(Some(weights)), _) => {
                // SAFETY: it has no numbers and no target. cuBLAS's only way to do this takes twice as long.
                unsafe { vectors.passes().run(Pass::Weigh(weights, r, q)) }.map(|()| ([&**r, &**q], false))?
            }
            (Preconditioning::Weights(None), _) => ([r, r], true),
        };
        // For the identity, the descent's sum serves twice.
        if !is_identity || from == Start::Residual {
            sum(cublas, fitted, numbers, (course, FIT))?;
        }
        cublas.add(&numbers[2..], p, x)?;
        cublas.combine((&numbers[4..], if is_identity { r } else { q }), (&numbers[3..], p))?;
        self.product.mul(&*p, &mut *q)?;
        sum(cublas, [p, q], numbers, (course, CURVATURE))?;
        cublas.add(&numbers[1..], q, r)?;
        sum(cublas, [r, r], numbers, (course, if is_identity { DESCENT | FIT } else { DESCENT }))
    }

    fn bytes(&self) -> usize {
        self.product.bytes() + self.preconditioning.bytes()
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.charged)
    }
}
