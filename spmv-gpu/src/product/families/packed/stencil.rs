//! A matrix whose rows are of a few kinds, as a byte for each row. `stencil.cu` has the device's side.

use spmv_core::{KernelInfo, Result, Scalar};

use super::dictionary::{Dictionary, FewValues, MOST_KEYS, Slots};
use crate::device::{DeviceBuffer, DevicePointer, Function, Image, WARP, bytes_of, image, mirror};
use crate::product::shared::{Pattern, Product};
use crate::product::{Call, Setup};
use crate::{DeviceCsrView, DeviceSlice, Executor, Problem};

const IMAGE: Image = image!("stencil");
const THREADS: usize = 256;
/// The rows that a lane takes.
const ROWS: usize = 4;
const MOST_TERMS: usize = 128;
/// With fewer entries for each kind, the kinds' terms would outweigh the matrix.
const LEAST_ENTRIES_PER_KIND: usize = 2 * MOST_TERMS;
/// A lane waits for each term of its rows in turn. With fewer rows than the first, too few others run meanwhile, and
/// slices are faster unless a mean row has at most the second.
const FEW_ROWS: (usize, usize) = (1 << 17, 8);

/// `Kinds` of `stencil.cu`.
#[repr(C)]
struct Kinds<T: Scalar> {
    of_rows: DevicePointer<u8>,
    lengths: DevicePointer<u32>,
    terms: DevicePointer<[T; 2]>,
}

mirror!(Kinds<T> { of_rows, lengths, terms });

/// `Classifying` of `stencil.cu`.
#[repr(C)]
struct Classifying<T: Scalar> {
    pattern: Pattern,
    values: DevicePointer<T>,
    dictionary: Slots,
    kinds: Kinds<T>,
    count: u32,
    stride: u32,
}

mirror!(Classifying<T> {
    pattern, values, dictionary, kinds, count, stride
} for "stencil": "find_kinds_", "stencil": "name_rows_");

/// `StencilProduct` of `stencil.cu`.
#[repr(C)]
struct StencilJob<T: Scalar> {
    product: Product<T>,
    kinds: Kinds<T>,
}

mirror!(StencilJob<T> { product, kinds } for "stencil": "stencil_");

/// `DottedProduct` of `stencil.cu`.
#[repr(C)]
struct DottedJob<T: Scalar> {
    plain: StencilJob<T>,
    dots: DevicePointer<f64>,
}

mirror!(DottedJob<T> { plain, dots } for "stencil": "dotted_");

pub(super) struct Stencil<T: Scalar> {
    of_rows: DeviceBuffer<u8>,
    lengths: DeviceBuffer<u32>,
    /// Each `Term` takes the room of two values.
    terms: DeviceBuffer<T>,
    function: Function,
}

impl<T: Scalar> Stencil<T> {
    /// `None` if the rows are of too many kinds, or few and long. The matrix has entries.
    pub(super) fn find(Setup { matrix, executor, .. }: Setup<'_, T>) -> Result<Option<Self>> {
        if matrix.rows() < FEW_ROWS.0 && matrix.nnz() > FEW_ROWS.1 * matrix.rows() {
            return Ok(None);
        }
        let function = |name: &str| executor.function_for::<T>(&IMAGE, name);
        let (dictionary, rows): (Dictionary, usize) = (Dictionary::new(executor)?, matrix.rows());
        let mut stencil: Self = Self {
            of_rows: executor.allocate(rows)?,
            lengths: executor.allocate(MOST_KEYS)?,
            terms: executor.filled(MOST_KEYS * MOST_TERMS * 2, 0)?,
            function: function("stencil")?.overlapping()?,
        };
        let visit = |name: &str, count: usize| {
            let job: Classifying<T> = Classifying {
                pattern: Pattern::of(matrix),
                values: matrix.values().pointer(),
                dictionary: dictionary.slots(),
                kinds: stencil.kinds(),
                count: count as u32,
                stride: (rows / count) as u32,
            };
            // SAFETY: there is room for every kind that the dictionary numbers, and rows are named only once it has all.
            unsafe { function(name)?.launch_for(count, THREADS, &job) }
        };
        // A sample comes first, as for the values.
        visit("find_kinds", rows.min(2 * MOST_KEYS))?;
        visit("find_kinds", rows)?;
        let kinds: Option<usize> = dictionary.count(executor)?;
        let Some(kinds) = kinds.filter(|kinds| kinds * LEAST_ENTRIES_PER_KIND <= matrix.nnz()) else {
            return Ok(None);
        };
        visit("name_rows", rows)?;
        let mut used: DeviceBuffer<T> = executor.allocate(kinds * MOST_TERMS * 2)?;
        executor.copy(&stencil.terms[..used.len()], &mut used)?;
        stencil.terms = used;
        Ok(dictionary.count(executor)?.map(|_| stencil))
    }

