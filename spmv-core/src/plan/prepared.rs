//! A kernel that has been chosen and prepared, on the matrix itself or on its transposed copy.

use std::time::{Duration, Instant};

use super::kernel::Method;
use super::transposed::Transposed;
use super::{Kernel, chooser};
use crate::backend::{Call, Facts, Setup, SetupOn};
use crate::{Backend, Error, Operation, Refresh, Result, Scalar, Unsupported};

pub(super) struct Prepared<B: Backend, T: Scalar, P: Operation> {
    // First, so that it is dropped before the arrays that a rival's handle may point into.
    pub(super) algorithm: Box<B::Algorithm<T, P>>,
    copy: Option<Transposed<B, T>>,
    /// How long the copy last took. A rival's user would spend that too.
    copying: Duration,
    /// Never a chooser.
    pub(super) kernel: Kernel<B, P>,
    /// As the algorithm was told it.
    problem: P,
}

impl<B: Backend, T: Scalar, P: Operation> Prepared<B, T, P> {
    pub(super) fn new(
        kernel: &Kernel<B, P>,
        matrix: B::Csr<'_, T>,
        problem: &P,
        executor: &B,
    ) -> Result<Self> {
        let (rows, cols): (usize, usize) = B::size(matrix);
        problem.operand_shapes(rows, cols)?;
        let plain: Option<P> = problem.on_transposed_copy();
        let direct: Result<Self> = match (kernel.is_only_on_copy, plain) {
            (false, _) => Self::direct(kernel, matrix, problem, executor),
            (true, Some(_)) => Err(Unsupported::Transpose.into()),
            (true, None) => Err(Unsupported::OnlyTranspose.into()),
        };
        let (Err(Error::Unsupported(Unsupported::Transpose)), Some(plain)) = (&direct, plain) else {
            return direct;
        };
        let start: Instant = Instant::now();
        let copy: Transposed<B, T> = Transposed::new(matrix, executor)?;
        let copying: Duration = start.elapsed();
        let on_copy: Self = Self::direct(kernel, copy.matrix(executor), &plain, executor)?;
        Ok(Self { copy: Some(copy), copying, ..on_copy })
    }

    fn direct(kernel: &Kernel<B, P>, matrix: B::Csr<'_, T>, problem: &P, executor: &B) -> Result<Self> {
        // This shortens the matrix's lifetime to that of the rest.
        let matrix: B::Csr<'_, T> = B::with_values(matrix, B::values(matrix))?;
        let setup: SetupOn<'_, B, T, P> = Setup { matrix, problem, info: kernel.info(), executor };
        match kernel.method::<T>() {
            Method::Choose(candidates) => chooser::choose(candidates(setup)?, matrix, problem, executor),
            Method::Prepare(prepare) => Ok(Self {
                algorithm: prepare(setup)?,
                copy: None,
                copying: Duration::ZERO,
                kernel: kernel.clone(),
                problem: *problem,
            }),
        }
    }

    /// `matrix` has the pattern that it was prepared for, and the operands have been checked.
    pub(super) fn apply(
        &mut self,
        matrix: B::Csr<'_, T>,
        executor: &B,
        (alpha, x): (T, B::View<'_, T>),
        (beta, y): (T, B::ViewMut<'_, T>),
    ) -> Result<()> {
        let algorithm: &mut B::Algorithm<T, P> = &mut self.algorithm;
        match &self.copy {
            None => B::apply(algorithm, Call { matrix, executor, alpha, x, beta, y }),
            Some(copy) => {
                B::apply(algorithm, Call { matrix: copy.matrix(executor), executor, alpha, x, beta, y })
            }
        }
    }

    /// Offers it `matrix`, which has that pattern and new values.
    pub(super) fn refresh(&mut self, matrix: B::Csr<'_, T>, executor: &B) -> Result<Refresh> {
        let Self { algorithm, copy, kernel, problem, .. } = self;
        let (info, problem) = (kernel.info(), &*problem);
        let Some(copy) = copy else {
            return B::refresh(&mut **algorithm, Setup { matrix, problem, info, executor });
        };
        let start: Instant = Instant::now();
        copy.refresh(matrix, executor)?;
        self.copying = start.elapsed();
        let setup = Setup { matrix: copy.matrix(executor), problem, info, executor };
        // The copy stays, so that new values never transpose the pattern again.
        if B::refresh(&mut **algorithm, setup)? == Refresh::PrepareAgain {
            let fresh: Self = Self::direct(kernel, copy.matrix(executor), problem, executor)?;
            let releasing: Instant = Instant::now();
            *algorithm = fresh.algorithm;
            self.copying += releasing.elapsed();
        }
        Ok(Refresh::Copied)
    }

    pub(super) fn facts(&self) -> Facts<'_> {
        let own: Facts<'_> = B::facts(&*self.algorithm);
        Facts {
            bytes: own.bytes + self.copy.as_ref().map_or(0, Transposed::bytes),
            charged: own.charged.map(|charged| charged + self.copying),
            ..own
        }
    }
}
