//! A line chart. Lines differ in dash and marker as well as in colour.

use std::collections::HashMap;

use askama::Template;

use crate::keyed::distinct;
use crate::text::plain;

/// More lines than this cannot be told apart.
pub(super) const MOST_LINES: usize = 8;
const MARKERS: [&str; 4] =
    ["m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z", "m0-5 4.5 8h-9z", "m0-5 5 5-5 5-5-5z"];
/// The edges of the plot within the picture: left and right, and bottom and top.
const ACROSS: (f64, f64) = (62.0, 384.0);
const UP: (f64, f64) = (190.0, 12.0);
/// Markers that are nearer than this hide each other.
const MARKER_ROOM: f64 = 6.0;
/// The least distance between labels, across and up.
const LABEL_ROOM: (f64, f64) = (34.0, 18.0);

pub(super) struct Axis {
    title: String,
    is_logarithmic: bool,
    /// In rising order. The first and the last are the axis's ends.
    ticks: Vec<f64>,
    format: Box<dyn Fn(f64) -> String>,
}

pub(super) struct Series {
    pub(super) name: String,
    pub(super) points: Vec<(f64, f64)>,
    /// The ends of each point's interval, if they have any.
    pub(super) intervals: Vec<(f64, f64)>,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) note: String,
    pub(crate) x_title: String,
    pub(crate) y_title: String,
    pub(crate) x_ticks: Vec<(String, String)>,
    pub(crate) y_ticks: Vec<(String, String)>,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Line {
    pub(crate) name: String,
    /// Empty if its points are not joined.
    pub(crate) path: String,
    /// Its colour, dash and marker. From [`MOST_LINES`] on, the colours come again with other markers.
    style: usize,
    pub(crate) marks: Vec<Mark>,
}

pub(crate) struct Mark {
    pub(crate) at: String,
    values: String,
    /// The path of its interval.
    whisker: Option<String>,
}

impl Series {
    pub(super) fn new(name: String, points: Vec<(f64, f64)>) -> Self {
        Self { name, points, intervals: Vec::new() }
    }
}

impl Line {
    pub(crate) fn colour(&self) -> usize {
        self.style % MOST_LINES
    }

    pub(crate) fn marker(&self) -> &'static str {
        MARKERS[(self.style + self.style / MOST_LINES) % MARKERS.len()]
    }
}

impl Axis {
    /// From 0 to a round number at or above `most`.
    pub(super) fn from_zero(title: &str, most: f64, format: fn(f64) -> String) -> Self {
        let unit: f64 = 10f64.powf((most.max(1e-9) / 5.0).log10().floor());
        let step: f64 = [1.0, 2.0, 5.0]
            .map(|digit| digit * unit)
            .into_iter()
            .find(|step| 5.0 * step >= most)
            .unwrap_or(10.0 * unit);
        let ticks = (0..=(most / step).ceil().clamp(1.0, 5.0) as u32).map(|tick| f64::from(tick) * step);
        Self {
            title: title.to_owned(),
            is_logarithmic: false,
            ticks: ticks.collect(),
            format: Box::new(format),
        }
    }

    /// With a tick at each of `values`, as far as there is room.
    pub(super) fn logarithmic(
        title: &str,
        values: impl Iterator<Item = f64>,
        format: fn(f64) -> String,
    ) -> Self {
        let mut ticks: Vec<f64> = distinct(values, |value| value.to_bits());
        ticks.sort_by(f64::total_cmp);
        Self { title: plain(title), is_logarithmic: true, ticks, format: Box::new(format) }
    }

