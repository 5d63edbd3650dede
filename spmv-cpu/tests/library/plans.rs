//! Plans as a solver holds them, kernel ids, and pinning.

use std::sync::Arc;

use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, Error, KernelInfo, Parameter};
use spmv_cpu::product::{self, Plan};
use spmv_cpu::{Executor, Isa};

use crate::generate;

#[test]
fn a_plan_that_shares_its_matrix_can_be_stored_and_sent() {
    struct Solver(Plan<'static, f32>);
    let matrix = Arc::new(Csr::from_triplets(2, 2, [(0, 1, 2.0), (1, 0, 3.0)]).unwrap());
    let plan =
        product::kernel("cpu-row-split").unwrap().prepare(matrix, &Problem::new(1), &Executor::default());
    let solver = Solver(plan.unwrap());
    let solve = move || {
        let mut y = [1.0; 2];
        solver.0.apply(1.0, &[1.0, 2.0][..], -1.0, &mut y[..]).map(|()| y)
    };
    assert_eq!(std::thread::spawn(solve).join().unwrap().unwrap(), [3.0, 2.0]);
}

#[test]
fn values_that_do_not_suit_the_kernel_leave_the_plan_as_it_was() {
    let matrix = Csr::from_triplets(2, 2, [(0, 1, 2.0), (1, 0, 2.0)]).unwrap();
    let mut plan = product::kernel("cpu-symmetric")
        .unwrap()
        .prepare(&matrix, &Problem::new(1), &Executor::default())
        .unwrap();
    for values in [[1.0, 5.0], [2.0, -2.0], [2.0, 2.0f64.next_up()]] {
        assert!(matches!(plan.set_values(&values), Err(Error::Unsupported(_))));
    }
    let mut y = vec![0.0; 2];
    plan.apply(1.0, &vec![1.0, 2.0], 0.0, &mut y).unwrap();
    assert_eq!(y, [4.0, 2.0]);
    plan.set_values(&[0.0, -0.0]).unwrap();
}

#[test]
fn ids_round_trip_and_mistakes_list_the_choices() {
    assert_eq!(product::kernel("cpu-merge-path: parts = 7").unwrap().info().id(), "cpu-merge-path:parts=7");
    let refusal = |id: &str| product::kernel(id).unwrap_err().to_string();
    assert!(refusal("cpu-merge").contains("cpu-merge-path"));
    for settings in ["parts=0", "parts=x", "parts", "lanes=2", "parts=1,parts=2", ""] {
        assert!(refusal(&format!("cpu-merge-path:{settings}")).contains("parts=1..4096"), "{settings}");
    }
}

#[test]
fn a_rival_is_there_or_names_its_feature() {
    for (found, is_built, feature) in [
        (product::kernel("mkl-plain").err(), cfg!(feature = "mkl"), "`mkl`"),
        (product::kernel("sprs-csr").err(), cfg!(feature = "rival-sprs"), "`rival-sprs`"),
        (product::kernel("faer-stored").err(), cfg!(feature = "rival-faer"), "`rival-faer`"),
        (spmv_cpu::graph::kernel("sprs-rebuild").err(), cfg!(feature = "rival-sprs"), "`rival-sprs`"),
    ] {
        assert_eq!(found.map(|error| error.to_string().contains(feature)), (!is_built).then_some(true));
    }
}

#[test]
fn a_replaced_entry_cannot_widen_a_parameter() {
    let wider = KernelInfo::new("cpu-sell", "").with_parameter(Parameter::range("height", 1, 64));
    let info = KernelInfo::select([wider], "cpu-sell:height=2").unwrap();
    assert_eq!(info.setting(&Parameter::range("height", 1, 64)), Some(2));
    assert_eq!(info.setting(&Parameter::choice("height", &[4, 8])), None);
}

#[test]
fn far_more_tiles_than_entries_are_refused() {
    let matrix = Csr::from_triplets(1, 1 << 30, [(0, 0, 1.0), (0, (1 << 30) - 1, 1.0)]).unwrap();
    let plan = product::kernel("cpu-tiled:width=64").unwrap().prepare(
        &matrix,
        &Problem::new(1),
        &Executor::default(),
    );
    assert!(plan.unwrap_err().to_string().contains("16777216 tiles for 2 entries"));
}

/// Only operands past the caches take the loops that prefetch X and stream Y.
fn large_scattered_operands(isa: Isa) {
    let matrix = generate("random:70000:3");
    let executor = Executor::default().with_isa(isa).unwrap();
    for k in [32, 33] {
        let trial = Trial::rounded(matrix.view(), &Problem::new(k), -2.0, 0.0).unwrap();
        let plan =
            product::kernel("cpu-merge-path").unwrap().prepare(&matrix, trial.problem(), &executor).unwrap();
        let mut y = trial.initial_y().unwrap();
        plan.apply(-2.0, trial.x(), 0.0, &mut y).unwrap();
        assert_eq!(trial.check(y.view()), Ok(()), "{isa}, k = {k}");
    }
}

#[test]
fn large_scattered_operands_on_each_instruction_set_here() {
    for isa in [Isa::Portable, Isa::Neon, Isa::Avx2, Isa::Avx512] {
        if isa.is_available() {
            large_scattered_operands(isa);
        } else {
            assert!(matches!(Executor::default().with_isa(isa), Err(Error::Unavailable(_))));
        }
    }
}

/// Such a y bypasses the cache, in one way if it starts on a cache line and in another if it starts as a `Vec` does.
fn long_vectors_at_every_alignment<T: spmv_core::Scalar>() {
    let rows: usize = (17 << 20) / size_of::<T>();
    let two: Vec<T> = vec![T::from_f64(2.0); rows];
    let matrix = Csr::new(rows, rows, (0..=rows as u32).collect(), (0..rows as u32).collect(), two).unwrap();
    let plan =
        product::kernel("cpu-packed").unwrap().prepare(&matrix, &Problem::new(1), &Executor::default());
    let (plan, x) = (plan.unwrap(), (0..rows).map(|row| T::from_f64(row as f64)).collect::<Vec<T>>());
    for start in [0, 1, 16 / size_of::<T>()] {
        let mut room = spmv_core::Dense::filled(spmv_core::DenseShape::vector(start + rows), T::ONE).unwrap();
        let (before, y) = room.as_mut_slice().split_at_mut(start);
        plan.mul(&x, &mut *y).unwrap();
        assert!(before.iter().all(|&element| element == T::ONE));
        assert!(y.iter().zip(&x).all(|(&y, &x)| y == x + x), "from element {start}");
    }
}

#[test]
fn long_vectors_at_every_alignment_in_both_precisions() {
    long_vectors_at_every_alignment::<f32>();
    long_vectors_at_every_alignment::<f64>();
}

#[cfg(target_os = "linux")]
#[test]
fn a_pinned_pool_takes_one_allowed_core_for_each_thread() {
    let own_cores = || core_affinity::get_core_ids().unwrap();
    let allowed = own_cores();
    let executor = Executor::pinned(allowed.len()).unwrap();
    let mut taken = executor.run(|| rayon::broadcast(|_| own_cores())).concat();
    taken.sort();
    assert_eq!(taken, allowed);
    assert_eq!(executor.run(own_cores), allowed[..1]);
    assert_eq!(own_cores(), allowed);
    assert!(Executor::pinned(allowed.len() + 1).is_err() && Executor::pinned(0).is_err());
}
