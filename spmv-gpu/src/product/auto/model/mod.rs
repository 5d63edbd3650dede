//! Which kernel gives the least total time. Times are in microseconds and were fitted on an H100 and an H200; another
//! device is slower in all of them, which changes few choices.

use spmv_core::product::Problem;
use spmv_core::{Layout, Result};

use super::PLAIN;
use crate::product::shared::Survey;

const LAUNCH: f64 = 4.0;
/// Bytes a microsecond from memory, and of rows of X from the caches.
const STREAMED: f64 = 2.7e6;
const GATHERED: f64 = 5e6;

/// A step of set-up: a fixed time, and as much again as so many passes over the CSR.
type Cost = (f64, f64);
const PACKING: Cost = (200.0, 7.0);
const GROUPING: Cost = (170.0, 5.0);
const ORDERING: Cost = (400.0, 20.0);
const RANKING: Cost = (500.0, 35.0);

/// With fewer entries a product is bound by its longest chain of loads, which row bins keep shortest.
const TINY: f64 = 4e5;
/// With fewer, row bins also beat the merge path on long rows.
const SMALL: f64 = 3e6;
/// With so many, copying the hot elements of x costs all that it saves.
const HOT_COPY: f64 = 2.5e6;
/// With more, few busy columns are worth that copy even if all are used alike, and groups of rows beat row bins.
const LARGE: f64 = 16e6;
/// The bytes of x that a multiprocessor's cache holds.
const NEAR_BYTES: f64 = 256e3;
/// From this mean length on, a row keeps a team of lanes busy.
const LONG_ROW: f64 = 32.0;
/// With fewer busy columns, those stay in a cache.
const HUBS: f64 = 1e5;
/// The entries for a lane of a deep slice, and the fewest such lanes that keep the device busy.
const DEEP: (f64, f64) = (64.0, 4e4);
/// A row costs `gpu-tensor` as much as loading so many rows of X, however short it is.
const TENSOR_ROW: f64 = 3.6;
/// The entries that a lane of `gpu-row-split` takes at once.
const SPLIT_BATCH: f64 = 4.0;

/// A matrix that has entries, and a plain product.
pub(super) struct Model {
    pub(super) rows: f64,
    pub(super) cols: f64,
    pub(super) entries: f64,
    pub(super) element_bytes: f64,
    pub(super) problem: Problem,
    /// Those that would keep x in the shared cache.
    pub(super) bands: usize,
}

