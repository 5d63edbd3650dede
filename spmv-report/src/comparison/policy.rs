//! What counts as a regression.

use globset::{Glob, GlobMatcher};

use super::{Change, Status};
use crate::text::split_patterns;

pub struct Policy {
    /// The slowdown that counts, as a share of the base's time.
    pub threshold: f64,
    /// The slowdowns that are shown without counting.
    pub allow: Vec<Allowance>,
}

/// A glob for benchmarks, whose names have commas, or a list of globs for kernels.
#[derive(Clone)]
pub struct Allowance {
    whole: GlobMatcher,
    pieces: Vec<GlobMatcher>,
}

impl Allowance {
    pub fn parse(text: &str) -> Result<Self, globset::Error> {
        let matcher = |glob: &str| Glob::new(glob.trim()).map(|glob| glob.compile_matcher());
        // Cut at its commas, `rmat:12,k=1,*` would allow everything.
        let is_list: bool = !text.contains('/') && split_patterns(text).iter().all(|piece| piece != "*");
        let pieces =
            split_patterns(text).into_iter().filter(|_| is_list).filter_map(|piece| matcher(&piece).ok());
        Ok(Self { whole: matcher(text)?, pieces: pieces.collect() })
    }

    fn covers(&self, change: &Change) -> bool {
        let name: &str = change.kernel.split(':').next().unwrap_or_default();
        let is_kernel = |glob: &GlobMatcher| glob.is_match(&change.kernel) || glob.is_match(name);
        self.whole.is_match(&change.benchmark) || self.pieces.iter().chain([&self.whole]).any(is_kernel)
    }
}

impl Policy {
    /// Marks the slowdowns that are allowed, and returns a note for each `--allow` that matches nothing.
    pub(super) fn excuse(&self, changes: &mut [Change]) -> Vec<String> {
        for change in changes.iter_mut() {
            let is_slowdown: bool = matches!(change.finding.status, Status::Regressed | Status::Inconclusive);
            change.finding.allowed |=
                is_slowdown && self.allow.iter().any(|allowance| allowance.covers(change));
        }
        let idle =
            self.allow.iter().filter(|allowance| !changes.iter().any(|change| allowance.covers(change)));
        idle.map(|allowance| format!("--allow {} matches no benchmark.", allowance.whole.glob())).collect()
    }
}
