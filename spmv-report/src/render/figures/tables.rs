//! The manual's tables. Their cells are Markdown.

use anyhow::{Result, ensure};

use super::Section;
use crate::keyed::{distinct, grouped};
use crate::records::Results;
use crate::render::markdown::escape;
use crate::render::means::Mean;
use crate::render::plugins::{self, Opponent};
use crate::render::words;
use crate::table::Table;
use crate::units;

/// A loss is bold, and keeps a digit that shows it to be one.
fn figure(speed_up: Option<f64>) -> String {
    match speed_up {
        None => "none".into(),
        Some(1.0..) => units::ratio(speed_up.unwrap_or_default()),
        Some(near @ 0.995..) => format!("**{:.3}**", near.min(0.999)),
        Some(loss) => format!("**{}**", units::ratio(loss)),
    }
}

/// Per call, and in total.
fn pair(speed_ups: [Option<f64>; 2]) -> String {
    speed_ups.map(figure).join(" / ")
}

fn table(titles: impl IntoIterator<Item = String>) -> Table {
    Table::new(&titles.into_iter().collect::<Vec<String>>().iter().map(String::as_str).collect::<Vec<&str>>())
}

/// A row for each rival and product, with the means for each k and the worst case of all.
pub(super) fn headline(sections: &[Section<'_>]) -> Table {
    let widths: Vec<usize> = distinct(sections.iter().map(|section| section.k), |&k| k);
    let of_k = widths.iter().map(|k| format!(">k = {k}"));
    let mut table: Table =
        table(["Over".into(), "Job".into()].into_iter().chain(of_k).chain([">Worst case".into()]));
    for row in grouped(sections, |section| (&section.rival, section.job())) {
        let means = |&k: &usize| {
            let section = row.iter().find(|section| section.k == k);
            section
                .map_or(String::new(), |section| pair(section.means().map(|mean| Some(mean?.speed_up.value))))
        };
        let worst = |measure: usize| {
            row.iter()
                .filter_map(|section| Some(section.means()[measure].as_ref()?.worst.0))
                .min_by(f64::total_cmp)
        };
        let names: [String; 2] = [escape(&row[0].rival), row[0].job()];
        table.add(names.into_iter().chain(widths.iter().map(means)).chain([pair([0, 1].map(worst))]));
    }
    table
}

/// A row for each section, with both means, their intervals and their worst cases.
pub(super) fn means(sections: &[Section<'_>]) -> Table {
    let mut table: Table = Table::new(&["Over", "Job", ">k", ">Per call", "Worst", ">In total", "Worst"]);
    for (place, section) in sections.iter().enumerate() {
        let cells = |mean: Option<Mean>| {
            let Some(Mean { speed_up, worst: (worst, matrix), .. }) = mean else {
                return [None; 2].map(figure);
            };
            [
                format!("{} ({})", figure(Some(speed_up.value)), units::interval(speed_up)),
                format!("{} {}", figure(Some(worst)), escape(section.matrix(matrix))),
            ]
        };
        let is_first: bool = place == 0 || sections[place - 1].rival != section.rival;
        let rival: String = if is_first { escape(&section.rival) } else { String::new() };
        let names: [String; 3] = [rival, section.job(), section.k.to_string()];
        table.add(names.into_iter().chain(section.means().into_iter().flat_map(cells)));
    }
    table
}

/// Every case against one rival: a row for each matrix, and a column for each section.
pub(super) fn cases(sections: &[&Section<'_>]) -> Table {
    let title = |section: &&Section<'_>| format!(">k = {}, {}", section.k, section.job());
    let names: [String; 2] = [format!("Over {}", escape(&sections[0].rival)), ">Entries".into()];
    let mut table: Table = table(names.into_iter().chain(sections.iter().map(title)));
    let matrices = sections.iter().flat_map(|section| &section.overview.matrices);
    for alike in grouped(matrices, |matrix| &matrix.label) {
        let matrix = alike[0];
        let cell = |section: &&Section<'_>| {
            let case = section.cases.iter().find(|&&(number, _)| section.matrix(number) == matrix.label);
            case.map_or(String::new(), |case| pair(Section::speed_ups(case)))
        };
        // A Laplacian has a diagonal that the matrix may lack.
        let sizes = alike.iter().filter_map(|matrix| Some(units::count(matrix.input.size()?.nnz)));
        let entries: String = distinct(sizes, String::clone).join(" or ");
        table.add([escape(&matrix.label), entries].into_iter().chain(sections.iter().map(cell)));
    }
    table
}

/// A row for each plugin and k, with its means over the vendor, and those of `auto` over it.
pub(super) fn field(sections: &[Section<'_>]) -> Result<Table> {
    let mut table: Table = Table::new(&[
        "Vendor",
        "Plugin",
        "Job",
        ">k",
        ">Cases",
        ">Over the vendor",
        ">`auto` over it",
        "Worst for `auto`, per call",
    ]);
    let entries = sections
        .iter()
        .flat_map(|section| plugins::ids(&section.cases).into_iter().map(move |id| (section, id)));
    let mut named: Option<&String> = None;
    for of_plugin in grouped(entries, |&(section, id)| (&section.rival, id)) {
        let id: &str = of_plugin[0].1;
        ensure!(
            distinct(&of_plugin, |(section, _)| (section.job(), section.k)).len() == of_plugin.len(),
            "{id} has the same setting on two sets of matrices; give each a block of its own"
        );
        for (section, _) in of_plugin {
            let over_vendor =
                Section::MEASURES.map(|measure| Opponent::BEST_RIVAL.mean(id, &section.cases, measure));
            let of_auto: [Option<Mean>; 2] = Section::MEASURES.map(|measure| {
                Mean::of(&section.cases, |(_, case), standings| {
                    measure(&Opponent::Auto.kernels(standings), &[case.timed(id)?])
                })
            });
            let values = |means: &[Option<Mean>; 2]| {
                pair(means.each_ref().map(|mean| Some(mean.as_ref()?.speed_up.value)))
            };
            let count: usize = section.cases.iter().filter(|(_, case)| case.timed(id).is_some()).count();
            let worst = |&Mean { worst: (worst, matrix), .. }: &Mean| {
                format!("{} {}", figure(Some(worst)), escape(section.matrix(matrix)))
            };
            table.add([
                if named.replace(&section.rival) == Some(&section.rival) {
                    String::new()
                } else {
                    escape(&section.rival)
                },
                escape(id),
                section.job(),
                section.k.to_string(),
                format!("{count} of {}", section.cases.len()),
                // Bold is for our own losses.
                values(&over_vendor).replace('*', ""),
                values(&of_auto),
                of_auto[0].as_ref().map_or(figure(None), worst),
            ]);
        }
    }
    ensure!(!table.is_empty(), "no plugin has a time in these runs");
    Ok(table)
}

/// Where and how each run was made.
pub(super) fn runs(runs: &[(String, Results)]) -> Table {
    let mut table: Table = Table::new(&["Run", "Machine", "Commit", "Command"]);
    for (link, Results { machine, runs, .. }) in runs {
        let name: &str = link.rsplit('/').next().unwrap_or(link).trim_end_matches(".json.gz");
        let variables: String =
            machine.variables.iter().map(|(name, value)| format!("; {name}={value}")).collect();
        table.add([
            format!("[{}]({link})", escape(name)),
            escape(&(words::machine(machine) + &variables)),
            escape(machine.commit.as_deref().unwrap_or_default()),
            format!("`{}`", runs[0].command.replace('`', "'").replace('|', "\\|")),
        ]);
    }
    table
}
