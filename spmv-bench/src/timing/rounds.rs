//! Short rounds in rotating order, so that a machine's drift falls on all kernels alike.

use std::thread;
use std::time::{Duration, Instant};

use spmv_core::Result;
use spmv_report::estimate::{median, order};

use super::{PAUSE, Timer, per_call, undisturbed};

/// How long one kernel runs in a round, unless a single call takes longer.
const TURN: Duration = Duration::from_millis(10);
/// A brief timing takes the median of this many turns of this length, or one call that outlasts them.
const BRIEF_TURNS: (u32, Duration) = (3, Duration::from_millis(3));
/// A call this long dwarfs the cost of refilling the caches and waking the threads.
const NEEDS_NO_WARM_UP: Duration = Duration::from_millis(100);
/// How often a turn is tried before its round starts again.
const ATTEMPTS: usize = 3;
/// A case may start this many rounds again, and one more for every two that it needs.
const SPARE_ROUNDS: usize = 4;

/// The calls that one kernel makes before another runs.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    warm_up_calls: u64,
    calls: u64,
}

impl Turn {
    pub(crate) fn lasting(length: Duration, timer: &mut dyn Timer) -> Result<Self> {
        Ok(calibrate(timer, length)?.0)
    }

    /// The time of one call, in nanoseconds.
    pub(crate) fn take(self, timer: &mut dyn Timer) -> Result<f64> {
        timer.time(self.warm_up_calls)?;
        Ok(per_call(timer.time(self.calls)?, self.calls))
    }
}

/// What the interleaved rounds gave.
pub(crate) struct Rounds {
    /// For each kernel, the time of one call in every round, in nanoseconds.
    pub(crate) times: Vec<Result<Vec<f64>>>,
    /// Set if repeating did not give that many clean rounds.
    pub(crate) disturbance: Option<Disturbance>,
}

/// A turn in which a thread lacked its core, however often it was tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Disturbance {
    /// Its place among the timers.
    pub(crate) kernel: usize,
    /// The share of the turn that the thread waited.
    pub(crate) waited: f64,
}

/// Times kernels in turns. `lap` gives the share of the time since its last call that a thread waited for its core.
pub(crate) fn interleave(
    timers: &mut [&mut dyn Timer],
    rounds: usize,
    lap: &mut dyn FnMut() -> f64,
) -> Rounds {
    let mut entries: Vec<Result<(Turn, Vec<f64>)>> =
        timers.iter_mut().map(|timer| Ok((Turn::lasting(TURN, *timer)?, Vec::new()))).collect();
    let (mut round, mut spare_rounds, mut disturbance): (usize, usize, Option<Disturbance>) =
        (0, SPARE_ROUNDS + rounds / 2, None);
    'rounds: while round < rounds {
        for position in order(round, timers.len()) {
            let Ok((turn, times)) = &mut entries[position] else { continue };
            // A case that is lost only gets its times filled up.
            let attempts: usize = if disturbance.is_some() { 1 } else { ATTEMPTS };
            let timer: &mut dyn Timer = timers[position];
            // The wait for the device to be free is no part of the turn.
            match timer
                .time(0)
                .and_then(|_| undisturbed((attempts, Duration::ZERO), lap, || turn.take(timer)))
            {
                Err(error) => entries[position] = Err(error),
                Ok((_, Some(_))) if spare_rounds > 0 => {
                    spare_rounds -= 1;
                    entries.iter_mut().flatten().for_each(|(_, times)| times.truncate(round));
                    thread::sleep(PAUSE);
                    continue 'rounds;
                }
                Ok((time, waited)) => {
                    times.push(time);
                    disturbance =
                        disturbance.or(waited.map(|waited| Disturbance { kernel: position, waited }));
                }
            }
        }
        round += 1;
    }
    Rounds { times: entries.into_iter().map(|entry| entry.map(|(_, times)| times)).collect(), disturbance }
}

