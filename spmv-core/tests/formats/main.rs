//! Every format, converted back to the entries that it came from.

mod support;

use spmv_core::format::{Dcsr, Pattern, Rearranged, RowOffsets, Sliced, block_size};
use spmv_core::{CsrView, Unsupported};
use support::*;

#[test]
fn sell_converts_back() {
    for_each_matrix(|matrix, offsets| {
        for (height, window) in [(4, 1), (8, 5), (32, 64), (16, 1 << 20)] {
            assert_slices_hold(matrix, &Sliced::sell(offsets, height, window).unwrap());
        }
    });
}

#[test]
fn sell_sorts_only_within_its_windows() {
    let offsets = offsets_of([1, 2, 3, 4, 5, 5]);
    assert_eq!(Sliced::sell(RowOffsets(&offsets), 4, 4).unwrap().order.unwrap(), [3, 2, 1, 0, 4, 5]);
}

#[test]
fn coo_and_dcsr_convert_back() {
    for_each_matrix(|matrix, offsets| {
        let rows = offsets.coo_rows().unwrap();
        assert_holds(
            matrix,
            (0..matrix.nnz()).map(|index| entry(matrix, rows[index] as usize, index)).collect(),
        );

        let dcsr = Dcsr::new(offsets).unwrap();
        assert!(dcsr.offsets[0] == matrix.offsets()[0] && dcsr.offsets.is_sorted_by(|a, b| a < b));
        let entries = dcsr.rows.iter().enumerate().flat_map(|(index, &row)| {
            RowOffsets(&dcsr.offsets).entries(index).map(move |index| entry(matrix, row as usize, index))
        });
        assert_holds(matrix, entries.collect());
    });
}

#[test]
fn the_block_size_is_the_one_that_takes_the_fewest_bytes() {
    assert_eq!(block_size(generate("fem:4").view().into(), None, 8), Ok(3));
    assert_eq!(block_size(generate("grid2d:12").view().into(), None, 8), Err(Unsupported::NoBlocks));
    let wheel = generate("wheel:199999");
    assert!(matches!(block_size(wheel.view().into(), Some(8), 8), Err(Unsupported::Padding { .. })));
}

#[test]
fn the_transpose_converts_back_on_any_number_of_threads() {
    let check = |matrix: CsrView<'_, f64>| {
        let entries = unpack(matrix, &Rearranged::transpose(Pattern::from(matrix)).unwrap());
        assert!(entries.is_sorted_by_key(|&(row, column, _)| (row, column)));
        assert_holds(matrix, entries.into_iter().map(|(row, column, value)| (column, row, value)).collect());
    };
    for_each_matrix(|matrix, _| check(matrix));
    // Enough entries for three bands, and a matrix with too few columns to fill them.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| ["grid2d:800", "dense:1600000x2"].map(|text| check(generate(text).view())));
}
