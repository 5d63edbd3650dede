//! The kernels of one case, a line each.

use super::words;
use crate::estimate::Estimate;
use crate::records::{Figure, Measurement, Record, Task};
use crate::statistics::{Standings, Timed, break_even};
use crate::table::Table;
use crate::text::plain;
use crate::units;

pub(super) struct Line<'a> {
    pub(super) timed: Timed<'a>,
    /// Over the reference. `None` if it is not ranked, or the case was disturbed.
    pub(super) speed_up: Option<Estimate>,
    pub(super) is_reference: bool,
    /// The speed-up of its total.
    in_total: Option<Estimate>,
    break_even: String,
}

/// The kernels that have a time: the fastest first, and the unranked last.
pub(super) fn lines<'a>(records: &[&'a Record], standings: Option<&Standings<'a>>) -> Vec<Line<'a>> {
    let ranked = standings.into_iter().flat_map(|standings| {
        standings.places.iter().map(|&(timed, speed_up)| Line {
            timed,
            speed_up: Some(speed_up),
            is_reference: timed.is(standings.reference),
            in_total: standings.in_total(timed).map(|(speed_up, _)| speed_up),
            break_even: words::payback(break_even(standings, timed)),
        })
    });
    let unranked =
        records.iter().filter(|record| !record.kernel.ranked || standings.is_none()).filter_map(|&record| {
            let timed: Timed<'a> = Timed::of(record)?;
            Some(Line {
                timed,
                speed_up: None,
                is_reference: false,
                in_total: None,
                break_even: words::payback(None),
            })
        });
    ranked.chain(unranked).collect()
}

impl Line<'_> {
    /// What goes beside the kernel's id.
    pub(super) fn tag(&self) -> Option<String> {
        let choice: Option<&str> = self.timed.measurement.cost.choice.as_deref();
        choice.or(self.timed.record.kernel.serial.then_some("serial")).map(crate::text::plain)
    }

    /// The speed-up, its interval and the verdict.
    pub(super) fn comparison(&self) -> [String; 3] {
        match self.speed_up {
            None if self.timed.record.kernel.ranked => [String::new(), String::new(), "disturbed".into()],
            None => [String::new(), String::new(), "not ranked".into()],
            Some(_) if self.is_reference => [units::speed_up(1.0), String::new(), "reference".into()],
            Some(speed_up) => [
                units::speed_up(speed_up.value),
                units::interval(speed_up),
                speed_up.verdict().words().into(),
            ],
        }
    }

    /// Each figure's title and text: what a call gives, and then what the kernel costs. `traffic` goes after the rate.
    pub(super) fn figures(&self, traffic: (&'static str, String)) -> Vec<(&'static str, String)> {
        let measurement @ Measurement { cost, work, details, .. } = self.timed.measurement;
        let task: &Task = &self.timed.record.setting.task;
        let has_total: bool = task.calls().is_some();
        let mut figures: Vec<(&'static str, String)> = vec![
            ("Time", units::time(self.timed.call())),
            (work.amount.unit().0, units::number(self.timed.rate())),
            traffic,
        ];
        let own = |figure: &Figure| {
            Some((figure.title, (figure.text)(details.figures.get(figure.field)?.as_f64()?, measurement)))
        };
        figures.extend(task.vocabulary().figures.iter().filter_map(own));
        figures.push(("Set-up", units::time_with_interval(self.timed.setup())));
        if let Some(total) = self.timed.total() {
            let lead: String = self.in_total.map_or(Table::BLANK.into(), |lead| units::speed_up(lead.value));
            figures.extend([("Total", units::time(total)), ("In total", lead)]);
        }
        figures.push((if has_total { "Plan" } else { "Memory" }, units::bytes(cost.plan_bytes)));
        figures.extend(has_total.then(|| ("Breaks even", self.break_even.clone())));
        let refresh =
            |time: f64| ("Refresh", format!("{} = {:.1} calls", units::time(time), time / self.timed.call()));
        figures.extend(details.refresh_ns.map(refresh));
        figures
    }

    /// As `gpu-merge: sort 80 µs, copy 200 µs`.
    pub(super) fn phases(&self) -> Option<String> {
        let phases = self.timed.measurement.details.phase_times.iter();
        let phases: Vec<String> =
            phases.map(|phase| format!("{} {}", phase.name, units::time(phase.ns))).collect();
        (!phases.is_empty()).then(|| plain(&format!("Phases of {}: {}", self.timed.id(), phases.join(", "))))
    }
}
