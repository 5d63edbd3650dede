//! What a kernel of any operation is given.

use spmv_core::backend;
use spmv_core::product::Problem;

use crate::{DeviceCsrView, DeviceView, DeviceViewMut, Executor};

/// What a kernel prepares from. The executor's context is current, and the matrix is in its memory.
pub type Setup<'a, T, P = Problem> = backend::Setup<'a, DeviceCsrView<'a, T>, Executor, P>;

/// One call. The executor's context is current, and the operands have been checked against the problem.
pub type Call<'a, T> =
    backend::Call<'a, DeviceCsrView<'a, T>, Executor, T, DeviceView<'a, T>, DeviceViewMut<'a, T>>;
