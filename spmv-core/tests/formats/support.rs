//! What the tests of formats share, here and in spmv-gpu.

use spmv_core::format::{PADDING, Rearranged, RowOffsets, Sliced};
use spmv_core::generate::{Generator, hollow};
use spmv_core::{Csr, CsrView};

type Entry = (usize, usize, f64);

pub(crate) fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

/// Runs `test` on regular, skewed, hollow and empty matrices, and on a range of the rows of each.
pub(crate) fn for_each_matrix(test: impl Fn(CsrView<'_, f64>, RowOffsets<'_>)) {
    let mut matrices = ["grid2d:12", "fem:4", "rmat:9", "wheel:599", "dense:3x2500"].map(generate).to_vec();
    matrices.push(hollow(generate("mesh:600").view(), 5.try_into().unwrap()).unwrap());
    matrices.extend([(0, 0), (6, 0), (6, 6)].map(|(rows, cols)| Csr::from_triplets(rows, cols, []).unwrap()));
    for matrix in &matrices {
        for view in [matrix.view(), matrix.view().row_range(matrix.rows() / 3..matrix.rows()).unwrap()] {
            test(view, RowOffsets(view.offsets()));
        }
    }
}

/// Requires that `entries` are the matrix's, each once, in any order.
pub(crate) fn assert_holds(matrix: CsrView<'_, f64>, mut entries: Vec<Entry>) {
    entries.sort_by_key(|&(row, column, _)| (row, column));
    assert_eq!(entries, matrix.entries().collect::<Vec<_>>());
}

pub(crate) fn entry(matrix: CsrView<'_, f64>, row: usize, index: usize) -> Entry {
    (row, matrix.columns()[index] as usize, matrix.values()[index])
}

/// Fills the layout, and reads it as a kernel would.
pub(crate) fn unslice(matrix: CsrView<'_, f64>, layout: &Sliced) -> Vec<Entry> {
    let (mut columns, mut values) = (vec![PADDING; layout.slots()], vec![0.0; layout.slots()]);
    let mut entries = Vec::new();
    for &slice in &layout.slices {
        let slots =
            slice.start as usize * layout.height..(slice.start + slice.depth) as usize * layout.height;
        layout.fill(RowOffsets(matrix.offsets()), slice, matrix.columns(), &mut columns[slots.clone()]);
        layout.fill(RowOffsets(matrix.offsets()), slice, matrix.values(), &mut values[slots.clone()]);
        for slot in slots.filter(|&slot| columns[slot] != PADDING) {
            let position = slice.first as usize + ((slot % layout.height) >> slice.lane_bits);
            entries.push((layout.row(position), columns[slot] as usize, values[slot]));
        }
    }
    entries
}

pub(crate) fn unpack(matrix: CsrView<'_, f64>, rearranged: &Rearranged) -> Vec<Entry> {
    let rows = RowOffsets(&rearranged.offsets).coo_rows().unwrap();
    let values = rearranged.sources.iter().map(|&source| matrix.values()[source as usize]);
    rows.iter()
        .zip(&rearranged.columns)
        .zip(values)
        .map(|((&r, &c), v)| (r as usize, c as usize, v))
        .collect()
}

pub(crate) fn offsets_of(lengths: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// Requires that the layout holds the matrix, and that empty rows too have lanes, so that they are written.
pub(crate) fn assert_slices_hold(matrix: CsrView<'_, f64>, layout: &Sliced) {
    assert_holds(matrix, unslice(matrix, layout));
    let positions = layout
        .slices
        .iter()
        .flat_map(|slice| (slice.first as usize..matrix.rows()).take(layout.height >> slice.lane_bits));
    assert!(positions.eq(0..matrix.rows()));
}
