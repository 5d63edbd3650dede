//! The threads that build a format, and their memory.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;
use rayon::prelude::*;

use crate::Result;
use crate::memory::{ask_for_huge_pages, out_of_memory, with_capacity};

/// From this many bytes on, an allocator takes new pages, which are zeros already.
const NEW_PAGES: usize = 32 << 20;
/// The least size of a page, in bytes.
const PAGE: usize = 4096;
/// The bytes that repay a thread of their own.
const GRAIN: usize = 1 << 18;

/// Threads that share a list of jobs.
///
/// # Safety
/// Each item must be worked on before `each` returns.
pub unsafe trait Workers {
    /// How many there are.
    fn count(&self) -> usize;

    /// Calls `work` on each of `items`.
    fn each<I: Send>(&self, items: &mut [I], work: impl Fn(&mut I) + Sync);
}

/// Those of the current pool.
pub(super) struct Rayon;

// SAFETY: rayon waits for every item.
unsafe impl Workers for Rayon {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn each<I: Send>(&self, items: &mut [I], work: impl Fn(&mut I) + Sync) {
        match items {
            [only] => work(only),
            _ => items.par_iter_mut().for_each(&work),
        }
    }
}

/// Zeros that all workers clear or first touch, each an equal share. An allocator would clear them on one thread.
pub(super) fn zeros<E: Zeroable + Send>(workers: &impl Workers, len: usize) -> Result<Vec<E>> {
    let share: usize = len.div_ceil(workers.count()).max(GRAIN / size_of::<E>());
    if len >= NEW_PAGES / size_of::<E>() {
        let mut zeros: Vec<E> = try_zeroed_vec(len).map_err(|()| out_of_memory::<E>(len as u128))?;
        ask_for_huge_pages(&mut zeros);
        workers.each(&mut zeros.chunks_mut(share).collect::<Vec<&mut [E]>>(), |share| {
            share.iter_mut().step_by(PAGE / size_of::<E>()).for_each(|zero| *zero = E::zeroed());
        });
        return Ok(zeros);
    }
    let mut zeros: Vec<E> = with_capacity(len)?;
    let mut shares: Vec<&mut [MaybeUninit<E>]> =
        zeros.spare_capacity_mut()[..len].chunks_mut(share).collect();
    workers.each(&mut shares, |share| share.fill_with(MaybeUninit::zeroed));
    // SAFETY: the shares cover that many elements, and zeros are valid ones.
    unsafe { zeros.set_len(len) };
    Ok(zeros)
}
