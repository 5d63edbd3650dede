//! Numbers for a few different keys, and a matrix's values as such keys. `dictionary.cuh` has the device's side.

use spmv_core::{Result, Scalar};

use crate::Executor;
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, bytes_of, image, mirror};
use crate::product::Setup;

const IMAGE: Image = image!("dictionary");
/// A number fits a byte.
pub(super) const MOST_KEYS: usize = 256;
const SLOTS: usize = 1024;
const THREADS: usize = 512;
const VALUES_PER_THREAD: usize = 16;

/// `Dictionary` of `dictionary.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Slots {
    keys: DevicePointer<u64>,
    numbers: DevicePointer<u32>,
}

mirror!(Slots { keys, numbers });

impl Slots {
    pub(super) fn none() -> Self {
        Self { keys: DevicePointer::null(), numbers: DevicePointer::null() }
    }
}

pub(super) struct Dictionary {
    keys: DeviceBuffer<u64>,
    numbers: DeviceBuffer<u32>,
}

impl Dictionary {
    pub(super) fn new(executor: &Executor) -> Result<Self> {
        Ok(Self { keys: executor.filled(SLOTS, 0)?, numbers: executor.filled(SLOTS + 1, 0)? })
    }

    pub(super) fn slots(&self) -> Slots {
        Slots { keys: self.keys.pointer(), numbers: self.numbers.pointer() }
    }

    /// Waits for the number of keys, which is `None` if it has given up.
    pub(super) fn count(&self, executor: &Executor) -> Result<Option<usize>> {
        Ok(Some(executor.to_vec(&self.numbers[SLOTS..])?[0] as usize).filter(|&count| count <= MOST_KEYS))
    }
}

/// `Listing` of `dictionary.cu`.
#[repr(C)]
struct Listing<T: Scalar> {
    dictionary: Slots,
    values: DevicePointer<T>,
    table: DevicePointer<T>,
    count: u32,
    stride: u32,
}

mirror!(Listing<T> { dictionary, values, table, count, stride } for "dictionary": "list_values_");

/// The different values of a matrix that has few, all of them finite.
pub(super) struct FewValues<T> {
    pub(super) dictionary: Dictionary,
    /// By their numbers.
    pub(super) table: DeviceBuffer<T>,
    pub(super) count: usize,
}

impl<T: Scalar> FewValues<T> {
    pub(super) fn find(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Option<Self>> {
        if matrix.nnz() == 0 {
            return Ok(None);
        }
        let (dictionary, table): (Dictionary, DeviceBuffer<T>) =
            (Dictionary::new(executor)?, executor.allocate(MOST_KEYS)?);
        let function: Function = executor.function_for::<T>(&IMAGE, "list_values")?;
        // A sample comes first. It ends the search among varied values, and spares all threads fighting over a slot.
        for (count, each) in [(matrix.nnz().min(THREADS), 1), (matrix.nnz(), VALUES_PER_THREAD)] {
            let job: Listing<T> = Listing {
                dictionary: dictionary.slots(),
                values: matrix.values().pointer(),
                table: table.pointer(),
                count: count as u32,
                stride: (matrix.nnz() / count) as u32,
            };
            // SAFETY: `count` strides stay within the values, and the table has room for every number.
            unsafe { function.launch_for(count.div_ceil(each), THREADS, &job) }?;
        }
        Ok(dictionary.count(executor)?.map(|count| Self { dictionary, table, count }))
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.dictionary.keys) + bytes_of(&self.dictionary.numbers) + bytes_of(&self.table)
    }
}
