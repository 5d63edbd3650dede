//! What every form of a run's report says.

use super::advice::{self, Advice};
use super::gpu_pays::{self, GpuPays};
use super::means::Means;
use super::overview::Overview;
use super::troubles::Troubles;

pub(super) struct Summary<'a> {
    pub(super) overview: &'a Overview<'a>,
    pub(super) advice: Vec<Advice<'a>>,
    pub(super) gpu_pays: Vec<GpuPays<'a>>,
    pub(super) means: Means,
    pub(super) troubles: Troubles,
}

impl<'a> Summary<'a> {
    pub(super) fn new(overview: &'a Overview<'a>) -> Self {
        let gpu_pays: Vec<GpuPays<'a>> = gpu_pays::all(overview);
        let advice: Vec<Advice<'a>> = advice::all(overview, &gpu_pays);
        Self { overview, advice, gpu_pays, means: Means::new(overview), troubles: Troubles::new(overview) }
    }
}
