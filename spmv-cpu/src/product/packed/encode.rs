//! Chooses how each row is stored.
//!
//! Rows with the same columns stay together, as do three that are made of blocks. Of the rest, eight adjacent rows stay together if their columns lie close
//! enough for windows, or their lengths are alike. Otherwise a long row gets all lanes, and the short ones are sorted
//! by length among their neighbours.

use std::array::from_fn;
use std::collections::HashMap;
use std::ops::Range;

use spmv_core::format::Pattern;
use spmv_core::product::Boundary;

use super::layout::{ALL_LANES, BLOCK, LANES, Layout, NEIGHBOURHOOD, Share, Slice, Source, Target, Window};

/// From this length on, a row does as well across the lanes as beside others.
const LONG: usize = 48;
/// Rows this long are not tried together.
const VERY_LONG: usize = 512;
/// Fewer rows with the same columns would leave too many lanes idle.
const LEAST_TWINS: usize = 4;
/// Fewer blocks in a row would do the same.
const LEAST_BLOCKS: usize = 6;
/// Fewer whole steps before ragged ones would not pay for the end of another loop.
const LEAST_WHOLE: usize = 4;
/// The head of a lane that has no entry left.
const DONE: u32 = u32::MAX;

/// Each lane's entries.
type Lanes = [Range<usize>; LANES];

struct Encoder<'a> {
    pattern: Pattern<'a>,
    share: Share,
    /// The least mean of entries in a step that windows must reach.
    fill: usize,
    layout: Layout,
    /// Where the windows with each hash start.
    known: HashMap<u64, u32>,
    /// The rows of the neighbourhood that wait to be sorted, by length.
    short_rows: [Vec<u16>; LONG],
}

/// How the rows of a cell are summed does not depend on the other cells.
pub(super) fn encode(pattern: Pattern<'_>, cells: &[Boundary], fill: usize) -> Layout {
    let share: Share = Share::of(cells);
    let mut encoder: Encoder<'_> = Encoder {
        pattern,
        share,
        fill,
        layout: Layout::default(),
        known: HashMap::new(),
        short_rows: from_fn(|_| Vec::new()),
    };
    for neighbourhood in cells.windows(2).flat_map(|cell| pieces(cell[0].row..cell[1].row, NEIGHBOURHOOD)) {
        encoder.add_neighbourhood(neighbourhood);
    }
    if !encoder.entries(share.end.row).is_empty() {
        encoder.add_single(share.end.row);
    }
    encoder.layout.shrink_to_fit();
    encoder.layout
}

/// Cuts at multiples of `length`, so that slices start on a cache line of y.
fn pieces(rows: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (rows.start / length * length..rows.end).step_by(length);
    starts
        .map(move |start| start.max(rows.start)..rows.end.min(start + length))
        .filter(|rows| !rows.is_empty())
}

fn slice(row: usize, rows: usize, target: Target) -> Slice {
    Slice {
        row: row as u32,
        origin: 0,
        steps: 0,
        whole: 0,
        window: 0,
        source: Source::Near,
        target,
        rows: rows as u8,
        repeats: 1,
    }
}

/// How many of a slice's `steps` to take as whole, if so many of the first are.
fn whole_steps(leading: usize, steps: usize) -> u32 {
    if leading >= LEAST_WHOLE.min(steps) { leading as u32 } else { 0 }
}

