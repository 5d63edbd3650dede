//! Who wins a chooser's trial, on a simulated clock.

use spmv_core::backend::SetupOn;
use spmv_core::product::Problem;
use spmv_core::{Candidates, Csr, Error, Kernel, KernelInfo, Result, Scalar, Unsupported};

use crate::simulated::{Script, Simulated};

type Scripted = Kernel<Simulated, Problem>;

const MOST_BYTES: usize = 1000;

fn prepare<T: Scalar>(setup: SetupOn<'_, Simulated, T, Problem>) -> Result<Box<Script>> {
    let script = setup.executor.scripts.iter().find(|script| script.name == setup.info.name());
    let script: Script = script.cloned().unwrap_or_default();
    script.refusal.map_or(Ok(Box::new(script)), |refusal| Err(refusal()))
}

fn propose<T: Scalar>(
    setup: SetupOn<'_, Simulated, T, Problem>,
) -> Result<Candidates<Simulated, T, Problem>> {
    let kernel = |name: &'static str| Scripted::new(KernelInfo::new(name, ""), prepare, prepare);
    Ok(Candidates {
        kernels: setup.executor.scripts.iter().map(|script| kernel(script.name)).collect(),
        fallback: kernel("fallback"),
        most_bytes: MOST_BYTES,
        beta: T::ZERO,
    })
}

fn taking(micros: &[u64]) -> Script {
    Script { micros: micros.to_vec(), ..Script::default() }
}

/// Names the candidates `a`, `b` and so on, and returns the winner and how often each was called.
fn trial(scripts: &[Script]) -> Result<(&'static str, Vec<usize>)> {
    let named =
        scripts.iter().zip(["a", "b", "c", "d"]).map(|(script, name)| Script { name, ..script.clone() });
    let backend = Simulated { scripts: named.collect(), ..Simulated::default() };
    let matrix: Csr<f64> = Csr::from_triplets(1, 1, [(0, 0, 1.0)])?;
    let auto = Scripted::chooser(KernelInfo::new("auto", ""), propose, propose);
    let winner: &str = auto.prepare::<f64>(matrix.view(), &Problem::new(1), &backend)?.info().name();
    let calls = backend.calls.lock().unwrap();
    Ok((winner, backend.scripts.iter().map(|script| calls.get(script.name).copied().unwrap_or(0)).collect()))
}

fn winner(micros: &[&[u64]]) -> &'static str {
    trial(&micros.iter().copied().map(taking).collect::<Vec<Script>>()).unwrap().0
}

#[test]
fn the_fastest_wins_from_any_place() {
    assert_eq!(winner(&[&[100], &[200], &[150]]), "a");
    assert_eq!(winner(&[&[200], &[100], &[150]]), "b");
    assert_eq!(winner(&[&[200], &[150], &[100]]), "c");
    // Calls that are shorter than the clock's grain are timed several at once.
    assert_eq!(winner(&[&[3], &[2]]), "b");
}

#[test]
fn a_later_candidate_needs_a_margin() {
    assert_eq!(winner(&[&[1000], &[980]]), "a");
    assert_eq!(winner(&[&[1000], &[960]]), "b");
}

#[test]
fn a_cold_or_disturbed_call_does_not_decide() {
    assert_eq!(winner(&[&[100], &[250, 80]]), "b");
    assert_eq!(winner(&[&[100], &[80, 80, 80, 900]]), "b");
    assert_eq!(winner(&[&[900, 100], &[150]]), "a");
}

#[test]
fn a_lone_candidate_is_not_timed_and_a_hopeless_one_only_once() {
    assert_eq!(trial(&[taking(&[100])]).unwrap(), ("a", vec![0]));
    assert_eq!(trial(&[taking(&[100]), taking(&[400]), taking(&[110])]).unwrap(), ("a", vec![4, 1, 4]));
}

#[test]
fn what_does_not_apply_or_fit_is_passed_over_and_a_failure_is_not() {
    let refusing = |refusal: fn() -> Error| Script { refusal: Some(refusal), ..taking(&[1]) };
    let mut scripts: Vec<Script> = vec![
        refusing(|| Unsupported::NoBlocks.into()),
        refusing(|| Error::OutOfMemory("full".into())),
        Script { bytes: MOST_BYTES + 1, ..taking(&[1]) },
    ];
    assert_eq!(trial(&scripts).unwrap().0, "fallback");
    scripts.push(Script { bytes: MOST_BYTES, ..taking(&[900]) });
    assert_eq!(trial(&scripts).unwrap().0, "d");
    let broken = trial(&[taking(&[1]), refusing(|| Error::Backend("broken".into()))]);
    assert!(matches!(broken, Err(Error::Backend(_))));
}
