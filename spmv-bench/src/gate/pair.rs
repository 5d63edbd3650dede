//! One pair of processes, a base and a head. They hold the same case at the same time, and take short turns, so
//! that whatever the machine does falls on both.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use spmv_report::estimate::{log_ratios, median};
use spmv_report::records::Rejection;

use super::benchmark::{Benchmark, Case, SideState};
use super::contender::Contender;
use super::protocol::{Opened, Opening, Order};
use crate::process::{Death, is_interrupted};
use crate::source::say_once;

/// The turns that each side takes on a benchmark, and their length.
const TURNS: (usize, Duration) = (5, Duration::from_millis(1));

pub(super) struct Pair<'a> {
    /// The base and the head.
    pub(super) contenders: &'a mut [Contender; 2],
    /// The order of the two sides, wherever one must come first.
    pub(super) sides: [usize; 2],
    pub(super) loading: &'a Value,
    pub(super) time_limit: Duration,
}

/// A side's process has died, and taken the open case with it.
struct Lost;

impl Pair<'_> {
    /// Gives each open benchmark one more observation.
    pub(super) fn measure(mut self, cases: &mut [Case]) -> Result<()> {
        for case in cases {
            let mut waiting: Vec<usize> = (0..case.benchmarks.len()).collect();
            loop {
                waiting.retain(|&number| case.benchmarks[number].is_open());
                if waiting.is_empty() || is_interrupted() {
                    break;
                }
                // Each loss rejects a kernel, so this ends.
                let Ok(entered) = self.open(case, &waiting)? else { continue };
                while let Some(&number) = waiting.first() {
                    let places: [Option<usize>; 2] =
                        entered.each_ref().map(|numbers| numbers.iter().position(|&other| other == number));
                    if self.observe(&mut case.benchmarks[number], places)?.is_err() {
                        break;
                    }
                    waiting.remove(0);
                }
            }
        }
        self.contenders.iter_mut().for_each(Contender::dismiss);
        Ok(())
    }

    /// Has both sides prepare and verify their `waiting` benchmarks, and returns which those are.
    fn open(&mut self, case: &mut Case, waiting: &[usize]) -> Result<Result<[Vec<usize>; 2], Lost>> {
        let entered: [Vec<usize>; 2] = [0, 1].map(|side| {
            waiting
                .iter()
                .copied()
                .filter(|&number| case.benchmarks[number].states[side].times().is_some())
                .collect()
        });
        let sides = self.sides.into_iter().filter(|&side| !entered[side].is_empty());
        for side in sides.clone() {
            let numbers = entered[side].iter().map(|&number| &case.benchmarks[number]);
            self.contenders[side].tell(&Order::Open(Box::new(Opening {
                matrix: case.source.text().to_owned(),
                loading: self.loading.clone(),
                setting: case.setting.clone(),
                kernels: numbers.clone().map(|benchmark| benchmark.kernel.clone()).collect(),
                were_verified: numbers.clone().all(|benchmark| benchmark.states[side].times() != Some(&[])),
            })))?;
        }
        let (mut outcome, mut unloadable): (Result<(), Lost>, Vec<String>) = (Ok(()), Vec::new());
        for side in sides.clone() {
            let numbers: &[usize] = &entered[side];
            let rejections: Vec<Option<Rejection>> = match self.contenders[side].hear(self.time_limit) {
                Ok(Ok(Opened { shape, rejections, reading })) => {
                    reading.as_deref().into_iter().for_each(say_once);
                    let is_same: bool = *case.shapes[side].get_or_insert(shape.clone()) == shape;
                    ensure!(is_same, "{} changed during the gate", case.source.text());
                    rejections
                }
                Ok(Err(cause)) => {
                    unloadable.push(cause);
                    vec![unloadable.last().cloned().map(Rejection::Failed); numbers.len()]
                }
                Err(Death { kernel, cause }) => {
                    outcome = Err(Lost);
                    let is_blamed =
                        |&number: &usize| kernel.as_ref() == Some(&case.benchmarks[number].kernel);
                    let blames_all: bool = !numbers.iter().any(is_blamed);
                    let rejection = |number: &usize| {
                        (blames_all || is_blamed(number)).then(|| Rejection::Failed(cause.clone()))
                    };
                    numbers.iter().map(rejection).collect()
                }
            };
            for (&number, rejection) in numbers.iter().zip(rejections) {
                if let Some(rejection) = rejection {
                    case.benchmarks[number].states[side] = SideState::Rejected(rejection);
                }
            }
        }
        // A matrix that no side can load is the user's mistake, and no fault of the head.
        if let [cause, _] = &unloadable[..] {
            bail!("{cause}");
        }
        Ok(outcome.map(|()| entered))
    }

    /// `places` has the benchmark's position in each side's open case.
    fn observe(&mut self, benchmark: &mut Benchmark, places: [Option<usize>; 2]) -> Result<Result<(), Lost>> {
        let (turns, length): (usize, Duration) = TURNS;
        let mut times: [Vec<f64>; 2] = Default::default();
        // As in ABBA: each side leads in turn.
        for side in (0..2 * turns).map(|step| self.sides[step.div_ceil(2) % 2]) {
            let (Some(kernel), SideState::Running(_)) = (places[side], &benchmark.states[side]) else {
                continue;
            };
            self.contenders[side].tell(&Order::Turn { kernel, microseconds: length.as_micros() as u64 })?;
            match self.contenders[side].hear(self.time_limit) {
                Ok(Ok(time)) => times[side].push(time),
                Ok(Err(cause)) => benchmark.states[side] = SideState::Rejected(Rejection::Failed(cause)),
                Err(Death { cause, .. }) => {
                    benchmark.states[side] = SideState::Rejected(Rejection::Failed(cause));
                    return Ok(Err(Lost));
                }
            }
        }
        if benchmark.is_paired() {
            benchmark.logs.push(median(log_ratios(&times[0], &times[1])));
        }
        for (state, times) in benchmark.states.iter_mut().zip(times) {
            if let SideState::Running(so_far) = state {
                so_far.push(median(times));
            }
        }
        Ok(Ok(()))
    }
}
