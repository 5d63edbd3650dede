//! The rows of a loaded matrix that a run's cases work on.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spmv_core::generate::Generator;
use spmv_core::{Csr, CsrView, Error, Precision, Scalar};
use spmv_report::records::{Portrait, Rejection, Shape, Size};

use super::{NewValues, Rows};
use crate::portrait::portrait;
use crate::source::{Source, fingerprint};
use crate::workload::{Aim, Case, LoadedInput, Part, Visit};

/// What is taken of each source. A gate sends it to other releases.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Loading {
    Rows(Rows),
    /// The same, after the whole matrix has got other values.
    Revalued(Rows, NewValues),
}

impl Loading {
    pub(crate) fn new(rows: Rows, values: Option<NewValues>) -> Self {
        values.map_or(Self::Rows(rows), |values| Self::Revalued(rows, values))
    }

    fn rows(self) -> Rows {
        let (Self::Rows(rows) | Self::Revalued(rows, _)) = self;
        rows
    }

    pub(crate) fn part(self) -> Part {
        Part { recipe: json!(self), label: self.rows().label(), most_entries: None }
    }
}

/// A workload whose tasks have the axis `precision`.
pub(crate) trait OnMatrix: 'static {
    /// Whether a matrix without values of its own needs ones that can be solved with.
    const SOLVES: bool = false;

    /// See [`LoadedInput::with_operands`].
    fn with_operands<T: Scalar>(
        case: &Case<'_>,
        matrix: CsrView<'_, T>,
        aim: Aim,
        visit: Visit<'_>,
    ) -> Result<()>;
}

/// A matrix that cannot be solved with skips its case, with `advice` if other values could help.
pub(crate) fn unsolvable(error: Error, advice: &str) -> anyhow::Error {
    match error {
        Error::Singular { .. } | Error::NotSolved { .. } => {
            Rejection::Skipped(format!("{error}; {advice}")).into()
        }
        Error::Shape(cause) => Rejection::Skipped(cause).into(),
        other => other.into(),
    }
}

pub(crate) struct Matrix<W> {
    double: Csr<f64>,
    /// Made when a case first needs it. Values beyond its range skip the case.
    single: OnceCell<Result<Csr<f32>, Rejection>>,
    rows: Range<usize>,
    workload: PhantomData<W>,
}

impl<W: OnMatrix> Matrix<W> {
    pub(crate) fn load(source: &Source, recipe: &Value) -> Result<Box<dyn LoadedInput>> {
        let loading: Loading = Loading::deserialize(recipe)?;
        let double: Csr<f64> = match loading {
            Loading::Rows(_) if W::SOLVES => source.load_for_solving()?,
            Loading::Rows(_) => source.load_for_timing()?,
            Loading::Revalued(_, values) => {
                values.apply(source.load_for_timing()?).with_context(|| source.text().to_owned())?
            }
        };
        let rows: Range<usize> = loading.rows().of(double.rows());
        double.view().row_range(rows.clone()).with_context(|| source.text().to_owned())?;
        Ok(Self::boxed(double, rows))
    }

    fn boxed(double: Csr<f64>, rows: Range<usize>) -> Box<dyn LoadedInput> {
        Box::new(Self { double, single: OnceCell::new(), rows, workload: PhantomData })
    }

    fn rows_of<'a, T: Scalar>(&self, whole: &'a Csr<T>) -> CsrView<'a, T> {
        whole.view().row_range(self.rows.clone()).expect("`load` checked the range")
    }
}

impl<W: OnMatrix> LoadedInput for Matrix<W> {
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
        Some(Self::boxed(double, 0..6))
    }

    /// This is where a case gets its element type.
    fn with_operands(&self, case: &Case<'_>, aim: Aim, visit: Visit<'_>) -> Result<()> {
        match case.task.text("precision").unwrap_or_default().parse()? {
            Precision::F64 => W::with_operands(case, self.rows_of(&self.double), aim, visit),
            Precision::F32 => {
                let single = self.single.get_or_init(|| {
                    self.double.cast().map_err(|error| Rejection::Skipped(error.to_string()))
                });
                W::with_operands(case, self.rows_of(single.as_ref().map_err(Rejection::clone)?), aim, visit)
            }
            other => bail!("no case can be in {other}"),
        }
    }
}
