//! Conjugate gradients, with a way for Python to precondition and to interrupt them.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use spmv_core::cg::Solver;
use spmv_core::{Backend, Scalar};
use spmv_cpu::cg::{self, Hooks, Outcome, Settings};
use spmv_cpu::{CsrHandle, Error};

use crate::arrays::Array;
use crate::errors::raised;
use crate::matrix::{Matrix, Number, either};
use crate::problems::{self, Limits};
use crate::threads::Threads;

/// How often a solve takes the GIL to look for Ctrl-C.
const LOOKING: Duration = Duration::from_millis(100);

/// The iterations, the residual, and if the solve failed, the name of the cause and the message.
pub(crate) type Ending = (usize, f64, Option<(String, String)>);

#[pyfunction]
pub(crate) fn solve(
    matrix: &Matrix,
    vectors: [Bound<'_, PyAny>; 2],
    preconditioner: (String, Option<Py<PyAny>>),
    limits: Limits,
    threads: &Threads,
) -> PyResult<Ending> {
    let (settings, own): (Settings, Option<Py<PyAny>>) =
        (problems::settings(&preconditioner.0, limits)?, preconditioner.1);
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
    let own = own.map(|own| |r: &[T], z: &mut [T]| Python::attach(|py| precondition(own.bind(py), r, z)));
    py.detach(|| run(&mut solver, b, x, own))
}

/// Solves without the GIL, until Python raises an exception or is interrupted.
pub(crate) fn run<B: Backend, T: Scalar>(
    solver: &mut Solver<'_, B, T>,
    b: &B::Slice<T>,
    x: &mut B::Slice<T>,
    own: Option<impl FnMut(&B::Slice<T>, &mut B::Slice<T>) -> PyResult<()>>,
) -> PyResult<Ending> {
    let (caught, mut looked): (Cell<Option<PyErr>>, Instant) = (Cell::new(None), Instant::now());
    let keep = |error: PyErr| {
        caught.set(Some(error));
        Error::Backend("Python raised an exception".into())
    };
    let mut hooks: Hooks<'_, B::Slice<T>> = Hooks::default().with_watcher(|_| {
        if looked.elapsed() < LOOKING {
            return Ok(());
        }
        looked = Instant::now();
        Python::attach(|py| py.check_signals()).map_err(keep)
    });
    if let Some(mut own) = own {
        hooks = hooks.with_preconditioner(move |r, z| own(r, z).map_err(keep));
    }
    match solver.solve_with(b, x, hooks) {
        Ok(Outcome { iterations, residual }) => Ok((iterations, residual, None)),
        Err(error @ Error::NotSolved { cause, outcome }) => {
            Ok((outcome.iterations, outcome.residual, Some((format!("{cause:?}"), error.to_string()))))
        }
        Err(error) => Err(caught.take().unwrap_or_else(|| raised(error))),
    }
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
