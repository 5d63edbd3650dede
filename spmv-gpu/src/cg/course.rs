//! The scalars of conjugate gradients, on the device. `course.cuh` has the decisions on them.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use spmv_core::{Result, Scalar};

use super::Cause;
use super::number::RawNumber;
use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Function, Image, image, mirror};

const IMAGE: Image = image!("course");
/// The iterations whose residuals it remembers.
pub(super) const HISTORY: usize = 64;

/// What a sum is to the course: `p' q`, `r' r`, or `r' z`.
pub(super) const CURVATURE: u32 = 1;
pub(super) const DESCENT: u32 = 2;
pub(super) const FIT: u32 = 4;

/// `Course` of `course.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    step: f64,
    pending: f64,
    turn: f64,
    fit: f64,
    goal: f64,
    least: f64,
    scale: f64,
    history: [f64; HISTORY],
    pub(super) iterations: usize,
    limit: usize,
    /// The iteration with the least residual.
    pub(super) least_at: usize,
    ending: usize,
}

mirror!(State { step, pending, turn, fit, goal, least, scale, history, iterations, limit, least_at, ending });

// SAFETY: its fields are numbers of eight bytes.
unsafe impl Zeroable for State {}
// SAFETY: as above, so it has no padding.
unsafe impl Pod for State {}

impl State {
    /// Before the next iteration. The vectors are `scale` times the caller's, and `goal` is for `r' r`.
    pub(super) fn new(iterations: usize, limit: usize, scale: f64, goal: f64) -> Self {
        let (fit, least): (f64, f64) = (f64::INFINITY, f64::INFINITY);
        Self { fit, goal, least, scale, iterations, limit, least_at: iterations, ..Self::zeroed() }
    }

    /// `r' r` after one of the latest iterations, counted from 1.
    pub(super) fn squared_after(&self, iteration: usize) -> f64 {
        self.history[(iteration - 1) % HISTORY]
    }

    /// `None` while it runs, and then why it has not reached its goal, if so.
    pub(super) fn ending(&self) -> Option<Option<Cause>> {
        use Cause::*;
        // As `Ending` in `course.cuh`.
        let endings = [None, Some(Limit), Some(Indefinite), Some(IndefinitePreconditioner), Some(Breakdown)];
        self.ending.checked_sub(1).map(|number| endings[number])
    }
}

/// `Beginning` of `course.cu`.
#[repr(C)]
struct Beginning {
    start: State,
    course: DevicePointer<State>,
}

mirror!(Beginning { start, course } for "course": "begin");

/// `Taking` of `course.cu`.
#[repr(C)]
struct Taking<T: Scalar> {
    course: DevicePointer<State>,
    numbers: DevicePointer<T>,
    events: u32,
}

mirror!(Taking<T> { course, numbers, events } for "course": "take_");

pub(super) struct Course {
    state: DeviceBuffer<State>,
    begin: Function,
    take: Function,
    executor: Executor,
}

impl Course {
    pub(super) fn new<T: Scalar>(executor: &Executor) -> Result<Self> {
        Ok(Self {
            state: executor.filled(1, 0)?,
            begin: executor.function(&IMAGE, "begin")?,
            take: executor.function_for::<T>(&IMAGE, "take")?,
            executor: executor.clone(),
        })
    }

    pub(super) fn begin(&mut self, start: State) -> Result<()> {
        // SAFETY: it writes the one state.
        unsafe { self.begin.launch((1, 1), 1, &Beginning { start, course: self.pointer() }) }
    }

    /// Has it take the sum in the first of five numbers, and set the others to minus the step, the pending step, the
    /// turn and 1.
    pub(super) fn take<T: Scalar>(&self, events: u32, numbers: &mut DeviceSlice<T>) -> Result<()> {
        let job: Taking<T> = Taking { course: self.pointer(), numbers: numbers[..5].pointer(), events };
        // SAFETY: there are that many.
        unsafe { self.take.launch((1, 1), 1, &job) }
    }

    /// Waits for the stream.
    pub(super) fn read(&self) -> Result<State> {
        Ok(self.executor.to_vec(&self.state)?[0])
    }

    pub(super) fn pointer(&self) -> DevicePointer<State> {
        self.state.pointer()
    }

    /// The step, the pending step and the turn.
    pub(super) fn factors(&self) -> [RawNumber; 3] {
        let field = |offset: usize| RawNumber::at(self.pointer().cast::<u8>().wrapping_add(offset).cast());
        [offset_of!(State, step), offset_of!(State, pending), offset_of!(State, turn)].map(field)
    }
}
