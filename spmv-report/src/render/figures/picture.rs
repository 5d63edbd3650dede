//! The README's picture: every case as a dot, and each mean as a bar, on a logarithmic axis.

use anyhow::Result;
use askama::Template;

use super::{Section, by_rival, overviews, sections};
use crate::keyed::distinct;
use crate::records::Results;
use crate::render::overview::Overview;
use crate::units;

/// Where a panel's axis starts, and its length.
const AXIS: (f64, f64) = (132.0, 288.0);
/// The most doublings to either side, whatever a results file says.
const FARTHEST: f64 = 16.0;
/// The letters that fit before the axis, and the pixels for each further one.
const SHORT_LABEL: usize = 19;
const LETTER: usize = 7;

#[derive(Template)]
#[template(path = "figures.svg", escape = "html")]
struct Picture {
    calls: String,
    /// The room that long labels need besides.
    indent: usize,
    rows: usize,
    /// Each one's place and label.
    ticks: Vec<(f64, String)>,
    unity: f64,
    panels: Vec<Panel>,
}

struct Panel {
    title: String,
    rows: Vec<Row>,
}

struct Row {
    label: String,
    /// Per call and in total: the places of the cases, and that of their mean.
    measures: [(Vec<f64>, Option<f64>); 2],
}

/// An SVG file with a panel for each rival of `runs`.
pub fn picture(runs: &[(String, Results)]) -> Result<String> {
    let overviews: Vec<Overview<'_>> = overviews(runs);
    let sections: Vec<Section<'_>> = sections(&overviews)?;
    let powers: Powers = Powers::around(&sections);
    let panel = |sections: Vec<&Section<'_>>| Panel {
        title: format!("Over {}", sections[0].rival),
        rows: sections.into_iter().map(|section| row(section, powers)).collect(),
    };
    let panels: Vec<Panel> = by_rival(&sections).into_iter().map(panel).collect();
    let tick = |power: i32| {
        (
            powers.place(2f64.powi(power)),
            format!("{}{}", if power < 0 { "1/" } else { "" }, 1_u64 << power.abs()),
        )
    };
    let longest: Option<usize> = panels.iter().flat_map(|panel| &panel.rows).map(|row| row.label.len()).max();
    let picture: Picture = Picture {
        calls: match distinct(sections.iter().map(Section::calls), |&calls| calls)[..] {
            [calls] => units::counted(calls, "call", "calls"),
            _ => "all calls".into(),
        },
        indent: LETTER * longest.unwrap_or(0).saturating_sub(SHORT_LABEL),
        rows: panels.iter().map(|panel| panel.rows.len()).max().unwrap_or(0),
        ticks: (powers.0..=powers.1).map(tick).collect(),
        unity: powers.place(1.0),
        panels,
    };
    Ok(picture.render()? + "\n")
}

fn row(section: &Section<'_>, powers: Powers) -> Row {
    let place = |speed_up: f64| powers.place(speed_up);
    let measure = |measure: usize| {
        let cases = section.cases.iter().filter_map(|case| Section::speed_ups(case)[measure]);
        (cases.map(place).collect(), section.means()[measure].as_ref().map(|mean| place(mean.speed_up.value)))
    };
    Row { label: format!("{}, k = {}", section.job(), section.k), measures: [0, 1].map(measure) }
}

/// The axis goes from 2 to the first of these to 2 to the second.
#[derive(Clone, Copy)]
struct Powers(i32, i32);

impl Powers {
    /// The fewest that hold every case, and a half and a double.
    fn around(sections: &[Section<'_>]) -> Self {
        let cases = sections.iter().flat_map(|section| &section.cases);
        cases
            .flat_map(Section::speed_ups)
            .flatten()
            .map(|speed_up| speed_up.log2().clamp(-FARTHEST, FARTHEST))
            .fold(Self(-1, 1), |powers, power| {
                Self(powers.0.min(power.floor() as i32), powers.1.max(power.ceil() as i32))
            })
    }

    /// In whole pixels, so that every machine draws the same file.
    fn place(self, speed_up: f64) -> f64 {
        (AXIS.0 + AXIS.1 * (speed_up.log2() - f64::from(self.0)) / f64::from(self.1 - self.0)).round()
    }
}
