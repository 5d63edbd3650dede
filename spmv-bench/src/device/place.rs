//! Where a case runs, as a name rather than an open device.

use anyhow::Result;
use spmv_cpu::Isa;
use spmv_report::keyed::distinct;
use spmv_report::records::{Setting, Task};

use super::all_cores;
use crate::options::Selection;

pub(crate) const CPU: &str = "cpu";
pub(crate) const GPU: &str = "gpu";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Cpu { threads: usize, isa: Isa },
    Gpu,
}

impl Place {
    /// A pool for each selected thread count, and the GPU. The default is all cores, and one core if `also_one`.
    pub(crate) fn all(selection: &Selection, also_one: bool) -> Vec<Self> {
        let mut counts: Vec<usize> = selection.threads.iter().map(|threads| threads.get()).collect();
        if counts.is_empty() {
            counts.extend(also_one.then_some(1).into_iter().chain([all_cores()]));
        }
        let isa: Isa = selection.isa.unwrap_or_else(Isa::best);
        let pools =
            distinct(counts, |&threads| threads).into_iter().map(|threads| Self::Cpu { threads, isa });
        pools.chain([Self::Gpu]).collect()
    }

    pub(crate) fn of(setting: &Setting) -> Result<Self> {
        Ok(match (setting.threads, &setting.isa) {
            (Some(threads), Some(isa)) => Self::Cpu { threads, isa: isa.parse()? },
            _ => Self::Gpu,
        })
    }

    /// As settings and kernels name it.
    pub(crate) fn device(self) -> &'static str {
        if self == Self::Gpu { GPU } else { CPU }
    }

    pub(crate) fn setting(self, task: Task) -> Setting {
        let (threads, isa) = match self {
            Self::Cpu { threads, isa } => (Some(threads), Some(isa.to_string())),
            Self::Gpu => (None, None),
        };
        Setting { task, device: self.device().into(), threads, isa }
    }
}
