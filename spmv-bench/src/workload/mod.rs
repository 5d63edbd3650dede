//! What all workloads share: their cases, and the way from verified kernels to records.

mod case;
mod lineup;
mod measure;
mod records;
mod subject;
mod watch;

pub(crate) use case::{Case, cases, devices, settings};
pub(crate) use lineup::{Entry, Runner};
pub(crate) use measure::{Admitted, Each, measure};
pub(crate) use records::{Heading, check, lend_plans, record};
pub(crate) use subject::{Loading, Subject};
pub(crate) use watch::{Watch, Witness};
