//! What a sweep found on one case.

use crate::keyed::distinct;
use crate::records::{BriefMeasurement, Point, Rejection};
use crate::statistics::Standings;
use crate::table::Table;
use crate::text::plain;
use crate::units;

/// The best of `points` for each kernel, any that was wrong, and the best finalist of each family.
pub(super) fn texts(points: &[Point], finalists: Option<&Standings<'_>>) -> Vec<String> {
    let mut kernels: Table =
        Table::new(&["best point of each kernel", ">points", ">time", ">as selected", ">padding", ">plan"]);
    for own in points.chunk_by(|a, b| a.swept == b.swept) {
        let best = own
            .iter()
            .find_map(|point| Some((&point.record, point.record.measurement().filter(|_| point.best)?)));
        let Some((best, brief)) = best else { continue };
        let time = |brief: &BriefMeasurement| units::time(brief.median_ns);
        let entries: usize = best.input.size().map_or(1, |shape| shape.nnz);
        kernels.add([
            best.kernel.id.clone(),
            own.len().to_string(),
            time(brief),
            own[0].record.measurement().map_or("-".into(), time),
            units::percent(brief.cost.padding as f64 / entries as f64),
            units::bytes(brief.cost.plan_bytes),
        ]);
    }
    if kernels.is_empty() {
        return Vec::new();
    }
    let mut sweep: String =
        format!("Sweep of {} points, each verified and briefly timed\n{}", points.len(), kernels.text());
    for Point { record, .. } in points {
        if let Some(rejection @ (Rejection::Wrong(_) | Rejection::Failed(_))) = record.rejection() {
            sweep += &format!("\n {} {}", record.kernel.id, plain(&rejection.to_string()));
        }
    }

    let mut families: Table = Table::new(&["family", "best point", ">time"]);
    for best in
        distinct(finalists.into_iter().flat_map(Standings::ranked), |timed| &timed.record.kernel.family)
    {
        families.add([best.record.kernel.family.clone(), best.id().to_owned(), units::time(best.call())]);
    }
    [sweep].into_iter().chain((!families.is_empty()).then(|| families.text())).collect()
}
