//! What decides a run's exit status.

use std::collections::HashSet;

use spmv_report::records::{Cases, Rejection};

use crate::exit::Exit;

#[derive(Default)]
pub(super) struct Tally {
    ran: bool,
    faults: usize,
    unloaded: HashSet<String>,
}

impl Tally {
    pub(super) fn of(cases: &Cases) -> Self {
        let mut tally: Self = Self::default();
        for record in &cases.results {
            match record.input.shape {
                Some(_) => tally.count(record.rejection()),
                None => tally.count_unloaded(&record.input.name),
            }
        }
        cases.further_faults().for_each(|point| tally.count(point.record.rejection()));
        tally
    }

    pub(super) fn count(&mut self, rejection: Option<&Rejection>) {
        self.ran |= rejection.is_none();
        self.faults += usize::from(rejection.is_some_and(Rejection::is_fault));
    }

    pub(super) fn count_unloaded(&mut self, matrix: &str) {
        self.unloaded.insert(matrix.to_owned());
    }

    pub(super) fn conclude(self) -> Exit {
        let (exit, message): (Exit, String) = match (self.faults, self.unloaded.len(), self.ran) {
            (faults @ 1.., ..) => (Exit::Wrong, format!("wrong or failed results: {faults}")),
            (_, unloaded @ 1.., _) => {
                (Exit::BadInput, format!("matrices that were unreadable or too large: {unloaded}"))
            }
            (.., false) => (Exit::NothingRan, "nothing ran: every kernel was skipped or filtered out".into()),
            (.., true) => return Exit::Fine,
        };
        say!("error: {message}");
        exit
    }
}
