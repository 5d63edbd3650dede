//! The flags that say what to run: those of all workloads, and the chosen workload's own.

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use spmv_report::keyed::distinct;
use spmv_report::records::{Setting, Task};
use spmv_report::text::split_patterns;

use super::{PRODUCT, WORKLOADS, named};
use crate::device::Place;
use crate::options::{Modes, Selection};
use crate::plugin::PluginFile;
use crate::source::Source;
use crate::workload::{Choice, Workload};

#[derive(Args)]
pub(crate) struct Request {
    /// What the kernels do
    #[arg(long, env = "SPMV_WORKLOAD", default_value = PRODUCT.name(), ignore_case = true, value_parser = workloads())]
    pub(crate) workload: &'static dyn Workload,
    #[command(flatten)]
    pub(crate) selection: Selection,
    #[command(flatten)]
    flags: WorkloadFlags,
}

fn workloads() -> impl TypedValueParser<Value = &'static dyn Workload> {
    let names = WORKLOADS.iter().map(|workload| PossibleValue::new(workload.name()).help(workload.summary()));
    PossibleValuesParser::new(names).try_map(|name: String| named(&name.to_lowercase()))
}

/// Those of every workload, which only the chosen one parses.
struct WorkloadFlags(ArgMatches);

fn flags_of(workload: &dyn Workload) -> Vec<Arg> {
    workload.add_flags(Command::new("")).get_arguments().cloned().collect()
}

impl Args for WorkloadFlags {
    fn augment_args(command: Command) -> Command {
        command.args(distinct(WORKLOADS.iter().copied().flat_map(flags_of), |flag| flag.get_id().clone()))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for WorkloadFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl WorkloadFlags {
    /// Whether `flag` was given, and says more than its default.
    fn has(&self, flag: &Arg) -> bool {
        let id: &str = flag.get_id().as_str();
        let is_given: bool =
            self.0.value_source(id).is_some_and(|source| source != ValueSource::DefaultValue);
        match self.0.try_get_one::<bool>(id) {
            Ok(Some(&is_on)) => is_on,
            _ => {
                is_given
                    && self
                        .0
                        .get_raw(id)
                        .into_iter()
                        .flatten()
                        .ne(flag.get_default_values().iter().map(|usual| &**usual))
            }
        }
    }
}

impl Request {
    /// The inputs of all shards, each once. None is loaded.
    pub(crate) fn sources(&self) -> Result<Vec<Source>> {
        self.workload.sources(&self.flags.0, &self.selection)
    }

    pub(crate) fn plugins(&self) -> Result<Vec<PluginFile>> {
        let files: Vec<PluginFile> = self.selection.plugins.files()?;
        ensure!(
            files.is_empty() || self.workload.name() == PRODUCT.name(),
            "--plugin needs --workload {}",
            PRODUCT.name()
        );
        Ok(files)
    }

    /// The ids and globs of its kernels. Whoever gives a plugin wants it run, unless they choose among plugins.
    pub(crate) fn kernels(&self) -> Result<String> {
        let given: &str = &self.selection.kernels;
        let is_settled: bool = self.plugins()?.is_empty()
            || split_patterns(given).iter().any(|pattern| pattern.starts_with("plugin-"));
        Ok(if is_settled { given.to_owned() } else { format!("{given},plugin-*") })
    }

    /// The tasks, and what they take of each input. A flag that would be ignored is a mistake.
    pub(crate) fn choice(&self, modes: Modes) -> Result<Choice> {
        let own: Vec<Arg> = flags_of(self.workload);
        for &other in WORKLOADS {
            let is_idle =
                |flag: &Arg| self.flags.has(flag) && own.iter().all(|own| own.get_id() != flag.get_id());
            if let Some(flag) = flags_of(other).into_iter().find(is_idle) {
                bail!("--{} needs --workload {}", flag.get_long().unwrap_or_default(), other.name());
            }
        }
        let of_plans = [(modes.cold, "--cold"), (modes.sweep, "--sweep"), (modes.refresh, "--refresh")];
        if let Some((_, flag)) = of_plans.iter().find(|(is_given, _)| *is_given && !self.workload.has_plans())
        {
            bail!("{flag} needs --workload {}", PRODUCT.name());
        }
        self.workload.choose(&self.flags.0, &self.selection, modes)
    }

    /// Each of `tasks` at each of `places`, once. They need no device, so a gate can hand them to other builds.
    pub(crate) fn settings(&self, tasks: &[Task], places: &[Place]) -> Result<Vec<Setting>> {
        let settings = tasks.iter().flat_map(|task| {
            let suits =
                move |place: &&Place| **place == Place::Gpu || self.workload.needs_gpu(task).is_none();
            places.iter().filter(suits).map(|place| place.setting(task.clone()))
        });
        let settings: Vec<Setting> = distinct(settings, Setting::label);
        match tasks.iter().find_map(|task| self.workload.needs_gpu(task)) {
            Some(reason) if settings.is_empty() && !places.is_empty() => bail!(reason),
            _ => Ok(settings),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn choice(line: &str) -> Result<Choice> {
        let words = ["spmv"].into_iter().chain(line.split(' '));
        Request::from_arg_matches(&Request::augment_args(Command::new("")).try_get_matches_from(words)?)?
            .choice(Modes::default())
    }

    #[test]
    fn a_gate_gets_its_recipes_in_the_released_form() {
        for (line, recipe) in [
            ("--k 1", json!({"Rows": "All"})),
            ("--rows 2..", json!({"Rows": {"From": [2, null]}})),
            ("--workload graph --edges 5", json!({"Edges": {"most": 5, "seed": 0}})),
            ("--workload Particles", json!("Target")),
        ] {
            assert_eq!(choice(line).unwrap().part.recipe, recipe);
        }
    }

    #[test]
    fn a_flag_of_another_workload_passes_only_with_its_default() {
        let refusal =
            |flags: &str| choice(&format!("--workload graph {flags}")).err().map(|error| error.to_string());
        assert_eq!(refusal("--precision f64 --calls 1000"), None);
        assert_eq!(refusal("--precision f32").unwrap(), "--precision needs --workload product");
        assert_eq!(refusal("--transpose").unwrap(), "--transpose needs --workload product");
        assert_eq!(refusal("--steps 3").unwrap(), "--steps needs --workload particles");
    }
}
