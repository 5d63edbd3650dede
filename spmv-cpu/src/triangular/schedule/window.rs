//! Orders a task's units a few thousand rows at a time: those that do not need each other side by side, so that the
//! processor overlaps them, and those of one shape together, so that it predicts their branches.

use spmv_core::Scalar;

use super::levels::Chain;
use super::units::Unit;
use crate::triangular::Sweep;

/// The rows of a window. Their part of the vectors stays in the nearest caches.
pub(in crate::triangular) const WINDOW: usize = 2048;

/// Fills `ordered` with the units of `chains`, each after those that it needs.
pub(super) fn order<T: Scalar>(sweep: &Sweep<'_, T>, units: &[Unit], chains: &[Chain], ordered: &mut [Unit]) {
    let mut window: Window<'_> =
        Window { units: Vec::new(), keys: Vec::new(), depths: Vec::new(), out: ordered.iter_mut() };
    for level in chains.chunk_by(|left, right| left.level == right.level) {
        for chain in level {
            // For the part of the chain that is in the window: its first step, and its place among the depths.
            let mut origin: Option<(usize, usize)> = None;
            let (mut floor, mut deepest): (u16, u16) = (0, 0);
            for &unit in &units[chain.units.start as usize..chain.units.end as usize] {
                if window.depths.len() >= WINDOW {
                    window.flush();
                    (origin, floor, deepest) = (None, 0, 0);
                }
                let (start, place): (usize, usize) =
                    *origin.get_or_insert((unit.first(), window.depths.len()));
                // A strip keeps its place, since it streams through the vectors.
                let depth: u16 = if unit.is_strip() {
                    floor = deepest + 1;
                    floor
                } else {
                    let columns: &[u32] = sweep.columns(unit.first());
                    let needed = (0..columns.len())
                        .rev()
                        .map(|number| sweep.flip(sweep.nth(columns, number) as usize));
                    let near = needed
                        .take_while(|&step| step >= start)
                        .map(|step| window.depths[place + step - start]);
                    1 + near.fold(floor, u16::max)
                };
                deepest = deepest.max(depth);
                window.push(unit, depth);
            }
        }
        window.flush();
    }
}

struct Window<'a> {
    units: Vec<Unit>,
    /// For each unit: its depth, its shape and its place.
    keys: Vec<u64>,
    /// For each row.
    depths: Vec<u16>,
    out: std::slice::IterMut<'a, Unit>,
}

impl Window<'_> {
    fn push(&mut self, unit: Unit, depth: u16) {
        let (rows, is_wide, len) = unit.shape();
        let shape: u64 =
            u64::from(rows) << 17 | u64::from(is_wide) << 16 | u64::from(len.min(u16::MAX.into()));
        self.keys.push(u64::from(depth) << 48 | shape << 16 | self.units.len() as u64);
        self.units.push(unit);
        self.depths.extend(unit.steps().map(|_| depth));
    }

    fn flush(&mut self) {
        self.keys.sort_unstable();
        self.keys
            .drain(..)
            .zip(&mut self.out)
            .for_each(|(key, out)| *out = self.units[usize::from(key as u16)]);
        self.units.clear();
        self.depths.clear();
    }
}
