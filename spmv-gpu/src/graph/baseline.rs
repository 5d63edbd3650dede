//! The rival `cusparse-rebuild`: sort whole keys, join repeats, split the keys, and call `cusparseXcoo2csr`.

use std::time::Duration;

use spmv_core::format::EdgeKeys;
use spmv_core::graph::{Algorithm, Edge};
use spmv_core::{KernelInfo, Parameter, Result};

use super::sorter::THREADS;
use super::storage::{Pattern, Status};
use super::{Kernel, Laps};
use crate::Executor;
use crate::cub::{Buffers, Cub};
use crate::device::{DevicePointer, DeviceSlice, Function, Image, Room, image, mirror};

const IMAGE: Image = image!("graph_baseline");
const ITEMS: usize = 4;
/// Whether Thrust sorts, and not CUB. By default, whichever is faster in a trial.
const THRUST: Parameter = Parameter::choice("thrust", &[0, 1]);
const TRIALS: usize = 3;

pub(super) fn rebuild(name: &'static str) -> Kernel {
    let summary: &str = "Sorts whole keys with Thrust or CUB, and calls cusparseXcoo2csr";
    Kernel::new(KernelInfo::new(name, summary).with_parameter(THRUST), false, start)
}

#[repr(C)]
struct Split {
    keys: DevicePointer<u64>,
    rows: DevicePointer<u32>,
    columns: DevicePointer<u32>,
    status: DevicePointer<u64>,
    count: u32,
    vertices: u32,
}

mirror!(Split { keys, rows, columns, status, count, vertices } for "graph_baseline": "");

/// A checked copy of the next rebuild's edges, which both libraries sort in place.
#[derive(Clone, Copy)]
struct Staged {
    buffers: Buffers,
    count: usize,
    /// The length of the second buffer.
    room: usize,
}

struct Baseline {
    check: Function,
    split: Function,
    rooms: [Room<u64>; 2],
    status: Status,
    cub: Cub,
    staged: Option<Staged>,
    /// By the number of bits in a count of edges: whether Thrust sorts that many.
    thrust_sorts: [Option<bool>; 33],
    pattern: Pattern,
    packing: EdgeKeys,
    executor: Executor,
}

fn start(info: &KernelInfo, packing: EdgeKeys, executor: &Executor) -> Result<Box<dyn Algorithm<Executor>>> {
    executor.cusparse()?;
    Ok(Box::new(Baseline {
        check: executor.function(&IMAGE, "check_edges")?,
        split: executor.function(&IMAGE, "split_keys")?,
        rooms: [Room::new(), Room::new()],
        status: Status::new(executor)?,
        cub: Cub::new(executor),
        staged: None,
        thrust_sorts: [info.setting(&THRUST).map(|thrust| thrust == 1); 33],
        pattern: Pattern::empty(packing.vertices(), executor)?,
        packing,
        executor: executor.clone(),
    }))
}

impl Baseline {
    fn thrust_sorts(&mut self, count: usize) -> &mut Option<bool> {
        &mut self.thrust_sorts[count.next_power_of_two().ilog2() as usize]
    }

    fn copy(&self, edges: &DeviceSlice<Edge>, staged: Staged) -> Result<()> {
        // SAFETY: the first buffer was sized for these edges.
        self.executor.copy(edges, unsafe {
            self.executor.slice_from_raw_mut(staged.buffers[0].as_raw(), staged.count)
        })
    }

    fn sort(&mut self, Staged { buffers, count, room }: Staged, with_thrust: bool) -> Result<Buffers> {
        // SAFETY: `stage` sized the buffers.
        unsafe {
            match with_thrust {
                true => self.cub.thrust_sort(buffers, count, room).map(|()| buffers),
                false => self.cub.sort(buffers, count, u64::BITS, None),
            }
        }
    }

