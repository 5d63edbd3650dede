//! The same iteration on MKL's product, solves, BLAS and vector functions. MKL has no IC(0), so it is given our factor.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use spmv_core::backend::Setup;
use spmv_core::cg::Iterate;
use spmv_core::format::{Buffer, block_size};
use spmv_core::{Csr, CsrView, KernelInfo, Parameter, Result, Unsupported};

use super::factor::{Factor, jacobi};
use super::iteration::{Direction, Iteration, Steps};
use super::{Kernel, MKL_NAME, Preconditioner, Settings};
use crate::Executor;
use crate::mkl::ffi::{self, Description, MklScalar};
use crate::mkl::{Cost, Handle, hinted};
use crate::mkl_threads::{set_up, with_threads};
use crate::offsets::OffsetsFromZero;
use crate::triangular::rivals::mkl::{Mode, Solver};
use crate::triangular::{Problem, Triangle};

/// The product's: 0 is the CSR, 1 the CSR declared symmetric, 2 dense blocks, 3 the CSR with `mkl_sparse_?_dotmv`, and
/// 4 the CSR without analysis.
const PRODUCT: Parameter = Parameter::choice("product", &[0, 1, 2, 3, 4]);
/// The solves': 0 is optimized on the factor, 1 also stores its transpose, 2 does so in dense blocks, and 3 is plain.
const SOLVE: Parameter = Parameter::choice("solve", &[0, 1, 2, 3]);
/// As ours expects.
const CALLS: usize = 1000;

pub(super) fn kernel() -> Kernel {
    let info = KernelInfo::new(MKL_NAME, "the same iteration on MKL's product, solves and BLAS");
    Kernel::new(info.with_parameter(PRODUCT).with_parameter(SOLVE), prepare, prepare)
}

struct Mkl<'a, T> {
    executor: Executor,
    product: Handle,
    description: Description,
    has_dot: bool,
    weights: Option<Buffer<T>>,
    solves: Option<Solves<T>>,
    /// `r' r` from the last descent.
    squared: f64,
    cost: Cost,
    matrix: PhantomData<CsrView<'a, T>>,
}

struct Solves<T> {
    // First, so that they are dropped before the factor that they point into.
    both_ways: [Solver; 2],
    factor: Csr<T>,
    between: Buffer<T>,
}

fn prepare<'a, T: MklScalar>(
    Setup { matrix, problem: settings, executor, info }: Setup<'_, CsrView<'a, T>, Executor, Settings>,
    _: &'a (),
) -> Result<Box<dyn Iterate<Executor, T> + 'a>> {
    let [product, solve]: [usize; 2] =
        [PRODUCT, SOLVE].map(|parameter| info.setting(&parameter).unwrap_or(0));
    let kind: Preconditioner = settings.preconditioner();
    let has_factor: bool = !matches!(kind, Preconditioner::None | Preconditioner::Jacobi);
    if matrix.nnz() == 0 {
        return Err(Unsupported::Empty.into());
    }
    if solve != 0 && !has_factor {
        return Err(Unsupported::Other("this preconditioner has no solve".into()).into());
    }
    let blocks = || block_size(matrix.into(), None, size_of::<T>());
    let block: Option<usize> = (product == 2).then(blocks).transpose()?;
    let mode: Mode = match solve {
        0 => Mode::Optimized,
        1 => Mode::Stored,
        2 => Mode::Blocks(blocks()?),
        _ => Mode::Plain,
    };
    let description: Description = if product == 1 { ffi::SYMMETRIC_FROM_LOWER } else { ffi::GENERAL };
    // First, since MKL's threads would hold ours up once they are awake.
    let start: Instant = Instant::now();
    let weights: Option<Buffer<T>> =
        if kind == Preconditioner::Jacobi { jacobi(matrix, executor)? } else { None };
    let factor: Option<Factor<T>> = has_factor.then(|| Factor::new(matrix, kind, executor)).transpose()?;
    let preconditioning: Duration = start.elapsed();
    let ((product_handle, solves), mut cost) = set_up(executor, || {
        let hint = if product == 3 { ffi::mkl_sparse_set_dotmv_hint } else { ffi::mkl_sparse_set_mv_hint };
        // SAFETY: the matrix is borrowed for as long as the solver lives, and the handle is live.
        let handle: Handle = unsafe {
            let mut handle: Handle =
                Handle::new(matrix, OffsetsFromZero::new(matrix))?.converted(block, false)?;
            if product != 4 {
                hint(handle.raw, ffi::NON_TRANSPOSE, description, hinted(CALLS))
                    .check("the product's hint")?;
                handle.optimize()?;
            }
            handle
        };
        Ok((handle, factor.map(|factor| Solves::new(factor.lower, mode)).transpose()?))
    })?;
    cost.time += preconditioning;
    let steps: Mkl<'a, T> = Mkl {
        executor: executor.clone(),
        product: product_handle,
        description,
        has_dot: product == 3,
        weights,
        solves,
        squared: 0.0,
        cost,
        matrix: PhantomData,
    };
    Ok(Box::new(Iteration::new(steps, matrix.rows(), settings, executor)?))
}

