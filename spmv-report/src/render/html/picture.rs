//! A matrix at a glance: its sparsity, its row lengths and their statistics.

use askama::Template;

use crate::records::{Bin, Portrait, RowLengths, Size};
use crate::units;

/// The longer side of the picture in pixels, and the least that the shorter is drawn as.
const SIDES: (f64, f64) = (192.0, 24.0);

#[derive(Template)]
#[template(path = "picture.html")]
pub(super) struct Picture {
    /// In per cent.
    fill: String,
    /// Across and down, as is `pixels`.
    cells: (usize, usize),
    pixels: (u32, u32),
    /// An opacity, and a path over the cells that have it.
    shades: Vec<(String, String)>,
    /// Lengths, the number of such rows, and the bar's width in per cent.
    histogram: Vec<(String, String, String)>,
    facts: Vec<(&'static str, String)>,
}

impl Picture {
    pub(super) fn new(shape: Size, Portrait { symmetric, row_lengths, picture }: &Portrait) -> Self {
        let RowLengths { mean, deviation, variation, skewness, min, max, empty_rows, histogram } =
            row_lengths;
        let side =
            |length: usize| (SIDES.0 * length as f64 / shape.rows.max(shape.cols) as f64).max(SIDES.1) as u32;
        let fill: f64 = shape.nnz as f64 / (shape.rows as f64 * shape.cols as f64).max(1.0);
        let cells = || picture.iter().flat_map(|line| line.bytes());
        let used: f64 =
            cells().filter(|&digit| digit != b'0').count().max(1) as f64 / cells().count().max(1) as f64;
        // Only cells that are full are black.
        let darkest: f64 = 0.4 + 0.6 * (fill / used).min(1.0).sqrt();
        let shade = |digit: u8| {
            (
                format!("{:.2}", 0.1 + (darkest - 0.1) * (f64::from(digit) / 9.0).powi(2)),
                path(picture, b'0' + digit),
            )
        };
        let fullest: usize = histogram.iter().map(|bin| bin.rows).max().unwrap_or(0).max(1);
        let bar = |bin: &Bin| {
            // Even one row shows, because one long row is what slows a kernel.
            let width: f64 = (100.0 * bin.rows as f64 / fullest as f64).max(bin.rows.min(1) as f64);
            (bin.lengths(), units::count(bin.rows), format!("{width:.1}"))
        };
        // A run of empty bins is one line.
        let joined = histogram
            .chunk_by(|a, b| a.rows == 0 && b.rows == 0)
            .map(|bins| Bin { max: bins[bins.len() - 1].max, ..bins[0] });
        Self {
            fill: units::ratio(100.0 * fill.max(1e-12)),
            cells: (picture.first().map_or(1, String::len), picture.len().max(1)),
            pixels: (side(shape.cols), side(shape.rows)),
            shades: (1..=9).map(shade).filter(|(_, path)| !path.is_empty()).collect(),
            histogram: joined.map(|bin| bar(&bin)).collect(),
            facts: vec![
                ("Row lengths", format!("{} to {}", units::count(*min), units::count(*max))),
                ("Mean", units::number(*mean)),
                ("Deviation", units::number(*deviation)),
                ("Variation", units::number(*variation)),
                ("Skewness", format!("{skewness:.2}")),
                ("Empty rows", units::count(*empty_rows)),
                ("Symmetric", if *symmetric { "yes" } else { "no" }.into()),
            ],
        }
    }
}

/// A stroke along each run of cells that hold `digit`.
fn path(picture: &[String], digit: u8) -> String {
    let mut path: String = String::new();
    for (row, line) in picture.iter().enumerate() {
        let mut column: usize = 0;
        for run in line.as_bytes().chunk_by(u8::eq) {
            if run[0] == digit {
                path += &format!("M{column} {row}.5h{}", run.len());
            }
            column += run.len();
        }
    }
    path
}
