//! The regression gate: two builds take turns on one machine, until each benchmark is decided.

mod benchmark;
mod build;
mod contender;
mod pair;
mod placement;
mod protocol;
mod rule;
mod side;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use benchmark::{Benchmark, Case, SideState};
pub(crate) use build::Builder;
pub(crate) use contender::Build;
use contender::Contender;
use pair::Pair;
use protocol::Greeting;
pub(crate) use protocol::SUBCOMMAND;
use rule::{LEAST, LOOKS, Rule, SCREENING};
pub(crate) use side::serve;
use spmv_report::comparison::{Change, Comparison, Method, Policy, Status, differences};
use spmv_report::keyed::{distinct, grouped};
use spmv_report::records::{Setting, Shard, Task};
use spmv_report::store::criterion_pages::group_name;
use spmv_report::text::split_patterns;
use spmv_report::units;

use crate::device::Place;
use crate::process::is_interrupted;
use crate::source::Source;
use crate::workload::Choice;
use crate::workloads::Request;

const ONE_LAYOUT: &str = "A side ran in one layout, and where a loop lies can alone cost a tenth. If a kernel that did not \
                          change is named, confirm it with --base, which links several.";

pub(crate) struct Gate<'a> {
    pub(crate) request: &'a Request,
    /// The selection's matrices, from [`sources`].
    pub(crate) sources: Vec<(Source, String)>,
    pub(crate) choice: Choice,
    pub(crate) policy: Policy,
    pub(crate) budget: Duration,
    pub(crate) time_limit: Duration,
}

/// The matrices of a selection's shard, each with its name in benchmarks.
pub(crate) fn sources(request: &Request) -> Result<Vec<(Source, String)>> {
    let (sources, selection): (Vec<Source>, _) = (request.sources()?, &request.selection);
    if sources.iter().any(Source::reads_stdin) {
        bail!("both sides of a gate read the matrix, so it cannot come from standard input; name a file");
    }
    sources.iter().try_for_each(Source::require_plain_file)?;
    let names: Vec<String> = Source::benchmark_names(&sources);
    let sources: Vec<(Source, String)> = Shard::of(selection.shard, sources.into_iter().zip(names)).collect();
    Source::require_fetched(sources.iter().map(|(source, _)| source), &selection.cache)?;
    Ok(sources)
}

