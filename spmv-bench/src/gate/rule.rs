//! The decision rule. A pair of processes gives one ratio; a benchmark gets more pairs until it is decided.

use spmv_report::comparison::Status;
use spmv_report::estimate::{Estimate, can_tell};

/// The numbers of pairs after which the benchmarks are judged.
pub(super) const LOOKS: [usize; 6] = [6, 12, 24, 48, 96, 192];
/// The pairs that only find suspects. A benchmark is convicted on later pairs alone.
pub(super) const SCREENING: usize = LOOKS[0];
/// No time budget cuts these, so that a slow suite can still convict.
pub(super) const LEAST: usize = LOOKS[2];

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// The ratio above which a benchmark has regressed.
    bound: f64,
    /// How many chances of a false alarm there are.
    family: usize,
}

impl Rule {
    /// For the screening.
    pub(super) fn new(threshold: f64) -> Self {
        Self { bound: 1.0 + threshold, family: 1 }
    }

    /// For the later looks, each of which is a chance for each of the `suspects`.
    pub(super) fn among(self, suspects: usize) -> Self {
        Self { family: suspects.max(1) * (LOOKS.len() - 1), ..self }
    }

    /// `Inconclusive` until the logarithms of the head's time over the base's show more.
    pub(super) fn judge(self, logs: &[f64]) -> Status {
        let all: Estimate = Estimate::of_logs(logs.iter().copied(), 1);
        let fresh: &[f64] = &logs[SCREENING.min(logs.len())..];
        let sure: Option<Estimate> =
            can_tell(fresh.len(), self.family).then(|| Estimate::of_logs(fresh.iter().copied(), self.family));
        let looks_better: bool = all.value < 1.0 / self.bound;
        match sure {
            Some(sure) if sure.low > self.bound => Status::Regressed,
            Some(sure) if looks_better && sure.high < 1.0 => Status::Improved,
            _ if all.high < self.bound && (!looks_better || logs.len() >= LEAST) => Status::Unchanged,
            _ => Status::Inconclusive,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// The statuses of benchmarks with these true ratios. Each process is off by about `noise` as a whole, and one
    /// in twelve is disturbed.
    fn gate(random: &mut SmallRng, truths: &[f64], noise: f64, most: usize) -> Vec<Status> {
        let mut process = || {
            let disturbed = if random.random_bool(1.0 / 12.0) { random.random_range(0.0..1.0) } else { 0.0 };
            disturbed - noise * random.random::<f64>().ln()
        };
        let mut rule = Rule::new(0.05);
        let mut benchmarks = vec![(Vec::new(), Status::Inconclusive); truths.len()];
        for look in LOOKS.into_iter().filter(|&look| look <= most) {
            for ((logs, status), truth) in benchmarks.iter_mut().zip(truths) {
                if *status == Status::Inconclusive {
                    logs.resize_with(look, || truth.ln() + process() - process());
                    *status = rule.judge(logs);
                }
            }
            if look == SCREENING {
                rule = rule
                    .among(benchmarks.iter().filter(|(_, status)| *status == Status::Inconclusive).count());
            }
        }
        benchmarks.into_iter().map(|(_, status)| status).collect()
    }

    /// In how many of 100 gates the statuses pass `test`.
    fn count(seed: u64, truths: &[f64], noise: f64, most: usize, test: impl Fn(&[Status]) -> bool) -> usize {
        let random = &mut SmallRng::seed_from_u64(seed);
        (0..100).filter(|_| test(&gate(random, truths, noise, most))).count()
    }

    #[test]
    fn identical_code_is_unchanged() {
        for noise in [0.005, 0.02, 0.05] {
            let quiet =
                count(1, &[1.0; 120], noise, 192, |all| all.iter().all(|&one| one == Status::Unchanged));
            assert!(quiet >= 98, "{noise}: {quiet}");
        }
    }

    #[test]
    fn a_tenth_more_time_in_one_benchmark_is_caught_and_named() {
        let truths = [vec![1.1], vec![1.0; 119]].concat();
        for noise in [0.005, 0.02, 0.04] {
            let named = count(2, &truths, noise, 192, |all| {
                all[0] == Status::Regressed && !all[1..].contains(&Status::Regressed)
            });
            assert!(named >= 97, "{noise}: {named}");
        }
    }

    #[test]
    fn many_benchmarks_at_the_threshold_itself_are_rarely_convicted() {
        let alarms = count(3, &[1.05; 120], 0.02, 192, |all| all.contains(&Status::Regressed));
        assert!(alarms <= 5, "{alarms}");
    }

    #[test]
    fn too_much_noise_is_inconclusive_and_no_alarm() {
        let unsure = count(4, &[1.0; 120], 0.5, LEAST, |all| {
            all.contains(&Status::Inconclusive) && !all.contains(&Status::Regressed)
        });
        assert!(unsure >= 98, "{unsure}");
    }

    #[test]
    fn a_gain_is_improved_and_a_small_loss_unchanged() {
        let right = count(5, &[0.8, 1.02], 0.01, 192, |all| all == [Status::Improved, Status::Unchanged]);
        assert!(right >= 85, "{right}");
    }

    #[test]
    fn the_screening_alone_never_convicts() {
        let rule = Rule::new(0.05).among(1);
        let disturbed = [[1.0; SCREENING].as_slice(), &[0.0; 18]].concat();
        assert_eq!(Rule::new(0.05).judge(&disturbed[..SCREENING]), Status::Inconclusive);
        assert_eq!(rule.judge(&disturbed), Status::Unchanged);
        assert_eq!(rule.judge(&[1.0; LEAST]), Status::Regressed);
    }
}
