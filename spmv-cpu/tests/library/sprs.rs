//! The matrices of sprs go into a plan as they are.

use spmv_cpu::sprs::{CsMat, CsMatI};
use spmv_cpu::{CsrHandle, Error};

/// `[1 2 0; 0 0 0; 3 0 4]`.
fn by_rows() -> CsMat<f64> {
    CsMat::new((3, 3), vec![0, 2, 2, 4], vec![0, 1, 0, 2], vec![1.0, 2.0, 3.0, 4.0])
}

#[test]
fn rows_and_columns_multiply_and_take_new_values_in_their_own_order() {
    for mut matrix in [by_rows(), by_rows().to_csc()] {
        let (stored, mut y) = (matrix.clone(), [0.0; 3]);
        let mut plan = spmv_cpu::plan(&stored).unwrap();
        plan.mul(&[1.0, 10.0, 100.0], &mut y).unwrap();
        assert_eq!(y, [21.0, 0.0, 403.0]);
        matrix.set(0, 1, 7.0);
        plan.set_values(matrix.data()).unwrap();
        assert!(matches!(plan.set_values(&[1.0; 5]), Err(Error::Shape(_))));
        plan.mul(&[1.0, 10.0, 100.0], &mut y).unwrap();
        assert_eq!(y, [71.0, 0.0, 403.0]);
    }
}

#[test]
fn rows_with_narrow_indices_are_borrowed_and_a_slice_of_rows_keeps_its_own() {
    let narrow: CsMatI<f64, i32> = by_rows().to_other_types();
    assert_eq!(CsrHandle::try_from(&narrow).unwrap().view().values().as_ptr(), narrow.data().as_ptr());
    let wide: CsMat<f64> = by_rows();
    for plan in [spmv_cpu::plan(narrow.slice_outer(1..3)), spmv_cpu::plan(wide.slice_outer(1..3))] {
        let mut y = [1.0; 2];
        plan.unwrap().mul(&[1.0, 10.0, 100.0], &mut y).unwrap();
        assert_eq!(y, [0.0, 403.0]);
    }
}
