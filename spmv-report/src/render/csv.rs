//! `results.csv`: one row for each kernel on each case.

use std::collections::HashMap;
use std::io::Write;
use std::ptr;

use anyhow::Result;
use serde_json::{Value, json};

use super::means::Mean;
use super::overview::{Case, Overview, Placed};
use super::plugins::{self, Opponent};
use super::summary::Summary;
use crate::estimate::Estimate;
use crate::keyed::distinct;
use crate::records::{Amount, Fields, Record, fields_of};
use crate::statistics::{Payback, Timed, break_even};

/// The columns that every file has, in their released order. A workload's other axes and figures follow them.
const COLUMNS: &str = "workload,suite,input,fingerprint,tiled,first_row,rows,cols,nnz,k,precision,device,threads,isa,\
    x_layout,y_layout,transpose,alpha,beta,cache,batches,window,last_percent,particles,steps,phase,kernel,choice,family,\
    rival,ranked,status,reason,median_ns,gflops,items_per_second,add_back,copy_ns,bandwidth_share,fits_in_cache,setup_ns,\
    plan_bytes,refresh_ns,break_even_calls,reference,reference_kind,speedup,speedup_low,speedup_high,verdict,run,host,cpu,\
    gpu,commit,calls,values,setup_low_ns,setup_high_ns,total_ns,total_reference,total_speedup,total_speedup_low,\
    total_speedup_high,break_even_low,break_even_high,role,over_rival,over_auto,mean_over_rival,mean_over_auto,\
    time_ns,advised,saved_ns,code,gpu_pays_calls,gpu_pays_calls_copying";

pub(super) fn write(out: &mut dyn Write, summary: &Summary<'_>) -> Result<()> {
    let overview: &Overview<'_> = summary.overview;
    let own = overview.cases().map(|(_, case)| &case.setting().task).flat_map(|task| {
        task.axes
            .keys()
            .map(String::as_str)
            .chain(task.vocabulary().figures.iter().map(|figure| figure.field))
    });
    let columns: Vec<&str> = distinct(COLUMNS.split(',').chain(own), |&column| column);
    let mut writer: csv::Writer<&mut dyn Write> = csv::Writer::from_writer(out);
    writer.write_record(&columns)?;
    let mut more: HashMap<*const Record, Fields> = plugin_figures(overview);
    let mut add =
        |timed: Timed<'_>, own: Value| more.entry(timed.record).or_default().extend(fields_of(&own));
    for advice in &summary.advice {
        add(advice.kernel, json!({"advised": true, "saved_ns": advice.saved(), "code": advice.code}));
    }
    for pays in &summary.gpu_pays {
        let [staying, copying] = pays.after.map(|after| match after {
            Payback::After { calls, .. } => json!(calls),
            _ => json!("never"),
        });
        add(pays.gpu, json!({"gpu_pays_calls": staying, "gpu_pays_calls_copying": copying}));
    }
    for (_, case) in overview.cases() {
        for &record in &case.records {
            let mut row: Fields = row(case, record);
            row.extend(more.remove(&ptr::from_ref(record)).unwrap_or_default());
            writer.write_record(columns.iter().map(|&column| cell(row.get(column))))?;
        }
    }
    Ok(writer.flush()?)
}

/// Text that a spreadsheet would take for a formula gets an apostrophe first, as does text that starts with one, so
/// that the mark can always be taken off.
pub(super) fn cell(value: Option<&Value>) -> String {
    let is_risky = |text: &str| {
        text.starts_with(['\t', '\r', '\n', '\'']) || text.trim_start().starts_with(['=', '+', '-', '@'])
    };
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) if is_risky(text) => format!("'{text}"),
        Some(Value::String(text)) => text.clone(),
        Some(value) => value.to_string(),
    }
}

/// For each record of a plugin: its speed-ups over the best rival and `auto`, on its case and on its whole section.
fn plugin_figures(overview: &Overview<'_>) -> HashMap<*const Record, Fields> {
    let mut figures: HashMap<*const Record, Fields> = HashMap::new();
    for section in overview.sections() {
        for id in plugins::ids(&section) {
            let means = |cases: &[Placed<'_>]| {
                let value = |mean: Mean| mean.speed_up.value;
                [Opponent::BEST_RIVAL, Opponent::Auto]
                    .map(|over| over.mean(id, cases, Timed::duel).map(value))
            };
            let [mean_over_rival, mean_over_auto]: [Option<f64>; 2] = means(&section);
            for &placed @ (_, case) in &section {
                let [over_rival, over_auto]: [Option<f64>; 2] = means(&[placed]);
                let own: Value = json!({
                    "over_rival": over_rival, "mean_over_rival": mean_over_rival,
                    "over_auto": over_auto, "mean_over_auto": mean_over_auto,
                });
                figures.extend(case.timed(id).map(|timed| (ptr::from_ref(timed.record), fields_of(&own))));
            }
        }
    }
    figures
}

/// The record's own fields, and what follows from them.
fn row<'a>(case: &Case<'a>, record: &'a Record) -> Fields {
    let mut row: Fields = fields_of(record);
    let mut add = |more: Value| row.extend(fields_of(&more));
    let machine = case.machine;
    add(json!({"host": machine.host, "cpu": machine.cpu, "gpu": machine.gpu, "commit": machine.commit}));
    add(json!({"role": record.kernel.role()}));
    let place: Option<(Timed<'a>, Estimate)> = case.standings.as_ref().and_then(|own| own.place_of(record));
    let Some(timed @ Timed { measurement, .. }) = place.map(|(timed, _)| timed).or(Timed::of(record)) else {
        return row;
    };
    add(match measurement.work.amount {
        Amount::Flop(_) => json!({"gflops": timed.rate()}),
        amount => json!({"items_per_second": timed.rate() * amount.unit().1}),
    });
    add(json!({
        "reason": record.disturbance(),
        "bandwidth_share": timed.bandwidth_share(),
        "time_ns": timed.call(),
        "fits_in_cache": measurement.fits_in_cache(),
        "setup_low_ns": timed.setup().low,
        "setup_high_ns": timed.setup().high,
        "total_ns": timed.total(),
    }));
    let Some((standings, (_, speed_up))) = case.standings.as_ref().zip(place) else { return row };
    add(json!({
        "reference": standings.reference.id(),
        "reference_kind": standings.basis.words(),
        "speedup": speed_up.value,
        "speedup_low": speed_up.low,
        "speedup_high": speed_up.high,
        "verdict": if standings.reference.is(timed) { "reference" } else { speed_up.verdict().words() },
    }));
    if let Some((Estimate { value, low, high }, cheapest)) = standings.in_total(timed) {
        add(json!({"total_reference": cheapest.id(), "total_speedup": value}));
        add(json!({"total_speedup_low": low, "total_speedup_high": high}));
    }
    if let Some(Payback::After { calls, low, high }) = break_even(standings, timed) {
        add(json!({"break_even_calls": calls, "break_even_low": low, "break_even_high": high}));
    }
    row
}
