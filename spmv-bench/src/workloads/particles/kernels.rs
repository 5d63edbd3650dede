//! The registry of the particles workload.

use spmv_core::particles::{Serial, Transport};
use spmv_core::{KernelInfo, Result};
use spmv_cpu::particles::CpuTransport;

use crate::device::CPU;
use crate::kernel::Kernel;

pub(super) const ON_GPU: &str = "gpu-transport";

/// How to make a transport on the backend `B`.
#[derive(Clone)]
pub(super) struct TransportKernel<B> {
    info: KernelInfo,
    pub(super) start: fn(&B) -> Result<Box<dyn Transport>>,
}

impl<B> AsMut<KernelInfo> for TransportKernel<B> {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}

pub(super) fn kernels() -> Vec<Kernel> {
    let on_cpu =
        |info: KernelInfo, start| Kernel::new(CPU, TransportKernel::<spmv_cpu::Executor> { info, start });
    vec![
        on_cpu(
            KernelInfo::new("cpu-transport", "Threaded, vectorised steps, and a partition in two passes"),
            |pool| Ok(Box::new(CpuTransport::new(pool))),
        ),
        on_cpu(
            KernelInfo::new("reference-transport", "The plain code that defines the model").serial(),
            |_| Ok(Box::new(Serial::default())),
        ),
        #[cfg(feature = "cuda")]
        Kernel::new(
            crate::device::GPU,
            TransportKernel::<spmv_gpu::Executor> {
                info: KernelInfo::new(ON_GPU, "A thread for each particle, and a partition by warp votes"),
                start: |gpu| Ok(Box::new(spmv_gpu::particles::GpuTransport::new(gpu)?)),
            },
        ),
    ]
}
