//! One particle's step, written plainly. It defines the model, and the order of the random draws.

use std::array;
use std::f64::consts::{PI, TAU};

use super::beam::{Arrays, IN_FLIGHT, LEFT, STOPPED};
use super::model::Constants;
use super::philox::philox;

/// In MeV.
pub const PROTON_MASS: f64 = 938.272_088_16;
/// In MeV.
pub const ELECTRON_MASS: f64 = 0.510_998_95;
/// The least energy for Bethe's formula, in MeV.
pub const BETHE_FROM: f64 = 0.6;
/// A particle with less energy has stopped.
pub const LEAST_ENERGY: f64 = 0.1;
/// A scattering angle past this many widths is drawn again.
pub const CORE_WIDTHS: f64 = 3.5;
/// The counter's third word for the two angles and the two displacements.
pub const SCATTERING_DRAW: u32 = 0;
/// For the straggling, and for whether the tail kicks.
pub const ENERGY_DRAW: u32 = 1;
const KICK_DRAW: u32 = 2;
const FIRST_REDRAW: u32 = 3;
/// The size of a random word's last bit, as a share of 1.
pub const WORD_UNIT: f64 = 1.0 / (1u64 << 32) as f64;

type Vector = [f64; 3];

/// Takes the particle `at` through step `number`, if it is in flight.
pub fn step_particle(model: &Constants, number: u32, beam: &mut Arrays<'_>, at: usize) {
    if beam.labels[at] == IN_FLIGHT {
        let id: u32 = beam.ids[at];
        let mut position: Vector = array::from_fn(|axis| beam.reals[axis][at]);
        let mut momentum: Vector = array::from_fn(|axis| beam.reals[3 + axis][at]);
        beam.labels[at] =
            advance(model, |draw| philox([id, number, draw, 0], model.key), &mut position, &mut momentum);
        beam.reals
            .iter_mut()
            .zip(position.into_iter().chain(momentum))
            .for_each(|(array, value)| array[at] = value);
    }
}

/// In MeV cm^2/g, for this kinetic energy and square of the momentum.
pub fn stopping_power(model: &Constants, energy: f64, q: f64) -> f64 {
    if energy >= BETHE_FROM {
        let (gamma, beta_squared, ratio): (f64, f64, f64) =
            ((1.0 + q).sqrt(), q / (1.0 + q), ELECTRON_MASS / PROTON_MASS);
        let most_transfer: f64 = 2.0 * ELECTRON_MASS * q / (1.0 + 2.0 * gamma * ratio + ratio * ratio);
        let logarithm: f64 = (2.0 * ELECTRON_MASS * q * most_transfer * model.per_excitation_squared).ln();
        model.bethe / beta_squared * (0.5 * logarithm - beta_squared)
    } else {
        let ([a2, a3, a4, a5], t): ([f64; 4], f64) = (model.fit, 1000.0 * energy / 1.0073);
        let (low, high): (f64, f64) = (a2 * t.powf(0.45), a3 / t * (1.0 + a4 / t + a5 * t).ln());
        model.fit_scale * low * high / (low + high)
    }
}

/// Returns the new label.
fn advance(
    model: &Constants,
    draw: impl Fn(u32) -> [u64; 4],
    position: &mut Vector,
    momentum: &mut Vector,
) -> i32 {
    let q: f64 = dot(*momentum, *momentum);
    if q == 0.0 {
        return STOPPED;
    }
    let (gamma, size): (f64, f64) = ((1.0 + q).sqrt(), q.sqrt());
    let (energy, path): (f64, f64) = (PROTON_MASS * q / (gamma + 1.0), size / gamma * model.light_path);
    let direction: Vector = momentum.map(|component| component / size);
    if position[2] <= model.entry || position[2] > model.exit {
        *position = sum([(1.0, *position), (path, direction)]);
        return LEFT;
    }

    let (mass, power): (f64, f64) = (model.mass_per_metre * path, stopping_power(model, energy, q));
    let [first, second, tail, _]: [u64; 4] = draw(ENERGY_DRAW);
    let energy: f64 = energy - power * mass + (model.straggling * mass).sqrt() * normals(first, second)[0];
    // Written so that a power which is no number, at a vanishing energy, stops the particle too.
    if !(energy >= LEAST_ENERGY && power > 0.0) {
        return STOPPED;
    }

    let lengths: f64 = path * model.per_radiation_length;
    let width: f64 = model.highland * gamma / q * lengths.sqrt() * (1.0 + 0.038 * lengths.ln()).max(0.0);
    let words: [u64; 4] = draw(SCATTERING_DRAW);
    let (mut turns, shifts): ([f64; 2], [f64; 2]) =
        (normals(words[0], words[1]), normals(words[2], words[3]));
    for (plane, turn) in turns.iter_mut().enumerate() {
        let mut redraws = (FIRST_REDRAW..).map(&draw).map(|words| normals(words[0], words[1])[plane]);
        while turn.abs() > CORE_WIDTHS {
            *turn = redraws.next().unwrap_or(0.0);
        }
    }
    let across: [Vector; 2] = frame(direction);
    let offset =
        |plane: usize| (path * width * (shifts[plane] / 12f64.sqrt() + turns[plane] / 2.0), across[plane]);
    *position = sum([(1.0, *position), (path, direction), offset(0), offset(1)]);

    let mut angles: [f64; 2] = turns.map(|turn| width * turn);
    if tail < model.tail_below.into() {
        let [size, azimuth, ..]: [u64; 4] = draw(KICK_DRAW);
        let kick: f64 = (5.0 * width / ((size + 1) as f64 * WORD_UNIT).sqrt()).min(PI);
        let (sine, cosine): (f64, f64) = (TAU * azimuth as f64 * WORD_UNIT).sin_cos();
        angles = [angles[0] + kick * cosine, angles[1] + kick * sine];
    }
    let angle: f64 = (angles[0] * angles[0] + angles[1] * angles[1]).sqrt();
    let ratio: f64 = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
    let turned: Vector =
        sum([(angle.cos(), direction), (angles[0] * ratio, across[0]), (angles[1] * ratio, across[1])]);
    let scale: f64 = (energy * (energy + 2.0 * PROTON_MASS) / dot(turned, turned)).sqrt() / PROTON_MASS;
    *momentum = turned.map(|component| scale * component);
    IN_FLIGHT
}

/// Two standard normals from two words, by Box and Muller's method.
fn normals(first: u64, second: u64) -> [f64; 2] {
    let radius: f64 = (-2.0 * ((first as f64 + 0.5) * WORD_UNIT).ln()).sqrt();
    let (sine, cosine): (f64, f64) = (TAU * second as f64 * WORD_UNIT).sin_cos();
    [radius * cosine, radius * sine]
}

/// Two unit vectors normal to a unit vector and to each other, with no branch (Duff et al., JCGT 2017).
#[inline(always)]
pub fn frame([x, y, z]: [f64; 3]) -> [[f64; 3]; 2] {
    let sign: f64 = 1f64.copysign(z);
    let h: f64 = -1.0 / (sign + z);
    let k: f64 = h * x * y;
    [[1.0 + sign * h * x * x, sign * k, -sign * x], [k, sign + h * y * y, -y]]
}

/// The scalar product.
#[inline(always)]
pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The sum of vectors, each with its factor.
#[inline(always)]
pub fn sum<const N: usize>(terms: [(f64, [f64; 3]); N]) -> [f64; 3] {
    let mut total: Vector = [-0.0; 3];
    for (factor, [x, y, z]) in terms {
        total = [total[0] + factor * x, total[1] + factor * y, total[2] + factor * z];
    }
    total
}
