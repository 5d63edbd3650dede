//! What a user waits for: a kernel's set-up, and then the stated number of calls.

use super::Timed;
use crate::estimate::Estimate;

impl Timed<'_> {
    /// `None` for a workload without such a number.
    pub(crate) fn calls(self) -> Option<f64> {
        self.record.setting.task.calls()
    }

    /// In nanoseconds, with the range of its repeats.
    pub(crate) fn setup(self) -> Estimate {
        let (value, samples) =
            (self.measurement.cost.setup_ns, self.measurement.details.setup_samples_ns.iter().copied());
        Estimate { value, low: samples.clone().fold(value, f64::min), high: samples.fold(value, f64::max) }
    }

    /// In nanoseconds, from the rounds, which are the only times that a busy core cannot spoil unseen.
    pub(crate) fn total(self) -> Option<f64> {
        Some(self.setup().value + self.calls()? * self.call())
    }

    /// Each end takes the worse end of both set-ups and of the calls' ratio, so the interval errs on the wide side.
    pub(crate) fn total_speed_up_over(self, other: Self) -> Option<Estimate> {
        let (own, theirs, per_call) = (self.setup(), other.setup(), self.speed_up_over(other));
        let their_calls: f64 = self.calls()? * other.call();
        let ratio =
            |own: f64, theirs: f64, per_call: f64| (theirs + their_calls) / (own + their_calls / per_call);
        let value: f64 = other.total()? / self.total()?;
        Some(Estimate {
            value,
            low: ratio(own.high, theirs.low, per_call.low).min(value),
            high: ratio(own.low, theirs.high, per_call.high).max(value),
        })
    }

    /// The one of a case's `kernels` with the least total.
    pub(crate) fn cheapest(kernels: &[Self]) -> Option<Self> {
        let fastest: Self = Self::fastest(kernels)?;
        let leads =
            kernels.iter().filter_map(|&timed| Some((timed, timed.total_speed_up_over(fastest)?.value)));
        leads.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(timed, _)| timed)
    }
}
