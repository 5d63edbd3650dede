//! Device buffers that are kept from call to call.

use spmv_core::Result;
use spmv_core::format::{EdgeKeys, with_headroom};

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, bytes_of};

pub(super) struct Pattern {
    pub(super) offsets: DeviceBuffer<u32>,
    pub(super) entries: usize,
    room: DeviceBuffer<u32>,
}

impl Pattern {
    pub(super) fn empty(vertices: usize, executor: &Executor) -> Result<Self> {
        Ok(Self { offsets: executor.filled(vertices + 1, 0)?, entries: 0, room: executor.allocate(0)? })
    }

    pub(super) fn columns(&self) -> &DeviceSlice<u32> {
        &self.room[..self.entries]
    }

    /// Has `write` fill the offsets and up to `most` columns, and say how many. If it fails, it must have written
    /// neither, and the pattern is then as it was.
    pub(super) fn write(
        &mut self,
        most: usize,
        executor: &Executor,
        write: impl FnOnce(DevicePointer<u32>, DevicePointer<u32>) -> Result<usize>,
    ) -> Result<()> {
        let grown: Option<DeviceBuffer<u32>> =
            (self.room.len() < most).then(|| executor.allocate(with_headroom(most))).transpose()?;
        self.entries = write(self.offsets.pointer(), grown.as_ref().unwrap_or(&self.room).pointer())?;
        if let Some(grown) = grown {
            self.room = grown;
        }
        Ok(())
    }

    /// Frees columns that are no longer needed, if there is no room for `most` among them.
    pub(super) fn forget_unless_room(&mut self, most: usize, executor: &Executor) -> Result<()> {
        if self.room.len() < most {
            (self.entries, self.room) = (0, executor.allocate(0)?);
        }
        Ok(())
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.offsets) + bytes_of(&self.room)
    }
}

/// What a call's launches tell each other and the host. `Status` in `graph.cuh` names its words.
pub(super) struct Status(DeviceBuffer<u64>);

impl Status {
    const WORDS: usize = 4;

    pub(super) fn new(executor: &Executor) -> Result<Self> {
        executor.allocate(Self::WORDS).map(Self)
    }

    pub(super) fn cleared(&mut self, executor: &Executor) -> Result<DevicePointer<u64>> {
        executor.fill(&mut self.0, 0).map(|()| self.pointer())
    }

    pub(super) fn pointer(&self) -> DevicePointer<u64> {
        self.0.pointer()
    }

    /// Waits for the number of entries, or for an edge that is outside the graph.
    pub(super) fn entries(&self, packing: EdgeKeys, executor: &Executor) -> Result<usize> {
        let mut words: [u64; Self::WORDS] = [0; Self::WORDS];
        executor.download(&self.0, &mut words)?;
        match words {
            [entries, 0, ..] => Ok(entries as usize),
            [_, _, stray, _] => Err(packing.stray(stray)),
        }
    }
}