    /// Logarithmic, from a round number at or below the least of `values` to one at or above the greatest.
    pub(super) fn spanning(
        title: &str,
        values: impl Iterator<Item = f64>,
        format: fn(f64) -> String,
    ) -> Self {
        let (least, most): (f64, f64) =
            values.fold((f64::MAX, 0.0), |(least, most), value| (least.min(value), most.max(value)));
        let decades = least.log10().floor() as i32..=most.log10().ceil() as i32;
        let round: Vec<f64> = decades
            .flat_map(|decade| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|digits| digits * 10f64.powi(decade)))
            .collect();
        let first: usize = round.partition_point(|&tick| tick <= least).saturating_sub(1);
        let ticks = round.iter().take(round.partition_point(|&tick| tick < most) + 1).skip(first);
        Self::logarithmic(title, ticks.copied(), format)
    }

    /// With the names at 0, 1, 2 and so on.
    pub(super) fn named(title: &str, names: &[String]) -> Self {
        let (ticks, names): (Vec<f64>, Vec<String>) =
            ((0..names.len()).map(|at| at as f64).collect(), names.to_vec());
        Self {
            title: title.to_owned(),
            is_logarithmic: false,
            ticks,
            format: Box::new(move |at| names[at as usize].clone()),
        }
    }

    fn place(&self, value: f64, (start, end): (f64, f64)) -> f64 {
        // A parameter can be 0, which goes one step below 1.
        let scaled = |value: f64| {
            if !self.is_logarithmic {
                value
            } else if value > 0.0 {
                value.ln()
            } else {
                0.5f64.ln()
            }
        };
        let [first, last]: [f64; 2] =
            [self.ticks.first(), self.ticks.last()].map(|tick| scaled(tick.copied().unwrap_or(1.0)));
        start + (end - start) * if last > first { (scaled(value) - first) / (last - first) } else { 0.5 }
    }

    fn labels(&self, edges: (f64, f64), room: fn(&str) -> f64) -> Vec<(String, String)> {
        let mut placed: Vec<(f64, String)> =
            self.ticks.iter().map(|&tick| (self.place(tick, edges), (self.format)(tick))).collect();
        placed.dedup_by(|next, kept| (next.0 - kept.0).abs() < room(&next.1));
        placed.into_iter().map(|(at, label)| (format!("{at:.1}"), label)).collect()
    }
}

impl Chart {
    /// Straight lines between marked points.
    pub(super) fn lines(title: String, x: &Axis, y: &Axis, series: &[Series]) -> Self {
        Self::new(title, x, y, series, |_, _| true)
    }

    /// Points that are not joined.
    pub(super) fn dots(title: String, x: &Axis, y: &Axis, series: &[Series]) -> Self {
        let mut chart: Self = Self::lines(title, x, y, series);
        chart.lines.iter_mut().for_each(|line| line.path.clear());
        chart
    }

    /// Curves of many points, each with a few markers where the other curves have none.
    pub(super) fn curves(title: String, x: &Axis, y: &Axis, series: &[Series]) -> Self {
        Self::new(title, x, y, series, |line, point| point % (8 * MOST_LINES) == 8 * line + 3)
    }

    fn new(
        title: String,
        x: &Axis,
        y: &Axis,
        series: &[Series],
        is_marked: fn(usize, usize) -> bool,
    ) -> Self {
        let place = |&(across, up): &(f64, f64)| (x.place(across, ACROSS), y.place(up, UP));
        let text = |(across, up): (f64, f64)| format!("{across:.1} {up:.1}");
        // For each place across, the markers that stand there.
        let mut taken: HashMap<u64, Vec<(f64, f64)>> = HashMap::new();
        let line = |(number, Series { name, points, intervals }): (usize, &Series)| {
            let mark = |(index, point): (usize, &(f64, f64))| {
                let at: (f64, f64) = beside(taken.entry(point.0.to_bits()).or_default(), place(point));
                let ends: Option<[f64; 2]> = intervals.get(index).map(|&(low, high)| [low, high]);
                let range = ends.map(|[low, high]| format!(" ({} to {})", (y.format)(low), (y.format)(high)));
                Mark {
                    at: text(at),
                    values: format!(
                        "{} at {}{}",
                        (y.format)(point.1),
                        (x.format)(point.0),
                        range.unwrap_or_default()
                    ),
                    whisker: ends
                        .map(|ends| ends.map(|end| y.place(end, UP)))
                        .map(|[low, high]| format!("M{}h6m-3 0V{high:.1}m-3 0h6", text((at.0 - 3.0, low)))),
                }
            };
            Line {
                name: plain(name),
                path: points.iter().map(place).map(text).collect::<Vec<String>>().join(" "),
                style: number,
                marks: points
                    .iter()
                    .enumerate()
                    .filter(|&(point, _)| is_marked(number, point))
                    .map(mark)
                    .collect(),
            }
        };
        Self {
            title: plain(&title),
            note: String::new(),
            x_title: x.title.clone(),
            y_title: y.title.clone(),
            x_ticks: x.labels(ACROSS, |label| LABEL_ROOM.0.max(8.5 * label.len() as f64)),
            y_ticks: y.labels(UP, |_| LABEL_ROOM.1),
            lines: series.iter().enumerate().map(line).collect(),
        }
    }