impl Encoder<'_> {
    fn entries(&self, row: usize) -> Range<usize> {
        self.share.entries(self.pattern.offsets, row)
    }

    fn add_neighbourhood(&mut self, rows: Range<usize>) {
        let (mut waiting, mut row): (usize, usize) = (rows.start, rows.start);
        while row < rows.end {
            let twins: Range<usize> = row..row + self.count_twins(row..rows.end);
            row = twins.end;
            let blocks: Range<usize> = twins.start..twins.start + BLOCK;
            let has_blocks: bool =
                twins.len() < LEAST_TWINS && blocks.end <= rows.end && self.are_blocks(blocks.start);
            if twins.len() >= LEAST_TWINS || has_blocks {
                pieces(waiting..twins.start, LANES).for_each(|group| self.add_group(group, rows.start));
                if has_blocks {
                    self.add_blocks(blocks.start);
                    row = blocks.end;
                } else {
                    self.add_twins(twins);
                }
                waiting = row;
            }
        }
        pieces(waiting..rows.end, LANES).for_each(|group| self.add_group(group, rows.start));
        self.add_short_rows(rows.start);
    }

    /// How many of the first `rows` can share a slice and its 16-bit columns; at least one.
    fn count_twins(&self, rows: Range<usize>) -> usize {
        let columns = |row: usize| &self.pattern.columns[self.entries(row)];
        let own: &[u32] = columns(rows.start);
        if own.len() < LANES || own[own.len() - 1] - own[0] > u16::MAX.into() {
            return 1;
        }
        let is_twin = |&row: &usize| columns(row).first() == own.first() && columns(row) == own;
        match 1 + rows.skip(1).take(LANES + LEAST_TWINS - 1).take_while(is_twin).count() {
            // Leaves enough for another slice.
            count if count > LANES => count - LEAST_TWINS,
            count => count,
        }
    }

    /// Whether the rows from `row` are a row of blocks, and not one of a regular mesh that can have windows, which
    /// its slices share.
    fn are_blocks(&self, row: usize) -> bool {
        let columns = |row: usize| &self.pattern.columns[self.entries(row)];
        let own: &[u32] = columns(row);
        // On the mesh's boundary, a node has only some of its neighbour's columns.
        let is_moved = |other: usize| {
            let shift: u32 = other.wrapping_sub(row) as u32;
            other < self.pattern.offsets.rows() && {
                let mut others = self.pattern.columns[self.pattern.offsets.entries(other)].iter();
                let mut moved = own.iter().map(|column| column.wrapping_add(shift));
                moved.all(|column| others.find(|&&other| other >= column) == Some(&column))
            }
        };
        let (blocks, rest): (&[[u32; BLOCK]], &[u32]) = own.as_chunks();
        blocks.len() >= LEAST_BLOCKS
            && rest.is_empty()
            && blocks.iter().all(|block| block[BLOCK - 1] - block[0] == BLOCK as u32 - 1)
            && (row + 1..row + BLOCK).all(|other| columns(other) == own)
            && (self.fill >= LANES || !is_moved(row + BLOCK) && !is_moved(row.wrapping_sub(BLOCK)))
    }

    fn add_blocks(&mut self, row: usize) {
        let steps = self.pattern.columns[self.entries(row)].chunks(LANES * BLOCK);
        let blocks: Slice = slice(row, BLOCK, Target::Consecutive);
        self.layout.slices.push(Slice { steps: steps.len() as u32, source: Source::Blocks, ..blocks });
        for step in steps {
            // A lane that is off reads the first block, and drops it.
            self.layout.far_columns.push(from_fn(|lane| *step.get(lane * BLOCK).unwrap_or(&step[0])));
            self.layout.masks.push(ALL_LANES >> (LANES - step.len() / BLOCK));
        }
    }

    fn add_twins(&mut self, rows: Range<usize>) {
        let columns: &[u32] = &self.pattern.columns[self.entries(rows.start)];
        let origin: u32 = columns[0];
        let near =
            |steps: &[u32]| from_fn(|step| steps.get(step).map_or(0, |column| (column - origin) as u16));
        self.layout.near_columns.extend(columns.chunks(LANES).map(near));
        let twins: Slice = slice(rows.start, rows.len(), Target::Consecutive);
        self.layout.slices.push(Slice {
            origin,
            steps: columns.len() as u32,
            source: Source::Twins,
            ..twins
        });
    }

    fn add_group(&mut self, rows: Range<usize>, neighbourhood: usize) {
        let lanes: Lanes =
            from_fn(|lane| if lane < rows.len() { self.entries(rows.start + lane) } else { 0..0 });
        let entries: usize = lanes.iter().map(Range::len).sum();
        let depth: usize = lanes.iter().map(Range::len).max().unwrap_or(0);
        let together: Slice = slice(rows.start, rows.len(), Target::Consecutive);
        // Sorted rows cost about a step of gathering more, on their way to y.
        let most_windows: usize = (entries + LANES) / self.fill.max(1);
        if (1..VERY_LONG.min(most_windows + 1)).contains(&depth)
            && self.add_windows(together, &lanes, most_windows)
        {
            return;
        }
        if depth < LONG && depth * LANES <= entries + entries / 16 + LANES / 2 {
            return self.add_gathers(together, &lanes);
        }
        for (row, entries) in rows.zip(lanes) {
            match self.short_rows.get_mut(entries.len()) {
                Some(alike) => alike.push((row - neighbourhood) as u16),
                None => self.add_single(row),
            }
        }
    }

    fn add_short_rows(&mut self, neighbourhood: usize) {
        let sorted: Vec<u16> = self.short_rows.iter_mut().flat_map(|alike| alike.drain(..)).collect();
        for rows in sorted.chunks(LANES) {
            let lanes: Lanes = from_fn(|lane| {
                rows.get(lane).map_or(0..0, |&row| self.entries(neighbourhood + usize::from(row)))
            });
            self.layout.listed_rows.push(from_fn(|lane| rows.get(lane).copied().unwrap_or(0)));
            self.add_gathers(slice(neighbourhood, rows.len(), Target::Listed), &lanes);
        }
    }

    /// Returns false, and adds nothing, if it would take more than `most` steps.
    fn add_windows(&mut self, slice: Slice, lanes: &Lanes, most: usize) -> bool {
        let (columns, first): (&[u32], usize) = (self.pattern.columns, self.layout.windows.len());
        let Some(last_window) = (self.pattern.cols as u32).checked_sub(LANES as u32) else { return false };
        let head = |lane: usize, entry: usize| {
            let column: u32 = columns[entry.min(columns.len() - 1)];
            if entry < lanes[lane].end { column } else { DONE }
        };
        let mut next: [usize; LANES] = from_fn(|lane| lanes[lane].start);
        for _ in 0..=most {
            let heads: [u32; LANES] = from_fn(|lane| head(lane, next[lane]));
            let least: u32 = heads.into_iter().fold(DONE, u32::min);
            if least == DONE {
                self.keep_windows(slice, first);
                return true;
            }
            let (column, mut picks): (u32, u32) = (least.min(last_window), 0);
            for (lane, head) in heads.into_iter().enumerate() {
                let is_on: u32 = u32::from(head - column < LANES as u32);
                picks |= ((head - column) * is_on) << (3 * lane) | is_on << (24 + lane);
                next[lane] += is_on as usize;
            }
            self.layout.windows.push(Window { column, picks });
        }
        self.layout.windows.truncate(first);
        false
    }

    fn add_single(&mut self, row: usize) {
        let (all, first): (&[u32], usize) =
            (&self.pattern.columns[self.entries(row)], self.layout.windows.len());
        let (single, mut rest): (Slice, &[u32]) = (slice(row, 1, Target::Single), all);
        let last_window: Option<u32> = (self.pattern.cols as u32).checked_sub(LANES as u32);
        while let (Some(&least), Some(last_window)) = (rest.first(), last_window)
            && (self.layout.windows.len() - first) * self.fill < all.len()
        {
            let column: u32 = least.min(last_window);
            let within = rest.iter().map(|head| head - column).take_while(|&pick| pick < LANES as u32);
            let picks: u32 =
                within.enumerate().map(|(lane, pick)| pick << (3 * lane) | 1 << (24 + lane)).sum();
            self.layout.windows.push(Window { column, picks });
            rest = &rest[(picks >> 24).count_ones() as usize..];
        }
        if rest.is_empty() {
            return self.keep_windows(single, first);
        }
        self.layout.windows.truncate(first);
        let steps = all.chunks(LANES).map(|step| from_fn(|lane| step.get(lane).copied()));
        self.add_steps(single, all[0]..all[all.len() - 1], all.len() / LANES, steps);
    }

    /// Makes a slice of the windows from `first` on, or of equal ones that came before.
    fn keep_windows(&mut self, slice: Slice, first: usize) {
        let (earlier, own): (&mut [Window], &mut [Window]) = self.layout.windows.split_at_mut(first);
        let origin: u32 = own[0].column;
        own.iter_mut().for_each(|window| window.column -= origin);
        let straight: usize = own.iter().take_while(|window| window.picks == Window::STRAIGHT).count();
        let mix = |hash: u64, window: &Window| {
            (hash.rotate_left(23) ^ u64::from(window.column) << 32 ^ u64::from(window.picks))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let known: u32 = *self.known.entry(own.iter().fold(1, mix)).or_insert(first as u32);
        let is_known: bool = earlier[known as usize..].starts_with(own);
        let slice: Slice = Slice {
            origin,
            steps: own.len() as u32,
            window: if is_known { known } else { first as u32 },
            whole: whole_steps(straight, own.len()),
            source: Source::Windows,
            ..slice
        };
        if is_known {
            self.layout.windows.truncate(first);
        }
        self.push(slice);
    }

    fn add_gathers(&mut self, slice: Slice, lanes: &Lanes) {
        let own: [&[u32]; LANES] = lanes.clone().map(|entries| &self.pattern.columns[entries]);
        let least: u32 = own.iter().filter_map(|columns| columns.first().copied()).min().unwrap_or(0);
        let most: u32 = own.iter().filter_map(|columns| columns.last().copied()).max().unwrap_or(0);
        let depth: usize = own.iter().map(|columns| columns.len()).max().unwrap_or(0);
        let steps = (0..depth).map(|step| own.map(|columns| columns.get(step).copied()));
        let shortest: usize = own.iter().map(|columns| columns.len()).min().unwrap_or(0);
        self.add_steps(slice, least..most, shortest, steps);
    }

    /// `reach` has the least and the greatest column of `steps`, and the `leading` ones have every lane on.
    fn add_steps(
        &mut self,
        slice: Slice,
        reach: Range<u32>,
        leading: usize,
        steps: impl ExactSizeIterator<Item = [Option<u32>; LANES]>,
    ) {
        let (is_near, count): (bool, usize) = (reach.len() <= u16::MAX.into(), steps.len());
        let whole: u32 = whole_steps(leading, count);
        for (index, step) in steps.enumerate() {
            // A lane that is off reads the origin, and drops it.
            let columns: [u32; LANES] = step.map(|column| column.unwrap_or(reach.start) - reach.start);
            if is_near {
                self.layout.near_columns.push(columns.map(|column| column as u16));
            } else {
                self.layout.far_columns.push(columns);
            }
            if index >= whole as usize {
                let off: u8 =
                    step.iter().enumerate().map(|(lane, column)| u8::from(column.is_none()) << lane).sum();
                self.layout.masks.push(ALL_LANES - off);
            }
        }
        let source: Source = if is_near { Source::Near } else { Source::Far };
        self.layout.slices.push(Slice { origin: reach.start, steps: count as u32, whole, source, ..slice });
    }

    fn push(&mut self, slice: Slice) {
        let continues = |last: &&mut Slice| {
            let shift: u32 = u32::from(last.repeats) * LANES as u32;
            last.repeats < u8::MAX
                && slice == Slice { row: last.row + shift, origin: last.origin + shift, repeats: 1, ..**last }
        };
        match self.layout.slices.last_mut().filter(continues) {
            Some(last) => last.repeats += 1,
            None => self.layout.slices.push(slice),
        }
    }
}

