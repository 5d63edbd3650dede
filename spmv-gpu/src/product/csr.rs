//! SpMV with a thread, or a few lanes of a warp, for each row.

use spmv_core::{KernelInfo, Parameter, Result, Unsupported};

use super::arguments::Product;
use super::{Algorithm, Call, Kernel, Setup};
use crate::DeviceScalar;
use crate::device::{Function, Image, WARP, image};

const IMAGE: Image = image!("csr");
const LANES: Parameter = Parameter::choice("lanes", &[2, 4, 8, 16, 32]);
const THREADS: usize = 256;

pub(super) fn scalar(name: &'static str) -> Kernel {
    Kernel::new(
        KernelInfo::new(name, "a thread for each row"),
        |setup| prepare(setup, 1),
        |setup| prepare(setup, 1),
    )
}

pub(super) fn vector(name: &'static str) -> Kernel {
    let info = KernelInfo::new(name, "2 to 32 lanes for each row, joined by shuffles").with_parameter(LANES);
    Kernel::new(info, prepare_vector, prepare_vector)
}

struct LanesPerRow {
    function: Function,
    lanes: usize,
}

fn prepare_vector<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    // As in CUSP: the smallest power of two that covers the mean row.
    let mean = setup.matrix.nnz().div_ceil(setup.matrix.rows().max(1));
    prepare(setup, setup.info.setting(&LANES).unwrap_or(mean.next_power_of_two().clamp(2, WARP)))
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>, lanes: usize) -> Result<Box<dyn Algorithm<T>>> {
    if setup.problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    if setup.problem.k() != 1 {
        return Err(Unsupported::Columns(setup.problem.k()).into());
    }
    let function = setup.executor.function(&IMAGE, &format!("csr_{}_{lanes}", T::PRECISION))?;
    Ok(Box::new(LanesPerRow { function, lanes }))
}

impl<T: DeviceScalar> Algorithm<T> for LanesPerRow {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        let blocks = call.matrix.rows().div_ceil(THREADS / self.lanes);
        // SAFETY: the function takes a `Product` of this precision, whose operands the plan checked.
        unsafe { self.function.launch((blocks, 1), THREADS, &Product::new(&call, call.x)) }
    }

    fn bytes(&self) -> usize {
        0
    }
}
