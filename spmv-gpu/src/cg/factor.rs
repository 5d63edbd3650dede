//! The preconditioners' numbers: the diagonal's reciprocals, or an L for `M = L L'`. They read only the lower triangle.

use spmv_core::cg::with_least_shift;
use spmv_core::{Result, Scalar};

use super::Preconditioner;
use crate::DeviceCsr;
use crate::device::{CsrArrays, DeviceBuffer, DevicePointer, Function, Image, WARP, image, mirror};
use crate::product::Pattern;
use crate::triangular::{Depths, RawSide, Side};

const IMAGE: Image = image!("factor");
const THREADS: usize = 256;

/// `Inverting` of `factor.cu`.
#[repr(C)]
struct Inverting<T: Scalar> {
    side: RawSide,
    values: DevicePointer<T>,
    inverses: DevicePointer<T>,
    differ: DevicePointer<u32>,
}

mirror!(Inverting<T> { side, values, inverses, differ } for "factor": "invert_");

/// `Factoring` of `factor.cu`.
#[repr(C)]
struct Factoring<T: Scalar> {
    pattern: Pattern,
    given: DevicePointer<T>,
    factor: DevicePointer<T>,
    order: DevicePointer<u32>,
    counters: DevicePointer<u32>,
    shift: f64,
    epsilon: f64,
}

mirror!(Factoring<T> { pattern, given, factor, order, counters, shift, epsilon } for "factor": "factor_");

/// Jacobi's weights, unless they are all the same, which changes no iterate.
pub(super) fn jacobi<T: Scalar>(lower: &Side<'_, T>) -> Result<Option<DeviceBuffer<T>>> {
    inverse_diagonal(lower).map(|(weights, differ)| differ.then_some(weights))
}

/// With whether its elements differ.
fn inverse_diagonal<T: Scalar>(lower: &Side<'_, T>) -> Result<(DeviceBuffer<T>, bool)> {
    let executor = lower.executor;
    let (inverses, differ) = (executor.allocate::<T>(lower.rows())?, executor.filled::<u32>(1, 0)?);
    let job: Inverting<T> = Inverting {
        side: lower.raw(),
        values: lower.matrix.values().pointer(),
        inverses: inverses.pointer(),
        differ: differ.pointer(),
    };
    // SAFETY: the diagonal has been checked, and each row has an inverse.
    unsafe { executor.function_for::<T>(&IMAGE, "invert")?.launch_for(lower.rows(), THREADS, &job) }?;
    Ok((inverses, executor.to_vec(&differ)?[0] != 0))
}

/// That of Gauss-Seidel, or else IC(0).
pub(super) fn factor<T: Scalar>(lower: &Side<'_, T>, kind: Preconditioner) -> Result<DeviceCsr<'static, T>> {
    let (executor, mut triangle): (_, CsrArrays<T>) = (lower.executor, lower.to_csr()?);
    let job: Factoring<T> = Factoring {
        // SAFETY: a triangle's copy is a valid square matrix.
        pattern: Pattern::of(unsafe { triangle.as_square(executor) }),
        given: triangle.values.pointer(),
        factor: triangle.values.pointer(),
        order: DevicePointer::null(),
        counters: DevicePointer::null(),
        shift: 0.0,
        epsilon: T::EPSILON,
    };
    if kind == Preconditioner::GaussSeidel {
        let inverses: DeviceBuffer<T> = inverse_diagonal(lower)?.0;
        let function: Function = executor.function_for::<T>(&IMAGE, "factor_gauss_seidel")?;
        // SAFETY: each column has an inverse.
        unsafe {
            function.launch_for(
                triangle.values.len(),
                THREADS,
                &Factoring { given: inverses.pointer(), ..job },
            )
        }?;
    } else {
        let order: DeviceBuffer<u32> = Depths::of(lower)?.order;
        let mut factor: DeviceBuffer<T> = executor.allocate(triangle.values.len())?;
        let function: Function = executor.function_for::<T>(&IMAGE, "factor_cholesky")?;
        with_least_shift(|shift| {
            executor.fill(&mut factor, 0xff)?;
            let counters: DeviceBuffer<u32> = executor.filled(2, 0)?;
            let job = Factoring {
                factor: factor.pointer(),
                order: order.pointer(),
                counters: counters.pointer(),
                shift,
                ..job
            };
            // SAFETY: the factor has the triangle's size, and the order is that of its levels.
            unsafe { function.launch_for(lower.rows() * WARP, THREADS, &job) }?;
            Ok(Some(!executor.to_vec(&counters)?[1]).filter(|&row| row != u32::MAX).map(|row| row as usize))
        })?;
        triangle.values = factor;
    }
    // SAFETY: as above.
    Ok(unsafe { DeviceCsr::owning(executor, lower.rows(), triangle) })
}
