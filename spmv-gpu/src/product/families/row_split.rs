//! SpMM with a team of lanes for each row, across the k columns.

use spmv_core::product::Refresh;
use spmv_core::{KernelInfo, Parameter, Result, Scalar, Unsupported};

use crate::device::{Image, WARP, image, mirror};
use crate::product::shared::{Panel, Panels, Product, RowMajorX};
use crate::product::{Algorithm, Call, Kernel, Setup};

const IMAGE: Image = image!("row_split");
/// The lanes for each row, if the columns do not need more.
const LANES: Parameter = Parameter::choice("lanes", &[1, 2, 4, 8, 16, 32]);
/// By default, a mean row has a lane for every so many entries.
const ENTRIES_PER_LANE: usize = 8;
const THREADS: usize = 256;

pub(crate) fn row_split(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "a team of lanes for each row, across the columns")
        .with_family("gpu-partition");
    Kernel::new(info.with_parameter(LANES), prepare, prepare)
}

/// `RowSplit` of `row_split.cu`.
#[repr(C)]
struct Job<T: Scalar> {
    product: Product<T>,
    lane_bits: u32,
    team_bits: u32,
}

mirror!(Job<T> { product, lane_bits, team_bits } for "row_split": "row_split_");

struct RowSplit<T: Scalar> {
    panels: Panels,
    least_team: usize,
    x: RowMajorX<T>,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    if setup.problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let mean: usize = setup.matrix.nnz() / setup.matrix.rows().max(1);
    Ok(Box::new(RowSplit {
        panels: Panels::new(setup, &IMAGE, &format!("row_split_{}", T::PRECISION))?,
        least_team: setup
            .info
            .setting(&LANES)
            .unwrap_or((mean / ENTRIES_PER_LANE).next_power_of_two().min(WARP)),
        x: RowMajorX::new(setup)?,
    }))
}

impl<T: Scalar> Algorithm<T> for RowSplit<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let product = Product::new(&call, self.x.of(call.x)?);
        let panel: &Panel = self.panels.suited_to(&product);
        let team: usize = self.least_team.max(panel.lanes);
        let job = Job { product, lane_bits: panel.lanes.ilog2(), team_bits: team.ilog2() };
        // SAFETY: the function takes a `RowSplit` of this precision, and suits the operands that the plan checked.
        unsafe {
            panel.function.launch((product.rows().div_ceil(THREADS / team), panel.count), THREADS, &job)
        }
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::ReadsMatrix)
    }

    fn bytes(&self) -> usize {
        self.x.bytes()
    }
}
