//! All that a reader must know besides the times: what went wrong, what is missing, and what qualifies them.

use super::overview::{Case, Overview, Placed};
use crate::keyed::{distinct, grouped};
use crate::records::{KernelRecord, Record, Rejection, RunRecord, Vendor};
use crate::text::{plain, some_of};
use crate::units;

/// The share of stolen time from which a case gets a warning.
const MUCH_STOLEN: f64 = 0.1;

pub(super) struct Troubles {
    /// Wrong results, failures, and matrices that did not run.
    pub(super) faults: Vec<Trouble>,
    /// One for each kind of reason, the most frequent first.
    pub(super) skips: Vec<Trouble>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<&'static str>,
}

pub(super) struct Trouble {
    pub(super) status: &'static str,
    /// The kernels, and where.
    pub(super) subject: String,
    pub(super) reason: String,
    /// The first matrix that has it.
    pub(super) matrix: usize,
}

/// One kernel's lack of a time.
struct Lack<'a> {
    matrix: usize,
    case: String,
    kernel: &'a KernelRecord,
    rejection: &'a Rejection,
}

impl Trouble {
    pub(super) fn line(&self) -> String {
        let status: String =
            if self.status == "skipped" { self.status.into() } else { self.status.to_uppercase() };
        format!("{status}: {}: {}", self.subject, self.reason)
    }

    fn new(lacks: &[Lack<'_>], overview: &Overview<'_>) -> Self {
        let Lack { matrix, rejection, .. } = lacks[0];
        let names = |name: &dyn Fn(&Lack<'_>) -> String| distinct(lacks.iter().map(name), String::clone);
        let (kernels, cases): (Vec<String>, Vec<String>) =
            (names(&|lack| plain(&lack.kernel.id)), names(&|lack| lack.case.clone()));
        let matrices: Vec<String> = names(&|lack| overview.matrices[lack.matrix].label.clone());
        let place: String = match (&matrices[..], &cases[..]) {
            ([matrix], [case]) => format!("{matrix} ({case})"),
            ([matrix], _) => format!("{matrix} ({} cases)", cases.len()),
            _ => units::counted(matrices.len(), overview.nouns().0, overview.nouns().1),
        };
        let is_loaded: bool = overview.matrices[matrix].input.shape.is_some();
        let is_example: bool = lacks.iter().any(|lack| lack.rejection != rejection);
        Self {
            status: rejection.status(),
            subject: if is_loaded {
                format!("{} on {place}", some_of(&kernels, 3))
            } else {
                matrices[0].clone()
            },
            reason: plain(rejection.reason()) + if is_example { " (and the like)" } else { "" },
            matrix,
        }
    }
}

impl Troubles {
    pub(super) fn new(overview: &Overview<'_>) -> Self {
        let (faults, skips): (Vec<Lack<'_>>, Vec<Lack<'_>>) = lacks(overview).partition(|lack| {
            lack.rejection.is_fault() || overview.matrices[lack.matrix].input.shape.is_none()
        });
        // Reasons that differ only in their numbers are of one kind.
        let kind = |lack: &Lack<'_>| {
            lack.rejection.to_string().replace(|character: char| !character.is_alphabetic(), "")
        };
        let mut skips: Vec<Vec<Lack<'_>>> = grouped(skips, kind);
        skips.sort_by_key(|alike| std::cmp::Reverse(alike.len()));
        let troubles =
            |groups: Vec<Vec<Lack<'_>>>| groups.iter().map(|lacks| Trouble::new(lacks, overview)).collect();
        Self {
            faults: troubles(grouped(faults, |lack| (lack.matrix, kind(lack)))),
            skips: troubles(skips),
            warnings: warnings(overview),
            notes: notes(overview),
        }
    }

    /// All of them as sentences, the gravest last, with at most `most` skips and as many faults.
    pub(super) fn lines(&self, most: usize) -> Vec<String> {
        let some = |troubles: &[Trouble]| {
            let more = troubles
                .len()
                .checked_sub(most + 1)
                .map(|more| format!("results.csv has {} more like these.", more + 1));
            troubles.iter().take(most).map(Trouble::line).chain(more).collect::<Vec<String>>()
        };
        let notes: Vec<String> = self.notes.iter().map(|&note| note.to_owned()).collect();
        [some(&self.skips), notes, self.warnings.clone(), some(&self.faults)].concat()
    }
}

fn lacks<'a>(overview: &'a Overview<'_>) -> impl Iterator<Item = Lack<'a>> {
    overview.cases().flat_map(move |(matrix, case)| {
        case.lacks().map(move |(kernel, rejection)| Lack {
            matrix,
            case: overview.title(case),
            kernel,
            rejection,
        })
    })
}

fn warnings(overview: &Overview<'_>) -> Vec<String> {
    let mut warnings: Vec<String> = Vec::new();
    if overview.machines.iter().any(|machine| machine.debug_build) {
        warnings.push("This is a debug build: its times say nothing about the kernels.".into());
    }
    let subject = |run: &RunRecord| {
        run.shard
            .map_or_else(|| format!("The run of {}", plain(&run.started)), |shard| format!("Shard {shard}"))
    };
    let gaps = overview.results.gaps().into_iter();
    warnings.extend(gaps.map(|(run, gap)| format!("{} {gap}", run.map_or("This report".into(), subject))));
    warnings.extend(outdated_rivals(overview));
    warnings.extend(disturbances(overview));
    let is_robbed = |case: &Case<'_>| {
        let stolen: Option<f64> = case.records.iter().find_map(|record| record.measurement()?.stolen);
        case.setting().threads > Some(1) && stolen > Some(MUCH_STOLEN)
    };
    if let robbed @ 1.. = overview.cases().filter(|(_, case)| is_robbed(case)).count() {
        warnings.push(format!(
            "Other guests of this host took over {} of the processors' time during {}. Threads that wait for each \
             other, as MKL's do, lose most from that, so the ratios there may flatter us.",
            units::percent(MUCH_STOLEN),
            units::counted(robbed, "case", "cases")
        ));
    }
    if let repeated @ 1.. = overview.cases().filter(|(_, case)| case.is_repeated).count() {
        let cases: String = units::counted(repeated, "case", "cases");
        warnings.push(format!(
            "A later run repeats {cases}. Winners and means take the latest; each matrix's details have all."
        ));
    }
    warnings
}

