//! Ctrl-C, and the signals that count as it: a scheduler's SIGTERM, and a closed terminal's SIGHUP.

use std::process::{self, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};

/// The exit status that shells give for SIGINT.
pub(crate) const INTERRUPTED: u8 = 130;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Lets the first of them end the run in order, and a further Ctrl-C at once. A signal that is ignored, as under
/// `nohup`, or that an embedding program handles, stays so.
pub(crate) fn catch_interrupts() {
    let _ = ctrlc::try_set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::SeqCst) {
            process::exit(INTERRUPTED.into());
        }
    });
    // Not through ctrlc, which takes all three signals or none, and cannot tell them apart. These often come twice.
    #[cfg(unix)]
    [libc::SIGTERM, libc::SIGHUP].into_iter().for_each(catch_unless_taken);
}

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

#[cfg(unix)]
fn catch_unless_taken(signal: libc::c_int) {
    extern "C" fn note(_: libc::c_int) {
        IS_INTERRUPTED.store(true, Ordering::SeqCst);
    }
    // SAFETY: zeros are a valid `sigaction`, which the first call only fills in. The handler only stores to an atomic.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
        {
            action.sa_sigaction = note as extern "C" fn(libc::c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Whether one of them ended a process.
#[cfg(unix)]
pub(super) fn has_ended(status: ExitStatus) -> bool {
    let signal: Option<i32> = std::os::unix::process::ExitStatusExt::signal(&status);
    matches!(signal, Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP))
}

#[cfg(not(unix))]
pub(super) fn has_ended(status: ExitStatus) -> bool {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    status.code() == Some(STATUS_CONTROL_C_EXIT.cast_signed())
}
