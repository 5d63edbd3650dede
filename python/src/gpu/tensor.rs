//! Another library's arrays on the GPU, through DLPack. The layouts are those of `dlpack.h`.

use std::ffi::c_void;
use std::ops::Range;
use std::slice;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use spmv_core::backend::Element;
use spmv_core::{DenseShape, Layout};
use spmv_gpu::DeviceSlice;

use super::Gpu;

/// CUDA's own memory, and its managed memory.
const DEVICES: [i32; 2] = [2, 13];
pub(super) const INTEGER: u8 = 0;
pub(super) const FLOAT: u8 = 2;

/// `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct Raw {
    data: *mut c_void,
    device_type: i32,
    device: u32,
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// An array of one or two dimensions, without gaps. The capsule is only borrowed, and keeps the memory allocated.
pub(super) struct Tensor<'a, E> {
    pub(super) elements: &'a DeviceSlice<E>,
    pub(super) shape: DenseShape,
    gpu: &'a Gpu,
}

fn raw<'a>(capsule: &'a Bound<'_, PyCapsule>) -> PyResult<&'a Raw> {
    // SAFETY: a capsule with that name holds a `DLManagedTensor` for as long as it lives.
    Ok(unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast().as_ref() })
}

pub(super) fn bits_of(capsule: &Bound<'_, PyCapsule>) -> PyResult<u8> {
    raw(capsule).map(|raw| raw.bits)
}

impl<'a, E: Element> Tensor<'a, E> {
    /// `code` is DLPack's for the kind of element.
    pub(super) fn new(capsule: &'a Bound<'_, PyCapsule>, code: u8, gpu: &'a Gpu) -> PyResult<Self> {
        let raw: &Raw = raw(capsule)?;
        if !DEVICES.contains(&raw.device_type) || raw.device != gpu.ordinal {
            return Err(PyValueError::new_err(format!(
                "an array must be on the matrix's GPU, number {}",
                gpu.ordinal
            )));
        }
        let address: u64 = raw.data.addr() as u64 + raw.byte_offset;
        let is_typed: bool = (raw.code, raw.bits.into(), raw.lanes) == (code, 8 * size_of::<E>(), 1);
        let Some(shape) = shape_of(raw).filter(|_| is_typed && address.is_multiple_of(size_of::<E>() as u64))
        else {
            return Err(PyValueError::new_err(
                "an array must have the plan's dtype, one or two dimensions, and no gaps",
            ));
        };
        if address == 0 && shape.span() > 0 {
            return Err(PyValueError::new_err("an array has no memory for its elements"));
        }
        // SAFETY: the capsule keeps that many aligned elements on this device. Its library frees and writes them in the
        // order of the caller's stream, which the package passes on or waits for.
        Ok(Self { elements: unsafe { gpu.executor.slice_from_raw(address, shape.span()) }, shape, gpu })
    }

    /// The elements, to write them while `input` is read.
    pub(super) fn into_output(self, input: &Self) -> PyResult<&'a mut DeviceSlice<E>> {
        let (own, other): (Range<u64>, Range<u64>) = (self.addresses(), input.addresses());
        if own.start.max(other.start) < own.end.min(other.end) {
            return Err(PyValueError::new_err("the result must be apart from the input"));
        }
        // SAFETY: as in `new`, and this gives up the shared slice.
        Ok(unsafe { self.gpu.executor.slice_from_raw_mut(own.start, self.elements.len()) })
    }

    fn addresses(&self) -> Range<u64> {
        self.elements.address()..self.elements.address() + (self.elements.len() * size_of::<E>()) as u64
    }
}

fn shape_of(raw: &Raw) -> Option<DenseShape> {
    let count: usize = usize::try_from(raw.dimensions).ok().filter(|count| (1..=2).contains(count))?;
    // SAFETY: each array has a number for each dimension, but the strides may be null.
    let (sizes, strides): (&[i64], Option<&[i64]>) = unsafe {
        (
            slice::from_raw_parts(raw.shape, count),
            (!raw.strides.is_null()).then(|| slice::from_raw_parts(raw.strides, count)),
        )
    };
    let (rows, cols): (usize, usize) =
        (sizes[0].try_into().ok()?, sizes.get(1).copied().unwrap_or(1).try_into().ok()?);
    let fits = |shape: &DenseShape| {
        let steps =
            strides.into_iter().flatten().zip([(rows, shape.row_step()), (cols, shape.column_step())]);
        shape.span() == 0
            || steps.into_iter().all(|(&stride, (size, step))| size == 1 || stride == step as i64)
    };
    [Layout::RowMajor, Layout::ColumnMajor]
        .map(|layout| DenseShape::new(rows, cols, layout))
        .into_iter()
        .find(fits)
}
