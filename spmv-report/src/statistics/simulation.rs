//! How often the intervals hold the truth, on seeded timings that drift, jump and have outliers.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Duel, geometric_mean};
use crate::estimate::{Estimate, Verdict, median, order};

#[derive(Clone, Copy, Debug)]
struct Host {
    /// The change in speed from one turn to the next.
    drift: f64,
    /// The chance in each turn that a neighbour starts or stops, which halves the speed.
    jumps: f64,
    /// The chance that a turn takes up to twenty times as long.
    outliers: f64,
}

const HOSTS: [Host; 5] = [
    Host { drift: 0.0, jumps: 0.0, outliers: 0.0 },
    Host { drift: 0.01, jumps: 0.0, outliers: 0.0 },
    Host { drift: 0.0, jumps: 0.05, outliers: 0.0 },
    Host { drift: 0.0, jumps: 0.0, outliers: 0.15 },
    Host { drift: -0.005, jumps: 0.05, outliers: 0.1 },
];

/// Twenty rounds of kernels with these true times, in the order that a real run takes.
fn rounds(random: &mut SmallRng, host: Host, truths: &[f64]) -> Vec<Vec<f64>> {
    let (mut times, mut slowness, mut is_shared) = (vec![Vec::new(); truths.len()], 1.0, false);
    for kernel in (0..20).flat_map(|round| order(round, truths.len())) {
        slowness *= 1.0 + host.drift;
        is_shared ^= random.random_bool(host.jumps);
        let noise = 1.0 - 0.04 * random.random::<f64>().ln();
        let outlier = if random.random_bool(host.outliers) { random.random_range(1.0..20.0) } else { 1.0 };
        times[kernel].push(truths[kernel] * slowness * noise * outlier * if is_shared { 2.0 } else { 1.0 });
    }
    times
}

fn share(trials: usize, mut holds: impl FnMut() -> bool) -> f64 {
    (0..trials).filter(|_| holds()).count() as f64 / trials as f64
}

#[test]
fn a_case_interval_holds_the_truth_and_is_no_wider_than_it_must_be() {
    let random = &mut SmallRng::seed_from_u64(1);
    for (host, truth) in HOSTS.into_iter().flat_map(|host| [(host, 1.0), (host, 1.3)]) {
        let covered = share(2000, || {
            let times = rounds(random, host, &[1.0, 2.0, truth, 0.5, 1.0]);
            let estimate = Estimate::paired(&times[0], &times[2]);
            (estimate.low..=estimate.high).contains(&truth)
        });
        assert!((0.94..0.995).contains(&covered), "{host:?}, {truth}: {covered}");
    }
}

#[test]
fn a_real_difference_gets_its_verdict() {
    let random = &mut SmallRng::seed_from_u64(2);
    for host in HOSTS {
        let found = share(500, || {
            let times = rounds(random, host, &[1.0, 1.2]);
            Estimate::paired(&times[0], &times[1]).verdict() == Verdict::Faster
        });
        assert!(found > 0.9, "{host:?}: {found}");
    }
}

#[test]
fn a_mean_interval_holds_the_truth_though_winners_are_picked() {
    let random = &mut SmallRng::seed_from_u64(3);
    // Alike candidates on one side are the worst case: the luckiest always looks faster than any of them is.
    for (cases, ours, theirs) in [(1, 1, 1), (8, 1, 1), (8, 6, 2), (40, 6, 1), (40, 1, 6)] {
        for host in [HOSTS[0], HOSTS[4]] {
            let truths = [vec![1.0; ours], vec![1.5; theirs]].concat();
            let mut widths = Vec::new();
            let covered = share(150, || {
                let duel = |_| {
                    let times = rounds(random, host, &truths);
                    let times: Vec<&[f64]> = times.iter().map(Vec::as_slice).collect();
                    Duel::new(&times[..ours], &times[ours..]).unwrap()
                };
                let mean = geometric_mean(&(0..cases).map(duel).collect::<Vec<_>>());
                widths.push(mean.high / mean.low);
                (mean.low..=mean.high).contains(&1.5)
            });
            assert!(covered >= 0.93, "{cases} cases, {ours} against {theirs}, {host:?}: {covered}");
            let width = median(widths);
            assert!(width < 1.15, "{cases} cases, {ours} against {theirs}, {host:?}: {width}");
        }
    }
}
