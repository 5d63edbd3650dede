//! Which kernel gives the least total time. Times are in microseconds and were fitted on an H100; another device is
//! slower in all of them, which changes few choices.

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
/// With fewer, they also beat the merge path on long rows.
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
        let has_hot_columns: bool =
            self.is_power_law(survey) || self.entries >= LARGE && survey.busy_columns() < HUBS;
        if is_scattered && has_hot_columns && self.repays(RANKING, 0.5 * (1.0 - HOT_COPY / self.entries)) {
            return "gpu-packed-hot";
        }
        if survey.empty_rows as f64 > 0.75 * self.rows {
            return "gpu-packed:skip=1";
        }
        match (is_scattered, self.bands > 1, orders) {
            (false, ..) | (true, false, false) => "gpu-packed",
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
        if self.is_unshared(survey) || is_brief || !self.repays(GROUPING, saved) {
            return if survey.longest as f64 <= LONG_ROW { "gpu-row-split" } else { "gpu-row-bins" };
        }
        // Rows that share much already are in a better order than ours.
        let orders: bool = survey.columns_among_32 >= 0.8 && self.mean() * self.row_bytes() >= 1000.0;
        if orders && self.repays(ORDERING, 0.15) { "gpu-tensor:order=1" } else { "gpu-tensor" }
    }

    /// Whether groups of rows that share nothing would be cut into many pieces, and gain nothing for it.
    fn is_unshared(&self, survey: &Survey) -> bool {
        let suits_bins: bool = match self.entries < LARGE {
            true => self.mean() >= LONG_ROW || self.row_bytes() > 32.0 && self.is_power_law(survey),
            // Wider rows of X gain more from the groups' order.
            false => self.row_bytes() > 32.0 && self.row_bytes() <= 64.0 && self.is_power_law(survey),
        };
        survey.columns_among_8 > 0.9 && suits_bins
    }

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
mod tests {
    use super::*;

    /// The choice for a square `f64` matrix whose rows share so much: columns among 8 and among 32, and lines.
    fn choice(
        rows: usize,
        mean: usize,
        [among_8, among_32, lines]: [f64; 3],
        problem: Problem,
    ) -> &'static str {
        let (rows, entries) = (rows as f64, (rows * mean) as f64);
        let survey = Survey {
            longest: 10 * mean,
            empty_rows: 0,
            columns_among_8: among_8,
            columns_among_32: among_32,
            lines,
            sampled_columns: (0..1024).collect(),
        };
        let bands = (rows / 2e6).ceil() as usize;
        Model { rows, cols: rows, entries, element_bytes: 8.0, problem, bands }.choose(|| Ok(survey)).unwrap()
    }

    const LOCAL: [f64; 3] = [0.3, 0.2, 0.05];
    const SCATTERED: [f64; 3] = [1.0; 3];

    #[test]
    fn more_calls_buy_more_set_up() {
        let at = |k, calls| choice(200_000, 20, SCATTERED, Problem::new(k).with_expected_calls(calls));
        assert_eq!([10, 100, 1000].map(|calls| at(1, calls)), [PLAIN, "gpu-packed", "gpu-packed:order=1"]);
        assert_eq!(
            [1, 10, 1000].map(|calls| at(32, calls)),
            ["gpu-row-bins", "gpu-tensor", "gpu-tensor:order=1"]
        );
    }

    #[test]
    fn only_scattered_rows_are_ordered_or_banded() {
        assert_eq!(choice(8_000_000, 20, LOCAL, Problem::new(1)), "gpu-packed");
        assert_eq!(choice(8_000_000, 20, LOCAL, Problem::new(32)), "gpu-tensor");
        assert_eq!(choice(8_000_000, 20, SCATTERED, Problem::new(1)), "gpu-packed-bands:order=1");
        assert_eq!(choice(20_000, 80, SCATTERED, Problem::new(32)), "gpu-row-bins");
    }

    /// The choice for a graph with 16 scattered entries a row, whose samples fall on so many columns.
    fn for_graph(rows: f64, hubs: u32, problem: Problem) -> &'static str {
        let survey = Survey {
            longest: 10_000,
            empty_rows: 0,
            columns_among_8: 1.0,
            columns_among_32: 1.0,
            lines: 1.0,
            sampled_columns: (0..1024).map(|sample| sample % hubs).collect(),
        };
        Model { rows, cols: rows, entries: 16.0 * rows, element_bytes: 8.0, problem, bands: 1 }
            .choose(|| Ok(survey))
            .unwrap()
    }

    #[test]
    fn a_power_law_takes_row_bins_unless_it_is_large_and_x_is_wide() {
        let at = |rows, k, hubs| for_graph(rows, hubs, Problem::new(k));
        assert_eq!([at(2e5, 8, 900), at(2e5, 32, 900), at(4e6, 8, 900)], ["gpu-row-bins"; 3]);
        assert_eq!([at(4e6, 32, 900), at(2e5, 8, 1024)], ["gpu-tensor:order=1"; 2]);
    }

    #[test]
    fn hubs_go_to_shared_memory_where_the_calls_repay_their_copy() {
        let at = |rows, hubs, calls| for_graph(rows, hubs, Problem::new(1).with_expected_calls(calls));
        assert_eq!([2.5e5, 5e5, 4e6].map(|rows| at(rows, 900, 1000)), ["gpu-packed-hot"; 3]);
        // Too few entries, no hubs, and too few calls.
        assert_eq!(
            [at(1.2e5, 900, 1_000_000), at(5e5, 1024, 1000), at(2.5e5, 900, 150)],
            ["gpu-packed:order=1"; 3]
        );
    }

    #[test]
    fn a_few_small_products_take_no_survey() {
        let at = |k, rows| {
            let problem = Problem::new(k).with_expected_calls(10);
            let model = Model { rows, cols: rows, entries: 1e6, element_bytes: 8.0, problem, bands: 1 };
            model.choose(|| unreachable!()).unwrap()
        };
        assert_eq!([at(1, 1e5), at(1, 1e4)], [PLAIN, "gpu-row-bins:depth=4"]);
        assert_eq!(at(8, 1e5), "gpu-row-bins");
    }
}
