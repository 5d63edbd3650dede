//! The launches of `vectors.cu`.

use std::marker::PhantomData;

use spmv_core::{Error, MAX_SIZE, Result, Scalar};

use super::course::{Course, State};
use super::number::RawNumber;
use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, image, mirror};

const IMAGE: Image = image!("vectors");
const THREADS: usize = 256;
/// The elements that a thread loads at once.
const EACH: usize = 4;
const BLOCKS_PER_MULTIPROCESSOR: usize = 4;

/// `Target` of `vectors.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Target {
    sums: DevicePointer<f64>,
    course: DevicePointer<State>,
    events: u32,
}

mirror!(Target { sums, course, events });

impl Target {
    pub(super) fn sums(sums: DevicePointer<f64>) -> Self {
        Self { sums, course: DevicePointer::null(), events: 0 }
    }

    pub(super) fn course(course: &Course, events: u32) -> Self {
        Self { sums: DevicePointer::null(), course: course.pointer(), events }
    }
}

/// `Passing` of `vectors.cu`.
#[repr(C)]
struct Passing<T: Scalar> {
    target: Target,
    partials: DevicePointer<[f64; 2]>,
    arrivals: DevicePointer<u32>,
    factors: [RawNumber; 2],
    read: [DevicePointer<T>; 2],
    written: [DevicePointer<T>; 2],
    len: u32,
}

mirror!(Passing<T> { target, partials, arrivals, factors, read, written, len } for "vectors": "pass_");

/// A pass as [`Vectors`](super::Vectors) describes it, with its vectors.
pub(super) enum Pass<'a, T> {
    /// Without a second vector, the sum of the first.
    Dot(&'a DeviceSlice<T>, Option<&'a DeviceSlice<T>>, Target),
    Descend {
        step: RawNumber,
        q: &'a DeviceSlice<T>,
        r: &'a mut DeviceSlice<T>,
        weights: Weights<'a, T>,
        to: Target,
    },
    Advance {
        x: (RawNumber, &'a mut DeviceSlice<T>),
        p: (RawNumber, &'a mut DeviceSlice<T>),
        z: &'a DeviceSlice<T>,
        weights: Weights<'a, T>,
    },
    Scale(RawNumber, &'a DeviceSlice<T>, &'a mut DeviceSlice<T>),
    /// Sets each element of the last vector to the product of the others'.
    Weigh(&'a DeviceSlice<T>, &'a DeviceSlice<T>, &'a mut DeviceSlice<T>),
    /// Raises the sum to the largest magnitude, or to NaN.
    Largest(&'a DeviceSlice<T>, DevicePointer<f64>),
}

pub(super) type Weights<'a, T> = Option<&'a DeviceSlice<T>>;

pub(super) struct Passes<T> {
    /// By the numbers in [`run`](Self::run).
    functions: Vec<Function>,
    partials: DeviceBuffer<[f64; 2]>,
    arrivals: DeviceBuffer<u32>,
    pub(super) executor: Executor,
    element: PhantomData<T>,
}

impl<T: Scalar> Passes<T> {
    pub(super) fn new(executor: &Executor) -> Result<Self> {
        let function =
            |name: &str| executor.function_for::<T>(&IMAGE, &format!("pass_{name}"))?.overlapping();
        Ok(Self {
            functions: ["dot", "descend", "advance", "scale", "largest"]
                .into_iter()
                .map(function)
                .collect::<Result<_>>()?,
            partials: executor.allocate(BLOCKS_PER_MULTIPROCESSOR * executor.multiprocessors()?)?,
            arrivals: executor.filled(1, 0)?,
            executor: executor.clone(),
            element: PhantomData,
        })
    }

    /// Puts it on the stream.
    ///
    /// # Safety
    /// Its numbers and its target are in the executor's memory, and that has room for the pass's sums.
    pub(super) unsafe fn run(&mut self, pass: Pass<'_, T>) -> Result<()> {
        let (one, nowhere): (RawNumber, Target) =
            (RawNumber::fixed(1.0), Target::sums(DevicePointer::null()));
        let (which, target, factors, first, others): (usize, _, _, _, [Weights<'_, T>; 3]) = match pass {
            Pass::Dot(x, y, to) => (0, to, [one; 2], x, [y, None, None]),
            Pass::Descend { step, q, r, weights, to } => (1, to, [step, one], q, [weights, Some(r), None]),
            Pass::Advance { x, p, z, weights } => {
                (2, nowhere, [x.0, p.0], z, [weights, Some(x.1), Some(p.1)])
            }
            Pass::Scale(factor, x, y) => (3, nowhere, [factor, one], x, [None, Some(y), None]),
            Pass::Weigh(weights, x, y) => (3, nowhere, [one; 2], x, [Some(weights), Some(y), None]),
            Pass::Largest(x, sum) => (4, Target::sums(sum), [one; 2], x, [None; 3]),
        };
        let len: usize = first.len();
        for vector in others.into_iter().flatten().chain([first]) {
            self.executor.admit(vector)?;
            if vector.len() != len || len > MAX_SIZE {
                let cause: &str = "must have the same number, of at most 2^31 - 1";
                return Err(Error::Shape(format!(
                    "two vectors have {len} and {} elements, and {cause}",
                    vector.len()
                )));
            }
        }
        let [second, written @ ..] =
            others.map(|vector| vector.map_or(DevicePointer::null(), DeviceSlice::pointer));
        let job: Passing<T> = Passing {
            target,
            partials: self.partials.pointer(),
            arrivals: self.arrivals.pointer(),
            factors,
            read: [first.pointer(), second],
            written,
            len: len as u32,
        };
        let blocks: usize = len.div_ceil(THREADS * EACH).clamp(1, self.partials.len());
        // SAFETY: the vectors have that length, each block has a partial sum, and the caller vouches for the rest.
        unsafe { self.functions[which].launch((blocks, 1), THREADS, &job) }
    }
}
