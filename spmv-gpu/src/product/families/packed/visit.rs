//! Which rows the packed format holds, and in what order.

use spmv_core::{Parameter, Result, Scalar};

use crate::device::{DeviceBuffer, DevicePointer};
use crate::product::shared::{EmptyRows, FilledRows, GatheredX, Order, Product};
use crate::product::{Call, Setup};

/// Whether empty rows are left out. Y is then scaled in a launch of its own, unless beta is 1.
pub(super) const SKIP: Parameter = Parameter::range("skip", 0, 1);
/// An order must leave at most this share of the different columns among neighbouring rows, to repay gathering x.
const WORTHWHILE_ORDER: f64 = 0.75;

pub(super) enum Visit<T> {
    All,
    /// The columns are in that order too.
    Ordered(Order, GatheredX<T>),
    Filled(FilledRows, EmptyRows),
}

impl<T: Scalar> Visit<T> {
    /// As the id asks, and what each column becomes if they move.
    pub(super) fn new(setup: Setup<'_, T>) -> Result<(Self, Option<DeviceBuffer<u32>>)> {
        if setup.info.setting(&SKIP) == Some(1) {
            let filled: FilledRows = FilledRows::new(setup)?;
            let empty: EmptyRows = EmptyRows::new(setup, filled.rows.len() < setup.matrix.rows())?;
            return Ok((Self::Filled(filled, empty), None));
        }
        Ok(match Order::wanted(setup, |before, after| after <= WORTHWHILE_ORDER * before)? {
            Some((order, places)) => {
                (Self::Ordered(order, GatheredX::new(setup.executor, places.len())?), Some(places))
            }
            None => (Self::All, None),
        })
    }

    /// Runs `work` on those rows of the set-up's matrix, which has the pattern that this was made for.
    pub(super) fn on<R>(
        &self,
        setup: Setup<'_, T>,
        work: impl FnOnce(Setup<'_, T>) -> Result<R>,
    ) -> Result<R> {
        match self {
            Self::All => work(setup),
            Self::Ordered(order, _) => Order::applied(Some(order), setup, work),
            Self::Filled(filled, _) => work(filled.only(setup)),
        }
    }

    /// The row of y for each of the format's, or null if they are the same.
    pub(super) fn rows(&self) -> DevicePointer<u32> {
        match self {
            Self::All => DevicePointer::null(),
            Self::Ordered(order, _) => order.rows.pointer(),
            Self::Filled(filled, _) => filled.rows.pointer(),
        }
    }

    /// Puts on the stream what must come first, and returns the product that remains to be done.
    ///
    /// # Safety
    /// The call's operands suit the matrix.
    pub(super) unsafe fn start(&mut self, call: &Call<'_, T>) -> Result<Product<T>> {
        match self {
            Self::All => Ok(Product::new(call, call.x)),
            // SAFETY: the order has each column of the square matrix once.
            Self::Ordered(order, copy) => Ok(Product::new(call, unsafe { copy.of(call.x, &order.rows) }?)),
            Self::Filled(_, empty) => empty.settle(Product::new(call, call.x)),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::All => 0,
            Self::Ordered(order, x) => order.bytes() + x.bytes(),
            Self::Filled(filled, _) => filled.bytes(),
        }
    }
}
