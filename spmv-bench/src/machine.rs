//! The record of where a run was made.

use std::collections::BTreeMap;

use spmv_cpu::Isa;
use spmv_report::records::Machine;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use xxhash_rust::xxh3::xxh3_64;

use crate::device::{Device, Driver, all_cores, with_driver};
use crate::kernel::Kernel;
use crate::plugin::PluginKernel;
use crate::rivals::steering_variables;
use crate::timing::Waits;

pub(crate) fn detect(devices: &[Device], kernels: &[Kernel]) -> Machine {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let cpu = system.cpus().first();
    let mut machine = Machine {
        host: format!("{:08x}", xxh3_64(System::host_name().unwrap_or_default().as_bytes()) as u32),
        cpu: cpu.map_or("", |cpu| cpu.brand().trim()).to_owned(),
        cpu_vendor: cpu.map_or("", |cpu| cpu.vendor_id()).to_owned(),
        cores: all_cores(),
        isa: Isa::best().to_string(),
        memory_bytes: system.total_memory(),
        os: System::long_os_version(),
        gpu: None,
        cuda_driver: None,
        rustc: env!("SPMV_RUSTC").into(),
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("SPMV_COMMIT").map(str::to_owned),
        features: features(),
        debug_build: cfg!(debug_assertions),
        rivals: plugin_versions(kernels),
        variables: steering_variables(),
        hides_waits: !Waits::are_told(),
    };
    devices.iter().for_each(|device| with_driver!(device, |driver| driver.describe(&mut machine)));
    machine
}

/// The build of each plugin that one of `kernels` comes from.
pub(crate) fn plugin_versions(kernels: &[Kernel]) -> BTreeMap<String, String> {
    kernels.iter().filter_map(Kernel::entry_if).map(|entry: PluginKernel| entry.plugin.version()).collect()
}

/// The cargo features of this build.
pub(crate) fn features() -> Vec<String> {
    let all: [(&str, bool); 2] = [("mkl", cfg!(feature = "mkl")), ("cuda", cfg!(feature = "cuda"))];
    all.into_iter().filter(|&(_, is_on)| is_on).map(|(name, _)| name.to_owned()).collect()
}
