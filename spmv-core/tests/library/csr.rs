//! Construction, views and conversions of sparse and dense matrices.

use spmv_core::product::Partition;
use spmv_core::{Csr, CsrView, Dense, DenseShape, DenseView, Error, Layout, MAX_SIZE, RowStatistics};
use sprs::{CsMat, CsMatI, CsMatViewI};

fn ragged() -> Csr<f64> {
    Csr::new(4, 3, vec![0, 0, 2, 5, 5], vec![0, 2, 0, 1, 2], vec![1.0, 2.0, 3.0, 4.0, 5.0]).unwrap()
}

#[test]
fn invalid_arrays_are_refused_with_their_row() {
    let refusal = |offsets: &[u32], columns: &[u32]| {
        CsrView::new(2, 3, offsets, columns, &[5.0, 7.0]).unwrap_err().to_string()
    };
    assert!(refusal(&[0, 0, 2], &[2, 0]).contains("row 1 has column 0 after 2"));
    assert!(refusal(&[0, 2, 2], &[1, 1]).contains("row 0 has column 1 after 1"));
    assert!(refusal(&[0, 1, 2], &[0, 3]).contains("row 1 has column 3"));
    assert!(refusal(&[0, 3, 2], &[0, 1]).contains("row 1 ends before it starts"));
    assert!(refusal(&[0, 2], &[0, 1]).contains("need 3 offsets"));
    assert!(refusal(&[0, 1, 3], &[0, 1]).contains("span 3 entries"));
    assert!(refusal(&[u32::MAX - 2, u32::MAX, u32::MAX], &[0, 1]).contains("limit"));
    assert!(matches!(Csr::<f32>::from_triplets(1, MAX_SIZE + 1, []), Err(Error::TooLarge(_))));
}

#[test]
fn assembly_sorts_sums_and_keeps_zeros() {
    let matrix = Csr::from_triplets(3, 3, [(2, 2, 0.0), (0, 0, 2.0), (2, 0, 1.0), (0, 0, 3.0)]).unwrap();
    assert_eq!(matrix.view().entries().collect::<Vec<_>>(), [(0, 0, 5.0), (2, 0, 1.0), (2, 2, 0.0)]);
    assert!(Csr::from_triplets(3, 3, [(0, 3, 1.0)]).is_err());
}

#[test]
fn a_range_of_rows_is_a_matrix() {
    let matrix = ragged();
    let range = matrix.view().row_range(2..4).unwrap();
    assert_eq!((range.rows(), range.nnz(), range.offsets()), (2, 3, &[2, 5, 5][..]));
    assert_eq!(
        range.to_csr().unwrap(),
        Csr::new(2, 3, vec![0, 3, 3], vec![0, 1, 2], vec![3.0, 4.0, 5.0]).unwrap()
    );
    assert!(matrix.view().row_range(2..5).is_err());
}

#[test]
fn transposes_and_symmetry() {
    let transpose = ragged().view().transpose().unwrap();
    assert_eq!(transpose.view().row(2), (&[1, 2][..], &[2.0, 5.0][..]));
    assert_eq!(transpose.view().transpose().unwrap(), ragged());
    let is_symmetric = |entries: &[(usize, usize, f64)]| {
        Csr::from_triplets(2, 2, entries.to_vec()).unwrap().view().is_symmetric()
    };
    assert!(is_symmetric(&[(0, 1, 2.0), (1, 0, 2.0)]));
    assert!(
        !is_symmetric(&[(0, 1, 2.0), (1, 0, 3.0)])
            && !is_symmetric(&[(0, 1, 2.0)])
            && !is_symmetric(&[(1, 0, 2.0)])
    );
}

#[test]
fn equal_matrices_are_equal_wherever_their_offsets_start() {
    let from = |first: u32| Csr::new(1, 1, vec![first, first + 1], vec![0], vec![2.0]).unwrap();
    assert_eq!(from(5), from(0));
}

#[test]
fn a_cast_refuses_to_overflow() {
    assert!(Csr::from_triplets(1, 1, [(0, 0, 1e39)]).unwrap().cast::<f32>().is_err());
    assert!(Csr::from_triplets(1, 1, [(0, 0, f64::INFINITY)]).unwrap().cast::<f32>().is_ok());
}