    fn kinds(&self) -> Kinds<T> {
        Kinds {
            of_rows: self.of_rows.pointer(),
            lengths: self.lengths.pointer(),
            terms: self.terms.pointer().cast(),
        }
    }

    /// Puts the product on the stream.
    ///
    /// # Safety
    /// Its operands suit the matrix.
    pub(super) unsafe fn multiply(&self, product: Product<T>) -> Result<()> {
        let threads: usize = product.rows().div_ceil(ROWS * WARP) * WARP;
        // SAFETY: each row's terms are its own entries, and the caller vouches for the operands.
        unsafe { self.function.launch_for(threads, THREADS, &StencilJob { product, kinds: self.kinds() }) }
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.of_rows) + bytes_of(&self.lengths) + bytes_of(&self.terms)
    }
}

/// A square stencil whose product `y = A x` also gives `x' y`, in a part for each warp.
pub(crate) struct DottedStencil<T: Scalar> {
    stencil: Stencil<T>,
    dots: DeviceBuffer<f64>,
    function: Function,
}

impl<T: Scalar> DottedStencil<T> {
    /// `None` if the matrix, which is the executor's, is no stencil.
    pub(crate) fn find(matrix: DeviceCsrView<'_, T>, executor: &Executor) -> Result<Option<Self>> {
        let setup: Setup<'_, T> =
            Setup { matrix, problem: &Problem::new(1), info: &KernelInfo::new("", ""), executor };
        let Some(stencil) = FewValues::find(setup)?.map_or(Ok(None), |_| Stencil::find(setup))? else {
            return Ok(None);
        };
        let function: Function = executor.function_for::<T>(&IMAGE, "dotted")?.overlapping()?;
        Ok(Some(Self { stencil, dots: executor.allocate(matrix.rows().div_ceil(ROWS * WARP))?, function }))
    }

    /// Puts the product on the stream, and returns where the parts will be.
    ///
    /// # Safety
    /// It was found in this square matrix, and the vectors are the executor's and have its size.
    pub(crate) unsafe fn multiply(
        &mut self,
        matrix: DeviceCsrView<'_, T>,
        x: &DeviceSlice<T>,
        y: &mut DeviceSlice<T>,
        executor: &Executor,
    ) -> Result<&DeviceSlice<f64>> {
        let call: Call<'_, T> =
            Call { matrix, executor, alpha: T::ONE, x: x.into(), beta: T::ZERO, y: y.into() };
        let plain: StencilJob<T> =
            StencilJob { product: Product::new(&call, call.x), kinds: self.stencil.kinds() };
        // SAFETY: the caller's conditions, and each warp that has rows has a part.
        unsafe {
            self.function.launch_for(
                self.dots.len() * WARP,
                THREADS,
                &DottedJob { plain, dots: self.dots.pointer() },
            )
        }
        .map(|()| &*self.dots)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.stencil.bytes() + bytes_of(&self.dots)
    }
}
