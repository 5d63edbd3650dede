//! Each plugin's own means. It is neither ours nor a vendor's, so it is set against both.

use super::means::{self, Mean, Measure, opponents};
use super::overview::{Case, Overview, Placed};
use crate::keyed::distinct;
use crate::statistics::{Basis, Standings, Timed};
use crate::table::Table;
use crate::units;

pub(super) const CAPTION: &str = "Each plugin's geometric mean speed-up, of one call and in total";

/// What a plugin is set against.
#[derive(Clone, Copy)]
pub(super) enum Opponent {
    Reference(Basis),
    Auto,
}

impl Opponent {
    pub(super) const BEST_RIVAL: Self = Self::Reference(Basis::BestRival);

    pub(super) fn kernels<'s>(self, standings: &Standings<'s>) -> Vec<Timed<'s>> {
        match self {
            Self::Reference(basis) => opponents(standings, basis),
            Self::Auto => standings.ranked().filter(|timed| timed.is_auto()).collect(),
        }
    }

    /// The speed-up over it of the kernel that `id` selected.
    pub(super) fn mean<'s>(self, id: &str, cases: &[Placed<'s>], measure: Measure<'s>) -> Option<Mean> {
        Mean::of(cases, |(_, case), standings| measure(&[case.timed(id)?], &self.kernels(standings)))
    }
}

/// The ids that selected the plugins' kernels which have a place in any of `cases`.
pub(super) fn ids<'s>(cases: &[Placed<'s>]) -> Vec<&'s str> {
    let of_case = |&(_, case): &Placed<'s>| {
        let plugins = case.records.iter().filter(|record| record.kernel.is_plugin());
        plugins.map(|record| case.selected_id(record)).filter(|id| case.timed(id).is_some())
    };
    distinct(cases.iter().flat_map(of_case), |&id| id)
}

pub(super) fn table(overview: &Overview<'_>) -> Table {
    let mut table: Table = Table::new(
        &[["Plugin", "Suite", "Case", "Over"].as_slice(), &means::TITLES, &[">In total"]].concat(),
    );
    let opponents: [(&str, Opponent); 3] = [
        (Basis::Chosen.words(), Opponent::Reference(Basis::Chosen)),
        (Basis::BestRival.words(), Opponent::BEST_RIVAL),
        ("auto", Opponent::Auto),
    ];
    for section in overview.sections() {
        let first: &Case<'_> = section[0].1;
        for (id, (over, opponent)) in
            ids(&section).into_iter().flat_map(|id| opponents.map(|over| (id, over)))
        {
            let Some(per_call) = opponent.mean(id, &section, Timed::duel) else { continue };
            let in_total: Option<Mean> = opponent.mean(id, &section, Timed::duel_in_total);
            let names =
                [id, first.suite().unwrap_or(Table::BLANK), &overview.title(first), over].map(str::to_owned);
            let in_total: String =
                in_total.map_or(Table::BLANK.into(), |mean| units::speed_up(mean.speed_up.value));
            table.add(
                names
                    .into_iter()
                    .chain(per_call.cells(overview.full_size(&section), overview))
                    .chain([in_total]),
            );
        }
    }
    table.without_blank_columns()
}
