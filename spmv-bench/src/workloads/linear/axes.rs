//! The axes of an operation on dense operands.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use spmv_core::generate::Values;
use spmv_core::{Csr, Layout, Result};
use spmv_report::records::{Task, Vocabulary, Wording};

use crate::options::name_of;

#[derive(Serialize, Deserialize)]
pub(crate) struct Axes {
    pub(crate) k: usize,
    pub(crate) precision: String,
    pub(crate) x_layout: Order,
    pub(crate) y_layout: Order,
    pub(crate) transpose: bool,
    pub(crate) alpha: f64,
    pub(crate) beta: f64,
    pub(crate) cache: Cache,
    /// How many calls each kernel is told to expect, and totals are for.
    #[serde(default = "usual_calls")]
    pub(crate) calls: usize,
    /// What replaced the matrix's own values, if anything did.
    pub(crate) values: Option<NewValues>,
}

/// It is what results without the field were measured with.
fn usual_calls() -> usize {
    Task::USUAL_CALLS
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Order {
    Row,
    Col,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cache {
    Warm,
    Cold,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NewValues {
    /// Seeded and incompressible; a symmetric matrix stays symmetric
    Random,
    /// Every entry is 1
    Ones,
    /// -1 off the diagonal, and one value along it
    Laplacian,
    /// Random negative weights, and a diagonal that outweighs its row
    Spd,
}

impl Axes {
    pub(crate) fn wording(&self, vocabulary: &'static Vocabulary) -> Wording {
        let Self { k, precision, x_layout, y_layout, transpose, alpha, beta, cache, calls, values } = self;
        let departures: [Option<String>; 6] = [
            [x_layout, y_layout]
                .contains(&&Order::Col)
                .then(|| format!("{}-{}", name_of(x_layout), name_of(y_layout))),
            transpose.then(|| "transpose".into()),
            ((*alpha, *beta) == (-1.0, 1.0)).then(|| "residual".into()),
            (*cache == Cache::Cold).then(|| "cold".into()),
            values.map(NewValues::departure),
            (*calls != Task::USUAL_CALLS).then(|| format!("calls={calls}")),
        ];
        Wording {
            vocabulary,
            label: format!("k={k},{precision}"),
            phrases: vec![format!("k = {k}"), precision.clone()],
            departures: departures.into_iter().flatten().collect(),
        }
    }
}

impl NewValues {
    pub(crate) fn apply(self, matrix: Csr<f64>) -> Result<Csr<f64>> {
        name_of(&self).parse::<Values>()?.apply(matrix)
    }

    /// Its word in a benchmark's id.
    pub(crate) fn departure(self) -> String {
        format!("values={}", name_of(&self))
    }
}

impl From<Order> for Layout {
    fn from(order: Order) -> Self {
        if order == Order::Row { Self::RowMajor } else { Self::ColumnMajor }
    }
}
