//! What plans, choosers and graphs need of a device. Each backend's `Executor` implements it.

use std::ffi::c_void;
use std::fmt::Debug;
use std::ops::DerefMut;
use std::time::Duration;

use crate::{DenseShape, KernelInfo, Operation, Refresh, Result, Scalar};

/// Plain data, which can be copied to and from any device.
pub trait Element: bytemuck::Pod + Debug + Send + Sync {}

impl<E: bytemuck::Pod + Debug + Send + Sync> Element for E {}

/// What a kernel prepares from. The problem suits the matrix.
#[derive(Debug)]
pub struct Setup<'a, M, B, P> {
    /// The matrix.
    pub matrix: M,
    /// What is to be computed.
    pub problem: &'a P,
    /// The kernel's own entry, with the parameters that its id set.
    pub info: &'a KernelInfo,
    /// Where the calls will run.
    pub executor: &'a B,
}

// Deriving these would ask the same of the executor.
impl<M: Copy, B, P> Copy for Setup<'_, M, B, P> {}

impl<M: Copy, B, P> Clone for Setup<'_, M, B, P> {
    fn clone(&self) -> Self {
        *self
    }
}

/// One call. The operands have been checked against the problem.
#[derive(Debug)]
pub struct Call<'a, M, B, T, X, Y> {
    /// The matrix of the [`Setup`], at the same addresses; but see [`Refresh::ReadsMatrix`].
    pub matrix: M,
    /// Where it runs.
    pub executor: &'a B,
    /// The factor of the result.
    pub alpha: T,
    /// The operand X.
    pub x: X,
    /// The factor of Y.
    pub beta: T,
    /// The operand Y.
    pub y: Y,
}

/// The [`Setup`] of the backend `B`.
pub type SetupOn<'a, B, T, P> = Setup<'a, <B as Memory>::Csr<'a, T>, B, P>;

/// What a prepared kernel tells of itself.
#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    /// The memory that it holds.
    pub bytes: usize,
    /// The slots of its format that hold no entry.
    pub padding: usize,
    /// The kernel that does the work, if this one only chose it.
    pub choice: Option<&'a KernelInfo>,
    /// For a rival, the time that its own work took in its preparation or its last refresh.
    pub charged: Option<Duration>,
}

/// The pattern of a matrix's transpose.
#[derive(Debug)]
pub struct Transposition<I> {
    /// The row offsets, from 0.
    pub offsets: I,
    /// The column of each entry.
    pub columns: I,
    /// Where each entry is in the original.
    pub sources: I,
}

/// A device's buffers, views and copies.
///
/// # Safety
/// Kernels index without checks, so each function must do as it says, and every `Csr` must be a valid matrix.
pub unsafe trait Memory: Clone + Debug + Send + Sync + 'static {
    /// Elements on the device.
    type Slice<E: Element>: ?Sized + Sync + 'static;
    /// An allocation on the device.
    type Buffer<E: Element>: DerefMut<Target = Self::Slice<E>> + Send + Sync + 'static;
    /// A borrowed sparse matrix.
    type Csr<'a, T: Scalar>: Copy + Send + Sync;
    /// A sparse matrix that is borrowed for `'a`, or shared.
    type CsrHandle<'a, T: Scalar>: Send + Sync + 'a;
    /// A borrowed dense matrix.
    type View<'a, T: Scalar>: Copy + Send;
    /// A mutably borrowed dense matrix.
    type ViewMut<'a, T: Scalar>: Send;

    /// The number of elements.
    fn len<E: Element>(slice: &Self::Slice<E>) -> usize;

    /// A buffer in which every byte is `byte`.
    fn filled<E: Element>(&self, len: usize, byte: u8) -> Result<Self::Buffer<E>>;

    /// A copy of the host's `elements`.
    fn upload<E: Element>(&self, elements: &[E]) -> Result<Self::Buffer<E>>;

    /// Waits for the device, and copies `from` over `to`, which must have the same length.
    fn download<E: Element>(&self, from: &Self::Slice<E>, to: &mut [E]) -> Result<()>;

    /// Copies `from` over `to`, which must have the same length.
    fn copy<E: Element>(&self, from: &Self::Slice<E>, to: &mut Self::Slice<E>) -> Result<()>;

    /// Sets `to[i] = from[sources[i]]`.
    ///
    /// # Safety
    /// `to` is as long as `sources`, which are all below the length of `from`.
    unsafe fn gather<T: Scalar>(
        &self,
        from: &Self::Slice<T>,
        sources: &Self::Slice<u32>,
        to: &mut Self::Slice<T>,
    ) -> Result<()>;

    /// Views the start of `elements` as `shape`.
    fn view<T: Scalar>(elements: &Self::Slice<T>, shape: DenseShape) -> Result<Self::View<'_, T>>;

    /// Views the start of `elements` as `shape`, to change them.
    fn view_mut<T: Scalar>(elements: &mut Self::Slice<T>, shape: DenseShape) -> Result<Self::ViewMut<'_, T>>;

    /// The shapes of two operands.
    fn shapes<T: Scalar>(x: &Self::View<'_, T>, y: &Self::ViewMut<'_, T>) -> (DenseShape, DenseShape);

    /// Tells operands the shapes that a plan wants, in case they can take any layout.
    fn want<T: Scalar>(_: &mut Self::View<'_, T>, _: &mut Self::ViewMut<'_, T>, _: (DenseShape, DenseShape)) {
    }

    /// The caller's `values` in the order of the matrix that the handle holds, if the caller's own is another.
    fn reorder<T: Scalar>(
        _handle: &Self::CsrHandle<'_, T>,
        _values: &Self::Slice<T>,
    ) -> Result<Option<Self::Buffer<T>>> {
        Ok(None)
    }

    /// The matrix that a handle holds. Its arrays stay where they are when the handle moves.
    fn held<'s, T: Scalar>(handle: &'s Self::CsrHandle<'_, T>) -> Self::Csr<'s, T>;

    /// The matrix of these arrays.
    ///
    /// # Safety
    /// They would pass [`CsrView::new`](crate::CsrView::new), and the offsets start at 0.
    unsafe fn csr<'a, T: Scalar>(
        &'a self,
        cols: usize,
        offsets: &'a Self::Slice<u32>,
        columns: &'a Self::Slice<u32>,
        values: &'a Self::Slice<T>,
    ) -> Self::Csr<'a, T>;

    /// A matrix's rows and columns.
    fn size<T: Scalar>(matrix: Self::Csr<'_, T>) -> (usize, usize);

    /// A matrix's values.
    fn values<'a, T: Scalar>(matrix: Self::Csr<'a, T>) -> &'a Self::Slice<T>;

    /// The same pattern with other values, or an error if there is not one for each entry.
    fn with_values<'s, 'a: 's, T: Scalar>(
        matrix: Self::Csr<'a, T>,
        values: &'s Self::Slice<T>,
    ) -> Result<Self::Csr<'s, T>>;

    /// The pattern of a matrix's transpose.
    fn transpose<T: Scalar>(&self, matrix: Self::Csr<'_, T>) -> Result<Transposition<Self::Buffer<u32>>>;
}

