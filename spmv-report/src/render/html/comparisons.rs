//! Tables that set an input's cases side by side.

use crate::estimate::Estimate;
use crate::keyed::grouped;
use crate::records::{Alternatives, Task};
use crate::render::gpu_pays::{PLACE, fastest_of_each};
use crate::render::overview::{Case, Matrix, Overview};
use crate::render::words;
use crate::statistics::{Standings, Timed};
use crate::table::Table;
use crate::units;

const NO_INTERVAL: &str = "These cases were timed one after the other, so their ratios have no interval.";

/// Each has a title and a sentence.
pub(super) fn tables(overview: &Overview<'_>, matrix: &Matrix<'_>) -> Vec<(&'static str, String, Table)> {
    let (overtaking, by_size): (String, Table) = overtaking(overview, matrix);
    let all: [(&str, String, Table); 2] = [
        (
            "Warm against cold",
            format!("A cold call starts with empty caches. {NO_INTERVAL}"),
            warm_and_cold(overview, matrix),
        ),
        ("CPU against GPU", overtaking + NO_INTERVAL, by_size),
    ];
    let own = matrix.vocabulary().alternatives.as_ref().map(|&Alternatives { title, sentence, ways }| {
        (title, sentence.to_owned(), alternatives(overview, matrix, ways))
    });
    all.into_iter().chain(own).filter(|(.., table)| !table.is_empty()).collect()
}

fn ranked<'a>(case: &Case<'a>) -> impl Iterator<Item = Timed<'a>> {
    case.standings.iter().flat_map(Standings::ranked)
}

fn warm_and_cold(overview: &Overview<'_>, matrix: &Matrix<'_>) -> Table {
    let mut table: Table = Table::new(&["Case", "Kernel", ">Warm", ">Cold", ">Cold over warm"]);
    for cases in matrix.along(&[Task::COLD.0]) {
        let with = |is_cold: bool| cases.iter().find(|case| case.setting().task.is_cold() == is_cold);
        let Some((warm, cold)) = with(false).zip(with(true)) else { continue };
        for kernel in ranked(warm) {
            let id: &str = warm.selected_id(kernel.record);
            let Some(again) = ranked(cold).find(|other| cold.selected_id(other.record) == id) else {
                continue;
            };
            let (warm_ns, cold_ns): (f64, f64) = (kernel.call(), again.call());
            table.add([
                overview.title(warm),
                id.to_owned(),
                units::time(warm_ns),
                units::time(cold_ns),
                units::speed_up(cold_ns / warm_ns),
            ]);
        }
    }
    table
}

/// A sentence on the size from which the GPU is faster in each kind of case, and the times.
fn overtaking(overview: &Overview<'_>, matrix: &Matrix<'_>) -> (String, Table) {
    let mut table: Table =
        Table::new(&["Case", "Fastest on the CPU", ">Time", ">On the GPU", ">Speed-up", ">With the copies"]);
    let mut sentences: String = String::new();
    let size = |case: &Case<'_>| case.setting().task.size().unwrap_or(0.0) as usize;
    let sets: Vec<Vec<&Case<'_>>> = matrix.along(&[&PLACE[..], &[matrix.vocabulary().scaling.axis]].concat());
    for cases in sets.iter().filter(|_| matrix.vocabulary().copying.is_some()) {
        let by_size = grouped(cases.iter().copied(), |case| size(case));
        let mut sizes: Vec<(&Case<'_>, (Timed<'_>, Timed<'_>))> =
            by_size.iter().filter_map(|cases| Some((cases[0], fastest_of_each(cases)?))).collect();
        sizes.sort_by_key(|(case, _)| size(case));
        for &(case, (cpu, gpu)) in &sizes {
            let is_copying = |other: &&&Case<'_>| {
                other.setting().task.is_copying() && other.kind == case.kind && size(other) == size(case)
            };
            let copies: Option<Timed<'_>> =
                sets.iter().flatten().find(is_copying).and_then(|case| ranked(case).next());
            let (cpu_ns, gpu_ns): (f64, f64) = (cpu.call(), gpu.call());
            table.add([
                overview.title_without(case, &words::device(case.setting())),
                format!("{}, {}", cpu.id(), words::device(&cpu.record.setting)),
                units::time(cpu_ns),
                units::time(gpu_ns),
                units::speed_up(cpu_ns / gpu_ns),
                copies
                    .map_or(Table::BLANK.into(), |copies| units::speed_up(cpu_ns / (gpu_ns + copies.call()))),
            ]);
        }
        let behind: Option<usize> = sizes.iter().rposition(|(_, (cpu, gpu))| gpu.call() >= cpu.call());
        let count = |at: usize| &sizes[at].0.setting().task.wording.phrases[0];
        let verdict: String = match behind {
            _ if sizes.is_empty() => continue,
            None => format!("is ahead from the least size here, {}", count(0)),
            Some(last) if last + 1 == sizes.len() => format!("is still behind at {}", count(last)),
            Some(last) => format!("overtakes the CPU between {} and {}", count(last), count(last + 1)),
        };
        sentences +=
            &format!("For {}, the GPU {verdict}. ", cases[0].setting().task.wording.phrases[1..].join(", "));
    }
    (sentences, table)
}

fn alternatives(overview: &Overview<'_>, matrix: &Matrix<'_>, ways: [(&str, &str); 2]) -> Table {
    let [first, second]: [String; 2] = ways.map(|(title, _)| format!(">{title}"));
    let mut table: Table =
        Table::new(&["Case", &first, &second, "By", ">Speed-up", ">95 % interval", "Verdict"]);
    for cases in matrix.along(&[matrix.vocabulary().scaling.axis]) {
        let mut cases: Vec<(f64, &Case<'_>)> =
            cases.into_iter().filter_map(|case| Some((case.setting().task.size()?, case))).collect();
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, case) in cases {
            let fastest =
                |(_, end): (&str, &str)| ranked(case).find(|timed| timed.record.kernel.name().ends_with(end));
            let [Some(first), Some(second)] = ways.map(fastest) else { continue };
            let speed_up: Estimate = first.speed_up_over(second);
            table.add([
                overview.title(case),
                units::time(first.call()),
                units::time(second.call()),
                second.id().to_owned(),
                units::speed_up(speed_up.value),
                units::interval(speed_up),
                speed_up.verdict().words().into(),
            ]);
        }
    }
    table
}
