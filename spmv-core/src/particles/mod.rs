//! Monte Carlo transport of protons through a slab, with the feature `particles`.
//!
//! It is a benchmark's model, and not for dosimetry or shielding.
//!
//! ```
//! use spmv_core::particles::{Beam, Model, Serial, Slab, Transport};
//!
//! let (model, mut beam) = (Model::new(&Slab::default())?, Beam::pencil(100)?);
//! let mut transport = Serial::default();
//! transport.upload(&beam)?;
//! for number in 0..10 {
//!     transport.step(&model, number)?;
//!     assert_eq!(transport.partition()?, 0);
//! }
//! transport.download(&mut beam)?;
//! assert!(beam.positions()[2][0] > 0.021);
//! # Ok::<(), spmv_core::Error>(())
//! ```

mod beam;
mod material;
mod model;
mod philox;
mod physics;
mod serial;

pub use beam::{Beam, IN_FLIGHT, LEFT, STOPPED};
pub use material::Material;
pub use model::{Model, Slab};
pub use serial::Serial;

use crate::Result;

/// What the workspace's backends share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use super::beam::Arrays;
    pub use super::model::Constants;
    pub use super::philox::philox;
    pub use super::physics::*;

    /// Keeps `Transport` free to gain methods.
    pub trait Sealed {}
}

/// A backend that holds one beam, which stays there between calls. It starts with none. The trait is sealed.
pub trait Transport: internal::Sealed + Send {
    /// Takes a copy of `beam`, in place of the one that it has.
    fn upload(&mut self, beam: &Beam) -> Result<()>;

    /// Takes each particle in flight through one time step. Its random numbers depend on the model's seed, its id and
    /// `number` alone, so give each step another number.
    fn step(&mut self, model: &Model, number: u32) -> Result<()>;

    /// Puts the particles in flight first, then those that stopped, then those that left, each in their old order.
    /// Returns the add-back count: how many have stopped or left.
    fn partition(&mut self) -> Result<usize>;

    /// Overwrites `beam` with a copy of its own.
    fn download(&mut self, beam: &mut Beam) -> Result<()>;

    /// The memory that it holds.
    fn bytes(&self) -> usize;

    /// Copies its arrays to where a partition would write, as a yardstick for that.
    #[doc(hidden)]
    fn copy_arrays(&mut self) -> Result<()> {
        Err(crate::Unsupported::Other("has no copy to time".into()).into())
    }
}
