//! The rows of a loaded matrix that a run's cases multiply by.

use std::cell::OnceCell;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use spmv_core::generate::{Generator, Values};
use spmv_core::{Csr, CsrView, Precision, Scalar};
use spmv_report::records::{Portrait, Rejection, Shape, Size};

use super::operands::with_trials;
use super::rows::Rows;
use super::task::{Axes, NewValues};
use crate::options::name_of;
use crate::portrait::portrait;
use crate::source::{Source, fingerprint};
use crate::workload::{Aim, Case, LoadedInput, Visit};

/// What is taken of each source. A gate sends it to other releases.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Loading {
    Rows(Rows),
    /// The same, after the whole matrix has got other values.
    Revalued(Rows, NewValues),
}

pub(super) struct Matrix {
    double: Csr<f64>,
    /// Made when a case first needs it. Values beyond its range skip the case.
    single: OnceCell<Result<Csr<f32>, Rejection>>,
    rows: Range<usize>,
}

impl Matrix {
    pub(super) fn load(source: &Source, loading: Loading) -> Result<Self> {
        let mut double: Csr<f64> = source.load_for_timing()?;
        if let Loading::Revalued(_, values) = loading {
            double = name_of(&values)
                .parse::<Values>()?
                .apply(double)
                .with_context(|| source.text().to_owned())?;
        }
        let (Loading::Rows(rows) | Loading::Revalued(rows, _)) = loading;
        let rows: Range<usize> = rows.of(double.rows());
        double.view().row_range(rows.clone()).with_context(|| source.text().to_owned())?;
        Ok(Self { double, single: OnceCell::new(), rows })
    }

    fn rows_of<'a, T: Scalar>(&self, whole: &'a Csr<T>) -> CsrView<'a, T> {
        whole.view().row_range(self.rows.clone()).expect("`load` checked the range")
    }
}

impl LoadedInput for Matrix {
    fn shape(&self) -> Shape {
        let view: CsrView<'_, f64> = self.rows_of(&self.double);
        let (rows, cols, nnz): (usize, usize, usize) = (view.rows(), view.cols(), view.nnz());
        Shape {
            fingerprint: fingerprint(view),
            size: Some(Size { first_row: self.rows.start, rows, cols, nnz }),
        }
    }

    fn portrait(&self) -> Option<Portrait> {
        Some(portrait(self.rows_of(&self.double)))
    }

    fn tiny(&self) -> Option<Box<dyn LoadedInput>> {
        let double: Csr<f64> = "dense:6x6".parse().and_then(|tiny: Generator| tiny.generate()).ok()?;
        Some(Box::new(Self { double, single: OnceCell::new(), rows: 0..6 }))
    }

    /// This is where a case gets its element type.
    fn with_operands(&self, case: &Case<'_>, aim: Aim, visit: Visit<'_>) -> Result<()> {
        match case.axes::<Axes>().precision.parse()? {
            Precision::F64 => with_trials(case, self.rows_of(&self.double), aim, visit),
            Precision::F32 => {
                let single = self.single.get_or_init(|| {
                    self.double.cast().map_err(|error| Rejection::Skipped(error.to_string()))
                });
                with_trials(case, self.rows_of(single.as_ref().map_err(Rejection::clone)?), aim, visit)
            }
            other => bail!("no case can be in {other}"),
        }
    }
}
