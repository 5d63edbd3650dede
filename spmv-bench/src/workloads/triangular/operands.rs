//! The triangular solve's trials.

use anyhow::Result;
use spmv_core::triangular::{Problem, Trial};
use spmv_core::{CsrView, Dense, DenseView, RowStatistics, Scalar};
use spmv_report::records::{Amount, Work};

use super::Triangular;
use super::task::Axes;
use crate::device::with_driver;
use crate::workload::{Aim, Case, Stage, Visit};
use crate::workloads::linear::{Exercise, OnDevice, OnMatrix, unsolvable};

impl OnMatrix for Triangular {
    const SOLVES: bool = true;

    fn with_operands<T: Scalar>(
        case: &Case<'_>,
        matrix: CsrView<'_, T>,
        aim: Aim,
        visit: Visit<'_>,
    ) -> Result<()> {
        let axes: Axes = case.axes();
        let problem: Problem = axes.problem();
        let rounded: Trial<'_, T> = Trial::rounded(matrix, &problem, T::from_f64(axes.linear.alpha))
            .map_err(|error| unsolvable(error, "try --values spd or --unit-diagonal"))?;
        if aim != (Aim::Gate { were_verified: true }) {
            let exact: Trial<'_, T> = Trial::exact(matrix, &problem)?;
            with_driver!(case.device, |driver| visit(
                Stage::Screening,
                &OnDevice::new(driver, case, &exact, aim)?
            ));
        }
        with_driver!(case.device, |driver| visit(Stage::Final, &OnDevice::new(driver, case, &rounded, aim)?));
        Ok(())
    }
}

impl<T: Scalar> Exercise<T> for Trial<'_, T> {
    type Problem = Problem;

    /// It makes an ordinary number in any precision.
    const OTHER_VALUES: u8 = 0x3f;

    fn statement(&self) -> (CsrView<'_, T>, &Problem) {
        (self.matrix(), self.problem())
    }

    fn operands(&self) -> (T, DenseView<'_, T>, T) {
        (self.alpha(), self.x(), T::ZERO)
    }

    fn new_y(&self) -> spmv_core::Result<Dense<T>> {
        self.initial_y()
    }

    fn restore_y(&self, y: &mut Dense<T>) {
        y.as_mut_slice().fill(T::from_f64(f64::NAN));
    }

    fn judge(&self, y: &Dense<T>) -> Result<(), String> {
        self.check(y.view())
    }

    fn fits_other_values(&self, y: &Dense<T>) -> Result<bool> {
        let mut values: Vec<T> = vec![T::ZERO; self.matrix().nnz()];
        bytemuck::cast_slice_mut(&mut values).fill(Self::OTHER_VALUES);
        Ok(Trial::rounded(self.matrix().with_values(&values)?, self.problem(), self.alpha())?
            .check(y.view())
            .is_ok())
    }

    fn row_lengths(&self) -> Option<RowStatistics> {
        Some(RowStatistics::of(self.matrix()))
    }

    /// The model is the triangle read once as a CSR, X read once and Y written once.
    fn work(&self) -> Work {
        let [entries, rows, k, value]: [u64; 4] =
            [self.entries(), self.matrix().rows(), self.problem().k(), size_of::<T>()]
                .map(|count| count as u64);
        let bytes: u64 = entries * (value + 4) + 4 * (rows + 1) + 2 * rows * k * value;
        Work { amount: Amount::Flop(2 * entries * k), compulsory_bytes: bytes, touched_bytes: bytes }
    }
}
