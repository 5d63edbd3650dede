//! The arrays of ndarray go into a plan as they are.

use spmv_cpu::ndarray::{Array1, Array2, ArrayView2, ShapeBuilder, array, s};
use spmv_cpu::{Csr, Error, Layout, Operand, Problem};

use crate::generate;

fn product(matrix: &Csr<f64>, x: ArrayView2<'_, f64>) -> Array2<f64> {
    let mut y: Array2<f64> = Array2::zeros((matrix.rows(), x.ncols()));
    matrix.view().entries().for_each(|(row, column, value)| y.row_mut(row).scaled_add(value, &x.row(column)));
    y
}

#[test]
fn vectors_are_taken_in_place_or_with_any_step() {
    let matrix = Csr::from_triplets(2, 3, [(0, 0, 1.0), (0, 1, 2.0), (1, 2, 3.0)]).unwrap();
    let (plan, x, mut y) = (spmv_cpu::plan(&matrix).unwrap(), array![1.0, 10.0, 100.0], Array1::zeros(2));
    assert_eq!(Operand::from(&x).in_place().unwrap().as_slice().as_ptr(), x.as_ptr());
    plan.mul(&x, &mut y).unwrap();
    assert_eq!(y, array![21.0, 300.0]);
    let mut table = array![[f64::NAN, 5.0], [f64::NAN, 6.0]];
    plan.mul(x.slice(s![..;-1]), table.column_mut(0)).unwrap();
    assert_eq!(table, array![[120.0, 5.0], [3.0, 6.0]]);
    plan.mul(array![2.0].broadcast(3).unwrap(), y.view_mut()).unwrap();
    assert_eq!(y, array![6.0, 6.0]);
    let refusal = plan.mul(&Array2::zeros((3, 2)), &mut table).unwrap_err();
    assert!(matches!(&refusal, Error::Shape(cause) if cause.contains("sets the columns")), "{refusal}");
}

#[test]
fn every_order_and_gap_meets_every_plan_and_the_gaps_stay() {
    // More elements than one thread copies, in whole numbers.
    let mut matrix = generate("grid2d:110");
    matrix.values_mut().iter_mut().for_each(|value| *value = (4.0 * *value).round());
    let rows: usize = matrix.rows();
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let plan = spmv_cpu::plan_for(&matrix, &Problem::new(3).with_layouts(layout, layout)).unwrap();
        for (is_fortran, gap) in [(false, 0), (true, 0), (false, 2), (true, 2)] {
            let whole = (rows + gap, 3 + gap).set_f(is_fortran);
            let x = Array2::from_shape_fn(whole, |(row, column)| ((row + 5 * column) % 13) as f64);
            let (mut y, own) = (x.clone(), s![gap.., gap..]);
            plan.apply(1.0, x.slice(own), 1.0, y.slice_mut(own)).unwrap();
            let mut expected = x.clone();
            expected.slice_mut(own).scaled_add(1.0, &product(&matrix, x.slice(own)));
            assert!(y == expected, "{layout:?}, {is_fortran}, {gap}");
        }
    }
}

#[test]
fn arrays_without_rows_are_taken() {
    let matrix = Csr::from_triplets(2, 0, []).unwrap();
    let mut y = Array2::from_elem((2, 3).f(), f64::NAN);
    spmv_cpu::plan_for(&matrix, &Problem::new(3)).unwrap().mul(&Array2::zeros((0, 3).f()), &mut y).unwrap();
    assert_eq!(y, Array2::<f64>::zeros((2, 3)));
}
