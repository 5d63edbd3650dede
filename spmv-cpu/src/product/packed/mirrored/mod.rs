//! The form for a symmetric matrix of 3 x 3 blocks, which keeps one of each two mirror images.
//!
//! The nodes are put in clusters, and those are cut into cells. A cell multiplies with private copies of what it
//! reaches of x and y, and a second pass adds up each node's copies. The cells follow from the matrix alone, so the
//! bits do not depend on the threads.

mod cell;
mod fallback;
mod multiply;
mod nodes;

use std::array::from_fn;
use std::ops::Range;

use cell::{Block, Cell};
pub(super) use fallback::WhileSymmetric;
use multiply::{Multiply, Padded};
use nodes::Nodes;
pub(crate) use nodes::looks_mirrored;
use spmv_core::format::{Buffer, RowOffsets};
use spmv_core::{DenseView, Result};

use super::layout::BLOCK;
use crate::product::clusters::clustered;
use crate::product::operands::SharedY;
use crate::product::parts::part_count;
use crate::product::{Call, Setup};
use crate::simd::{Element, dispatch, prefetch};
use crate::{Executor, Isa};

/// Smaller cells have more copies of each node. Up to so many cells have at least so many of the matrix's blocks each.
const CELL_SIZES: [(usize, usize); 2] = [(64, 1 << 13), (usize::MAX, 1 << 16)];
/// With more copies than one for this many blocks, the cells would lose what the mirror images save.
const BLOCKS_PER_COPY: usize = 5;

/// How many nodes or copies early their numbers are asked for.
const LEAD: usize = 48;

pub(super) struct Mirrored<T> {
    parts: Vec<Part<T>>,
    /// Those of each part are followed by a spare one.
    blocks: Buffer<Block<T>>,
    /// Each cell's sums for each of its nodes.
    copies: Buffer<[T; BLOCK]>,
    /// Where each node's list starts in `copies_of_nodes`, and the end.
    firsts: Vec<u32>,
    copies_of_nodes: Vec<u32>,
}

struct Part<T> {
    cells: Vec<Cell>,
    blocks: Range<usize>,
    copies: Range<usize>,
    /// Whose copies it adds up.
    nodes: Range<usize>,
    /// Room for any of its cells' x and sums.
    scratch: Buffer<Padded<T>>,
    is_mirrored: bool,
}

impl<T: Element> Mirrored<T> {
    /// None if the matrix is not of that kind, or its nodes form no clusters.
    pub(super) fn new(setup: Setup<'_, T>) -> Result<Option<Self>> {
        let Setup { matrix, executor, .. } = setup;
        if !looks_mirrored(matrix) {
            return Ok(None);
        }
        let Some(graph) = Nodes::of(matrix, executor)? else { return Ok(None) };
        let Some(cells) = into_cells(graph, executor)? else { return Ok(None) };
        let (firsts, copies_of_nodes): (Vec<u32>, Vec<u32>) = list_copies(&cells, matrix.rows() / BLOCK);
        let parts: Vec<Part<T>> = into_parts(cells, matrix.rows() / BLOCK, part_count(setup, 16))?;
        let mut own: Self = Self {
            blocks: Buffer::zeroed_on(executor, parts[parts.len() - 1].blocks.end)?,
            copies: Buffer::zeroed_on(executor, copies_of_nodes.len())?,
            parts,
            firsts,
            copies_of_nodes,
        };
        // Each cell is copied while the test has left it in the cache.
        let is_mirrored: bool = own.all_cells(setup, |cell, blocks| {
            cell.is_mirrored(matrix).then(|| cell.fill(matrix, blocks)).is_some()
        });
        Ok(is_mirrored.then_some(own))
    }

