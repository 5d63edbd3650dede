//! Gives MKL's own copies the same pages as our formats, and counts them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::slice;
use std::sync::OnceLock;

use spmv_core::format::ask_for_huge_pages;

use super::ffi;

/// The functions that MKL had before ours. They still do the allocating, so its `i_free` still matches.
struct Allocator {
    malloc: ffi::Malloc,
    calloc: ffi::Calloc,
    realloc: ffi::Realloc,
}

static ALLOCATOR: OnceLock<Allocator> = OnceLock::new();

/// Replaces MKL's allocation functions, as `i_malloc.h` describes. It must come before any other call to MKL.
pub(crate) fn use_huge_pages() {
    // SAFETY: this runs once, and each of our threads passes here before it lets MKL read the pointers.
    ALLOCATOR.get_or_init(|| unsafe {
        let before = Allocator { malloc: ffi::i_malloc, calloc: ffi::i_calloc, realloc: ffi::i_realloc };
        (ffi::i_malloc, ffi::i_calloc, ffi::i_realloc) = (malloc, calloc, realloc);
        before
    });
}

unsafe extern "C" fn malloc(bytes: usize) -> *mut c_void {
    // SAFETY: the conditions are the same, and the result is null or a new block of that size.
    unsafe { advised((ALLOCATOR.wait().malloc)(bytes), bytes) }
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: as in `malloc`. If the product wraps, the result is null.
    unsafe { advised((ALLOCATOR.wait().calloc)(count, size), count.wrapping_mul(size)) }
}

unsafe extern "C" fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: as in `malloc`.
    unsafe { advised((ALLOCATOR.wait().realloc)(block, bytes), bytes) }
}

/// # Safety
/// `block` is null, or has that many bytes, which nothing else uses yet.
unsafe fn advised(block: *mut c_void, bytes: usize) -> *mut c_void {
    if !block.is_null() {
        // SAFETY: the caller's conditions.
        ask_for_huge_pages(unsafe { slice::from_raw_parts_mut(block.cast::<MaybeUninit<u8>>(), bytes) });
    }
    block
}

/// What MKL holds, once it has released the buffers that it keeps for reuse.
pub(crate) fn allocated_bytes() -> usize {
    ffi::MKL_Free_Buffers();
    // SAFETY: the argument is a valid place for the count of buffers.
    unsafe { ffi::MKL_Mem_Stat(&mut 0) }.max(0) as usize
}
