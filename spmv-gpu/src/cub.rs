//! CUB and Thrust, through `shim/cub.cu` and the CUDA runtime, which works in whatever context is current.

use std::ffi::c_int;
use std::mem;

use cust::sys::CUstream;
use spmv_core::{Error, Result};

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, DeviceSlice, Room};

/// An address on the device.
type Address = u64;
/// The keys, and as much room again.
pub(crate) type Buffers = [DevicePointer<u64>; 2];

unsafe extern "C" {
    fn spmv_cub_sort(
        scratch: Address,
        bytes: *mut usize,
        buffers: *mut Buffers,
        count: u32,
        bits: c_int,
        stream: CUstream,
    ) -> c_int;
    fn spmv_cub_sort_split(
        scratch: Address,
        bytes: *mut usize,
        buffers: *mut Buffers,
        count: u32,
        bits: c_int,
        high_at: u32,
        stream: CUstream,
    ) -> c_int;
    fn spmv_cub_sort_pairs(
        scratch: Address,
        bytes: *mut usize,
        buffers: *mut [DevicePointer<u32>; 4],
        count: u32,
        bits: c_int,
        stream: CUstream,
    ) -> c_int;
    fn spmv_cub_unique(
        scratch: Address,
        bytes: *mut usize,
        keys: Address,
        distinct: Address,
        kept: Address,
        count: u32,
        stream: CUstream,
    ) -> c_int;
    fn spmv_cub_exclusive_sum(
        scratch: Address,
        bytes: *mut usize,
        terms: Address,
        count: u32,
        stream: CUstream,
    ) -> c_int;
    fn spmv_thrust_sort(scratch: Address, bytes: usize, keys: Address, count: u32, stream: CUstream)
    -> c_int;
}

