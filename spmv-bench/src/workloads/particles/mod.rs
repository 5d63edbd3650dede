//! The particles workload: a beam in a slab, stepped, partitioned and copied.

mod course;
mod flags;
mod kernels;
mod operands;
mod target;
mod task;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use flags::Flags;
use serde_json::{Value, json};
use spmv_core::Extent;
use spmv_core::particles::Beam;
use spmv_report::keyed::distinct;
use spmv_report::records::{Task, Vocabulary};
use target::Target;
use task::Tracking;

use crate::kernel::Kernel;
use crate::options::{Modes, Selection};
use crate::source::{Cache, Source};
use crate::workload::{Case, Choice, Demand, LoadedInput, Part, Workload};

pub(super) struct Particles;

impl Workload for Particles {
    fn vocabulary(&self) -> &'static Vocabulary {
        &task::VOCABULARY
    }

    fn summary(&self) -> &'static str {
        "Proton transport through a slab"
    }

    fn add_flags(&self, command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn kernels(&self) -> Vec<Kernel> {
        kernels::kernels()
    }

    fn missing_kernels(&self) -> Vec<(&'static str, &'static str)> {
        let is_built: bool = self.kernels().iter().any(|kernel| kernel.info().name() == kernels::ON_GPU);
        if is_built { Vec::new() } else { vec![(kernels::ON_GPU, "built without the feature `cuda`")] }
    }

    fn choose(&self, flags: &ArgMatches, selection: &Selection, _: Modes) -> Result<Choice> {
        let flags: Flags = Flags::from_arg_matches(flags)?;
        flags.refuse_ambiguous_steps()?;
        ensure!(
            selection.matrices.is_empty() && selection.suite.is_none(),
            "--workload particles takes no matrix or suite; --material and --scenario choose its input"
        );
        // The recipe says nothing, and is what other releases expect.
        let part: Part = Part { recipe: json!("Target"), label: String::new(), most_entries: None };
        Ok(Choice { tasks: flags.trackings().map(Tracking::task).collect(), part })
    }

    fn sources(&self, flags: &ArgMatches, _: &Selection) -> Result<Vec<Source>> {
        Ok(distinct(Flags::from_arg_matches(flags)?.setups().map(Source::named), |source| {
            source.text().to_owned()
        }))
    }

    fn source(&self, text: &str, _: &Cache) -> Result<Source> {
        Ok(Source::named(text))
    }

    fn interpret(&self, task: &Task) -> Result<Task> {
        task.parse().map(Tracking::task)
    }

    fn needs_gpu(&self, task: &Task) -> Option<&'static str> {
        task.is_copying().then_some("--phase transfer needs the kernel gpu-transport")
    }

    /// The memory is that of the start, the reference's end, and the beams that are compared.
    fn demand(&self, case: &Case<'_>, _: Extent) -> Demand {
        let Tracking { particles, steps, .. } = case.axes();
        let bytes: usize = (6 + 2 * case.kernels_on_host()) * particles * Beam::PARTICLE_BYTES;
        Demand { bytes: bytes as f64, seconds: 80e-9 * particles as f64 * f64::from(steps) }
    }

    fn load(&self, source: &Source, _: &Value) -> Result<Box<dyn LoadedInput>> {
        Ok(Box::new(Target::new(source.text().parse()?)?))
    }
}