impl Gate<'_> {
    /// Compares the `base` with the `head`. `None` if the user interrupts.
    pub(crate) fn run(&self, [base, head]: [Build; 2], command: String) -> Result<Option<Comparison>> {
        let cache: Option<PathBuf> = self.request.selection.cache.folder().ok();
        let mut contenders: [Contender; 2] =
            [Contender::new("base", base, cache.clone()), Contender::new("head", head, cache)];
        let patterns: Vec<String> = split_patterns(&self.request.kernels()?);
        let greetings: [Greeting; 2] = [
            contenders[0].greet(self.request.workload.name(), &patterns)?,
            contenders[1].greet(self.request.workload.name(), &patterns)?,
        ];
        if let Some((_, Some(miss))) = greetings[0]
            .misses
            .iter()
            .zip(&greetings[1].misses)
            .find(|(base, head)| base.is_some() && head.is_some())
        {
            bail!("{miss}");
        }
        let is_usual: bool = self.choice.tasks.iter().all(|task| {
            task.calls().is_none_or(|calls| calls as usize == Task::USUAL_CALLS)
                && task.text("values").is_none()
        });
        if let Some((contender, _)) = contenders
            .iter()
            .zip(&greetings)
            .find(|(_, greeting)| !is_usual && !greeting.knows_calls_and_values)
        {
            bail!("the {} is from before --calls and --values, so leave them out", contender.name);
        }
        let mut cases: Vec<Case> = self.cases(&greetings)?;
        self.decide(&mut contenders, &mut cases)?;
        if is_interrupted() {
            return Ok(None);
        }
        let [mut base, head] = greetings.map(|greeting| greeting.machine);
        // Both get this process's environment, whether or not the base records it.
        base.variables.clone_from(&head.variables);
        let mut notes: Vec<String> = differences(&base, &head);
        notes.extend(
            (base.debug_build || head.debug_build)
                .then(|| "A debug build's times say little of a release's.".into()),
        );
        notes.extend(never_run(&cases));
        let changes: Vec<Change> = cases.iter().flat_map(Case::changes).collect();
        let has_regressed: bool = changes.iter().any(|change| change.finding.status == Status::Regressed);
        notes.extend(
            (has_regressed && contenders.iter().any(Contender::has_one_layout)).then(|| ONE_LAYOUT.into()),
        );
        Ok(Some(Comparison::new(Method::Gate, &self.policy, command, [base, head], notes, changes)))
    }

    fn cases(&self, greetings: &[Greeting; 2]) -> Result<Vec<Case>> {
        let places: Vec<Place> = Place::all(&self.request.selection, true);
        let settings: Vec<Setting> = self.request.settings(&self.choice.tasks, &places)?;
        let kernels: Vec<&(String, String)> =
            distinct(greetings.iter().rev().flat_map(|greeting| &greeting.kernels), |&kernel| kernel);
        let benchmark = |kernel: &&(String, String)| {
            Benchmark::new(
                kernel.0.clone(),
                greetings.each_ref().map(|greeting| greeting.kernels.contains(kernel)),
            )
        };
        let mut cases: Vec<Case> = Vec::new();
        for (source, name) in &self.sources {
            cases.extend(settings.iter().map(|setting| Case {
                source: source.clone(),
                group: group_name(name, &(setting.label() + &self.choice.part.label)),
                setting: setting.clone(),
                shapes: [None, None],
                benchmarks:
                    kernels.iter().filter(|(_, device)| *device == setting.device).map(benchmark).collect(),
            }));
        }
        Ok(cases)
    }

    /// Runs pairs of processes until no benchmark is open, or the looks or the budget are spent.
    fn decide(&self, contenders: &mut [Contender; 2], cases: &mut [Case]) -> Result<()> {
        let (start, mut rule): (Instant, Rule) = (Instant::now(), Rule::new(self.policy.threshold));
        for pairs in 1..=LOOKS[LOOKS.len() - 1] {
            contenders.iter_mut().for_each(Contender::take_next_layout);
            let sides: [usize; 2] = [pairs % 2, 1 - pairs % 2];
            Pair { contenders, sides, loading: &self.choice.part.recipe, time_limit: self.time_limit }
                .measure(cases)?;
            let is_spent: bool = pairs >= LEAST && start.elapsed() >= self.budget;
            let is_look: bool = LOOKS.contains(&pairs) || is_spent;
            let mut open: usize = 0;
            for case in cases.iter_mut().filter(|_| !is_interrupted()) {
                let has_other_matrices: bool = case.has_other_matrices();
                for benchmark in case.benchmarks.iter_mut().filter(|benchmark| benchmark.is_open()) {
                    if has_other_matrices {
                        benchmark.status = Status::Added;
                    } else if is_look {
                        benchmark.status = rule.judge(&benchmark.logs);
                    }
                    open += usize::from(benchmark.is_open());
                }
            }
            if open == 0 || is_spent {
                break;
            }
            if pairs == SCREENING {
                rule = rule.among(open);
            }
            if is_look || pairs == 1 {
                let (pairs, open) =
                    (units::counted(pairs, "pair", "pairs"), units::counted(open, "benchmark", "benchmarks"));
                say!(
                    "[{:.0} s] after {pairs} of processes, {open} to measure again",
                    start.elapsed().as_secs_f64()
                );
            }
        }
        Ok(())
    }
}

/// A note for each reason why some kernels ran on no case, so that a pass is not taken to cover them.
fn never_run(cases: &[Case]) -> Vec<String> {
    let by_kernel = grouped(cases.iter().flat_map(|case| &case.benchmarks), |benchmark| &benchmark.kernel);
    let idle = by_kernel.iter().filter_map(|benchmarks| {
        let mut states = benchmarks.iter().flat_map(|benchmark| benchmark.states.iter().rev());
        let has_run: bool = states.clone().any(|state| match state {
            SideState::Rejected(rejection) => rejection.is_fault(),
            _ => state.times().is_some(),
        });
        let reason = states
            .find_map(|state| if let SideState::Rejected(why) = state { Some(why.reason()) } else { None });
        reason.filter(|_| !has_run).map(|reason| (benchmarks[0].kernel.as_str(), reason))
    });
    let note = |alike: Vec<(&str, &str)>| {
        let kernels: Vec<&str> = alike.iter().map(|&(kernel, _)| kernel).collect();
        format!("Not compared on any case: {} ({}).", kernels.join(", "), alike[0].1)
    };
    grouped(idle, |&(_, reason)| reason).into_iter().map(note).collect()
}
