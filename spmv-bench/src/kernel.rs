//! A kernel of any workload and device.

use std::any::Any;
use std::sync::Arc;

use spmv_core::{KernelInfo, VectorOrder};
use spmv_report::records::KernelRecord;

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    info: KernelInfo,
    /// As a setting names it.
    pub(crate) device: &'static str,
    /// Its registry's own entry.
    entry: Arc<dyn Any + Send + Sync>,
}

impl Kernel {
    pub(crate) fn new(device: &'static str, mut entry: impl AsMut<KernelInfo> + Any + Send + Sync) -> Self {
        Self { info: entry.as_mut().clone(), device, entry: Arc::new(entry) }
    }

    pub(crate) fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// The entry that it was made from, with the parameters that have been set since.
    pub(crate) fn entry<K: AsMut<KernelInfo> + Any + Clone>(&self) -> K {
        let entry: Option<&K> = self.entry.downcast_ref();
        let mut entry: K = entry.expect("a case has only the kernels of its workload and device").clone();
        entry.as_mut().clone_from(&self.info);
        entry
    }

    pub(crate) fn record(&self) -> KernelRecord {
        let info: &KernelInfo = &self.info;
        let settings = info
            .parameters()
            .filter_map(|parameter| Some((parameter.name().to_owned(), info.setting(parameter)?)));
        KernelRecord {
            id: info.id(),
            parameters: settings.collect(),
            family: info.family().to_owned(),
            rival: info.is_rival(),
            serial: info.is_serial(),
            ranked: info.order() == VectorOrder::Plain,
        }
    }
}

impl AsMut<KernelInfo> for Kernel {
    fn as_mut(&mut self) -> &mut KernelInfo {
        &mut self.info
    }
}
