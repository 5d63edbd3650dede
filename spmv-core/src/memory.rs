//! Size limits, and allocations that return an error where the standard ones would abort.

use crate::{Error, MAX_SIZE, Result};

/// Refuses a count past [`MAX_SIZE`]. It takes a `u128` so that products of sizes cannot wrap.
pub fn within_limit(count: u128, what: &str) -> Result<usize> {
    if count > MAX_SIZE as u128 {
        return Err(Error::TooLarge(format!("{count} {what}, and the limit is {MAX_SIZE}")));
    }
    Ok(count as usize)
}

pub(crate) fn out_of_memory<T>(len: u128) -> Error {
    Error::OutOfMemory(format!("cannot allocate {} bytes", len * size_of::<T>() as u128))
}

pub(crate) fn reserve<T>(vector: &mut Vec<T>, additional: usize) -> Result<()> {
    vector.try_reserve(additional).map_err(|_| out_of_memory::<T>(vector.len() as u128 + additional as u128))
}

/// An empty vector with room for `capacity` elements, or an error if memory is short. A large one asks for huge
/// pages, so that a matrix and its operands have the same pages as the formats that are made from them.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    reserve(&mut vector, capacity)?;
    ask_for_huge_pages(vector.spare_capacity_mut());
    Ok(vector)
}

/// The vector of `element(0..len)`. Large ones are filled in parallel, which also spreads page faults.
pub fn tabulate<T: Send>(len: usize, element: impl Fn(usize) -> T + Sync + Send) -> Result<Vec<T>> {
    use rayon::prelude::*;
    const GRAIN: usize = 1 << 16;
    let mut vector = with_capacity(len)?;
    if len <= GRAIN {
        vector.extend((0..len).map(element));
    } else {
        vector.par_extend((0..len).into_par_iter().with_min_len(GRAIN).map(element));
    }
    Ok(vector)
}

/// They are quicker to fault in and to stream through, above all in a virtual machine. Ask before the first write.
#[cfg(target_os = "linux")]
pub fn ask_for_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let before: usize = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let bytes: usize = size_of_val(memory).saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: these pages lie within `memory`, and the advice changes no content. A refusal costs only speed.
        unsafe { libc::madvise(memory.as_mut_ptr().byte_add(before).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

/// Only Linux can be asked.
#[cfg(not(target_os = "linux"))]
pub fn ask_for_huge_pages<T>(_: &mut [T]) {}
