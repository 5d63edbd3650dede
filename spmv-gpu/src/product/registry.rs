//! The entries of the kernels in `names.rs`.

use super::families::*;
use super::{Kernel, auto, cusparse};
use crate::registry::registry;

include!("names.rs");
