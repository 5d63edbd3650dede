//! The transposed product for a kernel that has none: the plain one, on a copy that set-up transposes.

use spmv_core::format::Rearranged;
use spmv_core::product::{Problem, Refresh};
use spmv_core::{KernelInfo, Result};

use super::shared::DeviceRearranged;
use super::{Algorithm, Call, Permutation, Prepare, Setup};
use crate::{DeviceCsr, DeviceScalar};

struct OnTranspose<T: DeviceScalar> {
    // First, so that it is dropped before the arrays that a rival's descriptor may point into.
    plain: Box<dyn Algorithm<T>>,
    copy: DeviceRearranged<T>,
}

pub(super) fn prepare<T: DeviceScalar>(
    setup: Setup<'_, T>,
    plain: Prepare<T>,
) -> Result<Box<dyn Algorithm<T>>> {
    let copy = DeviceRearranged::new(setup, &setup.matrix.with_host_pattern(Rearranged::transpose)?)?;
    let problem: Problem = setup.problem.with_transpose(false);
    let plain = plain(Setup { matrix: &transpose(&copy, setup.matrix), problem: &problem, ..setup })?;
    Ok(Box::new(OnTranspose { plain, copy }))
}

fn transpose<'a, T: DeviceScalar>(
    copy: &'a DeviceRearranged<T>,
    original: &DeviceCsr<'_, T>,
) -> DeviceCsr<'a, T> {
    // SAFETY: the copy is a transpose of entries, so its columns are the original's rows.
    unsafe { copy.as_csr(original.executor(), original.rows()) }
}

impl<T: DeviceScalar> Algorithm<T> for OnTranspose<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        self.plain.apply(Call { matrix: &transpose(&self.copy, call.matrix), ..call })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.copy.refresh(setup.matrix)?;
        let problem: Problem = setup.problem.with_transpose(false);
        let answer: Refresh = self.plain.refresh(Setup {
            matrix: &transpose(&self.copy, setup.matrix),
            problem: &problem,
            ..setup
        })?;
        Ok(if answer == Refresh::ReadsMatrix { Refresh::Copied } else { answer })
    }

    fn bytes(&self) -> usize {
        self.plain.bytes() + self.copy.bytes()
    }

    fn padding(&self) -> usize {
        self.plain.padding()
    }

    fn permutation(&self) -> Option<&Permutation<T>> {
        self.plain.permutation()
    }

    fn choice(&self) -> Option<&KernelInfo> {
        self.plain.choice()
    }
}