/// A device that runs kernels. It serves the workspace's own backends, and may change in any release.
pub trait Backend: Memory {
    /// A prepared kernel: the backend's own `dyn Algorithm`.
    type Algorithm<T: Scalar, P: Operation>: ?Sized + Send + 'static;
    /// A point in the device's work.
    type Mark: Send;
    /// What keeps a plan's calls in order on the device.
    type Queue: Queue<Self>;

    /// Work that is shorter than this is lost in the cost of timing it.
    const CLOCK_GRAIN: Duration;

    /// Runs `work`, which prepares or calls a kernel.
    fn enter<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        work()
    }

    /// Refuses a matrix that lies where this executor cannot use it.
    fn check_matrix<T: Scalar>(&self, _matrix: Self::Csr<'_, T>) -> Result<()> {
        Ok(())
    }

    /// Waits until the device has done all that it was given.
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// Notes how far the device's work has come.
    fn mark(&self) -> Result<Self::Mark>;

    /// The time between two marks. Waits for the second.
    fn between(&self, start: &Self::Mark, end: &Self::Mark) -> Result<Duration>;

    /// The time that the device takes for `work`.
    fn time(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<Duration>;

    /// Passes a call on to a prepared kernel.
    #[expect(clippy::type_complexity, reason = "an alias would tie the operands' lifetimes together")]
    fn apply<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        call: Call<'_, Self::Csr<'_, T>, Self, T, Self::View<'_, T>, Self::ViewMut<'_, T>>,
    ) -> Result<()>;

    /// Offers a prepared kernel new values.
    fn refresh<T: Scalar, P: Operation>(
        algorithm: &mut Self::Algorithm<T, P>,
        setup: Setup<'_, Self::Csr<'_, T>, Self, P>,
    ) -> Result<Refresh>;

    /// Asks a prepared kernel about itself.
    fn facts<T: Scalar, P: Operation>(algorithm: &Self::Algorithm<T, P>) -> Facts<'_>;
}

/// Knows where a plan's latest work is. It is dropped before the plan's memory, and waits for that work.
pub trait Queue<B>: Send {
    /// For a plan whose kernel has just been prepared on `executor`.
    fn new(executor: &B, kernel: &KernelInfo) -> Self;

    /// Puts what the executor does from now on after the plan's latest work.
    fn resume(&mut self) -> Result<()>;
}

/// For a backend whose calls are done when they return.
impl<B> Queue<B> for () {
    fn new(_: &B, _: &KernelInfo) -> Self {}

    fn resume(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A backend whose calls go on streams. Its plans also have [`apply_on`](crate::Plan::apply_on) and
/// [`permutation`](crate::Plan::permutation).
pub trait Accelerator: Backend {
    /// Takes vectors to and from the order that a plan works in.
    type Permutation<T: Scalar>;

    /// Puts `work` in the order of `stream`, and after the plan's latest work.
    ///
    /// # Safety
    /// The stream is live, and in the executor's context, which has been entered.
    unsafe fn on_stream(
        queue: &mut Self::Queue,
        stream: *mut c_void,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()>;

    /// The order of a prepared kernel's vectors, unless that is the caller's.
    fn permutation<T: Scalar, P: Operation>(
        algorithm: &Self::Algorithm<T, P>,
    ) -> Option<Self::Permutation<T>>;
}
