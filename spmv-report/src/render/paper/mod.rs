//! A run's tables and figures as files for a paper.

mod grid;
mod latex;
mod method;

use anyhow::Result;
use askama::Template;
use grid::Grid;
use serde_json::json;

use super::csv::cell;
use super::html::{Chart, profile, size};
use super::overview::{Overview, Placed};
use crate::store::{Folder, PAPER};

#[derive(Template)]
#[template(path = "paper/chart.svg")]
struct Figure<'a> {
    chart: &'a Chart,
}

/// Colours that differ in grey too (Okabe and Ito), and the dashes that go with them.
const STYLES: [(&str, &str); 8] = [
    ("#0072b2", "none"),
    ("#d55e00", "7 3"),
    ("#008a65", "2 2"),
    ("#b85c93", "8 2 2 2"),
    ("#000000", "8 2 2 2"),
    ("#b58400", "none"),
    ("#3d9bd3", "7 3"),
    ("#7a6fc2", "2 2"),
];

impl Figure<'_> {
    /// Wide enough for the plot, the title and the legend.
    fn width(&self) -> usize {
        let names = self.chart.lines.iter().map(|line| 116 + 7 * line.name.chars().count());
        names.chain([410, 16 + 7 * self.chart.title.chars().count()]).max().unwrap_or_default()
    }

    fn height(&self) -> usize {
        266 + 16 * (self.chart.lines.len() + usize::from(!self.chart.note.is_empty()))
    }
}

pub(super) fn write(folder: &Folder, overview: &Overview<'_>) -> Result<()> {
    let sections: Vec<Vec<Placed<'_>>> = overview.sections();
    let grids: Vec<Grid> = sections.iter().map(|section| Grid::new(overview, section)).collect();
    if grids.is_empty() {
        return Ok(());
    }
    let method: String = method::paragraph(overview);
    let write = |name: &str, text: String| {
        folder.write(&format!("{PAPER}/{name}"), |writer| Ok(writer.write_all(text.as_bytes())?))
    };
    write("speed-ups.tex", latex::tables(&grids))?;
    write("speed-ups.csv", table(&grids)?)?;
    write("method.tex", latex::paragraph(&method))?;
    write("method.txt", method + "\n")?;
    for (number, grid) in (1..).zip(&grids) {
        write(&format!("heat-map-{number}.svg"), grid.render()?)?;
    }
    let charts =
        [("profile", profile::charts(overview, &sections)), ("size", size::charts(overview, &sections))];
    for (name, mut charts) in charts {
        Chart::match_styles(charts.iter_mut().collect());
        for (number, chart) in (1..).zip(&charts) {
            write(&format!("{name}-{number}.svg"), Figure { chart }.render()?)?;
        }
    }
    Ok(())
}

/// A row for each kernel of each grid, and a column for each matrix.
fn table(grids: &[Grid]) -> Result<String> {
    let matrices: Vec<&String> =
        crate::keyed::distinct(grids.iter().flat_map(|grid| &grid.matrices), |&name| name);
    let mut writer: csv::Writer<Vec<u8>> = csv::Writer::from_writer(Vec::new());
    let titles = ["case", "over", "kernel", "geometric_mean"]
        .into_iter()
        .chain(matrices.iter().map(|name| name.as_str()));
    writer.write_record(titles.map(|title| cell(Some(&json!(title)))))?;
    for grid in grids {
        for row in &grid.rows {
            let on = |&name: &&String| {
                json!(grid.matrices.iter().position(|own| own == name).and_then(|at| row.cells[at].speed_up))
            };
            let start = [json!(grid.case), json!(grid.over), json!(row.kernel), json!(row.mean.speed_up)];
            writer.write_record(
                start.into_iter().chain(matrices.iter().map(on)).map(|value| cell(Some(&value))),
            )?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
