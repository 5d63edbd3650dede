//! Particles as a structure of eight arrays.

use std::array;

use crate::memory::{out_of_memory, within_limit};
use crate::{Error, Result};

/// The label of a particle that is still moving.
pub const IN_FLIGHT: i32 = 0;
/// The label of a particle that has stopped in the slab.
pub const STOPPED: i32 = -1;
/// The label of a particle that has left the slab.
pub const LEFT: i32 = -2;

/// No coordinate or momentum is greater, so that no square of one overflows.
const LARGEST: f64 = 1e12;

/// Protons, each with a label, an id, a position in metres, and a momentum as beta gamma.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Beam {
    labels: Vec<i32>,
    ids: Vec<u32>,
    reals: [Vec<f64>; 6],
}

/// A beam's arrays, or the same range of each.
#[derive(Debug)]
pub struct Arrays<'a> {
    /// The labels.
    pub labels: &'a mut [i32],
    /// The ids.
    pub ids: &'a mut [u32],
    /// x, y, z, px, py and pz.
    pub reals: [&'a mut [f64]; 6],
}

impl Beam {
    /// The bytes of one particle.
    #[doc(hidden)]
    pub const PARTICLE_BYTES: usize = 56;

    /// Takes arrays of one length, with known labels and finite numbers of at most 10^12. Particles that share an id
    /// share their random numbers.
    pub fn new(
        labels: Vec<i32>,
        ids: Vec<u32>,
        positions: [Vec<f64>; 3],
        momenta: [Vec<f64>; 3],
    ) -> Result<Self> {
        let ([x, y, z], [px, py, pz]) = (positions, momenta);
        let (count, reals): (usize, [Vec<f64>; 6]) = (labels.len(), [x, y, z, px, py, pz]);
        within_limit(count as u128, "particles")?;
        let named = || ["x", "y", "z", "px", "py", "pz"].into_iter().zip(&reals);
        let mut lengths = named().map(|(name, array)| (name, array.len())).chain([("id", ids.len())]);
        if let Some((name, len)) = lengths.find(|&(_, len)| len != count) {
            return Err(Error::Shape(format!("there are {count} labels, and {len} values of {name}")));
        }
        let invalid =
            |at: usize, what: String| Err(Error::InvalidArgument(format!("particle {at} has {what}")));
        if let Some(at) = labels.iter().position(|label| !(LEFT..=IN_FLIGHT).contains(label)) {
            return invalid(at, format!("the label {}, which is not 0, -1 or -2", labels[at]));
        }
        for (name, array) in named() {
            if let Some(at) = array.iter().position(|value| !(-LARGEST..=LARGEST).contains(value)) {
                return invalid(at, format!("{name} = {:e}, and the limit is {LARGEST:e}", array[at]));
            }
        }
        Ok(Self { labels, ids, reals })
    }

    /// Protons of 72 MeV at z = 2 cm that fly along z, with ids from 0.
    pub fn pencil(count: usize) -> Result<Self> {
        let mut beam: Self = Self::default();
        let Arrays { ids, reals: [_, _, z, _, _, pz], .. } = beam.resize(count)?;
        ids.iter_mut().zip(0..).for_each(|(id, number)| *id = number);
        z.fill(0.02);
        pz.fill(0.399_201_832_372_697_9);
        Ok(beam)
    }

    /// The number of particles.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// Each one's [`IN_FLIGHT`], [`STOPPED`] or [`LEFT`].
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// Each one's id.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// x, y and z.
    pub fn positions(&self) -> [&[f64]; 3] {
        array::from_fn(|axis| &self.reals[axis][..])
    }

    /// px, py and pz.
    pub fn momenta(&self) -> [&[f64]; 3] {
        array::from_fn(|axis| &self.reals[3 + axis][..])
    }

    /// x, y, z, px, py and pz.
    #[doc(hidden)]
    pub fn reals(&self) -> [&[f64]; 6] {
        self.reals.each_ref().map(Vec::as_slice)
    }

    /// For a backend, which keeps the labels valid.
    #[doc(hidden)]
    pub fn arrays(&mut self) -> Arrays<'_> {
        Arrays {
            labels: &mut self.labels,
            ids: &mut self.ids,
            reals: self.reals.each_mut().map(Vec::as_mut_slice),
        }
    }

    /// Cuts it short, or adds zeros. If memory is short, it stays as it was.
    #[doc(hidden)]
    pub fn resize(&mut self, count: usize) -> Result<Arrays<'_>> {
        let more: usize = within_limit(count as u128, "particles")?.saturating_sub(self.len());
        reserve_exactly(&mut self.labels, more)?;
        reserve_exactly(&mut self.ids, more)?;
        self.reals.iter_mut().try_for_each(|array| reserve_exactly(array, more))?;
        self.labels.resize(count, IN_FLIGHT);
        self.ids.resize(count, 0);
        self.reals.iter_mut().for_each(|array| array.resize(count, 0.0));
        Ok(self.arrays())
    }

    /// As `clone_from`, with an error if memory is short.
    #[doc(hidden)]
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        self.resize(other.len())?.copy_from(other, 0);
        Ok(())
    }
}

fn reserve_exactly<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    vector.try_reserve_exact(more).map_err(|_| out_of_memory::<T>(vector.len() as u128 + more as u128))
}

impl Arrays<'_> {
    /// Cuts off the first `count` particles, or all if there are fewer.
    pub fn take(&mut self, count: usize) -> Self {
        fn front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count.min(rest.len())).unwrap_or_default()
        }
        Self {
            labels: front(&mut self.labels, count),
            ids: front(&mut self.ids, count),
            reals: self.reals.each_mut().map(|array| front(array, count)),
        }
    }

    /// All of it, in pieces of `count`.
    pub fn chunks(mut self, count: usize) -> Vec<Self> {
        (0..self.labels.len().div_ceil(count)).map(|_| self.take(count)).collect()
    }

    /// Fills it with the particles of `beam` from `first` on.
    pub fn copy_from(&mut self, beam: &Beam, first: usize) {
        let range = first..first + self.labels.len();
        self.labels.copy_from_slice(&beam.labels[range.clone()]);
        self.ids.copy_from_slice(&beam.ids[range.clone()]);
        self.reals
            .iter_mut()
            .zip(&beam.reals)
            .for_each(|(to, from)| to.copy_from_slice(&from[range.clone()]));
    }
}
