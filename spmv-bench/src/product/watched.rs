//! A rig whose steps are reported to the case's witness.

use std::time::Duration;

use spmv_core::Result;

use super::rig::{Rig, Values};
use crate::registry::Kernel;
use crate::results::{Rejection, Transfers};
use crate::timing::Contestants;
use crate::workload::{Admitted, Watch};

pub(super) struct Watched<'a> {
    // First, so that no kernel is blamed for what the rig's own end does.
    watch: Watch<'a>,
    rig: Box<dyn Rig + 'a>,
    /// Each contestant's id.
    ids: Vec<String>,
}

impl<'a> Watched<'a> {
    pub(super) fn new(rig: Box<dyn Rig + 'a>, watch: Watch<'a>) -> Self {
        Self { watch, rig, ids: Vec::new() }
    }
}

impl Rig for Watched<'_> {
    fn prepare(&mut self, kernel: &Kernel) -> Result<Admitted, Rejection> {
        let id: String = kernel.info().id();
        self.watch.start(&id, || self.rig.prepare(kernel)).inspect(|_| self.ids.push(id))
    }

    fn verify(&mut self, contestant: usize, values: Values) -> Result<(), Rejection> {
        self.watch.step(&self.ids[contestant], || self.rig.verify(contestant, values))
    }

    fn set_values(&mut self, contestant: usize, values: Values) -> Result<Duration> {
        self.watch.step(&self.ids[contestant], || self.rig.set_values(contestant, values))
    }

    fn clear(&mut self) {
        self.rig.clear();
        self.ids.clear();
    }

    fn transfers(&self) -> Option<Transfers> {
        self.rig.transfers()
    }
}

impl Contestants for Watched<'_> {
    fn time(&mut self, contestant: usize, calls: u64) -> Result<Duration> {
        self.watch.step(&self.ids[contestant], || self.rig.time(contestant, calls))
    }
}
