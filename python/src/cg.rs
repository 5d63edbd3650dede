//! Conjugate gradients, with a way for Python to precondition and to interrupt them.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use spmv_cpu::cg::{self, Hooks, Outcome, Preconditioner, Settings};
use spmv_cpu::{CsrHandle, Error};

use crate::arrays::Array;
use crate::errors::raised;
use crate::matrix::{Matrix, Number, either};
use crate::threads::Threads;

/// How often a solve takes the GIL to look for Ctrl-C.
const LOOKING: Duration = Duration::from_millis(100);

/// The iterations, the residual, and if the solve failed, the name of the cause and the message.
type Ending = (usize, f64, Option<(String, String)>);

#[pyfunction]
pub(crate) fn solve(
    matrix: &Matrix,
    vectors: [Bound<'_, PyAny>; 2],
    preconditioner: (String, Option<Py<PyAny>>),
    limits: (Option<f64>, Option<usize>),
    threads: &Threads,
) -> PyResult<Ending> {
    let ((name, own), (tolerance, max_iterations)) = (preconditioner, limits);
    let settings: Settings = Settings::new(match name.as_str() {
        "none" => Preconditioner::None,
        "jacobi" => Preconditioner::Jacobi,
        "sgs" => Preconditioner::GaussSeidel,
        "ic0" => Preconditioner::IncompleteCholesky,
        _ => {
            return Err(PyValueError::new_err(format!(
                "unknown preconditioner {name:?}; use none, jacobi, sgs or ic0"
            )));
        }
    });
    let settings: Settings = tolerance.map_or(settings, |tolerance| settings.with_tolerance(tolerance));
    let settings: Settings = max_iterations.map_or(settings, |limit| settings.with_max_iterations(limit));
    either!(&matrix.0, |matrix| solve_in(matrix, &vectors, &settings, own.as_ref(), threads))
}

fn solve_in<T: Number>(
    matrix: &CsrHandle<'static, T>,
    [b, x]: &[Bound<'_, PyAny>; 2],
    settings: &Settings,
    own: Option<&Py<PyAny>>,
    threads: &Threads,
) -> PyResult<Ending> {
    let (py, b): (Python<'_>, Array<T>) = (b.py(), Array::new(b)?);
    let mut x: Array<T> = Array::output(x, &b)?;
    let (b, x): (&[T], &mut [T]) = (b.elements(), x.elements_mut());
    let mut solver = threads
        .set_up(py, || cg::kernel("cpu-cg-auto")?.prepare(matrix.view(), settings, &threads.executor))?;
    py.detach(|| {
        let (caught, mut looked): (Cell<Option<PyErr>>, Instant) = (Cell::new(None), Instant::now());
        let keep = |error: PyErr| {
            caught.set(Some(error));
            Error::Backend("Python raised an exception".into())
        };
        let mut hooks: Hooks<'_, [T]> = Hooks::default().with_watcher(|_| {
            if looked.elapsed() < LOOKING {
                return Ok(());
            }
            looked = Instant::now();
            Python::attach(|py| py.check_signals()).map_err(keep)
        });
        if let Some(own) = own {
            hooks = hooks.with_preconditioner(|r, z| {
                Python::attach(|py| precondition(own.bind(py), r, z)).map_err(keep)
            });
        }
        match solver.solve_with(b, x, hooks) {
            Ok(Outcome { iterations, residual }) => Ok((iterations, residual, None)),
            Err(error @ Error::NotSolved { cause, outcome }) => {
                Ok((outcome.iterations, outcome.residual, Some((format!("{cause:?}"), error.to_string()))))
            }
            Err(error) => Err(caught.take().unwrap_or_else(|| raised(error))),
        }
    })
}

/// Python gets a copy of r, which it may keep or change.
fn precondition<T: Number>(own: &Bound<'_, PyAny>, r: &[T], z: &mut [T]) -> PyResult<()> {
    let result: Array<T> = Array::new(&own.call1((PyByteArray::new(own.py(), bytemuck::cast_slice(r)),))?)?;
    if result.elements().len() != z.len() {
        let (found, wanted): (usize, usize) = (result.elements().len(), z.len());
        return Err(PyValueError::new_err(format!(
            "the preconditioner gave {found} elements, and must give {wanted}"
        )));
    }
    z.copy_from_slice(result.elements());
    Ok(())
}
