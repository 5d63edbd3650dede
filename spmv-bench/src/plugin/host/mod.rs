//! The process that loads one plugin, and calls it as it is told to.

mod abi;
mod cores;
#[cfg(feature = "cuda")]
mod gpu;
mod site;

use std::env;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use abi::{Library, Plan, Problem};
use anyhow::{Context, Result, bail, ensure};
use cores::Cores;
pub(super) use cores::own_cores;
use serde::Serialize;
use site::{Cpu, Site};
use spmv_core::format::Buffer;
use spmv_report::records::Rejection;
use xxhash_rust::xxh3::xxh3_64;

use super::protocol::{AS_HOST, INPUTS, Job, Order, receive, send};

/// Threads that were stopped take a moment to wake, which would show in the first call if it is shorter than this.
const BRIEF_CALL: Duration = Duration::from_millis(1);

/// If this process was started as a host, serves until its orders end.
pub(crate) fn serve_if_host() -> Option<ExitCode> {
    let cores: Vec<usize> = serde_json::from_str(&env::var(AS_HOST).ok()?).ok()?;
    Some(serve(cores).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn serve(cores: Vec<usize>) -> Result<()> {
    let mut link: Link = Link(BufReader::new(io::stdin().as_fd().try_clone_to_owned()?.into()));
    // SAFETY: they take only numbers. The first keeps a plugin from reading the orders. The second ends this process
    // with its parent, even if it is stopped or hung then.
    unsafe {
        libc::dup2(File::open("/dev/null")?.as_raw_fd(), libc::STDIN_FILENO);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    // Before the library is loaded, since its runtime counts the cores as it starts.
    let cores: Cores = Cores::take(cores);
    let Order::Load(path) = receive(&mut link.0)? else { bail!("nothing is loaded") };
    let library: Result<Library> = Library::load(&path);
    let library: Library = match library.and_then(|library| Ok((library.describe()?, library))) {
        Ok((description, library)) => link.answer(Ok(description), &[]).map(|()| library)?,
        Err(error) => return link.answer::<()>(Err(error), &[]),
    };
    let Order::Hold(job) = receive(&mut link.0)? else { bail!("there are no operands") };
    let inputs: Vec<Buffer<u8>> =
        job.input_bytes.iter().map(|&bytes| link.array(bytes)).collect::<Result<_>>()?;
    let site: Result<Box<dyn Site>> = match job.is_cuda {
        #[cfg(feature = "cuda")]
        true => gpu::Gpu::open().map(|gpu| Box::new(gpu) as Box<dyn Site>),
        _ => Ok(Box::new(Cpu::default())),
    };
    match site.and_then(|site| Host::new(&library, job, site, inputs, cores)) {
        Ok(host) => link.answer(Ok(()), &[]).and_then(|()| host.obey(&mut link)),
        Err(error) => link.answer::<()>(Err(error), &[]),
    }
}

struct Link(BufReader<File>);

impl Link {
    fn array(&mut self, bytes: usize) -> Result<Buffer<u8>> {
        let mut array: Buffer<u8> = Buffer::zeroed(bytes)?;
        self.0.read_exact(&mut array)?;
        Ok(array)
    }

    fn answer<R: Serialize>(&mut self, outcome: Result<R>, arrays: &[&[u8]]) -> Result<()> {
        Ok(send(self.0.get_ref(), &outcome.map_err(crate::kernel::rejection), arrays)?)
    }
}

struct Host<'a> {
    library: &'a Library,
    job: Job,
    /// It has the inputs, and then Y.
    site: Box<dyn Site>,
    hashes: Vec<u64>,
    cores: Cores,
    plan: Option<Plan<'a>>,
    last_call: Duration,
}

impl<'a> Host<'a> {
    const X: usize = INPUTS.len() - 1;
    const Y: usize = INPUTS.len();

    fn new(
        library: &'a Library,
        job: Job,
        mut site: Box<dyn Site>,
        inputs: Vec<Buffer<u8>>,
        cores: Cores,
    ) -> Result<Self> {
        let hashes: Vec<u64> = inputs.iter().map(|input| xxh3_64(input)).collect();
        inputs.into_iter().chain([Buffer::zeroed(job.y_bytes)?]).try_for_each(|array| site.add(array))?;
        Ok(Self { library, job, site, hashes, cores, plan: None, last_call: Duration::ZERO })
    }

    fn obey(mut self, link: &mut Link) -> Result<()> {
        while let Ok(order) = receive(&mut link.0) {
            match order {
                Order::Prepare { kernel, parameters } => {
                    link.answer(self.prepare(kernel, parameters), &[])?
                }
                Order::Call => {
                    let mut y: Buffer<u8> = link.array(self.job.y_bytes)?;
                    match self.call(&mut y) {
                        Ok(()) => link.answer(Ok(()), &[&y])?,
                        failure => link.answer(failure, &[])?,
                    }
                }
                Order::Time { calls, is_cold } => link.answer(self.time(calls, is_cold), &[])?,
                Order::Release => {
                    self.cores.lend(|| self.plan = None);
                    link.answer(self.site.finish(), &[])?
                }
                Order::Load(_) | Order::Hold(_) => bail!("a host has one plugin and one job"),
            }
        }
        Ok(())
    }

    fn prepare(&mut self, kernel: usize, parameters: Vec<i64>) -> Result<(Duration, usize)> {
        let problem: Problem =
            Problem::new(&self.job, [0, 1, 2].map(|array| self.site.address(array)), self.site.stream());
        let (plan, setup): (Plan<'a>, Duration) = self.cores.lend(|| {
            let start: Instant = Instant::now();
            // SAFETY: the site holds the job's matrix at those addresses for as long as the host lasts.
            let plan: Plan<'a> = unsafe { self.library.prepare(kernel, problem, parameters) }?;
            self.site.finish().map(|()| (plan, start.elapsed()))
        })?;
        Ok((setup, self.plan.insert(plan).bytes()))
    }

    fn call(&mut self, y: &mut [u8]) -> Result<()> {
        self.site.write(Self::Y, y)?;
        self.last_call = self.run(1, false)?;
        for (array, name) in INPUTS.iter().enumerate() {
            let is_unchanged: bool = xxh3_64(&self.site.read(array)?) == self.hashes[array];
            ensure!(is_unchanged, Rejection::Wrong(format!("wrote to its input: {name}")));
        }
        y.copy_from_slice(&self.site.read(Self::Y)?);
        Ok(())
    }

    fn time(&mut self, calls: u64, is_cold: bool) -> Result<Duration> {
        if !is_cold && self.last_call < BRIEF_CALL {
            self.run(1, false)?;
        }
        let time: Duration = self.run(calls, is_cold)?;
        self.last_call = time.div_f64(calls.max(1) as f64);
        Ok(time)
    }

    fn run(&mut self, calls: u64, is_cold: bool) -> Result<Duration> {
        let plan: &mut Plan<'a> = self.plan.as_mut().context("nothing is prepared")?;
        let (x, y, [alpha, beta]) =
            (self.site.address(Self::X), self.site.address(Self::Y), self.job.factors);
        // SAFETY: the site holds X and Y of the job's shapes at those addresses.
        let mut make = |calls: u64| unsafe { plan.apply(calls, alpha, x, beta, y) };
        self.cores.lend(|| self.site.time(calls, is_cold, &mut make))
    }
}