    /// Whether `holds` for each cell, which it is given with its blocks.
    fn all_cells(
        &mut self,
        Setup { matrix, executor, .. }: Setup<'_, T>,
        holds: impl Fn(&Cell, &mut [Block<T>]) -> bool + Sync,
    ) -> bool {
        let visit = |part: &mut Part<T>, mut blocks: &mut [Block<T>]| {
            part.is_mirrored = part.cells.iter().all(|cell| {
                cell.fetch(matrix);
                holds(cell, blocks.split_off_mut(..cell.blocks()).expect("each has its room"))
            });
        };
        // SAFETY: the parts' blocks follow one another in the buffer.
        unsafe {
            executor.for_each_piece(&mut self.parts, &mut self.blocks, |part| part.blocks.clone(), visit)
        };
        self.parts.iter().all(|part| part.is_mirrored)
    }
}

/// None if the pattern cannot be symmetric, or the cells reach too far.
fn into_cells(graph: Nodes, executor: &Executor) -> Result<Option<Vec<Cell>>> {
    let (mut order, all_blocks): (Buffer<u32>, usize) =
        (clustered(graph.pattern(), executor)?, graph.pattern().columns.len());
    let counts = CELL_SIZES.map(|(most, size)| most.min(all_blocks / size));
    let size: usize = order.len().div_ceil(counts.into_iter().fold(1, usize::max).next_power_of_two());
    // Within a cell, the caller's order lets neighbours share their cache lines of x and of the copies.
    executor.for_each_chunk(&mut order, size, |_, own| own.sort_unstable());
    let mut places: Vec<u32> = vec![0; order.len()];
    (0..).zip(order.iter()).for_each(|(place, &node)| places[node as usize] = place);
    let mut cells: Vec<Option<Cell>> = order.chunks(size).map(|_| None).collect();
    executor.for_each_chunk(&mut cells, 1, |index, cell| {
        cell[0] = Cell::new(&graph, &order, &places, index * size..order.len().min((index + 1) * size));
    });
    let suit = |cells: &Vec<Cell>| {
        let [kept, copies]: [usize; 2] =
            [Cell::blocks, |cell: &Cell| cell.nodes.len()].map(|size| cells.iter().map(size).sum());
        2 * kept - order.len() == all_blocks && copies * BLOCKS_PER_COPY <= all_blocks
    };
    Ok(cells.into_iter().collect::<Option<Vec<Cell>>>().filter(suit))
}

/// As [`Mirrored::firsts`] and [`Mirrored::copies_of_nodes`].
fn list_copies(cells: &[Cell], nodes: usize) -> (Vec<u32>, Vec<u32>) {
    let copied = || cells.iter().flat_map(|cell| &cell.nodes).map(|&node| node as usize);
    // Shifted by one, so that each moves from a list's start to its end as that is filled.
    let mut firsts: Vec<u32> = vec![0; nodes + 2];
    copied().for_each(|node| firsts[node + 2] += 1);
    (2..nodes + 2).for_each(|node| firsts[node] += firsts[node - 1]);
    let mut lists: Vec<u32> = vec![0; firsts[nodes + 1] as usize];
    for (copy, node) in (0..).zip(copied()) {
        lists[firsts[node + 1] as usize] = copy;
        firsts[node + 1] += 1;
    }
    firsts.pop();
    (firsts, lists)
}

fn into_parts<T: Element>(cells: Vec<Cell>, nodes: usize, wanted: usize) -> Result<Vec<Part<T>>> {
    let (total, count): (usize, usize) = (cells.len(), wanted.min(cells.len()));
    let (mut rest, mut blocks, mut copies) = (cells.into_iter(), 0..0, 0..0);
    let part = |index: usize| {
        let share = |whole: usize| whole * index / count..whole * (index + 1) / count;
        let cells: Vec<Cell> = rest.by_ref().take(share(total).len()).collect();
        let sizes = || cells.iter().map(|cell| cell.nodes.len());
        blocks = blocks.end..blocks.end + cells.iter().map(Cell::blocks).sum::<usize>() + 1;
        copies = copies.end..copies.end + sizes().sum::<usize>();
        Ok(Part {
            scratch: Buffer::zeroed(2 * sizes().max().unwrap_or(0))?,
            cells,
            blocks: blocks.clone(),
            copies: copies.clone(),
            nodes: share(nodes),
            is_mirrored: false,
        })
    };
    (0..count).map(part).collect()
}

