//! The step as loops without branches over blocks of particles, which the compiler vectorises. The few particles that
//! need a branch are left to the reference's code.

use spmv_core::particles::internal::*;
use spmv_core::particles::{IN_FLIGHT, STOPPED};

use super::elementary::{MOST_ANGLE_SQUARED, cosine_and_sinc, ln, normals};
use crate::Executor;

const BLOCK: usize = 64;

type Lanes<T> = [T; BLOCK];

/// Arrays of its own, which the compiler knows to be apart and of one length.
#[repr(align(64))]
struct Block {
    ids: Lanes<u32>,
    /// Before the step, and after a usual one.
    reals: [Lanes<f64>; 6],
    straggle: Lanes<f64>,
    turns: [Lanes<f64>; 2],
    shifts: [Lanes<f64>; 2],
    energy: Lanes<f64>,
    path: Lanes<f64>,
    width: Lanes<f64>,
    /// 1 for a particle that is in flight and takes no rare branch.
    is_usual: Lanes<u64>,
}

pub(super) fn step(model: &Constants, number: u32, beam: &mut Arrays<'_>, executor: &Executor) {
    match executor.isa() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: an executor has only an instruction set that the processor has.
        crate::Isa::Avx512 => unsafe { step_avx512(model, number, beam) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        crate::Isa::Avx2 => unsafe { step_avx2(model, number, beam) },
        _ => step_blocks::<{ cfg!(target_arch = "aarch64") }>(model, number, beam),
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vl,avx2,fma")]
fn step_avx512(model: &Constants, number: u32, beam: &mut Arrays<'_>) {
    step_blocks::<true>(model, number, beam);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn step_avx2(model: &Constants, number: u32, beam: &mut Arrays<'_>) {
    step_blocks::<true>(model, number, beam);
}

#[inline(always)]
fn step_blocks<const FMA: bool>(&model: &Constants, number: u32, beam: &mut Arrays<'_>) {
    let zeros: Lanes<f64> = [0.0; BLOCK];
    let mut block: Block = Block {
        ids: [0; BLOCK],
        reals: [zeros; 6],
        straggle: zeros,
        turns: [zeros; 2],
        shifts: [zeros; 2],
        energy: zeros,
        path: zeros,
        width: zeros,
        is_usual: [0; BLOCK],
    };
    while !beam.labels.is_empty() {
        let mut own: Arrays<'_> = beam.take(BLOCK);
        let (count, mut labels): (usize, Lanes<i32>) = (own.labels.len(), [STOPPED; BLOCK]);
        labels[..count].copy_from_slice(own.labels);
        if !labels.contains(&IN_FLIGHT) {
            continue;
        }
        block.ids[..count].copy_from_slice(own.ids);
        block
            .reals
            .iter_mut()
            .zip(&own.reals)
            .for_each(|(lanes, array)| lanes[..count].copy_from_slice(array));
        // Several short loops, so that the processor overlaps the long chains of one lane with the next one's.
        block.draw::<FMA>(&model, number, &labels);
        block.slow_down::<FMA>(&model);
        block.scatter::<FMA>();
        own.reals
            .iter_mut()
            .zip(&block.reals)
            .for_each(|(array, lanes)| array.copy_from_slice(&lanes[..count]));
        for at in (0..count).filter(|&at| block.is_usual[at] == 0) {
            step_particle(&model, number, &mut own, at);
        }
    }
}

impl Block {
    #[inline(always)]
    fn momentum(&self, at: usize) -> [f64; 3] {
        [self.reals[3][at], self.reals[4][at], self.reals[5][at]]
    }

    #[inline(always)]
    fn draw<const FMA: bool>(&mut self, model: &Constants, number: u32, labels: &Lanes<i32>) {
        for (at, &label) in labels.iter().enumerate() {
            let words: [u64; 4] = philox([self.ids[at], number, ENERGY_DRAW, 0], model.key);
            self.straggle[at] = normals::<FMA>(words[0], words[1])[0];
            self.is_usual[at] = u64::from((label == IN_FLIGHT) & (words[2] >= model.tail_below.into()));
        }
        for at in 0..BLOCK {
            let words: [u64; 4] = philox([self.ids[at], number, SCATTERING_DRAW, 0], model.key);
            [self.turns[0][at], self.turns[1][at]] = normals::<FMA>(words[0], words[1]);
            [self.shifts[0][at], self.shifts[1][at]] = normals::<FMA>(words[2], words[3]);
        }
    }

    #[inline(always)]
    fn slow_down<const FMA: bool>(&mut self, model: &Constants) {
        const RATIO: f64 = ELECTRON_MASS / PROTON_MASS;
        for at in 0..BLOCK {
            let (q, z): (f64, f64) = (dot(self.momentum(at), self.momentum(at)), self.reals[2][at]);
            let gamma: f64 = (1.0 + q).sqrt();
            let (before, beta_squared): (f64, f64) = (PROTON_MASS * q / (gamma + 1.0), q / (1.0 + q));
            let (path, per_q): (f64, f64) = (beta_squared.sqrt() * model.light_path, 1.0 / q);
            let most_transfer: f64 = 2.0 * ELECTRON_MASS * q / (1.0 + 2.0 * gamma * RATIO + RATIO * RATIO);
            let logarithm: f64 =
                ln::<FMA>(2.0 * ELECTRON_MASS * q * most_transfer * model.per_excitation_squared);
            let power: f64 = model.bethe * (1.0 + per_q) * (0.5 * logarithm - beta_squared);
            let (mass, lengths): (f64, f64) =
                (model.mass_per_metre * path, path * model.per_radiation_length);
            let energy: f64 = before - power * mass + (model.straggling * mass).sqrt() * self.straggle[at];
            let correction: f64 = 1.0 + 0.038 * ln::<FMA>(lengths);
            let width: f64 = model.highland
                * gamma
                * per_q
                * lengths.sqrt()
                * if correction > 0.0 { correction } else { 0.0 };
            (self.energy[at], self.path[at], self.width[at]) = (energy, path, width);
            let is_inside: bool = (z > model.entry) & (z <= model.exit);
            self.is_usual[at] &=
                u64::from(is_inside & (before >= BETHE_FROM) & (energy >= LEAST_ENERGY) & (power > 0.0));
        }
    }

    #[inline(always)]
    fn scatter<const FMA: bool>(&mut self) {
        for at in 0..BLOCK {
            let (energy, path, width): (f64, f64, f64) = (self.energy[at], self.path[at], self.width[at]);
            let position: [f64; 3] = [self.reals[0][at], self.reals[1][at], self.reals[2][at]];
            let (momentum, turns): ([f64; 3], [f64; 2]) =
                (self.momentum(at), [self.turns[0][at], self.turns[1][at]]);
            let direction: [f64; 3] = sum([(1.0 / dot(momentum, momentum).sqrt(), momentum)]);
            let across: [[f64; 3]; 2] = frame(direction);
            let offset = |plane: usize| {
                (
                    path * width * (self.shifts[plane][at] * (1.0 / 12f64.sqrt()) + turns[plane] * 0.5),
                    across[plane],
                )
            };
            let moved: [f64; 3] = sum([(1.0, position), (path, direction), offset(0), offset(1)]);

            let squared: f64 = width * width * (turns[0] * turns[0] + turns[1] * turns[1]);
            let (cosine, sinc): (f64, f64) = cosine_and_sinc::<FMA>(squared);
            let turned: [f64; 3] = sum([
                (cosine, direction),
                (width * turns[0] * sinc, across[0]),
                (width * turns[1] * sinc, across[1]),
            ]);
            // The direction is made anew from the momentum in each step, so its rounding does not add up.
            let size: f64 = (energy * (energy + 2.0 * PROTON_MASS)).sqrt() * (1.0 / PROTON_MASS);
            let is_core: bool = (turns[0].abs() <= CORE_WIDTHS) & (turns[1].abs() <= CORE_WIDTHS);
            self.is_usual[at] &= u64::from(is_core & (squared <= MOST_ANGLE_SQUARED));
            for axis in 0..3 {
                let is_usual: bool = self.is_usual[at] != 0;
                self.reals[axis][at] = if is_usual { moved[axis] } else { position[axis] };
                self.reals[3 + axis][at] = if is_usual { size * turned[axis] } else { momentum[axis] };
            }
        }
    }
}
