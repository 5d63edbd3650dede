//! One of the two builds, as the gate drives it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;

use super::protocol::{Greeting, Order, PLUGINS, SUBCOMMAND};
use crate::device::MKL_SPIN;
use crate::plugin::PluginFile;
use crate::process::{Death, Listener, Process, TIME_TO_START};

/// What a side runs.
pub(crate) struct Build {
    /// One program, in some orders of its code.
    pub(crate) layouts: Vec<PathBuf>,
    pub(crate) plugins: Vec<PluginFile>,
}

pub(super) struct Contender {
    /// `base` or `head`.
    pub(super) name: &'static str,
    /// The same code in different orders. The first is the one that starts next.
    layouts: Vec<PathBuf>,
    plugins: Vec<PluginFile>,
    cache: Option<PathBuf>,
    process: Option<Process>,
    /// The first thing that its process complained of since the last order.
    complaint: Complaint,
}

#[derive(Default)]
struct Complaint(RefCell<Option<String>>);

impl Listener for Complaint {
    fn relay_error(&self, line: &str) {
        if !line.trim().is_empty() {
            self.0.borrow_mut().get_or_insert_with(|| line.to_owned());
        }
    }
}

impl Contender {
    pub(super) fn new(name: &'static str, Build { layouts, plugins }: Build, cache: Option<PathBuf>) -> Self {
        Self { name, layouts, plugins, cache, process: None, complaint: Complaint::default() }
    }

    pub(super) fn greet(&mut self, workload: &str, patterns: &[String]) -> Result<Greeting> {
        self.tell(&Order::Greet { workload: workload.to_owned(), patterns: patterns.to_vec() })?;
        let greeting = self.hear(TIME_TO_START).map_err(|Death { cause, .. }| {
            let (name, program) = (self.name, self.layouts[0].display());
            anyhow!("the {name}, {program}, is not an spmv that can take part in a gate: it {cause}")
        });
        self.dismiss();
        greeting
    }

    /// Starts a process, if none is running.
    pub(super) fn tell(&mut self, order: &Order) -> Result<()> {
        let process: Process = self.process.take().map_or_else(|| self.start(), Ok)?;
        self.complaint.0.take();
        self.process.insert(process).tell(order);
        Ok(())
    }

    pub(super) fn hear<R: DeserializeOwned>(&mut self, limit: Duration) -> Result<R, Death> {
        let process: &mut Process = self.process.as_mut().expect("it was told something");
        process.hear(limit, &self.complaint).map_err(|Death { kernel, cause }| {
            self.dismiss();
            Death {
                kernel,
                cause: self.complaint.0.take().map_or(cause.clone(), |said| format!("{cause}: {said}")),
            }
        })
    }

    pub(super) fn has_one_layout(&self) -> bool {
        self.layouts.len() == 1 && self.plugins.is_empty()
    }

    pub(super) fn take_next_layout(&mut self) {
        self.layouts.rotate_left(1);
    }

    pub(super) fn dismiss(&mut self) {
        self.process = None;
    }

    fn start(&self) -> Result<Process> {
        let mut command: Command = Command::new(&self.layouts[0]);
        // MKL's threads would spin on the cores that the other side needs.
        command.arg(SUBCOMMAND).env(MKL_SPIN, "1").envs(self.cache.iter().map(|cache| ("SPMV_CACHE", cache)));
        command.env(PLUGINS, serde_json::to_string(&self.plugins)?);
        Process::start(&mut command)
            .with_context(|| format!("cannot start the {}, {}", self.name, self.layouts[0].display()))
    }
}
