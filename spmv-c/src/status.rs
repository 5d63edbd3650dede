//! Errors and panics as a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};

use spmv_cpu::{Error, Result};

const OK: c_int = 0;
const DECLINED: c_int = 1;
const FAILED: c_int = 2;
const INVALID: c_int = 3;
const OUT_OF_MEMORY: c_int = 4;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs `work`, and lets no panic into C.
pub(crate) fn guarded(work: impl FnOnce() -> Result<()>) -> c_int {
    let panicked = |_| Err(Error::Backend("spmv has a bug, which it has described on standard error".into()));
    let Err(error) = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked) else { return OK };
    // A thread that is ending may have lost its message already.
    _ = MESSAGE.try_with(|message| message.replace(CString::new(error.to_string()).unwrap_or_default()));
    match error {
        Error::Unsupported(_) | Error::Unavailable(_) => DECLINED,
        Error::OutOfMemory(_) => OUT_OF_MEMORY,
        Error::Backend(_) => FAILED,
        _ => INVALID,
    }
}

/// Why this thread's last call failed.
#[unsafe(no_mangle)]
extern "C" fn spmv_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
