//! The registry of the particles workload.

use spmv_core::particles::{Serial, Transport};
use spmv_core::{KernelInfo, Result};
use spmv_cpu::particles::CpuTransport;

use crate::device::Device;

const ON_GPU: &str = "gpu-transport";

#[derive(Clone, Debug)]
pub(crate) struct Backend {
    pub(crate) info: KernelInfo,
    /// On a device of its kind.
    pub(super) start: fn(&Device) -> Result<Box<dyn Transport>>,
}

pub(crate) fn backends() -> Vec<Backend> {
    vec![
        Backend {
            info: KernelInfo::new(
                "cpu-transport",
                "Threaded, vectorised steps, and a partition in two passes",
            ),
            start: |device| Ok(Box::new(CpuTransport::new(device.as_cpu().expect("it is a CPU").executor()))),
        },
        Backend {
            info: KernelInfo::new("reference-transport", "The plain code that defines the model").serial(),
            start: |_| Ok(Box::new(Serial::default())),
        },
        #[cfg(feature = "cuda")]
        Backend {
            info: KernelInfo::new(ON_GPU, "A thread for each particle, and a partition by warp votes"),
            start: |device| {
                let Device::Gpu(gpu) = device else { unreachable!("it is a GPU") };
                Ok(Box::new(spmv_gpu::particles::GpuTransport::new(gpu.executor()?)?))
            },
        },
    ]
}

pub(crate) fn missing_backends() -> Vec<(&'static str, &'static str)> {
    if cfg!(feature = "cuda") { Vec::new() } else { vec![(ON_GPU, "built without the feature `cuda`")] }
}

impl Backend {
    pub(crate) fn is_on_cpu(&self) -> bool {
        self.info.name() != ON_GPU
    }
}