impl<T: Element> Part<T> {
    /// # Safety
    /// The processor has `isa`, and `blocks` are the part's.
    unsafe fn multiply(
        &mut self,
        isa: Isa,
        mut blocks: &[Block<T>],
        x: DenseView<'_, T>,
        mut copies: &mut [[T; BLOCK]],
    ) {
        let (elements, step): (&[T], usize) = (x.as_slice(), x.shape().row_step());
        for cell in &self.cells {
            let (x, sums) = self.scratch[..2 * cell.nodes.len()].split_at_mut(cell.nodes.len());
            for (index, (own, &node)) in x.iter_mut().zip(&cell.nodes).enumerate() {
                let later: usize =
                    cell.nodes.get(index + LEAD).map_or(0, |&later| BLOCK * later as usize * step);
                prefetch(elements.as_ptr().wrapping_add(later));
                prefetch(copies.as_ptr().wrapping_add(index));
                let given: &[T] = &elements[BLOCK * node as usize * step..][..=2 * step];
                *own = [given[0], given[step], given[2 * step], T::ZERO];
            }
            sums.fill([T::ZERO; 4]);
            // SAFETY: the caller's conditions, and the part's last block is a spare one.
            unsafe { dispatch(isa, Multiply { cell, blocks, x, sums }) };
            let own: &mut [[T; BLOCK]] = copies.split_off_mut(..sums.len()).expect("each node has its copy");
            own.iter_mut().zip(sums).for_each(|(copy, sum)| *copy = from_fn(|row| sum[row]));
            blocks = &blocks[cell.blocks()..];
        }
    }
}

impl<T: Element> Mirrored<T> {
    fn multiply(&mut self, mut call: Call<'_, T>) {
        let Call { executor, alpha, x, beta, .. } = call;
        let Self { parts, blocks, copies, firsts, copies_of_nodes, .. } = self;
        // A node fills a register of AVX2's.
        let isa: Isa = if executor.isa() == Isa::Avx512 { Isa::Avx2 } else { executor.isa() };
        // SAFETY: the parts' copies follow one another in the buffer, and a processor with AVX-512 has AVX2.
        unsafe {
            executor.for_each_piece(
                parts,
                copies,
                |part| part.copies.clone(),
                |part, copies| part.multiply(isa, &blocks[part.blocks.clone()], x, copies),
            );
        }
        let (y, copies): (SharedY<T>, &[[T; BLOCK]]) = (SharedY::new(&mut call.y), copies);
        executor.for_each(parts, |part| {
            for node in part.nodes.clone() {
                let mut totals: [T; BLOCK] = [T::ZERO; BLOCK];
                for listed in RowOffsets(firsts).entries(node) {
                    let later: u32 = copies_of_nodes.get(listed + LEAD).copied().unwrap_or(0);
                    prefetch(copies.as_ptr().wrapping_add(later as usize));
                    totals = from_fn(|row| totals[row] + copies[copies_of_nodes[listed] as usize][row]);
                }
                for (row, total) in (BLOCK * node..).zip(totals) {
                    // SAFETY: the plan checked the operands, and the parts divide the nodes among them.
                    let element: &mut T = unsafe { &mut *y.row(row) };
                    *element = if beta == T::ZERO { alpha * total } else { alpha * total + beta * *element };
                }
            }
        });
    }

    /// Returns false, and changes nothing, if they are not symmetric.
    fn take_values(&mut self, setup @ Setup { matrix, .. }: Setup<'_, T>) -> bool {
        self.all_cells(setup, |cell, _| cell.is_mirrored(matrix))
            && self.all_cells(setup, |cell, blocks| {
                cell.fill(matrix, blocks);
                true
            })
    }

    fn bytes(&self) -> usize {
        let own = |part: &Part<T>| {
            part.cells.iter().map(Cell::bytes).sum::<usize>() + size_of_val(&part.scratch[..])
        };
        let lists: usize = self.firsts.len() + self.copies_of_nodes.len();
        self.parts.iter().map(own).sum::<usize>()
            + lists * size_of::<u32>()
            + size_of_val(&self.blocks[..])
            + size_of_val(&self.copies[..])
    }
}
