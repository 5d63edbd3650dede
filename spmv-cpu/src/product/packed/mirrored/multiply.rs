//! The loop over a cell's blocks, which uses each of them both ways.

use spmv_core::Scalar;

use super::cell::{Block, Cell};
use crate::product::packed::layout::BLOCK;
use crate::simd::{Portable, Routine, Vector, prefetch_far};

/// How many bytes ahead the blocks are asked for.
const LEAD: usize = 8192;

/// A node's numbers, and a spare one that fills a register.
pub(super) type Padded<T> = [T; 4];

/// Adds to `sums` what the cell gives with `x`. Runs under these conditions: both have an element for each of its
/// nodes, and `blocks` are its own, followed by another.
pub(super) struct Multiply<'a, T> {
    pub(super) cell: &'a Cell,
    pub(super) blocks: &'a [Block<T>],
    pub(super) x: &'a [Padded<T>],
    pub(super) sums: &'a mut [Padded<T>],
}

impl<T: Scalar> Routine<T> for Multiply<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(self) {
        // SAFETY: the caller's conditions, and the portable registers need no instruction set.
        unsafe {
            match V::LANES {
                2 => self.with::<V, 2>(),
                4 => self.with::<V, 1>(),
                _ => self.with::<Portable<T, 4>, 1>(),
            }
        }
    }
}

impl<T: Scalar> Multiply<'_, T> {
    /// A block's rows are loaded with the value after them, which only ever meets the spare lane.
    ///
    /// # Safety
    /// As for [`Routine::run`], and `N` registers have four lanes.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "each index serves the registers and the memory alike")]
    unsafe fn with<V: Vector<Scalar = T>, const N: usize>(self) {
        let (mut block, mut neighbours): (*const T, *const u16) =
            (self.blocks.as_ptr().cast(), self.cell.neighbours.as_ptr());
        let (x, sums): (*const Padded<T>, *mut Padded<T>) = (self.x.as_ptr(), self.sums.as_mut_ptr());
        // SAFETY: each node has as many blocks and neighbours as it counts, and at least one.
        unsafe {
            let at = |padded: *const Padded<T>, register: usize| padded.cast::<T>().add(register * V::LANES);
            for (node, &count) in self.cell.counts.iter().enumerate() {
                let zero: V = V::splat(T::ZERO);
                let (mut terms, mut own): ([[V; N]; BLOCK], [V; BLOCK]) = ([[zero; N]; BLOCK], [zero; BLOCK]);
                for row in 0..BLOCK {
                    own[row] = V::splat((*x.add(node))[row]);
                    for register in 0..N {
                        let values: V = V::load(at(block.add(row * BLOCK).cast(), register));
                        terms[row][register] = values.mul(V::load(at(x.add(node), register)));
                    }
                }
                prefetch_far(block.wrapping_byte_add(LEAD));
                (block, neighbours) = (block.add(BLOCK * BLOCK), neighbours.add(1));
                for _ in 1..count {
                    let other: usize = neighbours.read().into();
                    prefetch_far(block.wrapping_byte_add(LEAD));
                    prefetch_far(block.wrapping_byte_add(LEAD + size_of::<Block<T>>() / 2));
                    for register in 0..N {
                        let (factors, sum): (V, *mut T) =
                            (V::load(at(x.add(other), register)), at(sums.add(other), register).cast_mut());
                        let mut mirrored: V = V::load(sum);
                        for row in 0..BLOCK {
                            let values: V = V::load(at(block.add(row * BLOCK).cast(), register));
                            terms[row][register] = values.mul_add(factors, terms[row][register]);
                            mirrored = values.mul_add(own[row], mirrored);
                        }
                        mirrored.store(sum);
                    }
                    (block, neighbours) = (block.add(BLOCK * BLOCK), neighbours.add(1));
                }
                for row in 0..BLOCK {
                    let mut lanes: Padded<T> = [T::ZERO; 4];
                    for register in 0..N {
                        terms[row][register].store(lanes.as_mut_ptr().add(register * V::LANES));
                    }
                    (*sums.add(node))[row] += lanes[0] + lanes[1] + lanes[2];
                }
            }
        }
    }
}
