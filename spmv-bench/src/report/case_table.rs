//! The table of one case.

use std::io::{self, Write};

use super::ratio::{best_rival, speed_up};
use super::{table, units};
use crate::results::{Measurement, Outcome, Record};

/// Prints the records of one case, fastest first, and then the kernels without a time.
pub(crate) fn print_case(out: &mut impl Write, case: &[Record]) -> io::Result<()> {
    let Some(Record { input, setting, .. }) = case.first() else { return Ok(()) };
    let tiled = if input.tiled { ", tiled" } else { "" };
    let name = input.name.replace(char::is_control, " ");
    writeln!(
        out,
        "{name} ({} x {}, {} entries{tiled}) {}",
        input.rows,
        input.cols,
        input.nnz,
        setting.label()
    )?;

    let mut timed: Vec<(&Record, &Measurement)> =
        case.iter().filter_map(|record| Some((record, record.measurement()?))).collect();
    timed.sort_by(|a, b| a.1.median_ns.total_cmp(&b.1.median_ns));
    if let Some((_, first)) = timed.first() {
        writeln!(out, "{}", context(first))?;
        let mut table = table(&["kernel", "time", "GFLOP/s", "GB/s", "set-up", "plan", "vs best rival"], 1);
        let rival = best_rival(case);
        for (record, measurement) in timed {
            let rate = |amount: u64| units::number(amount as f64 / measurement.median_ns);
            table.add_row([
                format!("{}{}", record.kernel, if record.serial { " (serial)" } else { "" }),
                units::time(measurement.median_ns),
                rate(measurement.work.flop),
                rate(measurement.work.compulsory_bytes),
                units::time(measurement.setup_ns),
                units::bytes(measurement.plan_bytes),
                rival
                    .and_then(|rival| speed_up(record, rival))
                    .map_or("-".into(), |ratio| format!("{ratio:.2}x")),
            ]);
        }
        writeln!(out, "{}", table.trim_fmt())?;
    }
    for record in case {
        if let Outcome::Not(rejection) = &record.outcome {
            writeln!(out, " {} {rejection}", record.kernel)?;
        }
    }
    writeln!(out)
}

/// What a case's times should be read against.
fn context(Measurement { work, limits, transfers, .. }: &Measurement) -> String {
    let mut facts = vec![format!("memory reads at {} GB/s", units::number(limits.read_bandwidth / 1e9))];
    if limits.cache_bytes.is_some_and(|cache| work.compulsory_bytes <= cache as u64) {
        facts.push("the case fits in the last-level cache".into());
    }
    facts.extend(limits.launch_ns.map(|launch| format!("an empty launch takes {}", units::time(launch))));
    facts.extend(transfers.map(|transfers| {
        let [matrix, x, y] = [transfers.matrix_ns, transfers.x_ns, transfers.y_ns].map(units::time);
        format!("copying A takes {matrix}, X {x} and Y {y}")
    }));
    facts.join("; ")
}
