//! The answer to a user's question: which kernel to call on their matrix, and what that saves.

use super::gpu_pays::GpuPays;
use super::overview::{Case, Overview};
use super::words;
use crate::estimate::{Estimate, Verdict};
use crate::keyed::grouped;
use crate::records::fields_of;
use crate::statistics::{Basis, Payback, Standings, Timed, break_even_against};
use crate::table::Table;
use crate::text::plain;
use crate::units;

pub(super) const CAPTION: &str = "Which kernel to use";
/// Up to this many are given in sentences, and more in a table.
const IN_SENTENCES: usize = 6;
/// Pinning another kernel of ours is worth the trouble from this factor on.
const AUTO_SLACK: f64 = 1.05;

/// For one task on one device, at the number of threads that does it soonest.
pub(super) struct Advice<'a> {
    pub(super) matrix: usize,
    pub(super) case: &'a Case<'a>,
    /// The matrix and the case.
    pub(super) subject: [String; 2],
    /// It has the least total. Among our own kernels, `auto` is preferred if it is close.
    pub(super) kernel: Timed<'a>,
    pub(super) code: Option<String>,
    pub(super) reference: Option<Saving<'a>>,
    gpu_pays: Option<String>,
}

/// What the advice gains over the kernel that the user would otherwise call.
pub(super) struct Saving<'a> {
    pub(super) over: Timed<'a>,
    role: &'static str,
    pub(super) speed_up: Estimate,
    break_even: Payback,
}

/// Those of the workloads that have totals.
pub(super) fn all<'a>(overview: &'a Overview<'a>, gpu_pays: &[GpuPays<'a>]) -> Vec<Advice<'a>> {
    let counted = overview.cases().filter(|(_, case)| !case.is_repeated);
    let each = counted.filter_map(|(matrix, case)| Advice::new(overview, matrix, case, gpu_pays));
    let alike = grouped(each, |Advice { matrix, case, .. }| {
        (*matrix, case.kind, case.setting().device.clone(), fields_of(&case.setting().task))
    });
    alike
        .into_iter()
        .filter_map(|alike| alike.into_iter().min_by(|a, b| a.total().total_cmp(&b.total())))
        .collect()
}

