//! One piece of advice, with a picture of what it saves.

use askama::Template;

use crate::render::advice::Advice;
use crate::statistics::Timed;
use crate::text::plain;
use crate::units;

#[derive(Template)]
#[template(path = "answer.html")]
pub(super) struct Answer {
    subject: String,
    kernel: String,
    sentences: String,
    code: Option<String>,
    /// A kernel, its total, and the widths of its set-up and its calls in per cent.
    bars: Vec<(String, String, [String; 2])>,
}

impl Answer {
    pub(super) fn new(advice: &Advice<'_>) -> Self {
        let other = advice.reference.iter().map(|saving| saving.over).filter(|over| !over.is(advice.kernel));
        let totals: Vec<(Timed<'_>, f64)> = [advice.kernel]
            .into_iter()
            .chain(other)
            .filter_map(|timed| Some((timed, timed.total()?)))
            .collect();
        let longest: f64 = totals.iter().map(|&(_, total)| total).fold(1.0, f64::max);
        let bar = |&(timed, total): &(Timed<'_>, f64)| {
            let parts: [f64; 2] = [timed.setup().value, total - timed.setup().value];
            (
                plain(timed.id()),
                units::time(total),
                parts.map(|part| format!("{:.1}", 100.0 * part / longest)),
            )
        };
        Self {
            subject: advice.subject.join(", "),
            kernel: plain(advice.kernel.id()),
            sentences: advice.sentences(),
            code: advice.code.clone(),
            bars: totals.iter().map(bar).collect(),
        }
    }
}
