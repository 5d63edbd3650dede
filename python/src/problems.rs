//! Python's tuples as the library's problems and settings, for either backend.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use spmv_core::cg::{Preconditioner, Settings};
use spmv_core::triangular::{self, Triangle};
use spmv_core::{Layout, product};

/// The columns of the operands, and whether X and Y are in Fortran's order.
pub(crate) type Operands = (usize, bool, bool);
/// Whether a solve is transposed, with the lower triangle, and with a unit diagonal.
pub(crate) type Form = (bool, bool, bool);
/// The tolerance and the most iterations.
pub(crate) type Limits = (Option<f64>, Option<usize>);

pub(crate) fn product(calls: usize, transposed: bool, (k, x, y): Operands) -> product::Problem {
    product::Problem::new(k)
        .with_layouts(layout(x), layout(y))
        .with_transpose(transposed)
        .with_expected_calls(calls)
}

pub(crate) fn triangular(
    calls: usize,
    (transposed, lower, unit): Form,
    (k, x, y): Operands,
) -> triangular::Problem {
    triangular::Problem::new(if lower { Triangle::Lower } else { Triangle::Upper })
        .with_unit_diagonal(unit)
        .with_transpose(transposed)
        .with_columns(k, layout(x), layout(y))
        .with_expected_calls(calls)
}

fn layout(is_by_columns: bool) -> Layout {
    if is_by_columns { Layout::ColumnMajor } else { Layout::RowMajor }
}

pub(crate) fn settings(preconditioner: &str, (tolerance, max_iterations): Limits) -> PyResult<Settings> {
    let settings: Settings = Settings::new(match preconditioner {
        "none" => Preconditioner::None,
        "jacobi" => Preconditioner::Jacobi,
        "sgs" => Preconditioner::GaussSeidel,
        "ic0" => Preconditioner::IncompleteCholesky,
        name => {
            return Err(PyValueError::new_err(format!(
                "unknown preconditioner {name:?}; use none, jacobi, sgs or ic0"
            )));
        }
    });
    let settings: Settings = tolerance.map_or(settings, |tolerance| settings.with_tolerance(tolerance));
    Ok(max_iterations.map_or(settings, |limit| settings.with_max_iterations(limit)))
}
