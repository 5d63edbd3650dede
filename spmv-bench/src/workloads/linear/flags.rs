//! The flags that several workloads take, and the axes that they ask for.

use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};
use spmv_core::{MAX_SIZE, Precision};
use spmv_matrices::Suite;
use spmv_report::records::Task;

use super::axes::{Axes, Cache, NewValues, Order};
use crate::options::Modes;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "With --workload product, triangular or cg")]
pub(crate) struct MatrixFlags {
    /// f32, f64 or both
    #[arg(long, env = "SPMV_PRECISION", value_delimiter = ',', default_value = "f64")]
    pub(crate) precision: Vec<Precision>,
    /// Replace each matrix's values [default: its own; if it has none, random ones, or for a solve spd]
    #[arg(long, env = "SPMV_VALUES", ignore_case = true)]
    pub(crate) values: Option<NewValues>,
}

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "With --workload product or triangular")]
pub(crate) struct Flags {
    /// Columns of X and Y [default: the suite's, or 1,32; for a solve, 1]
    #[arg(long, env = "SPMV_K", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SIZE as u64))]
    k: Vec<usize>,
    /// Layouts of X and Y
    #[arg(long, env = "SPMV_LAYOUT", value_delimiter = ',', default_value = "row")]
    layout: Vec<Layouts>,
    /// Take the transpose
    #[arg(long, env = "SPMV_TRANSPOSE", value_parser = BoolishValueParser::new())]
    transpose: bool,
    /// How many calls every kernel is told to expect, and totals are given for
    #[arg(long, env = "SPMV_CALLS", value_name = "N", value_delimiter = ',', default_values_t = [Task::USUAL_CALLS], value_parser = calls)]
    calls: Vec<usize>,
    #[command(flatten)]
    pub(crate) matrix: MatrixFlags,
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
    /// Every combination, with alpha = 1 and beta = 0. `usual_k` and `suite` give the defaults.
    pub(crate) fn axes(&self, usual_k: &[usize], suite: &Suite, modes: Modes) -> Vec<Axes> {
        let (alpha, beta): (f64, f64) = (1.0, 0.0);
        let caches = [(modes.warm || !modes.cold).then_some(Cache::Warm), modes.cold.then_some(Cache::Cold)];
        let mut all: Vec<Axes> = Vec::new();
        for precision in self.matrix.precision.iter().map(Precision::to_string) {
            for &transpose in if self.transpose { &[true] } else { suite.transpositions } {
                for &k in if self.k.is_empty() { usual_k } else { &self.k } {
                    // A single column has only one layout.
                    let layouts: &[Layouts] = if k == 1 { &[Layouts::Row] } else { &self.layout };
                    for (x_layout, y_layout) in layouts.iter().map(|layouts| layouts.of_x_and_y()) {
                        for (&calls, cache) in self
                            .calls
                            .iter()
                            .flat_map(|calls| caches.iter().flatten().map(move |&cache| (calls, cache)))
                        {
                            let (precision, values) = (precision.clone(), self.matrix.values);
                            all.push(Axes {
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
                            });
                        }
                    }
                }
            }
        }
        all
    }
}

/// A count of calls. `1,000` is split at its comma before it gets here, and must not pass for 1 and 0.
fn calls(text: &str) -> Result<usize, &'static str> {
    let count: Option<usize> = text.trim().parse().ok().filter(|_| !text.trim().starts_with('0'));
    count
        .filter(|count| (1..=MAX_SIZE).contains(count))
        .ok_or("give whole numbers from 1 to 2147483647, without a thousands separator")
}
