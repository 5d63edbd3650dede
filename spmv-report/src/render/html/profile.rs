//! Performance profiles (Dolan and Moré, 2002): on what share of the cases is a kernel within a factor of the
//! fastest?

use super::chart::{self, Axis, Chart, Series};
use crate::keyed::grouped;
use crate::render::overview::{Overview, Placed};
use crate::units;

/// Sections with fewer cases than this are pooled.
const ENOUGH_CASES: usize = 5;
const FACTORS: [f64; 9] = [1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0];
const SAMPLES: usize = 160;

pub(in crate::render) fn charts(overview: &Overview<'_>, sections: &[Vec<Placed<'_>>]) -> Vec<Chart> {
    let pools = grouped(sections, |section| {
        let (case, is_enough) = (section[0].1, section.len() >= ENOUGH_CASES);
        (case.kind, case.suite(), case.setting().arena(), is_enough.then(|| case.setting().label()))
    });
    let chart = |pool: Vec<&Vec<Placed<'_>>>| {
        let first = pool[0][0].1;
        let what: String = match pool.len() {
            1 => overview.title(first),
            _ if overview.machines.len() > 1 => {
                format!("{}, machine {}", first.setting().device.to_uppercase(), first.kind + 1)
            }
            _ => first.setting().device.to_uppercase(),
        };
        let cases: Vec<Placed<'_>> = pool.into_iter().flatten().copied().collect();
        let suite: String = first.suite().map_or(String::new(), |suite| format!(" of suite {suite}"));
        profile(format!("{what}: {}{suite}", units::counted(cases.len(), "case", "cases")), &cases)
    };
    pools.into_iter().filter_map(chart).collect()
}

/// `None` for a kernel that ran alone.
fn profile(title: String, cases: &[Placed<'_>]) -> Option<Chart> {
    // A kernel, whether it is a rival, and its time over the fastest one's on one case.
    let places = cases.iter().flat_map(|&(_, case)| {
        let places = case
            .standings
            .iter()
            .flat_map(|standings| standings.places.iter().map(|place| (place, standings.places[0].1)));
        places.map(move |((timed, own), best)| {
            (case.selected_id(timed.record), timed.is_rival(), best.value / own.value)
        })
    });
    let mut entrants: Vec<Vec<(&str, bool, f64)>> = grouped(places, |place| place.0);
    let kernels: usize = Some(entrants.len()).filter(|&kernels| kernels > 1)?;
    chart::keep_best(&mut entrants, |places| (places[0].1, places.iter().map(|place| place.2.recip()).sum()));

    let worst: f64 = entrants.iter().flatten().map(|place| place.2).fold(1.25, f64::max);
    let ticks: &[f64] =
        &FACTORS[..FACTORS.iter().position(|&factor| factor > worst).map_or(FACTORS.len(), |last| last + 1)];
    let series = |places: &Vec<(&str, bool, f64)>| {
        let point = |sample: usize| {
            let within: f64 = ticks[ticks.len() - 1].powf(sample as f64 / SAMPLES as f64);
            (
                within,
                100.0 * places.iter().filter(|place| place.2 <= within).count() as f64 / cases.len() as f64,
            )
        };
        Series::new(places[0].0.to_owned(), (0..=SAMPLES).map(point).collect())
    };
    let x: Axis = Axis::logarithmic("within this factor of the fastest", ticks.iter().copied(), |factor| {
        chart::short(factor) + "x"
    });
    let y: Axis = Axis::from_zero("share of cases", 100.0, |share| format!("{share:.0} %"));
    Some(Chart::curves(title, &x, &y, &entrants.iter().map(series).collect::<Vec<Series>>()).out_of(kernels))
}
