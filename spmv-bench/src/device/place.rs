//! Where a case runs, as a name rather than an open device.

use anyhow::Result;
use spmv_cpu::Isa;

use super::all_cores;
use crate::keyed::distinct;
use crate::options::Selection;
use crate::results::{Setting, Task};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Cpu { threads: usize, isa: Isa },
    Gpu,
}

impl Place {
    /// One for each selected thread count. The default is all cores, and one core if `also_one`.
    pub(crate) fn pools(selection: &Selection, also_one: bool) -> Vec<Self> {
        let mut counts: Vec<usize> = selection.threads.iter().map(|threads| threads.get()).collect();
        if counts.is_empty() {
            counts.extend(also_one.then_some(1).into_iter().chain([all_cores()]));
        }
        let isa: Isa = selection.isa.unwrap_or_else(Isa::best);
        distinct(counts, |&threads| threads).into_iter().map(|threads| Self::Cpu { threads, isa }).collect()
    }

    pub(crate) fn of(setting: &Setting) -> Result<Self> {
        Ok(match (setting.threads, &setting.isa) {
            (Some(threads), Some(isa)) => Self::Cpu { threads, isa: isa.parse()? },
            _ => Self::Gpu,
        })
    }

    pub(crate) fn setting(self, task: Task) -> Setting {
        match self {
            Self::Cpu { threads, isa } => {
                Setting { task, device: "cpu".into(), threads: Some(threads), isa: Some(isa.to_string()) }
            }
            Self::Gpu => Setting { task, device: "gpu".into(), threads: None, isa: None },
        }
    }
}
