//! What a plugin's kernel declares, and why any other case is skipped.

use serde::{Deserialize, Serialize};
use spmv_core::product::Problem;
use spmv_core::{Layout, Precision};
use spmv_report::records::Rejection;

/// `enum spmv_ability`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Abilities(pub(super) u32);

/// A flag, its name in the header, and what it is for.
type Ability = (u32, &'static str, &'static str);

pub(super) const F64: Ability = (1, "SPMV_F64", "f64");
pub(super) const F32: Ability = (2, "SPMV_F32", "f32");
const ROW_MAJOR: Ability = (4, "SPMV_ROW_MAJOR", "several row-major columns");
const COLUMN_MAJOR: Ability = (8, "SPMV_COLUMN_MAJOR", "several column-major columns");
const MIXED_LAYOUTS: Ability = (16, "SPMV_MIXED_LAYOUTS", "X and Y in different layouts");
const ALPHA_BETA: Ability = (32, "SPMV_ALPHA_BETA", "alpha and beta");
const TRANSPOSE: Ability = (64, "SPMV_TRANSPOSE", "the transposed product");
const CUDA: u32 = 128;
const SERIAL: u32 = 256;

pub(super) fn of_precision(precision: Precision) -> Ability {
    if precision == Precision::F32 { F32 } else { F64 }
}

pub(super) fn of_layout(layout: Layout) -> Ability {
    if layout == Layout::RowMajor { ROW_MAJOR } else { COLUMN_MAJOR }
}

impl Abilities {
    pub(super) fn has_a_precision(self) -> bool {
        self.0 & (F64.0 | F32.0) != 0
    }

    pub(super) fn is_cuda(self) -> bool {
        self.0 & CUDA != 0
    }

    pub(super) fn is_serial(self) -> bool {
        self.0 & SERIAL != 0
    }

    pub(super) fn admit(
        self,
        problem: &Problem,
        precision: Precision,
        factors: [f64; 2],
    ) -> Result<(), Rejection> {
        let layouts: Ability = if problem.x_layout() == problem.y_layout() {
            of_layout(problem.x_layout())
        } else {
            MIXED_LAYOUTS
        };
        let needs: [(bool, Ability); 4] = [
            (true, of_precision(precision)),
            (problem.k() > 1, layouts),
            (problem.is_transposed(), TRANSPOSE),
            (factors != [1.0, 0.0], ALPHA_BETA),
        ];
        match needs.into_iter().find(|&(is_needed, (flag, ..))| is_needed && self.0 & flag == 0) {
            Some((_, (_, name, what))) => {
                Err(Rejection::Skipped(format!("does not declare {what} ({name})")))
            }
            None => Ok(()),
        }
    }
}
