//! The matrices of faer go into a plan as they are, and a plan into its solvers.

use spmv_cpu::faer::dyn_stack::{MemBuffer, MemStack};
use spmv_cpu::faer::matrix_free::conjugate_gradient::{
    CgParams, conjugate_gradient, conjugate_gradient_scratch,
};
use spmv_cpu::faer::matrix_free::{IdentityPrecond, LinOp};
use spmv_cpu::faer::sparse::{SparseColMat, SparseRowMat, SparseRowMatRef, SymbolicSparseRowMatRef, Triplet};
use spmv_cpu::faer::{Col, Mat, Par};
use spmv_cpu::{Csr, CsrHandle, Layout, Plan, Problem};

fn times_powers_of_ten(plan: &Plan<'_, f64>) -> Vec<f64> {
    let (rows, cols) = plan.shape();
    let mut y: Col<f64> = Col::full(rows, f64::NAN);
    plan.mul(&Col::from_fn(cols, |row| 10f64.powi(row as i32)), &mut y).unwrap();
    y.iter().copied().collect()
}

#[test]
fn sparse_rows_and_columns_multiply_and_take_new_values_in_their_own_order() {
    let entries = [(0, 0, 1.0), (0, 2, 2.0), (1, 0, 3.0), (1, 1, 4.0)];
    let narrow = entries.map(|(row, column, value): (u32, u32, f64)| Triplet::new(row, column, value));
    let wide = entries.map(|(row, column, value)| Triplet::new(row as usize, column as usize, value));
    let by_rows = SparseRowMat::<u32, f64>::try_new_from_triplets(2, 3, &narrow).unwrap();
    let by_columns = SparseColMat::<usize, f64>::try_new_from_triplets(2, 3, &wide).unwrap();
    assert_eq!(CsrHandle::try_from(&by_rows).unwrap().view().values().as_ptr(), by_rows.val().as_ptr());
    for (plan, values) in
        [(spmv_cpu::plan(&by_rows), by_rows.val()), (spmv_cpu::plan(&by_columns), by_columns.val())]
    {
        let mut plan = plan.unwrap();
        assert_eq!(times_powers_of_ten(&plan), [201.0, 43.0]);
        plan.set_values(&values.iter().map(|value| value + 1.0).collect::<Vec<f64>>()).unwrap();
        assert_eq!(times_powers_of_ten(&plan), [302.0, 54.0]);
    }
    assert_eq!(times_powers_of_ten(&spmv_cpu::plan(by_columns.transpose()).unwrap()), [31.0, 40.0, 2.0]);
}

#[test]
fn rows_may_be_unsorted_and_uncompressed_and_repeat_a_column() {
    let (offsets, lengths, columns) = ([0u32, 3, 6], [2, 3], [2, 0, 99, 1, 0, 1]);
    let pattern = SymbolicSparseRowMatRef::new_unsorted_checked(2, 3, &offsets, Some(&lengths), &columns);
    let mut plan =
        spmv_cpu::plan(SparseRowMatRef::new(pattern, &[2.0, 1.0, f64::NAN, 3.0, 3.0, 1.0])).unwrap();
    assert_eq!(times_powers_of_ten(&plan), [201.0, 43.0]);
    plan.set_values(&[5.0, 6.0, f64::NAN, 1.0, 7.0, 1.0]).unwrap();
    assert_eq!(times_powers_of_ten(&plan), [506.0, 27.0]);
}

/// Symmetric and positive definite, with a side at which faer pads its columns.
fn tridiagonal() -> Csr<f64> {
    let beside = (1..51).flat_map(|at| [(at, at - 1, -1.0), (at - 1, at, -1.0)]);
    Csr::from_triplets(51, 51, (0..51).map(|at| (at, at, 3.0)).chain(beside)).unwrap()
}

fn numbers(columns: usize) -> Mat<f64> {
    Mat::from_fn(51, columns, |row, column| (row * (column + 1) % 7) as f64)
}

fn product(matrix: &Csr<f64>, x: &Mat<f64>) -> Mat<f64> {
    let mut y: Mat<f64> = Mat::zeros(matrix.rows(), x.ncols());
    for (row, column, value) in matrix.view().entries() {
        (0..x.ncols()).for_each(|at| y[(row, at)] += value * x[(column, at)]);
    }
    y
}

#[test]
fn a_dense_matrix_meets_a_plan_of_either_layout() {
    let (matrix, x) = (tridiagonal(), numbers(3));
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let mut y: Mat<f64> = Mat::full(51, 3, f64::NAN);
        spmv_cpu::plan_for(&matrix, &Problem::new(3).with_layouts(layout, layout))
            .unwrap()
            .mul(&x, &mut y)
            .unwrap();
        assert!(y == product(&matrix, &x), "{layout:?}");
    }
}

#[test]
fn as_an_operator_a_plan_takes_any_number_of_columns() {
    let matrix = tridiagonal();
    for (k, columns) in [(1, 0), (1, 3), (3, 1), (3, 3), (3, 8)] {
        let plan = spmv_cpu::plan_for(&matrix, &Problem::new(k)).unwrap();
        let (x, mut y) = (numbers(columns), Mat::full(51, columns, f64::NAN));
        let mut scratch = MemBuffer::new(plan.apply_scratch(columns, Par::Seq));
        LinOp::apply(&plan, y.as_mut(), x.as_ref(), Par::Seq, MemStack::new(&mut scratch));
        assert!(y == product(&matrix, &x), "k = {k}, {columns} columns");
    }
}

#[test]
fn conjugate_gradients_converge_on_a_plan() {
    let (matrix, solution) = (tridiagonal(), numbers(2));
    let (plan, b, mut x) = (spmv_cpu::plan(&matrix).unwrap(), product(&matrix, &solution), Mat::zeros(51, 2));
    let (identity, settings) =
        (IdentityPrecond { dim: 51 }, CgParams { rel_tolerance: 1e-10, ..CgParams::default() });
    let mut scratch = MemBuffer::new(conjugate_gradient_scratch(identity, &plan, 2, Par::Seq));
    let stack = MemStack::new(&mut scratch);
    conjugate_gradient(x.as_mut(), identity, &plan, b.as_ref(), settings, |_| (), Par::Seq, stack).unwrap();
    assert!((&x - &solution).norm_max() < 1e-7);
}
