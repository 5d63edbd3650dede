//! What stands in for hosts on a system that has none.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};

use super::protocol::Order;

pub(crate) enum Remote {}

impl Remote {
    pub(super) fn start(_: Duration, _: &[usize]) -> Result<Self> {
        bail!("plugins need Linux")
    }

    pub(super) fn ask<R>(&mut self, _: &Order, _: &[&[u8]]) -> Result<R> {
        match *self {}
    }

    pub(super) fn exchange<R>(&mut self, _: &Order, _: &[&[u8]], _: &mut [u8]) -> Result<R> {
        match *self {}
    }

    pub(crate) fn cores_of(_: &spmv_cpu::Executor) -> Vec<usize> {
        Vec::new()
    }
}

pub(crate) fn serve_if_host() -> Option<ExitCode> {
    None
}
