//! The device, its memory and its launches, apart from any workload.

mod argument;
mod arrays;
mod buffer;
mod context;
mod csr;
mod csr_view;
mod dense;
mod driver;
mod event;
mod executor;
mod launch;
mod locked;
mod memory;
mod module;
mod pointer;
mod pool;
mod probe;
mod queue;
mod room;
mod slice;
mod status;
mod tidy;

#[cfg(test)]
pub(crate) use argument::check;
pub(crate) use argument::{Argument, mirror};
pub(crate) use arrays::CsrArrays;
pub use buffer::DeviceBuffer;
pub use csr::{DeviceCsr, IntoDeviceCsr};
pub use csr_view::DeviceCsrView;
pub use dense::{DeviceView, DeviceViewMut};
pub(crate) use event::Event;
pub use executor::Executor;
pub(crate) use launch::{Function, WARP};
pub use locked::PageLock;
pub(crate) use memory::{bytes_of, pointer_or_null};
pub(crate) use module::{Image, image};
pub(crate) use pointer::DevicePointer;
pub use probe::Probe;
pub(crate) use queue::Queue;
pub(crate) use room::Room;
pub use slice::DeviceSlice;

/// What the crate exports.
pub(crate) mod public {
    pub use super::{
        DeviceBuffer, DeviceCsr, DeviceCsrView, DeviceSlice, DeviceView, DeviceViewMut, Executor,
        IntoDeviceCsr,
    };
    #[doc(hidden)]
    pub use super::{PageLock, Probe};
}
