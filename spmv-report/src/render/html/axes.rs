//! Charts of one matrix along the axes that its run has: threads, its workload's own, batches and kernels' parameters.

use std::collections::BTreeMap;

use super::chart::{self, Axis, Chart, MOST_LINES, Series};
use crate::keyed::grouped;
use crate::records::{Amount, BatchTime, Record, Scaling, Setting};
use crate::render::overview::{Case, Matrix, Overview};
use crate::render::words;
use crate::units;

pub(super) fn charts(overview: &Overview<'_>, matrix: &Matrix<'_>) -> Vec<Chart> {
    let mut charts: Vec<Chart> = Vec::new();
    for cases in matrix.along(&["threads"]).iter().filter(|cases| cases.len() > 1) {
        let title: String = overview.title_without(cases[0], &words::device(cases[0].setting()));
        charts.push(scaling(format!("Thread scaling: {title}"), "threads", cases, |setting| {
            setting.threads.unwrap_or(1) as f64
        }));
    }
    let Scaling { axis, titles: (heading, axis_title) } = matrix.vocabulary().scaling;
    for cases in matrix.along(&[axis]).iter().filter(|cases| cases.len() > 1) {
        let title: String = overview.title_without(cases[0], &cases[0].setting().task.wording.phrases[0]);
        charts.push(scaling(format!("{heading}: {title}"), axis_title, cases, |setting| {
            setting.task.size().unwrap_or(0.0)
        }));
    }
    charts.extend(matrix.cases.iter().filter_map(|case| batches(&overview.title(case), case)));
    charts.extend(matrix.cases.iter().flat_map(|case| sweeps(&overview.title(case), case)));
    charts
}

/// Each kernel's time for each batch, as the graph grows.
fn batches(title: &str, case: &Case<'_>) -> Option<Chart> {
    let series = |record: &&Record| {
        let times: &[BatchTime] = &record.measurement()?.details.batch_times;
        let points: Vec<(f64, f64)> =
            times.iter().map(|batch| (batch.edges as f64, batch.ns.max(1.0))).collect();
        (points.len() > 1).then(|| Series::new(record.kernel.id.clone(), points))
    };
    let series: Vec<Series> = case.records.iter().filter_map(series).take(MOST_LINES).collect();
    let all = || series.iter().flat_map(|series| &series.points);
    let x: Axis = Axis::from_zero("edges so far", all().map(|point| point.0).reduce(f64::max)?, chart::short);
    let draw = if series[0].points.len() > 4 * MOST_LINES { Chart::curves } else { Chart::lines };
    Some(draw(
        format!("Time for each batch: {title}"),
        &x,
        &Axis::spanning("", all().map(|point| point.1), units::time),
        &series,
    ))
}

fn scaling(title: String, axis: &str, cases: &[&Case<'_>], along: fn(&Setting) -> f64) -> Chart {
    let records =
        cases.iter().flat_map(|case| case.records.iter().map(|&record| (case.selected_id(record), record)));
    let mut kernels: Vec<Vec<(&str, &Record)>> =
        grouped(records.filter(|(_, record)| record.kernel.ranked), |&(id, _)| id);
    let points = |records: &Vec<(&str, &Record)>| {
        let point = |(_, record): &(&str, &Record)| {
            let timed = cases.iter().find_map(|case| case.standings.as_ref()?.place_of(record));
            Some((along(&record.setting), timed?.0.rate()))
        };
        let mut points: Vec<(f64, f64)> = records.iter().filter_map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    };
    kernels.retain(|records| !points(records).is_empty());
    let count: usize = kernels.len();
    chart::keep_best(&mut kernels, |records| {
        (records[0].1.kernel.rival, points(records).iter().map(|point| point.1).sum())
    });
    let series: Vec<Series> =
        kernels.iter().map(|records| Series::new(records[0].0.to_owned(), points(records))).collect();

    let all = || series.iter().flat_map(|series| &series.points);
    let x: Axis = Axis::logarithmic(axis, all().map(|point| point.0), chart::short);
    let (rates, measured) =
        (all().map(|point| point.1), kernels.iter().flatten().find_map(|(_, record)| record.measurement()));
    let y: Axis = match measured.map(|measured| measured.work.amount) {
        // A rebuild's rate falls with the batch, by powers of ten.
        Some(amount @ Amount::Edges(_)) => Axis::spanning(amount.unit().0, rates, chart::short),
        amount => Axis::from_zero(
            amount.map_or("", |amount| amount.unit().0),
            rates.fold(0.0, f64::max),
            chart::short,
        ),
    };
    Chart::lines(title, &x, &y, &series).out_of(count)
}

/// For each parameter, each kernel's least time at each value, over all values of its other parameters.
fn sweeps(title: &str, case: &Case<'_>) -> Vec<Chart> {
    let mut times: BTreeMap<&str, BTreeMap<&str, BTreeMap<usize, f64>>> = BTreeMap::new();
    for (point, brief) in case.points.iter().filter_map(|point| Some((point, point.record.measurement()?))) {
        for (parameter, &value) in &point.record.kernel.parameters {
            let least: &mut f64 = times
                .entry(parameter)
                .or_default()
                .entry(&point.swept)
                .or_default()
                .entry(value)
                .or_insert(f64::MAX);
            *least = least.min(brief.median_ns);
        }
    }
    let mut charts: Vec<Chart> = Vec::new();
    for (parameter, kernels) in times {
        let swept = kernels.into_iter().filter(|(_, times)| times.len() > 1);
        let series = |(name, times): (&str, BTreeMap<usize, f64>)| {
            Series::new(
                name.to_owned(),
                times.into_iter().map(|(value, time)| (value as f64, time)).collect(),
            )
        };
        for series in swept.map(series).collect::<Vec<Series>>().chunks(MOST_LINES) {
            let all = || series.iter().flat_map(|series| &series.points);
            let x: Axis = Axis::logarithmic(parameter, all().map(|point| point.0), chart::short);
            // Logarithmic, because a poor parameter can cost a thousand times a good one's time.
            let y: Axis = Axis::spanning("", all().map(|point| point.1), units::time);
            charts.push(Chart::lines(format!("Sweep of {parameter}: {title}"), &x, &y, series));
        }
    }
    charts
}
