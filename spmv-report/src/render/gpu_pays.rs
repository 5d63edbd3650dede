//! When the GPU pays: its kernels, with their copies, against the CPU's on the same task.

use super::overview::{Case, Overview};
use super::words;
use crate::statistics::{Copies, Payback, Standings, Timed};
use crate::table::Table;
use crate::units;

pub(super) const CAPTION: &str = "When the GPU pays";
pub(super) const MEANING: &str = "The GPU pays once its least total, with set-up and the copies from and to pageable \
                                  memory, is below that of every CPU kernel. The two were timed one after the other, \
                                  so these figures have no interval.";
/// The fields of a setting that say where it ran.
pub(super) const PLACE: [&str; 3] = ["device", "threads", "isa"];

pub(super) struct GpuPays<'a> {
    pub(super) matrix: usize,
    /// The matrix and the task.
    subject: [String; 2],
    /// The fastest on each.
    cpu: Timed<'a>,
    pub(super) gpu: Timed<'a>,
    copies: Copies,
    /// If X and Y stay on the GPU, and if they are copied in each call.
    pub(super) after: [Payback; 2],
    /// The least on the CPU and on the GPU, each with its kernel.
    totals: [String; 2],
}

pub(super) fn all<'a>(overview: &'a Overview<'a>) -> Vec<GpuPays<'a>> {
    let tasks = overview
        .matrices
        .iter()
        .enumerate()
        .flat_map(|(number, matrix)| matrix.along(&PLACE).into_iter().map(move |cases| (number, cases)));
    tasks.filter_map(|(matrix, cases)| GpuPays::new(overview, matrix, &cases)).collect()
}

pub(super) fn table<'p, 'a: 'p>(all: impl IntoIterator<Item = &'p GpuPays<'a>>) -> Table {
    let mut table: Table = Table::new(&[
        "Matrix",
        "Case",
        ">Pays after, if X and Y stay",
        ">If they are copied each call",
        "Fastest on the CPU",
        ">Time",
        "Fastest on the GPU",
        ">Time",
        ">Speed-up",
        ">Copying A",
        ">Copying X and Y",
        ">Least total on the CPU",
        ">On the GPU, with one copy each",
    ]);
    for GpuPays { subject, cpu, gpu, copies, after, totals, .. } in all {
        let times: [String; 7] = [
            format!("{}, {}", cpu.id(), words::device(&cpu.record.setting)),
            units::time(cpu.call()),
            gpu.id().to_owned(),
            units::time(gpu.call()),
            units::speed_up(cpu.call() / gpu.call()),
            units::time(copies.matrix_ns),
            units::time(copies.vectors_ns),
        ];
        table.add([&subject[..], &after.map(Some).map(words::payback), &times, totals].concat());
    }
    table
}

fn on<'a>(device: &str, cases: &[&Case<'a>]) -> Vec<Timed<'a>> {
    let there = cases.iter().filter(|case| case.setting().device == device);
    there.flat_map(|case| case.standings.iter().flat_map(Standings::ranked)).collect()
}

/// On the CPU and on the GPU.
pub(super) fn fastest_of_each<'a>(cases: &[&Case<'a>]) -> Option<(Timed<'a>, Timed<'a>)> {
    let fastest = |device: &str| on(device, cases).into_iter().min_by(|a, b| a.call().total_cmp(&b.call()));
    fastest("cpu").zip(fastest("gpu"))
}

impl<'a> GpuPays<'a> {
    fn new(overview: &Overview<'_>, matrix: usize, cases: &[&Case<'a>]) -> Option<Self> {
        let (cpu, gpu): (Timed<'a>, Timed<'a>) = fastest_of_each(cases)?;
        let [on_cpu, on_gpu]: [Vec<Timed<'a>>; 2] = ["cpu", "gpu"].map(|device| on(device, cases));
        // A plugin's record has no copies, and they are the same for every kernel.
        let copies: Copies = on_gpu.iter().copied().find_map(Copies::of)?;
        let least_total = |kernels: &[Timed<'_>], extra_ns: f64| {
            let totals = kernels.iter().filter_map(|timed| Some((timed.total()? + extra_ns, timed.id())));
            let least: Option<(f64, &str)> = totals.min_by(|a, b| a.0.total_cmp(&b.0));
            least.map_or(String::new(), |(total, id)| format!("{} ({id})", units::time(total)))
        };
        let task: String = overview.title_without(cases[0], &words::device(cases[0].setting()));
        Some(Self {
            matrix,
            subject: [overview.matrices[matrix].label.clone(), task],
            cpu,
            gpu,
            copies,
            after: copies.payback(&on_cpu, &on_gpu),
            totals: [least_total(&on_cpu, 0.0), least_total(&on_gpu, copies.matrix_ns + copies.vectors_ns)],
        })
    }

    pub(super) fn sentence(&self) -> String {
        match self.after.map(|after| (after != Payback::Never).then(|| words::payback(Some(after)))) {
            [None, _] => "The GPU never pays here: the CPU is faster.".into(),
            [Some(staying), copied] => format!(
                "With the copies, the GPU beats the CPU after {staying} if X and Y stay on it, and {} if they are copied in each call.",
                copied.map_or("never".into(), |calls| format!("after {calls}"))
            ),
        }
    }
}
