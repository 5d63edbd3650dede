//! How an SpMM kernel's lanes lie across the k columns. `pack.cuh` has the device's side.

use spmv_core::{Result, Scalar, Unsupported};

use super::Product;
use crate::device::{Function, Image, WARP};
use crate::product::Setup;

pub(crate) const PACK_BYTES: usize = 16;
/// The limit of a grid's y dimension.
const MAX_PANELS: usize = 65535;

/// A function that begins with `await_earlier_launch`, and how it divides the columns.
pub(crate) struct Panel {
    pub(crate) function: Function,
    /// The threads across the columns: a power of two, up to a warp.
    pub(crate) lanes: usize,
    /// The blocks across the columns.
    pub(crate) count: usize,
}

impl Panel {
    /// For the function `name`, whose `lanes` take `width` columns each.
    pub(crate) fn new<T: Scalar>(
        setup: Setup<'_, T>,
        image: &Image,
        name: &str,
        lanes: usize,
        width: usize,
    ) -> Result<Self> {
        let count: usize = setup.problem.k().div_ceil(lanes * width);
        if count > MAX_PANELS {
            return Err(Unsupported::Columns(setup.problem.k()).into());
        }
        Ok(Self { function: setup.executor.function(image, name)?.overlapping()?, lanes, count })
    }
}

/// The two forms of a function that `EACH_WIDTH` makes.
pub(crate) struct Panels {
    single: Panel,
    packed: Panel,
}

impl Panels {
    /// Panels in which each lane has one pack.
    pub(crate) fn new<T: Scalar>(setup: Setup<'_, T>, image: &Image, name: &str) -> Result<Self> {
        Self::of_lanes(setup, image, name, WARP)
    }

    /// The same, with at most so many lanes across a panel.
    pub(crate) fn of_lanes<T: Scalar>(
        setup: Setup<'_, T>,
        image: &Image,
        name: &str,
        most: usize,
    ) -> Result<Self> {
        Self::with_lanes(setup, image, name, |width| {
            setup.problem.k().div_ceil(width).next_power_of_two().min(most)
        })
    }

    /// Panels of so many columns, for a function that places its own lanes.
    pub(crate) fn of_width<T: Scalar>(
        setup: Setup<'_, T>,
        image: &Image,
        name: &str,
        columns: usize,
    ) -> Result<Self> {
        Self::with_lanes(setup, image, name, |width| columns / width)
    }

    fn with_lanes<T: Scalar>(
        setup: Setup<'_, T>,
        image: &Image,
        name: &str,
        lanes_for_width: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let panel = |form: &str, width: usize| {
            Panel::new(setup, image, &format!("{name}_{form}"), lanes_for_width(width), width)
        };
        Ok(Self { single: panel("single", 1)?, packed: panel("packed", PACK_BYTES / size_of::<T>())? })
    }

    /// The most columns that the panels of either form span, and the most panels.
    pub(crate) fn extent<T: Scalar>(&self) -> (usize, usize) {
        let Self { single, packed } = self;
        let columns: usize =
            (single.count * single.lanes).max(packed.count * packed.lanes * PACK_BYTES / size_of::<T>());
        (columns, single.count.max(packed.count))
    }

    /// The form with the widest accesses that the operands' alignment allows.
    pub(crate) fn suited_to<T: Scalar>(&self, product: &Product<T>) -> &Panel {
        if product.is_packed(PACK_BYTES / size_of::<T>()) { &self.packed } else { &self.single }
    }
}