#[cfg(test)]
mod tests {
    use spmv_core::generate::Generator;
    use spmv_core::product::{Partition, Problem};

    use super::*;
    use crate::Executor;
    use crate::product::Setup;
    use crate::product::packed::packed;
    use crate::product::parts::Division;

    #[test]
    fn a_small_regular_mesh_is_whole_slices_of_windows_across_its_cells_and_boundary() {
        let matrix = "fem:8".parse::<Generator>().unwrap().generate().unwrap();
        let (problem, executor, kernel) = (Problem::new(1), Executor::default(), packed());
        let setup =
            Setup { matrix: matrix.view(), problem: &problem, info: kernel.info(), executor: &executor };
        let division = Division::new(setup, 16);
        assert!(division.parts().map(|cells| cells.len() - 1).sum::<usize>() > 8);
        for slice in division.parts().flat_map(|cells| encode(matrix.view().into(), cells, 4).slices) {
            assert_eq!((slice.source, slice.rows), (Source::Windows, 8), "row {}", slice.row);
        }
    }

    fn layout_of(text: &str, fill: usize) -> Layout {
        let matrix = text.parse::<Generator>().unwrap().generate().unwrap();
        encode(matrix.view().into(), &Partition::MergePath.boundaries(matrix.view(), 1), fill)
    }

    #[test]
    fn a_regular_mesh_is_blocks_where_windows_are_dear() {
        assert!(layout_of("fem:8", LANES).slices.iter().all(|slice| slice.source == Source::Blocks));
    }

    #[test]
    fn only_the_last_step_of_a_long_row_has_a_mask() {
        let dense = layout_of("dense:1x100", 4).slices[0];
        assert_eq!((dense.source, dense.steps, dense.whole), (Source::Windows, 13, 12));
        let scattered = layout_of("random:3000:61", LANES);
        let long = |slice: &Slice| slice.target == Target::Single && slice.whole + 1 >= slice.steps;
        assert!(scattered.slices.iter().all(long));
        assert!((2000..=3000).contains(&scattered.masks.len()), "{}", scattered.masks.len());
    }
}