impl<T: MklScalar> Solves<T> {
    fn new(factor: Csr<T>, mode: Mode) -> Result<Self> {
        let problem: Problem = Problem::new(Triangle::Lower).with_expected_calls(CALLS);
        let [forward, backward] =
            [false, true].map(|back| Solver::new(factor.view(), &problem.with_transpose(back), mode));
        Ok(Self { both_ways: [forward?, backward?], between: Buffer::zeroed(factor.rows())?, factor })
    }
}

fn dot<T: MklScalar>(x: &[T], y: &[T]) -> f64 {
    assert_eq!(x.len(), y.len());
    // SAFETY: both have that many elements.
    unsafe { T::DOT(x.len() as c_int, x.as_ptr(), 1, y.as_ptr(), 1) }.to_f64()
}

impl<T: MklScalar> Steps<T> for Mkl<'_, T> {
    fn mul_dot(&mut self, p: &[T], q: &mut [T]) -> Result<f64> {
        let (raw, description, mut sum): (ffi::Matrix, Description, T) =
            (self.product.raw, self.description, T::ZERO);
        // SAFETY: the handle is live, its matrix is borrowed, and the vectors have its size.
        with_threads(&self.executor, || unsafe {
            if self.has_dot {
                let status = T::DOTMV(
                    ffi::NON_TRANSPOSE,
                    T::ONE,
                    raw,
                    description,
                    p.as_ptr(),
                    T::ZERO,
                    q.as_mut_ptr(),
                    &mut sum,
                );
                return status.check("mkl_sparse_dotmv").map(|()| sum.to_f64());
            }
            T::MV(ffi::NON_TRANSPOSE, T::ONE, raw, description, p.as_ptr(), T::ZERO, q.as_mut_ptr())
                .check("mkl_sparse_mv")?;
            Ok(dot(p, q))
        })
    }

    fn dot(&mut self, x: &[T], y: &[T]) -> Result<f64> {
        with_threads(&self.executor, || Ok(dot(x, y)))
    }

    fn scale(&mut self, factor: T, x: &[T], y: &mut [T]) -> Result<()> {
        // SAFETY: the vectors have one size.
        with_threads(&self.executor, || unsafe {
            T::COPY(x.len() as c_int, x.as_ptr(), 1, y.as_mut_ptr(), 1);
            T::SCAL(x.len() as c_int, factor, y.as_mut_ptr(), 1);
            Ok(())
        })
    }

    fn descend(&mut self, step: T, q: &[T], r: &mut [T]) -> Result<f64> {
        self.squared = with_threads(&self.executor, || {
            // SAFETY: the vectors have one size.
            unsafe { T::AXPY(q.len() as c_int, T::ZERO - step, q.as_ptr(), 1, r.as_mut_ptr(), 1) };
            Ok(dot(r, r))
        })?;
        Ok(self.squared)
    }

    fn precondition(&mut self, r: &[T], z: &mut [T]) -> Result<(f64, Direction)> {
        // SAFETY: the vectors have the matrix's size, and the solvers' factor is in place.
        with_threads(&self.executor, || unsafe {
            match (&self.weights, &mut self.solves) {
                (Some(weights), _) => {
                    T::MUL(r.len() as c_int, weights.as_ptr(), r.as_ptr(), z.as_mut_ptr());
                    Ok((dot(r, z), Direction::Stored))
                }
                (_, Some(Solves { both_ways: [forward, backward], between, .. })) => {
                    forward.solve(T::ONE, r.into(), (&mut **between).into())?;
                    backward.solve(T::ONE, (&**between).into(), z.into())?;
                    Ok((dot(between, between), Direction::Stored))
                }
                _ => Ok((self.squared, Direction::Residual)),
            }
        })
    }

    fn advance(
        &mut self,
        (step, x): (T, &mut [T]),
        (turn, p): (T, &mut [T]),
        z: &[T],
        _: bool,
    ) -> Result<()> {
        // SAFETY: the vectors have one size.
        with_threads(&self.executor, || unsafe {
            T::AXPY(z.len() as c_int, step, p.as_ptr(), 1, x.as_mut_ptr(), 1);
            T::AXPBY(z.len() as c_int, T::ONE, z.as_ptr(), 1, turn, p.as_mut_ptr(), 1);
            Ok(())
        })
    }

    fn bytes(&self) -> usize {
        let of_solves = |solves: &Solves<T>| solves.factor.view().bytes() + size_of_val(&*solves.between);
        self.cost.bytes
            + self.weights.as_deref().map_or(0, size_of_val)
            + self.solves.as_ref().map_or(0, of_solves)
    }

    fn charged(&self) -> Option<Duration> {
        Some(self.cost.time)
    }
}
