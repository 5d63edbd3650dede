//! Our errors as Python's.

use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, import_exception};
use spmv_cpu::Error;

import_exception!(spmv._errors, SingularError);

pub(crate) fn raised(error: Error) -> PyErr {
    let message: String = error.to_string();
    match error {
        Error::Singular { row, .. } => SingularError::new_err((message, row)),
        Error::TooLarge(_) => PyOverflowError::new_err(message),
        Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        Error::Backend(_) | Error::Unavailable(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
