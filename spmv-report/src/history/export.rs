//! The latest run, as github-action-benchmark reads it with `tool: customSmallerIsBetter`.

use serde::Serialize;

use super::trend::{Sample, Trend};
use crate::estimate::Estimate;
use crate::keyed::distinct;
use crate::text::plain;

#[derive(Serialize)]
pub struct ExportedValue {
    name: String,
    unit: &'static str,
    value: f64,
    /// Shown beside the value.
    range: String,
    /// Shown in a point's tooltip.
    extra: String,
}

/// The time of each benchmark of one `run`, and its ratio to the rival.
pub fn export(trends: &[Trend<'_>], run: usize) -> Vec<ExportedValue> {
    let mut entries: Vec<ExportedValue> = Vec::new();
    for trend in trends {
        for Sample { machine, timed, ratio, .. } in trend.samples.iter().filter(|sample| sample.run == run) {
            let name: String = format!("{},{}/{}", trend.matrix, trend.setting, timed.id());
            let hardware: String = machine.hardware(&timed.record.setting.device);
            let entry =
                |name: String, unit: &'static str, Estimate { value, low, high }: Estimate| ExportedValue {
                    name: plain(&name),
                    unit,
                    value,
                    range: format!("± {:.4}", (high - low) / 2.0),
                    extra: plain(&format!("95 % interval: {low:.4} to {high:.4}; {hardware}")),
                };
            let time: Estimate = Estimate::of_logs(timed.rounds().iter().map(|time| time.ln()), 1);
            entries.push(entry(name.clone(), "ns", time));
            let over = ratio.zip(trend.rival);
            entries.extend(over.map(|(ratio, rival)| entry(format!("{name} over {rival}"), "ratio", ratio)));
        }
    }
    distinct(entries, |entry| entry.name.clone())
}
