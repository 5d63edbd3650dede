//! Picks a kernel from the matrix's structure and a short trial.

mod candidates;
mod scatter;
mod trial;

use std::time::Duration;

use candidates::Candidates;
use spmv_core::product::Refresh;
use spmv_core::{Error, KernelInfo, Result, Scalar};
use trial::Trial;

use super::{Algorithm, Call, Kernel, Setup, kernel};

/// The most that a format may take, as a multiple of the CSR's bytes.
const MOST_SIZE: f64 = 1.3;
/// A challenger's margin. Its first calls are its slowest, as the caches still hold another's matrix.
const MARGIN: f64 = 1.03;
/// A challenger that is this many times as fast needs no more calls.
const CLEAR_WIN: f64 = 1.2;
/// The most calls of each kernel. The first also fills the caches; after that, a disturbance only adds time.
const CALLS: usize = 4;
/// A trial of calls this long spans a shared host's changes of pace, so a challenger that loses it gets a second one.
const LONG_CALL: Duration = Duration::from_millis(1);
const REMATCH_CALLS: usize = 2;

pub(super) fn auto() -> Kernel {
    Kernel::new(KernelInfo::new("cpu-auto", "picks one of our kernels for the matrix"), prepare, prepare)
}

struct Chosen<T> {
    kernel: Kernel,
    algorithm: Box<dyn Algorithm<T>>,
}

impl<T: Scalar> Chosen<T> {
    fn new(id: &str, setup: Setup<'_, T>) -> Result<Self> {
        let kernel: Kernel = kernel(id)?;
        Ok(Self { algorithm: kernel.algorithm(setup.matrix, setup.problem, setup.executor)?, kernel })
    }
}

fn prepare<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let Candidates { plain, challengers, beta } = Candidates::of(setup);
    let mut winner: Chosen<T> = Chosen::new(plain, setup)?;
    if !challengers.is_empty() {
        match challenge(&mut winner, &challengers, setup, beta) {
            Ok(()) | Err(Error::OutOfMemory(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Box::new(winner))
}

/// Replaces `winner` by each of `ids` in turn that is as fast, and small enough.
fn challenge<T: Scalar>(winner: &mut Chosen<T>, ids: &[&str], setup: Setup<'_, T>, beta: T) -> Result<()> {
    let csr_bytes: usize = size_of_val(setup.matrix.offsets())
        + size_of_val(setup.matrix.columns())
        + size_of_val(setup.matrix.values());
    // The plain plan's bytes are mostly its copy of a column-major X, which all need.
    let most_bytes: usize = winner.bytes() + (MOST_SIZE * csr_bytes as f64) as usize;
    let mut trial: Trial<'_, T> = Trial::new(setup, beta)?;
    let mut known: Option<Duration> = None;
    for id in ids {
        let mut challenger: Chosen<T> = match Chosen::new(id, setup) {
            Ok(challenger) if challenger.bytes() <= most_bytes => challenger,
            Ok(_) | Err(Error::Unsupported(_)) => continue,
            Err(error) => return Err(error),
        };
        // After the conversion, so that a busy machine has little time to change its pace between the two.
        let mut to_beat: Duration = known.map_or_else(|| trial.time(winner, CALLS, Duration::ZERO), Ok)?;
        let mut time: Duration = trial.time(&mut challenger, CALLS, to_beat.div_f64(CLEAR_WIN))?;
        if time > to_beat.mul_f64(MARGIN) && to_beat > LONG_CALL {
            to_beat = trial.time(winner, REMATCH_CALLS, Duration::ZERO)?;
            time = trial.time(&mut challenger, REMATCH_CALLS, to_beat)?;
        }
        if time <= to_beat.mul_f64(MARGIN) {
            (*winner, to_beat) = (challenger, time);
        }
        known = Some(to_beat);
    }
    Ok(())
}

impl<T: Scalar> Algorithm<T> for Chosen<T> {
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