/// The time of one call, in nanoseconds, cheaply enough for hundreds of kernels.
pub(crate) fn time_briefly(timer: &mut dyn Timer) -> Result<f64> {
    let (turns, length): (u32, Duration) = BRIEF_TURNS;
    let (Turn { calls, .. }, call): (Turn, Duration) = calibrate(timer, length)?;
    if call > turns * length {
        return Ok(per_call(call, 1));
    }
    let times = (0..turns).map(|_| Ok(per_call(timer.time(calls)?, calls)));
    Ok(median(times.collect::<Result<Vec<f64>>>()?))
}

/// A turn of about `length`, and the time that a call took. The turn goes by the wall clock, which also counts
/// whatever happens between cold calls.
fn calibrate(timer: &mut dyn Timer, length: Duration) -> Result<(Turn, Duration)> {
    timer.time(0)?;
    let mut calls = 1;
    loop {
        let start = Instant::now();
        let call: Duration = timer.time(calls)?.div_f64(calls as f64);
        let elapsed = start.elapsed();
        if elapsed >= length / 2 {
            let calls = (calls as f64 * length.div_duration_f64(elapsed)).ceil() as u64;
            let warm_up_calls: u64 = if elapsed < NEEDS_NO_WARM_UP { calls.div_ceil(2) } else { 0 };
            return Ok((Turn { warm_up_calls, calls }, call));
        }
        calls *= 4;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const ROUNDS: usize = 11;

    impl<F: FnMut(u64) -> Result<Duration>> Timer for F {
        fn time(&mut self, calls: u64) -> Result<Duration> {
            thread::sleep(TURN / 2 * calls as u32);
            self(calls)
        }
    }

    #[test]
    fn drift_cancels_and_a_failure_stays_with_its_kernel() {
        // Equal kernels on a machine that gets 2 % slower with every batch. The last one breaks.
        let batches = &Cell::new(0);
        let [a, b, c] = &mut [0, 1, 2].map(|kernel| {
            move |calls: u64| {
                batches.update(|batches| batches + i32::from(calls > 0));
                match kernel == 2 && batches.get() > 30 {
                    true => Err(spmv_core::Error::Backend("broke".into())),
                    false => Ok(Duration::from_millis(calls).mul_f64(1.02f64.powi(batches.get()))),
                }
            }
        });
        let rounds = interleave(&mut [a, b, c], ROUNDS, &mut || 0.0).times;
        let [Ok(first), Ok(second), Err(_)] = &rounds[..] else { panic!("{rounds:?}") };
        assert_eq!((first.len(), second.len()), (ROUNDS, ROUNDS));
        assert!(first[ROUNDS - 1] > 2.0 * first[0]);
        assert!((median(first.iter().zip(second).map(|(a, b)| a / b)) - 1.0).abs() < 0.05);
    }

    /// Kernel 1 takes ten times as long, and waits for its core, in the batches that `is_busy` picks.
    fn crowded(is_busy: fn(usize) -> bool) -> Rounds {
        let (batches, waited) = (&Cell::new(0), &Cell::new(0.0));
        let [a, b] = &mut [0, 1].map(|kernel| {
            move |calls: u64| {
                batches.update(|batches| batches + 1);
                let is_hit = kernel == 1 && is_busy(batches.get());
                waited.update(|waited| if is_hit { 0.5 } else { waited });
                Ok(Duration::from_millis(calls * if is_hit { 10 } else { 1 }))
            }
        });
        interleave(&mut [a, b], 6, &mut || waited.take())
    }

    #[test]
    fn a_burst_of_other_work_leaves_no_trace() {
        let Rounds { times, disturbance } = crowded(|batch| (15..45).contains(&batch));
        assert_eq!(disturbance, None);
        assert!(times.into_iter().all(|times| times.unwrap() == [1e6; 6]));
    }

    #[test]
    fn a_core_that_stays_busy_is_reported_with_its_kernel() {
        let Rounds { times, disturbance } = crowded(|_| true);
        assert_eq!(disturbance, Some(Disturbance { kernel: 1, waited: 0.5 }));
        assert!(times.into_iter().all(|times| times.unwrap().len() == 6));
    }
}