impl Model {
    /// The kernel's id. A survey costs as much as a few small products, so it is asked for only where it can matter.
    pub(super) fn choose(&self, survey: impl FnOnce() -> Result<Survey>) -> Result<&'static str> {
        match self.problem.k() {
            1 if self.entries >= TINY && self.repays(PACKING, 0.2) => Ok(self.packed(&survey()?)),
            1 if self.entries < TINY || self.entries < SMALL && self.mean() >= LONG_ROW => {
                Ok("gpu-row-bins:depth=4")
            }
            1 => Ok(PLAIN),
            _ if self.problem.x_layout() == Layout::RowMajor && !self.repays(GROUPING, 0.5) => {
                Ok("gpu-row-bins")
            }
            _ => Ok(self.for_columns(&survey()?)),
        }
    }

    fn packed(&self, survey: &Survey) -> &'static str {
        let is_scattered: bool = survey.lines >= 0.6 && self.cols * self.element_bytes > NEAR_BYTES;
        // Gathering x and scattering y cost two scattered accesses a row.
        let orders: bool = self.mean() >= 8.0 && self.repays(ORDERING, 0.3);
        // A smaller matrix without hubs may be a shuffled mesh, which gains more from an order.
        let has_hot_columns =
            || if self.entries < LARGE { self.is_power_law(survey) } else { survey.busy_columns() < HUBS };
        if is_scattered && self.repays(RANKING, 0.5 * (1.0 - HOT_COPY / self.entries)) && has_hot_columns() {
            return "gpu-packed-hot";
        }
        if survey.empty_rows as f64 > 0.75 * self.rows {
            return "gpu-packed:skip=1";
        }
        // The default depth is shallow for the sake of uneven rows. Deep lanes share more of x and of their indices.
        let is_deep: bool = self.entries < LARGE
            && self.rows * (self.mean() / DEEP.0).ceil() >= DEEP.1
            && self.mean() > LONG_ROW / 2.0
            && survey.longest as f64 <= 1.5 * self.mean();
        match (is_scattered, self.bands > 1, orders) {
            (false, ..) | (true, false, false) if is_deep => "gpu-packed:depth=64",
            (false, ..) | (true, false, false) => "gpu-packed",
            (true, false, true) if is_deep => "gpu-packed:depth=64,order=1",
            (true, false, true) => "gpu-packed:order=1",
            (true, true, false) => "gpu-packed-bands",
            (true, true, true) => "gpu-packed-bands:order=1",
        }
    }

    fn for_columns(&self, survey: &Survey) -> &'static str {
        // Reading a column-major X in place spares copying it, if neighbouring rows read the same lines.
        if self.problem.x_layout() == Layout::ColumnMajor
            && (self.entries < TINY || survey.lines < 0.35 && self.mean() < 12.0)
        {
            return if self.entries < TINY {
                "gpu-row-bins-strided:depth=4,columns=4"
            } else {
                "gpu-row-bins-strided"
            };
        }
        // A tiny product would wait for its longest group.
        let is_brief: bool = self.entries < TINY && (survey.longest > 128 || survey.columns_among_8 > 0.7);
        let saved: f64 = (1.0 - survey.columns_among_8).max(0.15);
        if self.is_unshared(survey) || self.is_narrow(survey) || is_brief || !self.repays(GROUPING, saved) {
            return if survey.longest as f64 <= LONG_ROW { "gpu-row-split" } else { "gpu-row-bins" };
        }
        // Rows that share much already are in a better order than ours.
        let orders: bool = survey.columns_among_32 >= 0.8 && self.mean() * self.row_bytes() >= 1000.0;
        if orders && self.repays(ORDERING, 0.15) { "gpu-tensor:order=1" } else { "gpu-tensor" }
    }

    /// Whether groups of rows that share nothing would be cut into many pieces, and gain nothing for it.
    fn is_unshared(&self, survey: &Survey) -> bool {
        let suits_bins = || match self.entries < LARGE {
            true => self.mean() >= LONG_ROW || self.row_bytes() > 32.0 && self.is_power_law(survey),
            // Wider rows of X gain more from the groups' order.
            false => self.row_bytes() > 32.0 && self.row_bytes() <= 64.0 && self.is_power_law(survey),
        };
        survey.columns_among_8 > 0.9 && suits_bins()
    }

    /// Whether X has too few columns for what the rows share: `gpu-tensor` takes as long for two of them as for eight,
    /// and for `f32` as for `f64`.
    fn is_narrow(&self, survey: &Survey) -> bool {
        let loads_per_entry: f64 = survey.columns_among_8 + TENSOR_ROW / self.mean();
        let has_short_rows: bool =
            survey.longest as f64 <= LONG_ROW && self.mean() < 3.0 * SPLIT_BATCH && self.entries >= TINY;
        // What an entry costs a kernel on the CSR, in the same loads.
        let on_csr: f64 = match (self.element_bytes as usize, self.problem.k()) {
            _ if self.row_bytes() <= 16.0 && self.entries < SMALL => 0.0,
            (4, ..=4) => 0.3,
            (4, ..=8) | (8, ..=2) => 0.5,
            (4, ..=16) | (8, ..=4) => 0.9,
            (4, ..=64) if has_short_rows => 0.9,
            (8, ..=8) if has_short_rows => {
                0.9 * (self.mean() / SPLIT_BATCH).ceil() * SPLIT_BATCH / self.mean()
            }
            _ => f64::INFINITY,
        };
        on_csr < loads_per_entry
    }

    /// It sorts the sample, so it is asked last.
    fn is_power_law(&self, survey: &Survey) -> bool {
        self.mean() >= 8.0 && survey.busy_columns() < HUBS.min(self.cols / 8.0)
    }

    fn mean(&self) -> f64 {
        self.entries / self.rows
    }

    fn row_bytes(&self) -> f64 {
        self.problem.k() as f64 * self.element_bytes
    }

    /// Whether the expected calls win `cost` back, if each saves this share of a product on the CSR.
    fn repays(&self, (fixed, passes): Cost, saved: f64) -> bool {
        let pass: f64 = (self.entries * (4.0 + self.element_bytes) + 4.0 * self.rows) / STREAMED;
        let operands: f64 = (self.rows + self.cols) * self.row_bytes() / STREAMED;
        let call: f64 = LAUNCH + (pass + operands).max(self.entries * self.row_bytes() / GATHERED);
        self.problem.expected_calls() as f64 * saved * call >= fixed + passes * pass
    }
}

#[cfg(test)]
mod tests;
