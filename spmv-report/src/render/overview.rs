//! Stored records, sorted into the cases, matrices and sections that a report shows.

use std::collections::{HashMap, HashSet};

use super::words;
use crate::keyed::{distinct, grouped};
use crate::records::{
    CaseKey, Fields, Input, KernelRecord, Machine, Point, Record, Rejection, Results, RunRecord, Setting,
    Vocabulary, fields_of,
};
use crate::statistics::{Reference, Standings, Timed};
use crate::text::plain;

/// From this many matrices on, they are sorted by name, so that one can be found.
const SORTED_FROM: usize = 50;

pub(super) struct Overview<'a> {
    pub(super) results: &'a Results,
    /// One of each kind of machine. A mean never spans two of them.
    pub(super) machines: Vec<&'a Machine>,
    pub(super) matrices: Vec<Matrix<'a>>,
}

pub(super) struct Matrix<'a> {
    pub(super) input: &'a Input,
    /// The shortest name that no other matrix has.
    pub(super) label: String,
    pub(super) cases: Vec<Case<'a>>,
}

/// The kernels that did one job in one run. Ratios are formed only within it.
pub(super) struct Case<'a> {
    pub(super) records: Vec<&'a Record>,
    pub(super) points: Vec<&'a Point>,
    pub(super) standings: Option<Standings<'a>>,
    pub(super) run: &'a RunRecord,
    pub(super) machine: &'a Machine,
    /// Its machine's place in [`Overview::machines`].
    pub(super) kind: usize,
    /// Whether a later run on such a machine has the same case.
    pub(super) is_repeated: bool,
}

/// A case, with the number of its matrix.
pub(super) type Placed<'a> = (usize, &'a Case<'a>);

impl<'a> Case<'a> {
    pub(super) fn setting(&self) -> &'a Setting {
        &self.records[0].setting
    }

    pub(super) fn suite(&self) -> Option<&'a str> {
        self.records[0].input.suite.as_deref()
    }

    /// What the cases of one mean have in common.
    fn section(&self) -> (usize, Option<&'a str>, String) {
        (self.kind, self.suite(), self.setting().label())
    }

    pub(super) fn disturbance(&self) -> Option<&'a str> {
        self.records.iter().find_map(|record| record.disturbance())
    }

    /// Each kernel that has no time, and each point of a sweep that was wrong or failed.
    pub(super) fn lacks(&self) -> impl Iterator<Item = (&'a KernelRecord, &'a Rejection)> {
        let of_results = self.records.iter().filter_map(|record| Some((&record.kernel, record.rejection()?)));
        let of_points =
            self.points.iter().filter_map(|point| Some((&point.record.kernel, point.record.rejection()?)));
        distinct(of_results.chain(of_points.filter(|(_, why)| why.is_fault())), |(kernel, _)| &kernel.id)
            .into_iter()
    }

    /// The id that selected a kernel. A sweep picks other parameters on each matrix, and this stays the same.
    pub(super) fn selected_id(&self, record: &'a Record) -> &'a str {
        let best = self.points.iter().find(|point| point.best && point.record.kernel.id == record.kernel.id);
        best.map_or(&record.kernel.id, |point| &point.swept)
    }

    /// The ranked kernel that `id` selected, if it has a place.
    pub(super) fn timed(&self, id: &str) -> Option<Timed<'a>> {
        self.standings.as_ref()?.ranked().find(|timed| self.selected_id(timed.record) == id)
    }
}

impl<'a> Overview<'a> {
    pub(super) fn new(results: &'a Results, reference: Option<&Reference>) -> Self {
        let mut machines: Vec<&'a Machine> = Vec::new();
        let mut runs: HashMap<&str, (&'a RunRecord, usize)> = HashMap::new();
        for run in &results.runs {
            let machine: &'a Machine = results.machine_of(run);
            let kind: usize =
                machines.iter().position(|known| known.is_like(machine)).unwrap_or(machines.len());
            machines.extend((kind == machines.len()).then_some(machine));
            runs.insert(&run.id, (run, kind));
        }
        let sweeps = grouped(&results.cases.sweep, |point| point.record.case_key()).into_iter();
        let mut sweeps: HashMap<CaseKey, Vec<&'a Point>> =
            sweeps.map(|points| (points[0].record.case_key(), points)).collect();
        let case = |records: Vec<&'a Record>| {
            let (run, kind): (&'a RunRecord, usize) = runs[records[0].run.as_str()];
            let points: Vec<&'a Point> = sweeps.remove(&records[0].case_key()).unwrap_or_default();
            let standings: Option<Standings<'a>> = Standings::new(&records, reference);
            Case {
                records,
                points,
                standings,
                run,
                machine: results.machine_of(run),
                kind,
                is_repeated: false,
            }
        };
        let cases = grouped(&results.cases.results, |record| record.case_key()).into_iter().map(case);
        let of_matrix = |case: &Case<'a>| {
            (&case.records[0].input.name, &case.records[0].input.shape, &case.setting().task.workload)
        };
        let mut matrices: Vec<Matrix<'a>> = grouped(cases, of_matrix).into_iter().map(Matrix::new).collect();
        label(&mut matrices);
        if matrices.len() >= SORTED_FROM {
            matrices.sort_by_cached_key(|matrix| matrix.label.to_lowercase());
        }
        Self { results, machines, matrices }
    }

