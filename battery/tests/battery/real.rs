//! Real matrices, against sums that scipy computed.

use std::path::PathBuf;

use spmv_core::product::Problem;
use spmv_core::{Unsupported, io};

use crate::device::Device;
use crate::subject::Subject;

pub(crate) fn expected_sums<B: Device>(subjects: &[Subject<B>]) {
    let folder =
        PathBuf::from(std::env::var_os("SPMV_TEST_DATA").expect("SPMV_TEST_DATA is not set")).join("real");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for line in table.lines().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let numbers: Vec<f64> = fields[2..].iter().map(|field| field.parse().unwrap()).collect();
        let matrix = io::read_sparse(folder.join(fields[0])).unwrap().matrix;
        assert_eq!(
            [matrix.rows(), matrix.cols(), matrix.nnz()].map(|size| size as f64),
            numbers[..3],
            "{}",
            fields[0]
        );

        let transpose = matrix.view().transpose().unwrap();
        let x: Vec<f64> = (0..matrix.cols()).map(|column| 1.0 + (column % 7) as f64 / 8.0).collect();
        for subject in subjects {
            let prepared = match subject.prepare(matrix.view(), &Problem::new(1)) {
                Err(Unsupported::OnlyTranspose) => {
                    subject.prepare(transpose.view(), &Problem::new(1).with_transpose(true))
                }
                prepared => prepared,
            };
            let plan = match prepared {
                Err(
                    Unsupported::NotSymmetric
                    | Unsupported::NotSquare
                    | Unsupported::NoBlocks
                    | Unsupported::Columns(_)
                    | Unsupported::Padding { .. },
                ) => continue,
                plan => plan.unwrap(),
            };
            let mut y = vec![f64::NAN; matrix.rows()];
            plan.apply(1.0, (&x).into(), 0.0, (&mut y).into()).unwrap();
            let sums = [y.iter().sum::<f64>(), y.iter().map(|element| element.abs()).sum()];
            let agrees = sums
                .iter()
                .zip(&numbers[3..])
                .all(|(sum, expected)| (sum - expected).abs() <= 1e-11 * numbers[4]);
            assert!(agrees, "{} on {}: {sums:?}", subject.info().id(), fields[0]);
        }
    }
}