    fn least_time(
        &mut self,
        edges: &DeviceSlice<Edge>,
        staged: Staged,
        with_thrust: bool,
    ) -> Result<Duration> {
        (0..TRIALS).try_fold(Duration::MAX, |least, _| {
            self.copy(edges, staged)?;
            Ok(least.min(self.executor.clone().time(|| self.sort(staged, with_thrust).map(drop))?))
        })
    }

    fn arguments(&self, keys: DevicePointer<u64>, count: usize) -> Split {
        let (rows, columns) = (DevicePointer::null(), DevicePointer::null());
        let vertices: u32 = self.packing.vertices() as u32;
        Split { keys, rows, columns, status: self.status.pointer(), count: count as u32, vertices }
    }
}

// SAFETY: the pattern is written only from sorted, distinct keys that have been checked.
unsafe impl Algorithm<Executor> for Baseline {
    fn stage(&mut self, edges: &DeviceSlice<Edge>) -> Result<()> {
        let count: usize = edges.len();
        self.staged = None;
        self.executor.admit(edges)?;
        self.status.cleared(&self.executor)?;
        // SAFETY: the kernel reads only the edges.
        unsafe {
            self.check.launch_for(count.div_ceil(ITEMS), THREADS, &self.arguments(edges.pointer(), count))
        }?;
        self.status.entries(self.packing, &self.executor)?;

        let (room, [keys, scratch]) = (self.cub.room_for_thrust(count)?, &mut self.rooms);
        let buffers: Buffers =
            [keys.at_least(count, &self.executor)?, scratch.at_least(room, &self.executor)?];
        let staged: Staged = Staged { buffers, count, room };
        if self.thrust_sorts(count).is_none() {
            let is_faster: bool =
                self.least_time(edges, staged, true)? < self.least_time(edges, staged, false)?;
            *self.thrust_sorts(count) = Some(is_faster);
        }
        self.copy(edges, staged).map(|()| self.staged = Some(staged))
    }

    fn rebuild(&mut self, edges: &DeviceSlice<Edge>, laps: &mut Laps) -> Result<()> {
        let Some(staged) = self.staged.take() else {
            return self.stage(edges).and_then(|()| self.rebuild(edges, laps));
        };
        let (count, executor): (usize, Executor) = (staged.count, self.executor.clone());
        if count == 0 {
            executor.fill(&mut self.pattern.offsets, 0)?;
            return self.pattern.write(0, &executor, |_, _| Ok(0));
        }
        let with_thrust: bool = *self.thrust_sorts(count) == Some(true);
        let [sorted, distinct]: Buffers = self.sort(staged, with_thrust)?;
        laps.end(if with_thrust { "sort (Thrust)" } else { "sort (CUB)" })?;
        // SAFETY: `stage` sized the buffers, and the status starts with the number of entries.
        unsafe { self.cub.unique([sorted, distinct], count, self.status.pointer()) }?;
        laps.end("join")?;
        let arguments: Split = self.arguments(distinct, count);
        self.pattern.write(count, &executor, |offsets, columns| {
            let split: Split = Split { rows: sorted.cast(), columns, ..arguments };
            // SAFETY: there is a row and a column for each key.
            unsafe { self.split.launch_for(count.div_ceil(ITEMS), THREADS, &split) }?;
            laps.end("split")?;
            let entries: usize = self.status.entries(self.packing, &executor)?;
            let _current = executor.enter()?;
            // SAFETY: there are that many rows, sorted and checked, and an offset for each vertex and one more.
            unsafe {
                executor.cusparse()?.compress_rows(split.rows, entries, self.packing.vertices(), offsets)
            }?;
            laps.end("coo2csr").map(|()| entries)
        })
    }

    fn pattern(&self) -> (&DeviceSlice<u32>, &DeviceSlice<u32>) {
        (&self.pattern.offsets, self.pattern.columns())
    }

    fn bytes(&self) -> usize {
        self.rooms.iter().map(Room::bytes).sum::<usize>() + self.cub.bytes() + self.pattern.bytes()
    }
}
