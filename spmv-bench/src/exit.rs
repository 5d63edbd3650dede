//! Exit statuses.

use std::io::{self, Write};
use std::process::ExitCode;

use spmv_report::comparison::Conclusion;

use crate::process::{INTERRUPTED, is_interrupted};

/// How a command ended, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Fine,
    /// No kernel applied, none was selected, or a comparison was inconclusive.
    NothingRan,
    BadInput,
    /// A kernel gave a wrong result, failed or regressed.
    Wrong,
    /// By Ctrl-C, SIGTERM or SIGHUP.
    Interrupted,
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Fine,
            Conclusion::Failed => Self::Wrong,
            Conclusion::Inconclusive | Conclusion::NothingCompared => Self::NothingRan,
        }
    }
}

/// Standard output for a command whose status is a verdict, which must not depend on whether anyone reads on.
pub(crate) struct Commentary;

impl Write for Commentary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match io::stdout().write(bytes) {
            // After SIGHUP, the terminal is gone.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe || is_interrupted() => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Prints an error, and gives the status.
pub(crate) fn conclude(outcome: anyhow::Result<Exit>) -> ExitCode {
    let exit = outcome.unwrap_or_else(|error| {
        // The reader has seen all that it wants.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return Exit::Fine;
        }
        say!("error: {error:#}");
        if matches!(
            error.downcast_ref(),
            Some(spmv_core::Error::Backend(_) | spmv_core::Error::NotSolved { .. })
        ) {
            Exit::Wrong
        } else {
            Exit::BadInput
        }
    });
    ExitCode::from(match exit {
        Exit::Fine => 0,
        Exit::Wrong => 1,
        Exit::BadInput => 2,
        Exit::NothingRan => 3,
        Exit::Interrupted => INTERRUPTED,
    })
}
