//! A plugin's host, as the process that started it sees it.

use std::io::{self, BufReader, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, mem};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use spmv_cpu::Executor;
use spmv_report::records::Rejection;

use super::host::own_cores;
use super::protocol::{AS_HOST, Order, receive, send};
use crate::timing::Waits;

/// With these an OpenMP runtime would choose its own cores, or fewer threads.
const PLACING: [&str; 6] =
    ["OMP_PROC_BIND", "OMP_PLACES", "OMP_THREAD_LIMIT", "GOMP_CPU_AFFINITY", "KMP_AFFINITY", "KMP_HW_SUBSET"];
/// Has glibc's `malloc` ask for huge pages, as our formats and MKL's copies do.
const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1";

/// It is stopped between orders, so that its threads cannot spin on the cores that another kernel is timed on.
pub(crate) struct Remote {
    child: Child,
    socket: BufReader<UnixStream>,
    time_limit: Duration,
}

impl Remote {
    /// Those that `executor` is pinned to, in its threads' order. If it is not pinned, there are none.
    pub(crate) fn cores_of(executor: &Executor) -> Vec<usize> {
        let each: Vec<Vec<usize>> = executor.run(|| rayon::broadcast(|_| own_cores()));
        if each.iter().all(|cores| cores.len() == 1) { each.concat() } else { Vec::new() }
    }

    /// The host ends with the calling thread. Without `cores`, it has those of that thread.
    pub(super) fn start(time_limit: Duration, cores: &[usize]) -> Result<Self> {
        let (socket, other_end): (UnixStream, UnixStream) = UnixStream::pair()?;
        socket.set_read_timeout(Some(time_limit))?;
        socket.set_write_timeout(Some(time_limit))?;
        let tunables: String =
            env::var("GLIBC_TUNABLES").map_or(HUGE_PAGES.into(), |given| format!("{HUGE_PAGES}:{given}"));
        let mut command: Command = Command::new(env::current_exe()?);
        // What a plugin prints must not get into the results on standard output.
        command.stdin(OwnedFd::from(other_end)).stdout(io::stderr());
        command.env(AS_HOST, serde_json::to_string(cores)?).env("GLIBC_TUNABLES", tunables);
        if !cores.is_empty() {
            PLACING.iter().for_each(|variable| _ = command.env_remove(variable));
            command.env("OMP_NUM_THREADS", cores.len().to_string()).env("OMP_DYNAMIC", "false");
        }
        let child: Child = command.spawn().context("cannot start a process for the plugin")?;
        Waits::watch(child.id());
        Ok(Self { child, socket: BufReader::new(socket), time_limit })
    }

    pub(super) fn ask<R: DeserializeOwned>(&mut self, order: &Order, arrays: &[&[u8]]) -> Result<R> {
        self.exchange(order, arrays, &mut [])
    }

    /// Also fills `returned` with the bytes that follow the answer.
    pub(super) fn exchange<R: DeserializeOwned>(
        &mut self,
        order: &Order,
        arrays: &[&[u8]],
        returned: &mut [u8],
    ) -> Result<R> {
        self.signal(libc::SIGCONT);
        let answer = send(self.socket.get_ref(), order, arrays).and_then(|()| {
            let answer: Result<R, Rejection> = receive(&mut self.socket)?;
            self.socket.read_exact(if answer.is_ok() { returned } else { &mut [] }).map(|()| answer)
        });
        let answer: Result<R, Rejection> = answer.map_err(|error| self.end(&error))?;
        self.stop();
        Ok(answer?)
    }

    fn signal(&mut self, signal: libc::c_int) -> bool {
        // SAFETY: it takes only numbers, and the id is still the child's until its status has been taken.
        matches!(self.child.try_wait(), Ok(None)) && unsafe { libc::kill(self.child.id() as _, signal) } == 0
    }

    fn stop(&mut self) {
        if self.signal(libc::SIGSTOP) {
            let until: libc::c_int = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
            // SAFETY: zeros are a valid `siginfo_t`, and the status is left for `Child` to take.
            unsafe { libc::waitid(libc::P_PID, self.child.id(), &mut mem::zeroed(), until) };
        }
    }

    /// Why it gave no answer. A process that is already ending keeps its own status when it is killed.
    fn end(&mut self, error: &io::Error) -> Rejection {
        let _ = self.child.kill();
        Rejection::Failed(match (error.kind(), self.child.wait()) {
            (ErrorKind::WouldBlock | ErrorKind::TimedOut, _) => format!(
                "hung: one step took longer than the --time-limit of {}",
                humantime::format_duration(self.time_limit)
            ),
            (_, Ok(status)) => format!("crashed ({status})"),
            (_, Err(_)) => "crashed".into(),
        })
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        Waits::forget(self.child.id());
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