/// The bits of the keys that are below `count`.
pub(crate) fn bits_below(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

/// Puts the algorithms on an executor's stream, and keeps their scratch memory. Counts are at most 2^31.
pub(crate) struct Cub {
    scratch: Room<u8>,
    executor: Executor,
}

impl Cub {
    pub(crate) fn new(executor: &Executor) -> Self {
        Self { scratch: Room::new(), executor: executor.clone() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.scratch.bytes()
    }

    /// Sorts on the low `bits`, and returns the buffers with the sorted one first. With `high_at`, a buffer starts with
    /// the keys' low 32 bits, and has their next 16 from that word on.
    ///
    /// # Safety
    /// Each buffer has `count` keys in that form.
    pub(crate) unsafe fn sort(
        &mut self,
        mut buffers: Buffers,
        count: usize,
        bits: u32,
        high_at: Option<usize>,
    ) -> Result<Buffers> {
        let (count, bits): (u32, c_int) = (count as u32, bits as c_int);
        if count > 0 {
            // SAFETY: the caller's condition, and `run` gives the scratch that CUB asks for.
            self.run("sort", |scratch, bytes, stream| unsafe {
                match high_at {
                    Some(word) => {
                        spmv_cub_sort_split(scratch, bytes, &mut buffers, count, bits, word as u32, stream)
                    }
                    None => spmv_cub_sort(scratch, bytes, &mut buffers, count, bits, stream),
                }
            })?;
        }
        Ok(buffers)
    }

    /// Copies the distinct keys of the first buffer to the second, and writes their number to `kept`.
    ///
    /// # Safety
    /// Each buffer has `count` keys, and `kept` is valid.
    pub(crate) unsafe fn unique(
        &mut self,
        buffers: Buffers,
        count: usize,
        kept: DevicePointer<u64>,
    ) -> Result<()> {
        let [keys, distinct]: [Address; 2] = buffers.map(|buffer| buffer.as_raw());
        // SAFETY: as in `sort`.
        self.run("join repeats", |scratch, bytes, stream| unsafe {
            spmv_cub_unique(scratch, bytes, keys, distinct, kept.as_raw(), count as u32, stream)
        })
    }

    /// Replaces each term by the sum of those before it.
    ///
    /// # Safety
    /// There are `count` terms.
    pub(crate) unsafe fn exclusive_sum(&mut self, terms: DevicePointer<i32>, count: usize) -> Result<()> {
        // SAFETY: as in `sort`.
        self.run("scan", |scratch, bytes, stream| unsafe {
            spmv_cub_exclusive_sum(scratch, bytes, terms.as_raw(), count as u32, stream)
        })
    }

    /// The same for counts whose total is at most 2^31 - 1.
    pub(crate) fn accumulate(&mut self, counts: &mut DeviceSlice<u32>) -> Result<()> {
        // SAFETY: there are that many.
        unsafe { self.exclusive_sum(counts.pointer().cast(), counts.len()) }
    }

    /// The same, and waits for the last sum, which leaves out the last count.
    pub(crate) fn accumulate_to_total(&mut self, counts: &mut DeviceSlice<u32>) -> Result<usize> {
        self.accumulate(counts)?;
        Ok(self.executor.to_vec(&counts[counts.len() - 1..])?[0] as usize)
    }

    /// Sorts both by the keys' low `bits`. Equal keys keep their order.
    pub(crate) fn sort_pairs(
        &mut self,
        keys: &mut DeviceBuffer<u32>,
        values: &mut DeviceBuffer<u32>,
        bits: u32,
    ) -> Result<()> {
        assert_eq!(keys.len(), values.len());
        if keys.is_empty() || bits == 0 {
            return Ok(());
        }
        let (mut spare_keys, mut spare_values) =
            (self.executor.allocate(keys.len())?, self.executor.allocate(keys.len())?);
        let mut buffers = [&*keys, &spare_keys, &*values, &spare_values].map(|buffer| buffer.pointer());
        // SAFETY: the four buffers have that length, and `run` gives the scratch that CUB asks for.
        self.run("sort", |scratch, bytes, stream| unsafe {
            spmv_cub_sort_pairs(scratch, bytes, &mut buffers, keys.len() as u32, bits as c_int, stream)
        })?;
        if buffers[0].as_raw() != keys.address() {
            mem::swap(keys, &mut spare_keys);
            mem::swap(values, &mut spare_values);
        }
        Ok(())
    }

    /// The keys of scratch memory that [`thrust_sort`](Self::thrust_sort) needs.
    pub(crate) fn room_for_thrust(&self, count: usize) -> Result<usize> {
        let (mut bytes, mut buffers): (usize, Buffers) = (0, [DevicePointer::null(); 2]);
        // SAFETY: without scratch, the call touches no device memory.
        self.call("size a sort", |stream| unsafe {
            spmv_cub_sort(0, &mut bytes, &mut buffers, count as u32, 64, stream)
        })?;
        // Thrust's own call of CUB has wider counts, and aligns its two parts.
        Ok(count + 2 * bytes / size_of::<u64>() + 1024)
    }

    /// Sorts the first buffer in place.
    ///
    /// # Safety
    /// That has `count` keys, and the second has `room`.
    pub(crate) unsafe fn thrust_sort(
        &self,
        [keys, scratch]: Buffers,
        count: usize,
        room: usize,
    ) -> Result<()> {
        // SAFETY: the caller's conditions.
        self.call("sort with Thrust", |stream| unsafe {
            spmv_thrust_sort(scratch.as_raw(), room * size_of::<u64>(), keys.as_raw(), count as u32, stream)
        })
    }

    fn run(
        &mut self,
        action: &str,
        mut call: impl FnMut(Address, &mut usize, CUstream) -> c_int,
    ) -> Result<()> {
        let mut bytes: usize = 0;
        self.call(action, |stream| call(0, &mut bytes, stream))?;
        let scratch: DevicePointer<u8> = self.scratch.at_least(bytes.max(1), &self.executor)?;
        self.call(action, |stream| call(scratch.as_raw(), &mut bytes, stream))
    }

    fn call(&self, action: &str, call: impl FnOnce(CUstream) -> c_int) -> Result<()> {
        let _current = self.executor.enter()?;
        match call(self.executor.raw_stream().cast()) {
            0 => Ok(()),
            status => Err(Error::Backend(format!("CUB cannot {action}: CUDA runtime error {status}"))),
        }
    }
}
