//! Picks a kernel from the matrix's structure and a short trial.

mod candidates;
mod trial;

use std::time::Duration;

use candidates::Candidates;
use spmv_core::product::Refresh;
use spmv_core::{Error, KernelInfo, Result, Unsupported};
use trial::Trial;

use super::{Algorithm, Call, Kernel, Setup, kernel};
use crate::DeviceScalar;

/// It needs next to no set-up or memory, and has no bad case.
const PLAIN: &str = "gpu-merge-path";
/// A conversion and its trial cost some hundred products, of which a better kernel saves a third.
const LEAST_CALLS_TO_TRY: usize = 1000;
/// The margin of an earlier candidate, so that noise seldom changes the choice.
const MARGIN: f64 = 1.02;

pub(super) fn auto(name: &'static str) -> Kernel {
    Kernel::new(KernelInfo::new(name, "picks one of our kernels for the matrix"), prepare, prepare)
}

struct Chosen<T: DeviceScalar> {
    kernel: Kernel,
    algorithm: Box<dyn Algorithm<T>>,
}

impl<T: DeviceScalar> Chosen<T> {
    fn new(id: &str, setup: Setup<'_, T>) -> Result<Self> {
        let kernel: Kernel = kernel(id)?;
        Ok(Self { algorithm: kernel.algorithm(setup.matrix, setup.problem, setup.executor)?, kernel })
    }
}

fn prepare<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    // `gpu-scatter` would need no copy, but its bits vary.
    if setup.problem.is_transposed() {
        return Err(Unsupported::Transpose.into());
    }
    let is_worth_trying: bool =
        setup.problem.expected_calls() >= LEAST_CALLS_TO_TRY && setup.matrix.nnz() > 0;
    let winner: Option<Chosen<T>> = if is_worth_trying { fastest(setup)? } else { None };
    Ok(Box::new(winner.map_or_else(|| Chosen::new(PLAIN, setup), Ok)?))
}

/// The winner among the candidates that apply and fit. It holds two of them at a time.
fn fastest<T: DeviceScalar>(setup: Setup<'_, T>) -> Result<Option<Chosen<T>>> {
    let Candidates { ids, beta } = Candidates::of(setup)?;
    let Some(mut trial) = if_possible(Trial::new(setup, beta))? else { return Ok(None) };
    let (mut winner, mut to_beat): (Option<Chosen<T>>, Duration) = (None, Duration::MAX);
    for id in ids {
        let Some(mut candidate) = if_possible(Chosen::new(id, setup))? else { continue };
        let time: Duration = trial.time(&mut candidate, to_beat)?;
        if time < to_beat {
            (winner, to_beat) = (Some(candidate), time.div_f64(MARGIN));
        }
    }
    Ok(winner)
}

fn if_possible<R>(outcome: Result<R>) -> Result<Option<R>> {
    match outcome {
        Err(Error::OutOfMemory(_) | Error::Unsupported(_)) => Ok(None),
        other => other.map(Some),
    }
}

impl<T: DeviceScalar> Algorithm<T> for Chosen<T> {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        self.algorithm.apply(call)
    }

    fn refresh(&mut self, setup: Setup<'_, T>) -> Result<Refresh> {
        self.algorithm.refresh(Setup { info: self.kernel.info(), ..setup })
    }

    fn bytes(&self) -> usize {
        self.algorithm.bytes()
    }

    fn padding(&self) -> usize {
        self.algorithm.padding()
    }

    fn choice(&self) -> Option<&KernelInfo> {
        Some(self.kernel.info())
    }
}
