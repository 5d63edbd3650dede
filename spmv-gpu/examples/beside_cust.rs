//! Multiplies in the context, streams and memory of a program that uses cust. Any other library's go in the same way.
//!
//! `cargo run --release -p spmv-gpu --features cuda --example beside_cust`

use std::error::Error;
use std::sync::Arc;

use spmv_gpu::cust::context::{Context, CurrentContext};
use spmv_gpu::cust::memory::DeviceBuffer;
use spmv_gpu::cust::stream::{Stream, StreamFlags};
use spmv_gpu::product::Plan;
use spmv_gpu::{Csr, Executor, cust};

fn main() -> Result<(), Box<dyn Error>> {
    let _context: Context = cust::quick_init()?;
    let stream = || Stream::new(StreamFlags::NON_BLOCKING, None);
    let (first, second): (Arc<Stream>, Stream) = (Arc::new(stream()?), stream()?);
    let (x, y): (DeviceBuffer<f64>, DeviceBuffer<f64>) =
        (DeviceBuffer::from_slice(&[1.0, 1.0])?, DeviceBuffer::from_slice(&[0.0, 0.0])?);
    // These streams do not wait for cust's copies.
    CurrentContext::synchronize()?;

    // SAFETY: the context is dropped last.
    let gpu: Executor = unsafe { Executor::from_stream(first) }?;
    let a: Csr<f64> = Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
    let plan: Plan<'_, f64> = spmv_gpu::plan(&gpu, &a)?;
    // SAFETY: the buffers are apart, and nothing else touches them until the second stream has finished.
    unsafe {
        let x = gpu.slice_from_raw(x.as_device_ptr().as_raw(), x.len());
        let y = gpu.slice_from_raw_mut(y.as_device_ptr().as_raw(), y.len());
        plan.mul(x, &mut *y)?;
        plan.apply_on(second.as_inner().cast(), 1.0, x, 1.0, y)?;
    }
    second.synchronize()?;

    let twice: Vec<f64> = y.as_host_vec()?;
    println!("2 A x = {twice:?}");
    if twice == [6.0, 6.0] { Ok(()) } else { Err("a wrong product".into()) }
}