    pub(super) fn cases(&self) -> impl Iterator<Item = Placed<'_>> {
        self.matrices
            .iter()
            .enumerate()
            .flat_map(|(number, matrix)| matrix.cases.iter().map(move |case| (number, case)))
    }

    /// The cases that count and have a time, by kind of machine, suite and setting.
    pub(super) fn sections(&self) -> Vec<Vec<Placed<'_>>> {
        let counted = self.cases().filter(|(_, case)| !case.is_repeated && case.standings.is_some());
        let mut sections: Vec<Vec<Placed<'_>>> = grouped(counted, |(_, case)| case.section());
        sections.sort_by_key(|section| (section[0].1.kind, section[0].1.suite()));
        sections
    }

    /// How many cases `section` would have if none had been disturbed.
    pub(super) fn full_size(&self, section: &[Placed<'_>]) -> usize {
        let disturbed = self.cases().filter(|(_, case)| !case.is_repeated && case.disturbance().is_some());
        section.len() + disturbed.filter(|(_, case)| case.section() == section[0].1.section()).count()
    }

    /// A case's setting, and its machine if there are several kinds.
    pub(super) fn title(&self, case: &Case<'_>) -> String {
        self.title_without(case, "")
    }

    /// The same, without one of its parts.
    pub(super) fn title_without(&self, case: &Case<'_>, part: &str) -> String {
        let mut parts: Vec<String> = words::setting(case.setting(), case.machine);
        parts.retain(|other| other != part);
        parts.extend((self.machines.len() > 1).then(|| format!("machine {}", case.kind + 1)));
        plain(&parts.join(", "))
    }

    /// Those of the workloads that it has.
    pub(super) fn vocabularies(&self) -> Vec<&'static Vocabulary> {
        distinct(self.matrices.iter().map(Matrix::vocabulary), |vocabulary| vocabulary.workload)
    }

    /// What its inputs are called, as one and as several.
    pub(super) fn nouns(&self) -> (&'static str, &'static str) {
        match distinct(self.vocabularies(), |vocabulary| vocabulary.nouns)[..] {
            [] => Vocabulary::PLAIN.nouns,
            [only] => only.nouns,
            _ => ("input", "inputs"),
        }
    }

    /// Each kind of machine in a line.
    pub(super) fn machine_lines(&self) -> Vec<String> {
        let number = |kind: usize| {
            if self.machines.len() > 1 { format!("Machine {}", kind + 1) } else { "Machine".into() }
        };
        self.machines
            .iter()
            .enumerate()
            .map(|(kind, machine)| format!("{}: {}", number(kind), words::machine(machine)))
            .collect()
    }
}

impl<'a> Matrix<'a> {
    pub(super) fn vocabulary(&self) -> &'static Vocabulary {
        self.cases[0].setting().task.vocabulary()
    }

    /// The cases that count, in sets that ran on one host with one build and differ only in the `open` fields.
    pub(super) fn along(&self, open: &[&str]) -> Vec<Vec<&Case<'a>>> {
        let counted = self.cases.iter().filter(|case| !case.is_repeated && case.standings.is_some());
        grouped(counted, |case| {
            let mut fields: Fields = fields_of(case.setting());
            fields.retain(|field, _| !open.contains(&field.as_str()));
            (case.kind, &case.machine.host, fields)
        })
    }

    fn new(mut cases: Vec<Case<'a>>) -> Self {
        let mut latest_first: Vec<&mut Case<'a>> = cases.iter_mut().collect();
        latest_first.sort_by(|a, b| {
            (b.standings.is_some(), &b.run.started).cmp(&(a.standings.is_some(), &a.run.started))
        });
        let mut seen: HashSet<(usize, String)> = HashSet::new();
        latest_first
            .into_iter()
            .for_each(|case| case.is_repeated = !seen.insert((case.kind, case.setting().label())));
        let input: &'a Input = &cases[0].records[0].input;
        Self { input, label: plain(&input.short_name), cases }
    }
}

/// Lengthens the labels that are blank or alike: to the name as it was given, then by a number.
fn label(matrices: &mut [Matrix<'_>]) {
    let longer: [fn(&Input, usize) -> String; 2] =
        [|input, _| plain(&input.name), |input, number| format!("{} ({})", plain(&input.name), number + 1)];
    for longer in longer {
        // A page shows any run of blanks as one.
        let as_shown =
            |matrix: &&mut Matrix<'_>| matrix.label.split_whitespace().collect::<Vec<&str>>().join(" ");
        for alike in grouped(&mut *matrices, as_shown) {
            if alike.len() > 1 || alike[0].label.trim().is_empty() {
                alike
                    .into_iter()
                    .enumerate()
                    .for_each(|(number, matrix)| matrix.label = longer(matrix.input, number));
            }
        }
    }
}