    /// Says so if it shows only the best of `kernels` kernels.
    pub(super) fn out_of(self, kernels: usize) -> Self {
        let shown: usize = self.lines.len();
        Self {
            note: if shown < kernels {
                format!("The best {shown} of {kernels} kernels.")
            } else {
                String::new()
            },
            ..self
        }
    }

    /// Gives each name one style in all of `charts`, which no line beside it has.
    pub(crate) fn match_styles(mut charts: Vec<&mut Self>) {
        let names = charts.iter().flat_map(|chart| &chart.lines).map(|line| line.name.clone());
        let mut styles: HashMap<String, usize> = HashMap::new();
        for name in distinct(names, String::clone) {
            let shared = charts.iter().filter(|chart| chart.lines.iter().any(|line| line.name == name));
            let beside: Vec<usize> = shared
                .flat_map(|chart| &chart.lines)
                .filter_map(|line| styles.get(&line.name).copied())
                .collect();
            let is_colour_free = |&style: &usize| beside.iter().all(|other| other % MOST_LINES != style);
            let free = (0..MOST_LINES)
                .filter(is_colour_free)
                .chain((0..).filter(|style| !beside.contains(style)))
                .next();
            styles.insert(name, free.unwrap_or_default());
        }
        charts.iter_mut().flat_map(|chart| &mut chart.lines).for_each(|line| line.style = styles[&line.name]);
    }
}

/// `wanted`, or the nearest place to either side at which a marker hides none of those that are `taken`.
fn beside(taken: &mut Vec<(f64, f64)>, wanted: (f64, f64)) -> (f64, f64) {
    let steps = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0].into_iter();
    let is_free = |at: &(f64, f64)| {
        taken.iter().all(|other| (other.0 - at.0).hypot(other.1 - at.1) >= MARKER_ROOM - 0.01)
    };
    let at: (f64, f64) =
        steps.map(|step| (wanted.0 + step * MARKER_ROOM, wanted.1)).find(is_free).unwrap_or(wanted);
    taken.push(at);
    at
}

/// A tick's value, without the noise of binary fractions.
pub(super) fn short(value: f64) -> String {
    if let Some((unit, sign)) = [(1e9, 'G'), (1e6, 'M'), (1e3, 'k')]
        .into_iter()
        .find(|&(unit, _)| value >= unit && value % (unit / 10.0) == 0.0)
    {
        return format!("{}{sign}", short(value / unit));
    }
    let scale: f64 = 10f64.powi(2 - value.max(1e-9).log10().floor().min(2.0) as i32);
    ((value * scale).round() / scale).to_string()
}

/// Keeps as many kernels as a chart can show, in their order, and among them the two best rivals. `rate` says
/// whether one is a rival, and how good it is.
pub(super) fn keep_best<K>(kernels: &mut Vec<K>, rate: impl Fn(&K) -> (bool, f64)) {
    let mut ranked: Vec<(usize, (bool, f64))> = kernels.iter().map(rate).enumerate().collect();
    ranked.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let rivals = ranked.iter().filter(|(_, (is_rival, _))| *is_rival).take(2);
    let mut kept: Vec<usize> = distinct(rivals.chain(&ranked).map(|&(kernel, _)| kernel), |&kernel| kernel);
    kept.truncate(MOST_LINES);
    let mut numbers = 0..;
    kernels.retain(|_| numbers.next().is_some_and(|number| kept.contains(&number)));
}
