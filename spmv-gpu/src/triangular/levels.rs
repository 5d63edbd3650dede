//! Level sets: a launch for each level, and one for each run of levels that fit a block.

use std::ops::Range;

use spmv_core::{KernelInfo, Parameter, Refresh, Result, Scalar};

use super::operands::Operands;
use super::{Depths, Kernel, Problem, Setup, Side, stored_side};
use crate::device::{CsrArrays, DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::{Algorithm, Call};

const IMAGE: Image = image!("levels");
const LANES: Parameter = Parameter::choice("lanes", &[1, 2, 4, 8, 16, 32]);
const THREADS: usize = 256;
/// Those of the one block that takes a run of levels.
const MOST_THREADS: usize = 1024;

pub(super) fn levels(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "a launch for each level, and one block for a run of thin ones");
    Kernel::new(info.with_parameter(LANES), prepare, prepare)
}

/// `Sweeping` of `levels.cu`.
#[repr(C)]
struct Sweeping<T: Scalar> {
    operands: Operands<T>,
    offsets: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    values: DevicePointer<T>,
    order: DevicePointer<u32>,
    starts: DevicePointer<u32>,
    known: DevicePointer<T>,
    first_level: u32,
    end_level: u32,
    lanes: u32,
    is_upper: u32,
}

mirror!(Sweeping<T> {
    operands, offsets, columns, values, order, starts, known, first_level, end_level, lanes, is_upper
} for "levels": "sweep_");

pub(super) struct Levels<T: Scalar> {
    triangle: CsrArrays<T>,
    order: DeviceBuffer<u32>,
    starts: DeviceBuffer<u32>,
    known: DeviceBuffer<T>,
    /// The levels of each, and the threads that its widest one needs.
    launches: Vec<(Range<u32>, usize)>,
    lanes: usize,
    is_upper: bool,
    function: Function,
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T, Problem>>> {
    let side: Side<'_, T> = stored_side(setup)?;
    Ok(Box::new(Levels::new(setup, &side, Depths::of(&side)?)?))
}

impl<T: Scalar> Levels<T> {
    pub(super) fn new(setup: Setup<'_, T>, side: &Side<'_, T>, depths: Depths) -> Result<Self> {
        let (Setup { executor, problem, info, .. }, Depths { order, starts, .. }) = (setup, depths);
        let lanes: usize = info.setting(&LANES).unwrap_or(side.mean().next_power_of_two().min(WARP));
        let mut launches: Vec<(Range<u32>, usize)> = Vec::new();
        for (level, ends) in (0..).zip(executor.to_vec(&starts)?.windows(2)) {
            let threads: usize = (ends[1] - ends[0]) as usize * lanes;
            match launches.last_mut() {
                Some((levels, most)) if threads.max(*most) <= MOST_THREADS => {
                    (levels.end, *most) = (level + 1, threads.max(*most));
                }
                _ => launches.push((level..level + 1, threads)),
            }
        }
        Ok(Self {
            triangle: side.to_csr()?,
            order,
            starts,
            known: executor.allocate(side.rows() * problem.k())?,
            launches,
            lanes,
            is_upper: side.is_upper,
            function: executor.function_for::<T>(&IMAGE, "sweep")?.overlapping()?,
        })
    }
}

impl<T: Scalar> Algorithm<T, Problem> for Levels<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        self.launches.iter().try_for_each(|(levels, needed)| {
            let job: Sweeping<T> = Sweeping {
                operands: Operands::of(&call),
                offsets: self.triangle.offsets.pointer(),
                columns: self.triangle.columns.pointer(),
                values: self.triangle.values.pointer(),
                order: self.order.pointer(),
                starts: self.starts.pointer(),
                known: self.known.pointer(),
                first_level: levels.start,
                end_level: levels.end,
                lanes: self.lanes as u32,
                is_upper: self.is_upper.into(),
            };
            let threads: usize =
                if *needed <= MOST_THREADS { needed.next_multiple_of(WARP) } else { THREADS };
            let blocks: usize = needed.div_ceil(threads) * call.y.shape().cols();
            // SAFETY: the levels are the triangle's, each column has its solution, and the plan checked the operands.
            unsafe { self.function.launch((blocks, 1), threads, &job) }
        })
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        stored_side(setup)?.copy_to(&mut self.triangle).map(|()| Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        self.triangle.bytes() + bytes_of(&self.order) + bytes_of(&self.starts) + bytes_of(&self.known)
    }
}
