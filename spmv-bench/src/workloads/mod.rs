//! The workloads. Each is one folder, and one line of [`WORKLOADS`].

mod cg;
mod graph;
mod linear;
mod particles;
mod product;
mod request;
mod triangular;

use std::path::Path;

use anyhow::{Context, Result};
pub(crate) use cg::{Preconditioning, positive};
pub(crate) use linear::NewValues;
pub(crate) use request::Request;
use spmv_report::records::{Results, Task};
use spmv_report::store;

use crate::workload::Workload;

/// The default, and the one that takes kernels from outside.
pub(crate) const PRODUCT: &dyn Workload = &product::Product;

pub(crate) const WORKLOADS: &[&dyn Workload] =
    &[PRODUCT, &graph::Graph, &particles::Particles, &triangular::Triangular, &cg::Cg];

pub(crate) fn named(name: &str) -> Result<&'static dyn Workload> {
    let found = WORKLOADS.iter().copied().find(|workload| workload.name() == name);
    found.with_context(|| format!("this version of spmv has no workload {name:?}"))
}

/// See [`Workload::interpret`].
pub(crate) fn interpret(task: &Task) -> Result<Task> {
    named(&task.workload)?.interpret(task)
}

/// The results in a run's folder, or in one file.
pub(crate) fn read_results(path: &Path) -> Result<Results> {
    store::read(path, interpret)
}
