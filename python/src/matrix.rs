//! A matrix in one precision.

use pyo3::buffer::Element;
use pyo3::prelude::*;
use spmv_cpu::{CsrHandle, Scalar};

use crate::arrays::Array;
use crate::threads::Threads;

/// Evaluates an expression for whichever precision a value has.
macro_rules! either {
    ($value:expr, |$inner:pat_param| $body:expr) => {
        match $value {
            $crate::matrix::Either::Single($inner) => $body,
            $crate::matrix::Either::Double($inner) => $body,
        }
    };
}
pub(crate) use either;

pub(crate) enum Either<Single, Double> {
    Single(Single),
    Double(Double),
}

pub(crate) trait Number: Scalar + Element {}

impl<T: Scalar + Element> Number for T {}

/// It has its own copy of the arrays, so nothing that Python does later can reach the indices that were validated.
#[pyclass(frozen)]
pub(crate) struct Matrix(pub(crate) Either<CsrHandle<'static, f32>, CsrHandle<'static, f64>>);

#[pymethods]
impl Matrix {
    #[new]
    fn new(
        format: &str,
        shape: (usize, usize),
        indices: [Bound<'_, PyAny>; 2],
        values: &Bound<'_, PyAny>,
        threads: &Threads,
    ) -> PyResult<Self> {
        Ok(Self(match values.getattr("itemsize")?.extract::<usize>()? {
            4 => Either::Single(assemble(format, shape, &indices, values, threads)?),
            _ => Either::Double(assemble(format, shape, &indices, values, threads)?),
        }))
    }
}

/// The index arrays are the package's private, read-only copies, so they do not change while they are checked.
fn assemble<T: Number>(
    format: &str,
    shape: (usize, usize),
    [major, minor]: &[Bound<'_, PyAny>; 2],
    values: &Bound<'_, PyAny>,
    threads: &Threads,
) -> PyResult<CsrHandle<'static, T>> {
    let (py, values): (Python<'_>, Array<T>) = (values.py(), Array::new(values)?);
    let (major, minor): (Array<u32>, Array<u32>) = (Array::new(major)?, Array::new(minor)?);
    let (major, minor, values) = (major.elements(), minor.elements(), values.elements());
    threads.set_up(py, || match format {
        "coo" => CsrHandle::from_coordinates(shape, major, minor, values)?.into_owned(),
        _ => CsrHandle::from_lines(shape, format == "csr", major, minor, values)?.into_owned(),
    })
}
