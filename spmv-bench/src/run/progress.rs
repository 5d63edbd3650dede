//! How far a run is, on standard error: a bar in a terminal, and elsewhere a line for each case.

use std::cell::Cell;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use spmv_report::text::plain;

use crate::process::Listener;

const BAR_STEPS: f64 = 1000.0;
/// Until this many seconds of work are done, the estimates count for more than the pace seen so far.
const TRUST: f64 = 2.0;
/// How the lines start that criterion prints of its own progress, and as advice.
const CHATTER: [&str; 3] = ["Benchmarking ", "Warning: Unable to complete", "Gnuplot not found"];

pub(super) struct Progress {
    bar: ProgressBar,
    shows_criterion: bool,
    started: Instant,
    cases: usize,
    /// The estimated seconds of all cases that are to run.
    effort: f64,
    cases_done: usize,
    effort_done: f64,
    ends: Cell<Option<Instant>>,
}

impl Progress {
    pub(super) fn new(shows_criterion: bool) -> Self {
        // Drawing takes a core from the kernels, so it is rare.
        let bar: ProgressBar =
            ProgressBar::with_draw_target(Some(BAR_STEPS as u64), ProgressDrawTarget::stderr_with_hz(1));
        bar.set_style(
            ProgressStyle::with_template("{bar:24} {prefix} {wide_msg}").expect("the template is valid"),
        );
        let (started, ends) = (Instant::now(), Cell::new(None));
        Self { bar, shows_criterion, started, cases: 0, effort: 0.0, cases_done: 0, effort_done: 0.0, ends }
    }

    /// Of `cases` in all, those with `efforts` are still to do.
    pub(super) fn plan(&mut self, cases: usize, efforts: &[f64]) {
        (self.cases, self.cases_done) = (cases, cases - efforts.len());
        (self.effort, self.started) = (efforts.iter().sum(), Instant::now());
    }

    pub(super) fn begin(&self, what: &str) {
        let pace: f64 = (self.started.elapsed().as_secs_f64() + TRUST) / (self.effort_done + TRUST);
        let left: Duration =
            Duration::try_from_secs_f64((self.effort - self.effort_done) * pace).unwrap_or_default();
        self.ends.set(Instant::now().checked_add(left));
        self.bar.set_message(plain(what));
        self.bar.set_position((BAR_STEPS * self.effort_done / self.effort) as u64);
        self.tick();
        if self.bar.is_hidden() {
            say!("{} {}", self.status(), plain(what));
        }
    }

    pub(super) fn finish_case(&mut self, effort: f64) {
        self.cases_done += 1;
        self.effort_done += effort;
    }

    fn status(&self) -> String {
        let left: Duration =
            self.ends.get().map_or(Duration::ZERO, |ends| ends.saturating_duration_since(Instant::now()));
        format!(
            "[{}/{}, about {} left]",
            self.cases_done + 1,
            self.cases,
            HumanDuration(left.max(Duration::from_secs(1)))
        )
    }

    /// Runs `print` with the bar out of the way.
    pub(super) fn aside<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }

    pub(super) fn say(&self, text: &str) {
        self.aside(|| say!("{}", plain(text)));
    }
}

impl Listener for Progress {
    fn tick(&self) {
        if self.ends.get().is_some() {
            self.bar.set_prefix(self.status());
        }
    }

    fn relay_output(&self, line: &str) {
        if self.shows_criterion {
            let _ = self.aside(|| writeln!(io::stdout(), "{line}"));
        }
    }

    fn relay_error(&self, line: &str) {
        if !line.is_empty() && !CHATTER.iter().any(|start| line.starts_with(start)) {
            self.say(line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