#[test]
fn sprs_conversions_copy_only_when_they_must() {
    let matrix = ragged();
    let (values, columns) = (matrix.view().values().as_ptr(), matrix.view().columns().as_ptr());
    let borrowed = CsrView::try_from(CsMatViewI::from(matrix.view().row_range(2..4).unwrap())).unwrap();
    assert_eq!((borrowed.values().as_ptr(), borrowed.offsets()), (values.wrapping_add(2), &[2, 5, 5][..]));
    let moved = Csr::try_from(CsMatI::from(matrix)).unwrap();
    assert_eq!((moved.view().values().as_ptr(), moved.view().columns().as_ptr()), (values, columns));

    let wide: CsMat<f64> = moved.to_sprs();
    assert_eq!(wide.get(2, 1), Some(&4.0));
    assert_eq!(Csr::from_sprs(wide.view()).unwrap(), ragged());
    assert_eq!(Csr::from_sprs(wide.to_csc().view()).unwrap(), ragged());
    assert_eq!(Csr::from_sprs(wide.slice_outer(2..4)).unwrap().view().values(), [3.0, 4.0, 5.0]);
    let signed: CsMatI<f64, i32> = wide.to_other_types();
    assert_eq!(
        CsrView::try_from(signed.view()).unwrap().columns().as_ptr().cast(),
        signed.indices().as_ptr()
    );
    assert!(CsrView::try_from(signed.to_csc().view()).is_err());
}

#[test]
fn dense_shapes_address_past_32_bits_and_check_their_storage() {
    let shape = DenseShape::new(1 << 27, 64, Layout::RowMajor);
    assert_eq!((shape.offset((1 << 27) - 1, 63), shape.span()), ((1 << 33) - 1, 1 << 33));
    let shape = DenseShape::new(2, 3, Layout::ColumnMajor).with_stride(4).unwrap();
    let dense = Dense::from_fn(shape, |row, column| (10 * row + column) as f64).unwrap();
    assert_eq!(dense.as_slice(), [0.0, 10.0, 0.0, 0.0, 1.0, 11.0, 0.0, 0.0, 2.0, 12.0]);
    assert_eq!(dense.as_slice().as_ptr().addr() % 64, 0);
    assert!(DenseView::new(&[0.0; 9], shape).is_err() && shape.with_stride(1).is_err());
    let endless = DenseShape::new(usize::MAX, 2, Layout::RowMajor);
    assert!(matches!(Dense::filled(endless, 0.0), Err(Error::OutOfMemory(_))));
}

#[test]
fn row_statistics() {
    // Lengths 0, 0, 1 and 7.
    let matrix =
        Csr::from_triplets(4, 7, (0..7).map(|column| (3, column, 1.0)).chain([(2, 0, 1.0)])).unwrap();
    let statistics = RowStatistics::of(matrix.view());
    assert_eq!((statistics.mean, statistics.min, statistics.max, statistics.empty_rows), (2.0, 0, 7, 2));
    assert_eq!((statistics.deviation, statistics.variation), (8.5f64.sqrt(), 8.5f64.sqrt() / 2.0));
    assert!((statistics.skewness - 27.0 / 8.5f64.powf(1.5)).abs() < 1e-12);
    let bins: Vec<_> = statistics.histogram.iter().map(|bin| (bin.min, bin.max, bin.rows)).collect();
    assert_eq!(bins, [(0, 0, 2), (1, 1, 1), (2, 3, 0), (4, 7, 1)]);
    let empty = RowStatistics::of(Csr::<f64>::from_triplets(0, 0, []).unwrap().view());
    assert_eq!([empty.mean, empty.deviation, empty.variation, empty.skewness], [0.0; 4]);
}

#[test]
fn partitions_share_equally() {
    let inner = |partition: Partition| {
        partition.boundaries(ragged().view(), 3)[1..3].iter().map(|at| (at.row, at.entry)).collect::<Vec<_>>()
    };
    assert_eq!(inner(Partition::Rows), [(1, 0), (2, 2)]);
    assert_eq!(inner(Partition::Entries), [(1, 1), (2, 3)]);
    assert_eq!(inner(Partition::MergePath), [(1, 2), (2, 4)]);
    assert_eq!(
        Partition::Entries
            .boundaries(ragged().view(), 0)
            .iter()
            .map(|at| (at.row, at.entry))
            .collect::<Vec<_>>(),
        [(0, 0), (4, 5)]
    );
}
