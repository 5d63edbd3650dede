//! The flags of the product, and the tasks that they ask for.

use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};
use spmv_core::{MAX_SIZE, Precision};
use spmv_matrices::Suite;
use spmv_report::records::Task;

use super::matrix::Loading;
use super::rows::Rows;
use super::task::{Axes, Cache, NewValues, Order};
use crate::options::Modes;

#[derive(Args)]
#[command(next_help_heading = "With --workload product")]
pub(super) struct Flags {
    /// Columns of X and Y [default: the suite's, or 1,32]
    #[arg(long, env = "SPMV_K", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SIZE as u64))]
    k: Vec<usize>,
    /// f32, f64 or both
    #[arg(long, env = "SPMV_PRECISION", value_delimiter = ',', default_value = "f64")]
    precision: Vec<Precision>,
    /// Layouts of X and Y
    #[arg(long, env = "SPMV_LAYOUT", value_delimiter = ',', default_value = "row")]
    layout: Vec<Layouts>,
    /// Multiply by the transpose
    #[arg(long, env = "SPMV_TRANSPOSE", value_parser = BoolishValueParser::new())]
    transpose: bool,
    /// Compute the residual update Y -= A X, by default on the second half of the rows
    #[arg(long, env = "SPMV_RESIDUAL", value_parser = BoolishValueParser::new())]
    residual: bool,
    /// Multiply by only these rows of each matrix, counted from 0
    #[arg(long, env = "SPMV_ROWS", value_name = "FIRST..END")]
    rows: Option<Rows>,
    /// How many calls every kernel is told to expect, and totals are given for
    #[arg(long, env = "SPMV_CALLS", value_name = "N", value_delimiter = ',', default_values_t = [Task::USUAL_CALLS], value_parser = calls)]
    calls: Vec<usize>,
    /// Replace each matrix's values [default: its own, or random ones if it has none]
    #[arg(long, env = "SPMV_VALUES", ignore_case = true)]
    values: Option<NewValues>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Layouts {
    /// Both row-major
    #[value(alias = "row-row", alias = "row-major")]
    Row,
    /// Both column-major
    #[value(alias = "col-col", alias = "column", alias = "column-major")]
    Col,
    /// X row-major and Y column-major
    RowCol,
    /// X column-major and Y row-major
    ColRow,
}

impl Layouts {
    fn of_x_and_y(self) -> (Order, Order) {
        match self {
            Self::Row => (Order::Row, Order::Row),
            Self::Col => (Order::Col, Order::Col),
            Self::RowCol => (Order::Row, Order::Col),
            Self::ColRow => (Order::Col, Order::Row),
        }
    }
}

impl Flags {
    /// Every combination of the axes. `suite` gives the defaults.
    pub(super) fn tasks(&self, suite: &Suite, modes: Modes) -> Vec<Task> {
        let (alpha, beta): (f64, f64) =
            if self.residual || suite.is_residual { (-1.0, 1.0) } else { (1.0, 0.0) };
        let caches = [(modes.warm || !modes.cold).then_some(Cache::Warm), modes.cold.then_some(Cache::Cold)];
        let mut tasks: Vec<Task> = Vec::new();
        for precision in self.precision.iter().map(Precision::to_string) {
            for &transpose in if self.transpose { &[true] } else { suite.transpositions } {
                for &k in if self.k.is_empty() { suite.k } else { &self.k } {
                    // A single column has only one layout.
                    let layouts: &[Layouts] = if k == 1 { &[Layouts::Row] } else { &self.layout };
                    for (x_layout, y_layout) in layouts.iter().map(|layouts| layouts.of_x_and_y()) {
                        for (&calls, cache) in self
                            .calls
                            .iter()
                            .flat_map(|calls| caches.iter().flatten().map(move |&cache| (calls, cache)))
                        {
                            let (precision, values) = (precision.clone(), self.values);
                            tasks.push(
                                Axes {
                                    k,
                                    precision,
                                    x_layout,
                                    y_layout,
                                    transpose,
                                    alpha,
                                    beta,
                                    cache,
                                    calls,
                                    values,
                                }
                                .task(),
                            );
                        }
                    }
                }
            }
        }
        tasks
    }

    pub(super) fn loading(&self, suite: &Suite) -> Loading {
        let rows: Rows = self.rows.unwrap_or(if self.residual || suite.is_residual {
            Rows::SecondHalf
        } else {
            Rows::All
        });
        self.values.map_or(Loading::Rows(rows), |values| Loading::Revalued(rows, values))
    }
}

/// A count of calls. `1,000` is split at its comma before it gets here, and must not pass for 1 and 0.
fn calls(text: &str) -> Result<usize, &'static str> {
    let count: Option<usize> = text.trim().parse().ok().filter(|_| !text.trim().starts_with('0'));
    count
        .filter(|count| (1..=MAX_SIZE).contains(count))
        .ok_or("give whole numbers from 1 to 2147483647, without a thousands separator")
}