pub(super) fn fits_in_sentences(advice: &[Advice<'_>]) -> bool {
    advice.len() <= IN_SENTENCES
}

/// The first `most`, each in a row.
pub(super) fn table(advice: &[Advice<'_>], most: usize) -> Table {
    let mut table: Table =
        Table::new(&["Matrix", "Case", "Use", ">Total", ">Saves", ">Speed-up", "Over", ">Breaks even"]);
    for advice in advice.iter().take(most) {
        let mut cells: Vec<String> = advice.subject.to_vec();
        cells.extend([advice.kernel.id().to_owned(), units::time(advice.total())]);
        cells.extend(advice.reference.iter().filter(|saving| !saving.over.is(advice.kernel)).flat_map(
            |saving| {
                [
                    advice.saved().map_or("unclear".into(), units::time),
                    units::speed_up(saving.speed_up.value),
                    saving.over.id().to_owned(),
                    words::payback(Some(saving.break_even)),
                ]
            },
        ));
        cells.resize(table.columns.len(), Table::BLANK.into());
        table.add(cells);
    }
    table.without_blank_columns()
}

impl<'a> Advice<'a> {
    fn new(
        overview: &Overview<'_>,
        matrix: usize,
        case: &'a Case<'a>,
        gpu_pays: &[GpuPays<'a>],
    ) -> Option<Self> {
        let standings: &Standings<'a> = case.standings.as_ref()?;
        let ranked: Vec<Timed<'a>> = standings.ranked().collect();
        let cheapest: Timed<'a> = Timed::cheapest(&ranked)?;
        let is_within = |auto: Timed<'a>, other: Timed<'a>| {
            let slack: f64 = if other.is_ours() { AUTO_SLACK } else { 1.0 };
            auto.total() <= other.total().map(|total| slack * total)
        };
        let keeps_up = |&auto: &Timed<'a>| ranked.iter().all(|&other| is_within(auto, other));
        let kernel: Timed<'a> =
            standings.ranked().find(|timed| timed.is_auto()).filter(keeps_up).unwrap_or(cheapest);
        let pays = gpu_pays.iter().find(|pays| pays.matrix == matrix && pays.gpu.is(standings.winner()));
        Some(Self {
            matrix,
            case,
            subject: [overview.matrices[matrix].label.clone(), overview.title(case)],
            kernel,
            code: (case.setting().task.vocabulary().code)(kernel.record, case.machine)
                .map(|code| plain(&code)),
            reference: Saving::new(standings, kernel),
            gpu_pays: pays.map(GpuPays::sentence),
        })
    }

    pub(super) fn total(&self) -> f64 {
        self.kernel.total().unwrap_or_default()
    }

    /// In nanoseconds, if the saving is clear.
    pub(super) fn saved(&self) -> Option<f64> {
        let saving: &Saving<'a> =
            self.reference.as_ref().filter(|own| own.speed_up.verdict() == Verdict::Faster)?;
        Some(saving.over.total()? - self.total())
    }

    /// What follows "Use this kernel".
    pub(super) fn sentences(&self) -> String {
        let calls: usize = self.kernel.calls().unwrap_or_default() as usize;
        let mut text: String = format!(
            "Its set-up and {} take {}",
            units::counted(calls, "call", "calls"),
            units::time(self.total())
        );
        text += &match (&self.reference, self.saved()) {
            (None, _) => ".".into(),
            (Some(Saving { over, role, .. }), _) if over.is(self.kernel) => {
                format!(". It is {role}, and no other kernel does better.")
            }
            (Some(Saving { over, role, .. }), None) => {
                format!(", which is no clear difference from {}, {role}.", over.id())
            }
            (Some(Saving { over, role, speed_up, break_even }), Some(saved)) => format!(
                ", which saves {} ({}) over {}, {role}. {}",
                units::time(saved),
                units::speed_up(speed_up.value),
                over.id(),
                match break_even {
                    Payback::After { calls: 1, .. } => "It is ahead from the first call.".into(),
                    Payback::After { .. } =>
                        format!("It breaks even after {}.", words::payback(Some(*break_even))),
                    _ => "The saving is in the set-up, and may not hold for more calls.".into(),
                }
            ),
        };
        text.extend(self.gpu_pays.iter().map(|sentence| format!(" {sentence}")));
        plain(&text)
    }
}

impl<'a> Saving<'a> {
    /// Where no rival had all threads, a user's alternative is still a serial rival, or else a plain CSR kernel.
    fn new(standings: &Standings<'a>, kernel: Timed<'a>) -> Option<Self> {
        let is_plain = kernel.record.setting.task.vocabulary().is_plain;
        let those = |is_among: &dyn Fn(&Timed<'a>) -> bool| standings.ranked().filter(is_among).collect();
        let (modes, role): (Vec<Timed<'a>>, &str) = match standings.basis {
            Basis::Chosen => (standings.candidates.clone(), "your reference"),
            Basis::BestRival | Basis::Baseline => (standings.candidates.clone(), "the best rival"),
            Basis::Fastest if standings.ranked().any(Timed::is_rival) => {
                (those(&|timed| timed.is_rival()), "the best rival, which is serial")
            }
            Basis::Fastest => (those(&|timed| is_plain(&timed.record.kernel)), "the best plain CSR kernel"),
        };
        let over: Timed<'a> = Timed::cheapest(&modes)?;
        let break_even: Payback = break_even_against(kernel, Timed::fastest(&modes)?, &modes);
        Some(Self { over, role, speed_up: kernel.total_speed_up_over(over)?, break_even })
    }
}
