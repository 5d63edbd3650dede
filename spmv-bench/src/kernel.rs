//! A kernel of any workload and device.

use std::any::Any;
use std::sync::Arc;

use spmv_core::{Error, KernelInfo, VectorOrder};
use spmv_report::records::{KernelRecord, Rejection};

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
        self.entry_if().expect("a case has only the kernels of its workload and device")
    }

    /// The same, if it is of that type.
    pub(crate) fn entry_if<K: AsMut<KernelInfo> + Any + Clone>(&self) -> Option<K> {
        let mut entry: K = self.entry.downcast_ref::<K>()?.clone();
        entry.as_mut().clone_from(&self.info);
        Some(entry)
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

/// A kernel that does not apply, or for which the machine lacks something, is skipped. Any other error fails it.
pub(crate) fn rejection(error: impl Into<anyhow::Error>) -> Rejection {
    error.into().downcast().unwrap_or_else(|error: anyhow::Error| match error.downcast_ref() {
        Some(Error::Unsupported(_) | Error::Unavailable(_) | Error::OutOfMemory(_)) => {
            Rejection::Skipped(error.to_string())
        }
        _ => Rejection::Failed(error.to_string()),
    })
}
