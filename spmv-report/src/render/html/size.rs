//! Speed-up against size: a point for each matrix.

use super::chart::{self, Axis, Chart, MOST_LINES, Series};
use crate::keyed::grouped;
use crate::render::overview::{Case, Overview, Placed};
use crate::render::plugins;
use crate::statistics::{Basis, Standings, Timed};

/// One for each kind of machine and device, or more if its lines are too many.
pub(in crate::render) fn charts(overview: &Overview<'_>, sections: &[Vec<Placed<'_>>]) -> Vec<Chart> {
    let mut charts: Vec<Chart> = Vec::new();
    for pool in grouped(sections, |section| (section[0].1.kind, section[0].1.setting().arena())) {
        let device: String = pool[0][0].1.setting().device.to_uppercase();
        let all: Vec<Series> = pool.into_iter().flat_map(|section| series(overview, section)).collect();
        for series in all.chunks(MOST_LINES) {
            let points = || series.iter().flat_map(|series| &series.points);
            let x: Axis = Axis::spanning("entries", points().map(|point| point.0), chart::short);
            let speed_ups = points().map(|point| point.1).chain([1.0]);
            let y: Axis = Axis::spanning("speed-up", speed_ups, |speed_up| chart::short(speed_up) + "x");
            charts.push(Chart::dots(format!("{device}: one call against the reference"), &x, &y, series));
        }
    }
    charts
}

/// That of `auto`, or without it of our fastest kernel, and that of each plugin.
fn series(overview: &Overview<'_>, section: &[Placed<'_>]) -> Vec<Series> {
    let mut records = section.iter().flat_map(|(_, case)| &case.records);
    let auto: Option<&str> = records.find(|record| record.kernel.is_auto()).map(|auto| auto.kernel.name());
    let of_kernel = |id: Option<&str>| {
        let point = |case: &Case<'_>| {
            let standings: &Standings<'_> =
                case.standings.as_ref().filter(|own| own.basis != Basis::Fastest)?;
            let timed: Timed<'_> =
                id.map_or(standings.ranked().find(|own| own.is_ours()), |id| case.timed(id))?;
            Some((timed.record.input.size()?.nnz.max(1) as f64, standings.place_of(timed.record)?.1.value))
        };
        let name: String = format!("{}, {}", id.unwrap_or("our fastest"), overview.title(section[0].1));
        Series::new(name, section.iter().filter_map(|(_, case)| point(case)).collect())
    };
    let all = [auto].into_iter().chain(plugins::ids(section).into_iter().map(Some)).map(of_kernel);
    all.filter(|series| !series.points.is_empty()).collect()
}
