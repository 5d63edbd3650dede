//! What a plan promises besides the right numbers.

use spmv_core::generate::{Generator, plus_transpose};
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, Dense, DenseShape, Error, Layout, Unsupported};

use crate::device::Device;
use crate::subject::{Prepared, Subject, either_way_for};

/// Symmetric and made of blocks, so that every kernel applies.
fn suits_all(side: usize) -> Csr<f64> {
    plus_transpose(format!("fem:{side}").parse::<Generator>().unwrap().generate().unwrap().view()).unwrap()
}

/// Each subject's plans for SpMV and SpMM, or else for column-major operands. It must have at least one.
fn plans<'a, B: Device>(
    subjects: &'a [Subject<B>],
    matrix: &'a Csr<f64>,
) -> Vec<(&'a Subject<B>, Problem, Prepared<'a, B, f64>)> {
    let by_columns = Problem::new(8).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
    let mut plans = Vec::new();
    for subject in subjects {
        let before = plans.len();
        for problem in [Problem::new(1), Problem::new(8), by_columns] {
            if problem == by_columns && plans.len() > before {
                break;
            }
            match either_way_for(subject, matrix.view(), &problem) {
                Err(Unsupported::Columns(_) | Unsupported::Layout) => {}
                plan => plans.push((
                    subject,
                    problem,
                    plan.unwrap_or_else(|reason| panic!("{}: {reason}", subject.info().id())),
                )),
            }
        }
        // These take only column-major operands. `properties` gives them those, and new values.
        let is_by_columns = subject.info().name().ends_with("-columns");
        assert!(plans.len() > before || is_by_columns, "{} never applies", subject.info().id());
    }
    plans
}

pub(crate) fn wrong_shapes_are_errors<B: Device>(subjects: &[Subject<B>]) {
    let matrix = suits_all(2);
    let size = matrix.rows();
    for (subject, problem, plan) in plans(subjects, &matrix) {
        let (k, layout) = (problem.k(), problem.x_layout());
        let other = if layout == Layout::RowMajor { Layout::ColumnMajor } else { Layout::RowMajor };
        let right = DenseShape::new(size, k, layout);
        let mut wrong = vec![DenseShape::new(size - 1, k, layout), DenseShape::new(size, k + 1, layout)];
        wrong.extend((k > 1).then(|| DenseShape::new(size, k, other)));
        for (x_shape, y_shape) in wrong.into_iter().flat_map(|wrong| [(wrong, right), (right, wrong)]) {
            let (x, mut y) = (Dense::filled(x_shape, 1.0).unwrap(), Dense::filled(y_shape, 7.0).unwrap());
            let outcome = plan.apply(1.0, x.view(), 0.0, y.view_mut());
            assert!(matches!(outcome, Err(Error::Shape(_))), "{}: {outcome:?}", subject.info().id());
            assert!(y.as_slice().iter().all(|&element| element == 7.0));
        }
    }
}

pub(crate) fn new_values_on_the_same_pattern<B: Device>(subjects: &[Subject<B>]) {
    let matrix = suits_all(4);
    for (subject, problem, mut plan) in plans(subjects, &matrix) {
        // Its matrix has the same pattern, and other values.
        let trial = Trial::exact(matrix.view(), &problem, 1.0, 0.0).unwrap();
        plan.set_values(trial.matrix().values()).unwrap();
        assert!(matches!(plan.set_values(&[1.0]), Err(Error::Shape(_))));
        let mut y = trial.initial_y().unwrap();
        plan.apply(1.0, trial.x(), 0.0, y.view_mut()).unwrap();
        assert_eq!(trial.check(y.view()), Ok(()), "{}", subject.info().id());
    }
}

pub(crate) fn plans_hold_no_more_than_their_format<B: Device>(subjects: &[Subject<B>]) {
    let matrix = suits_all(10);
    let (rows, nnz) = (matrix.rows(), matrix.nnz());
    for (subject, problem, Prepared { plan, .. }) in
        plans(subjects, &matrix).into_iter().filter(|(subject, ..)| !subject.info().is_rival())
    {
        let slots = 12 * (nnz + plan.padding());
        let format = match subject.info().family() {
            "cpu-scatter" | "cpu-symmetric" => 0..2 * nnz + 2 * rows * problem.k() * 8,
            "cpu-auto" => 0..11 * nnz,
            "gpu-auto" => 0..slots + nnz / 2,
            "gpu-packed-bands" | "gpu-packed-hot" => 8 * nnz..11 * nnz + 12 * rows,
            "cpu-packed" | "cpu-grouped" | "gpu-packed" | "gpu-tensor" => 8 * nnz..11 * nnz,
            "cpu-tiled" => slots..slots + 8 * rows,
            "gpu-coo" => 4 * nnz..4 * nnz,
            "cpu-sell" | "gpu-ell-warp" | "gpu-segmented" => slots..slots + nnz / 2,
            // HYB's tail also has each entry's row and source.
            "gpu-ell" => slots..slots + 8 * nnz,
            "cpu-csr" | "cpu-dcsr" | "gpu-csr" | "gpu-dcsr" | "gpu-long-row" | "gpu-partition"
            | "gpu-scatter" => 0..0,
            // A new family needs no line here.
            _ => 0..2 * slots,
        };
        let (bytes, id) = (plan.bytes(), subject.info().id());
        assert!((format.start..format.end + nnz / 4).contains(&bytes), "{id} holds {bytes} bytes");
    }
}
