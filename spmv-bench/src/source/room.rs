//! Stops a load once its size is known to be too great, before the matrix is allocated.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use spmv_core::{Error, Extent, MAX_SIZE};
use spmv_report::units;

use crate::memory::free_memory;

/// The most rows, the most columns and the most entries that would fit, each without the others.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Room([f64; 3]);

/// The size of a file that may not fit its [`Room`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Oversize([f64; 3]);

fn extent([rows, cols, entries]: [f64; 3]) -> Extent {
    Extent { rows, cols, entries }
}

impl Room {
    /// Finds by bisection how much `fits`.
    pub(crate) fn of(fits: impl Fn(Extent) -> bool) -> Self {
        Self([0, 1, 2].map(|axis: usize| {
            let fits =
                |size: f64| fits(extent([0, 1, 2].map(|other| if other == axis { size } else { 0.0 })));
            let steps = (0..48).rev().map(|power| 2f64.powi(power));
            steps.fold(1.0, |most, step| if fits(most + step) { most + step } else { most })
        }))
    }

    pub(super) fn holds(self, Extent { rows, cols, entries }: Extent) -> bool {
        [rows, cols, entries].iter().zip(self.0).map(|(size, most)| size / most).sum::<f64>() <= 1.0
    }
}

impl Oversize {
    pub(super) fn new(Extent { rows, cols, entries }: Extent) -> Self {
        Self([rows, cols, entries])
    }

    pub(crate) fn extent(self) -> Extent {
        extent(self.0)
    }
}

impl Display for Oversize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rows, cols, entries]: [f64; 3] = self.0;
        write!(formatter, "{rows} x {cols} with {entries} entries may not fit in memory")
    }
}

impl std::error::Error for Oversize {}

/// The system may grant memory that it does not have, and kill the process later.
pub(super) fn require_free(bytes: f64) -> spmv_core::Result<()> {
    match free_memory() {
        free if bytes <= free as f64 => Ok(()),
        free => Err(Error::OutOfMemory(format!(
            "it would need over {}, and {} is free",
            units::bytes(bytes as usize),
            units::bytes(free)
        ))),
    }
}

/// What is past a limit is left to get that limit's error.
pub(super) fn require_free_for(Extent { rows, entries, .. }: Extent) -> spmv_core::Result<()> {
    if rows.max(entries) > MAX_SIZE as f64 { Ok(()) } else { require_free(12.0 * entries + 4.0 * rows) }
}
