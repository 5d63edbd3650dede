//! The modes that put rivals at their best, and what they are charged for.

use std::time::Duration;

use spmv_core::generate::Values;
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, Error, Layout, Unsupported};
use spmv_cpu::Executor;
use spmv_cpu::product::{self, Kernel};

fn generate(text: &str) -> Csr<f64> {
    Values::Random.apply(crate::generate(text)).unwrap()
}

fn named(part: &str) -> Vec<Kernel> {
    let kernels: Vec<Kernel> =
        product::kernels().into_iter().filter(|kernel| kernel.info().name().contains(part)).collect();
    assert!(!kernels.is_empty());
    kernels
}

fn by_columns(k: usize) -> Problem {
    Problem::new(k).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor)
}

fn refusal(kernel: &Kernel, matrix: &Csr<f64>, problem: Problem) -> Option<Unsupported> {
    kernel.prepare(matrix, &problem, &Executor::default()).err().map(|error| match error {
        Error::Unsupported(reason) => reason,
        error => panic!("{}: {error}", kernel.info().id()),
    })
}

#[test]
fn modes_decline_what_they_add_nothing_to() {
    let matrix = generate("fem:2");
    for kernel in named("-columns") {
        let mixed = Problem::new(3).with_layouts(Layout::ColumnMajor, Layout::RowMajor);
        let refusal = |problem: Problem| refusal(&kernel, &matrix, problem.with_transpose(true));
        assert_eq!(refusal(by_columns(1)), Some(Unsupported::Columns(1)));
        assert_eq!(refusal(Problem::new(3)), Some(Unsupported::Layout));
        assert_eq!(refusal(mixed), Some(Unsupported::Layout));
    }
    for kernel in named("-stored") {
        assert_eq!(refusal(&kernel, &matrix, by_columns(3)), Some(Unsupported::OnlyTranspose));
    }
}

#[test]
fn modes_are_right_on_a_rectangle_before_and_after_new_values() {
    let (rectangle, symmetric) = (generate("dense:12x18"), generate("fem:2"));
    for kernel in [named("-columns"), named("-stored")].concat() {
        let name: &str = kernel.info().name();
        let matrix = if name.contains("symmetric") {
            symmetric.view()
        } else {
            rectangle.view().row_range(6..12).unwrap()
        };
        let problem =
            if name.ends_with("-columns") { by_columns(3) } else { Problem::new(3) }.with_transpose(true);
        let mut plan = kernel.prepare(matrix, &problem, &Executor::default()).unwrap();
        for make in [Trial::rounded, Trial::exact] {
            let trial = make(matrix, &problem, -2.0, 1.0).unwrap();
            if trial.matrix().values() != matrix.values() {
                plan.set_values(trial.matrix().values()).unwrap();
            }
            let mut y = trial.initial_y().unwrap();
            plan.apply(-2.0, trial.x(), 1.0, &mut y).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{name}");
        }
    }
}

#[test]
fn only_rivals_have_uncharged_time() {
    let matrix = generate("fem:6");
    for kernel in product::kernels() {
        let problems =
            [Problem::new(1), Problem::new(1).with_transpose(true), by_columns(2).with_transpose(true)];
        let prepare = |problem: &Problem| kernel.prepare(&matrix, problem, &Executor::default()).ok();
        let mut plan = problems.iter().find_map(prepare).unwrap();
        let of_setup: Duration = plan.uncharged();
        plan.set_values(matrix.view().values()).unwrap();
        // The clock can be too coarse for a rival that is only handed the matrix.
        let has_any: bool = !(of_setup + plan.uncharged()).is_zero();
        let must_have: bool = kernel.info().backend() == "mkl";
        assert!(if has_any { kernel.info().is_rival() } else { !must_have }, "{}", kernel.info().id());
    }
}

#[test]
fn the_pinned_mkl_is_the_one_that_is_installed() {
    assert!(include_str!("../../../ci/setup").contains(&format!("mkl-static=={}.", product::PINNED_MKL)));
}

#[cfg(feature = "mkl")]
#[test]
fn mkl_takes_the_blocks_that_could_pay() {
    let with_blocks = |size: usize, text: &str| {
        refusal(&product::kernel(&format!("mkl-bsr:block={size}")).unwrap(), &generate(text), Problem::new(1))
    };
    assert_eq!(with_blocks(2, "grid2d:400"), None);
    assert_eq!(with_blocks(16, "dense:32x48"), None);
    assert!(matches!(with_blocks(2, "random:40000:10"), Some(Unsupported::Padding { .. })));
    assert!(with_blocks(5, "dense:32x48").unwrap().to_string().contains("do not divide"));
}
