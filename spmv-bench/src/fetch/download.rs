//! Gets one matrix from a mirror into the cache, whole or not at all.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Error, Result, anyhow, ensure};
use attohttpc::header::CONTENT_LENGTH;
use attohttpc::{Response, StatusCode};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spmv_report::text::plain;
use tempfile::NamedTempFile;

use super::{archive, request};
use crate::source::Member;

/// The pause doubles from the first of these to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(60));
/// The longest wait that a mirror may ask for.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub(super) struct Mirror<'a> {
    pub(super) address: &'a str,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    /// It has asked for no request before this, whatever the matrix.
    pub(super) busy_until: Instant,
}

pub(super) enum Failure {
    /// Another attempt may succeed.
    Passing(Error),
    Lasting(Error),
}

impl Mirror<'_> {
    pub(super) fn fetch(&mut self, member: &Member, cache: &Path, file: &Path) -> Result<()> {
        fs::create_dir_all(cache).with_context(|| format!("cannot create the cache {}", cache.display()))?;
        let (mut retries_left, mut pause): (u32, Duration) = (self.retries, PAUSES.0);
        let partial: NamedTempFile = loop {
            self.wait_as_asked()?;
            // Made as any file is, so that a group can share the cache.
            let mut partial: NamedTempFile = tempfile::Builder::new()
                .prefix(".partial-")
                .suffix(".mtx")
                .make_in(cache, |path: &Path| fs::File::create_new(path))
                .with_context(|| format!("cannot write in {}", cache.display()))?;
            match self.attempt(member, partial.as_file_mut()) {
                Ok(()) => break partial,
                Err(Failure::Passing(error)) if retries_left > 0 => {
                    self.wait_left().with_context(|| format!("{error:#}"))?;
                    say!("{member}: {}; trying again", plain(&format!("{error:#}")));
                    thread::sleep(pause);
                    (retries_left, pause) = (retries_left - 1, PAUSES.1.min(2 * pause));
                }
                Err(Failure::Passing(error) | Failure::Lasting(error)) => return Err(error),
            }
        };
        archive::check(member, partial.path())?;
        partial.as_file().sync_data()?;
        fs::create_dir_all(file.parent().unwrap_or(cache))?;
        partial.persist(file).map(drop).with_context(|| format!("cannot write {}", file.display()))
    }

    fn wait_left(&self) -> Result<Duration> {
        let wait: Duration = self.busy_until.saturating_duration_since(Instant::now());
        let [asked, longest] = [wait, LONGEST_WAIT].map(|time| time.as_secs_f64().ceil());
        ensure!(
            wait <= LONGEST_WAIT,
            "the mirror asks for a wait of {asked} s, and spmv waits at most {longest} s"
        );
        Ok(wait)
    }

    fn wait_as_asked(&self) -> Result<()> {
        let wait: Duration = self.wait_left()?;
        if !wait.is_zero() {
            say!("Waiting {} s more, as the mirror asks", wait.as_secs_f64().ceil());
            thread::sleep(wait);
        }
        Ok(())
    }

    fn attempt(&mut self, member: &Member, file: &mut fs::File) -> Result<(), Failure> {
        let response: Response = request::get(format!("{}/MM/{member}.tar.gz", self.address), self.timeout)?;
        let status: StatusCode = response.status();
        if status.is_server_error()
            || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status)
        {
            self.busy_until = Instant::now() + request::wait_asked_in(&response).unwrap_or_default();
            return Err(Failure::Passing(anyhow!("the mirror answers {status}")));
        } else if status != StatusCode::OK {
            let hint: &str = if status == StatusCode::NOT_FOUND { "; names are case-sensitive" } else { "" };
            return Err(Failure::Lasting(anyhow!("the mirror answers {status}{hint}")));
        }
        let length: Option<u64> =
            response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        archive::extract(member, progress_bar(member, length).wrap_read(response), file)
    }
}

fn progress_bar(member: &Member, length: Option<u64>) -> ProgressBar {
    let (bar, template): (ProgressBar, &str) = match length {
        Some(length) => {
            (ProgressBar::new(length), "{bar:24} {bytes} of {total_bytes}, {eta} left {wide_msg}")
        }
        None => (ProgressBar::no_length(), "{bytes} {wide_msg}"),
    };
    if bar.is_hidden() {
        say!("Fetching {member}");
    }
    let style: ProgressStyle = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_message(member.to_string()).with_finish(ProgressFinish::AndClear)
}
