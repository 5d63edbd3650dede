//! The GPU's formats, converted back to the entries that they came from.

#[path = "../../spmv-core/tests/formats/support.rs"]
mod support;

use spmv_core::{Error, Unsupported};
use spmv_gpu::format::*;
use support::*;

#[test]
fn ell_and_ell_warp_convert_back() {
    for_each_matrix(|matrix, offsets| {
        let warps = [1, 3, 16, usize::MAX].map(|threshold| ell_warp(offsets, threshold));
        for layout in warps.into_iter().chain([ell(offsets, offsets.longest())]).map(Result::unwrap) {
            assert_slices_hold(matrix, &layout);
            let inverse = positions(&layout, matrix.rows()).unwrap();
            assert!((0..matrix.rows()).all(|row| layout.row(inverse[row] as usize) == row));
        }
    });
}

#[test]
fn ell_warp_sorts_and_splits_as_its_paper_says() {
    let offsets = offsets_of([[2; 31].as_slice(), &[41], &[10; 32]].concat());
    let shape = |threshold| {
        let layout = ell_warp(RowOffsets(&offsets), threshold).unwrap();
        assert_eq!(layout.order.as_ref().unwrap()[..3], [31, 32, 33]);
        layout.slices.iter().map(|slice| (1 << slice.lane_bits, slice.depth)).collect::<Vec<_>>()
    };
    assert_eq!(shape(41), [(1, 41), (1, 10)]);
    assert_eq!(shape(20), [(4, 11), (4, 11), (4, 11), (4, 11), (1, 10)]);
    assert_eq!(shape(1), [[(32, 2); 32].as_slice(), &[(16, 1); 16]].concat());
}

#[test]
fn a_format_that_would_blow_up_is_refused_with_its_factor() {
    for text in ["wheel:200000", "rmat:14"] {
        let matrix = generate(text);
        let offsets = RowOffsets(matrix.view().offsets());
        let error = ell(offsets, offsets.longest()).unwrap_err();
        assert!(matches!(error, Error::Unsupported(Unsupported::Padding { .. })), "{error}");
    }
    let wheel = generate("wheel:199999");
    let error = ell_warp(RowOffsets(wheel.view().offsets()), 8).unwrap_err();
    assert_eq!(error.to_string(), "with padding, the format would be 16.5 times the matrix");
}

#[test]
fn hyb_converts_back() {
    for_each_matrix(|matrix, offsets| {
        for width in [0, 1, 4, 3000] {
            let mut entries = unslice(matrix, &ell(offsets, width.min(offsets.longest())).unwrap());
            entries.extend(unpack(matrix, &hybrid_tail(matrix.into(), width).unwrap()));
            assert_holds(matrix, entries);
        }
    });
}

#[test]
fn hyb_keeps_the_steps_that_a_third_of_the_rows_and_4096_take() {
    let width = |runs: &[(usize, u32)]| {
        hybrid_width(RowOffsets(&offsets_of(runs.iter().flat_map(|&(rows, length)| vec![length; rows]))))
    };
    assert_eq!(width(&[(4095, 9)]), 0);
    assert_eq!(width(&[(4096, 9)]), 9);
    assert_eq!(width(&[(10_000, 9), (20_000, 2)]), 9);
    assert_eq!(width(&[(9_999, 9), (20_001, 2)]), 2);
    assert_eq!(width(&[]), 0);
}

#[test]
fn segmented_converts_back_and_lists_the_rows_that_it_cuts() {
    for_each_matrix(|matrix, offsets| {
        for per_lane in [4, 6, 16] {
            let (layout, size) = (Segmented::new(offsets, per_lane).unwrap(), 32 * per_lane);
            let (mut entries, mut unfinished) = (Vec::new(), Vec::new());
            for tile in 0..matrix.nnz().div_ceil(size) {
                let (mut row, mut is_end) = (layout.first_rows[tile] as usize, false);
                for index in tile * size..matrix.nnz().min((tile + 1) * size) {
                    entries.push(entry(matrix, layout.filled_rows[row] as usize, index));
                    is_end = layout.row_ends[index / per_lane] >> (index % per_lane) & 1 == 1;
                    row += usize::from(is_end);
                }
                unfinished.push((!is_end).then(|| layout.filled_rows[row]));
            }
            assert_holds(matrix, entries);
            assert_eq!(layout.cuts, CutRow::list(unfinished));
            assert_eq!(layout.cuts, EntryTiles::new(offsets, size).unwrap().cuts);
        }
    });
}

#[test]
fn long_rows_are_in_pieces_and_the_rule_picks_the_kernel_for_the_rest() {
    let offsets = offsets_of([2048, 2049, 3, 5000]);
    let long = LongRows::new(RowOffsets(&offsets[1..]), 2048);
    assert_eq!(
        long.rows,
        [CutRow { row: 0, first_tile: 0, tiles: 3 }, CutRow { row: 2, first_tile: 3, tiles: 5 }]
    );
    let covered = long.pieces.iter().flat_map(|&[first, end]| first..end);
    assert!(covered.eq((2048..4097).chain(4100..9100)));
    assert_eq!(LongRows::new(RowOffsets(&offsets[..2]), 2048).rows, []);

    let rule = |length: u32, empty: usize| {
        let offsets = offsets_of((0..100).map(|row| {
            if row < empty {
                0
            } else if row == 99 {
                9000
            } else {
                length
            }
        }));
        let long = LongRows::new(RowOffsets(&offsets), 2048);
        (long.is_vector, long.is_compressed)
    };
    assert_eq!([rule(12, 50), rule(12, 51)], [(false, false), (false, true)]);
    assert_eq!([rule(13, 15), rule(13, 16)], [(true, false), (true, true)]);
}

#[test]
fn recursive_blocks_cover_a_triangle_once_and_after_what_they_need() {
    for (rows, limit) in [(0, 64), (1, 64), (63, 64), (64, 64), (333, 64), (1000, 64), (5, 1)] {
        let (mut covered, mut solved) = (vec![0; rows * rows], 0);
        for block in recursive_blocks(rows, limit) {
            if block.is_triangle() {
                assert!(block.rows.start == solved && block.rows.len() < limit.max(2));
                solved = block.rows.end;
            }
            assert!(block.cols.end <= solved && (block.is_triangle() || block.rows.start >= solved));
            let places = block.rows.flat_map(|row| block.cols.clone().map(move |column| (row, column)));
            places
                .filter(|(row, column)| column <= row)
                .for_each(|(row, column)| covered[row * rows + column] += 1);
        }
        assert!((0..rows * rows).all(|at| covered[at] == i32::from(at % rows <= at / rows)), "{rows} rows");
    }
}

#[test]
fn a_triangle_in_the_order_of_its_levels_is_a_lower_one() {
    // All of a 3 x 3 matrix, whose upper triangle is solved from the last row.
    let pattern =
        Pattern { offsets: RowOffsets(&[0, 3, 6, 9]), columns: &[0, 1, 2, 0, 1, 2, 0, 1, 2], cols: 3 };
    let ordered = LevelOrdered::new(pattern, true, &[2, 1, 0]).unwrap();
    let cut = |rows, cols| {
        ordered.cut(&Block { rows, cols }).map(|cut| [cut.offsets, cut.columns, cut.sources]).unwrap()
    };
    assert_eq!(cut(0..3, 0..3), [&[0, 1, 3, 6][..], &[0, 0, 1, 0, 1, 2], &[8, 5, 4, 2, 1, 0]]);
    assert_eq!(cut(2..3, 1..2), [&[0, 1][..], &[0], &[1]]);
}