/// A sentence for each vendor's library that was timed in an older version than ours.
fn outdated_rivals(overview: &Overview<'_>) -> Vec<String> {
    let outdated = |(_, case): Placed<'_>| {
        case.setting().task.vocabulary().vendors.iter().filter_map(|vendor| {
            let (Vendor { backend, name, pinned }, found) = (vendor, vendor.version_on(case.machine)?);
            let is_timed = |record: &&Record| record.kernel.backend() == *backend && record.measurement().is_some();
            (vendor.is_newer_than(found) && case.records.iter().any(is_timed)).then(|| {
                format!(
                    "{name} {} is older than {pinned}, which `ci/setup {backend}` installs. A lead over it may not hold \
                     against today's.",
                    plain(found)
                )
            })
        }).collect::<Vec<String>>()
    };
    distinct(overview.cases().flat_map(outdated), String::clone)
}

/// The cases that have times but no speed-up, and why.
fn disturbances(overview: &Overview<'_>) -> Option<String> {
    let disturbed = || overview.cases().filter(|(_, case)| !case.is_repeated && case.disturbance().is_some());
    let name = |(matrix, case): Placed<'_>| {
        format!("{} ({})", overview.matrices[matrix].label, overview.title(case))
    };
    Some(format!(
        "There is no speed-up or verdict for {}, because {}. No mean includes such a case. Run it again on idle cores.",
        some_of(&disturbed().map(name).collect::<Vec<String>>(), 3),
        plain(disturbed().next()?.1.disturbance()?)
    ))
}

fn notes(overview: &Overview<'_>) -> Vec<&'static str> {
    let of_case = |(_, case): Placed<'_>| {
        let timed = case.records.iter().filter(|record| record.measurement().is_some());
        timed
            .flat_map(|record| (record.setting.task.vocabulary().caveats)(record, case.machine))
            .collect::<Vec<&str>>()
    };
    let mixed = (overview.machines.len() > 1)
        .then_some("The machines or builds differ. No ratio or mean spans two of them.");
    distinct(overview.cases().flat_map(of_case).chain(mixed), |&note| note)
}
