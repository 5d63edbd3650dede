//! Gives MKL the same number of threads as our kernels, on the same cores.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, mpsc};
use std::{ptr, thread};

use core_affinity::CoreId;
use spmv_core::{Error, Result};

use crate::Executor;
use crate::mkl::{Cost, ffi, memory};

thread_local! {
    /// Where this thread's OpenMP team is pinned. Each thread that calls MKL has a team, and keeps it between calls.
    static PINNED_TO: RefCell<Option<Arc<[CoreId]>>> = const { RefCell::new(None) };
}

/// Runs `work`, which calls MKL, on this thread, with the executor's thread count and cores.
pub(crate) fn with_threads<R>(executor: &Executor, work: impl FnOnce() -> Result<R>) -> Result<R> {
    if let Some((cores, _)) = executor.cores()
        && !PINNED_TO.with_borrow(|pinned| pinned.as_ref().is_some_and(|pinned| Arc::ptr_eq(pinned, cores)))
    {
        pin_team(executor)?;
    }
    let previous: c_int = ffi::MKL_Set_Num_Threads_Local(executor.threads() as c_int);
    let result: Result<R> = work();
    ffi::MKL_Set_Num_Threads_Local(previous);
    result
}

/// The same for a set-up, with what that took.
pub(crate) fn set_up<R>(executor: &Executor, work: impl FnOnce() -> Result<R>) -> Result<(R, Cost)> {
    memory::use_huge_pages();
    keep_openmp_running();
    pin_team(executor)?;
    with_threads(executor, || Cost::of(work))
}

/// The static OpenMP runtime shuts down when the last thread that has used it ends, and MKL's solves then crash on the
/// locks that it has freed. So one such thread sleeps for as long as the process lives.
fn keep_openmp_running() {
    extern "C" fn nothing(_: *mut c_void) {}

    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (tell, told) = mpsc::channel::<()>();
        // If no thread can start, the sender is dropped and nothing is waited for.
        _ = thread::Builder::new().name("spmv-openmp".into()).spawn(move || {
            // SAFETY: the region does nothing.
            unsafe { ffi::GOMP_parallel(nothing, ptr::null_mut(), 1, 0) };
            drop(tell);
            loop {
                thread::park();
            }
        });
        _ = told.recv();
    });
}

struct Team<'a> {
    cores: &'a [CoreId],
    /// The calling thread's core, if it is the executor's to pin.
    leader: Option<usize>,
    refused: AtomicBool,
}

/// Pins each helper of this thread's OpenMP team to the core with its number.
fn pin_team(executor: &Executor) -> Result<()> {
    unsafe extern "C" fn pin(team: *mut c_void) {
        // SAFETY: `pin_team` passes a `Team` that outlives the region.
        let team = unsafe { &*team.cast::<Team<'_>>() };
        let core: Option<usize> = match ffi::omp_get_thread_num() {
            0 => team.leader,
            helper => Some(helper as usize),
        };
        if core.is_some_and(|core| !core_affinity::set_for_current(team.cores[core])) {
            team.refused.store(true, Ordering::Relaxed);
        }
    }

    let Some((cores, leader)) = executor.cores() else { return Ok(()) };
    // Left on, this would let MKL take fewer threads than it is given where cores have two each.
    ffi::MKL_Set_Dynamic(0);
    let team = Team { cores, leader, refused: AtomicBool::new(false) };
    // SAFETY: the region has a core for each thread, and ends before `team` does.
    unsafe { ffi::GOMP_parallel(pin, (&raw const team).cast_mut().cast(), cores.len() as u32, 0) };
    if team.refused.into_inner() {
        return Err(Error::Backend("the system refused to pin one of MKL's threads".into()));
    }
    PINNED_TO.set(Some(cores.clone()));
    Ok(())
}
