//! The graph workload: a stream cut into batches, and each kernel's way through them.

mod edges;
mod flags;
mod operands;
mod schedule;
mod task;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use edges::{Edges, Loading};
use flags::Flags;
use serde::Deserialize;
use serde_json::{Value, json};
use spmv_core::Extent;
use spmv_report::records::{Task, Vocabulary};
use task::Batching;

use crate::device::CPU;
use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::Source;
use crate::workload::{Case, Choice, Demand, LoadedInput, Part, Workload};

pub(super) struct Graph;

impl Workload for Graph {
    fn vocabulary(&self) -> &'static Vocabulary {
        &task::VOCABULARY
    }

    fn summary(&self) -> &'static str {
        "Keeping a CSR up to date as edges arrive"
    }

    fn add_flags(&self, command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn kernels(&self) -> Vec<Kernel> {
        let kernels = spmv_cpu::graph::kernels().into_iter().map(|kernel| Kernel::new(CPU, kernel));
        #[cfg(feature = "cuda")]
        let kernels = kernels.chain(
            spmv_gpu::graph::kernels().into_iter().map(|kernel| Kernel::new(crate::device::GPU, kernel)),
        );
        kernels.collect()
    }

    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)> {
        spmv_gpu::graph::missing_kernels()
    }

    fn choose(&self, flags: &ArgMatches, selection: &Selection, _: Modes) -> Result<Choice> {
        ensure!(selection.isa.is_none(), "--isa changes none of the graph's kernels");
        let flags: Flags = Flags::from_arg_matches(flags)?;
        let (most, seed): (Option<usize>, u64) = (flags.edges, flags.seed.unwrap_or(0));
        let labels =
            [most.map(|most| format!(",edges={most}")), (seed != 0).then(|| format!(",seed={seed}"))];
        let label: String = labels.into_iter().flatten().collect();
        let part: Part = Part { recipe: json!(Loading::Edges { most, seed }), label, most_entries: most };
        Ok(Choice { tasks: flags.batchings().into_iter().map(Batching::task).collect(), part })
    }

    fn interpret(&self, task: &Task) -> Result<Task> {
        task.parse().map(Batching::task)
    }

    /// The memory is that of the stream, the reference, the deletions and the graphs.
    fn demand(&self, case: &Case<'_>, Extent { rows, cols, entries }: Extent) -> Demand {
        let graphs: f64 = case.kernels_on_host().max(1) as f64 * (24.0 * entries + 8.0 * rows.max(cols));
        let rebuilds: f64 =
            if let Batching::Stream { batches, .. } = case.axes() { (batches + 1) as f64 / 2.0 } else { 1.0 };
        Demand { bytes: (8.0 + 16.0 + 16.0) * entries + graphs, seconds: 15e-9 * entries * rebuilds }
    }

    fn load(&self, source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>> {
        Ok(Box::new(Edges::load(source, Loading::deserialize(recipe)?)?))
    }
}
