//! What a build without CUDA has in place of the kernels: their names.

macro_rules! registry {
    ($($name:literal => $entry:path,)*) => {
        /// The name of each kernel that this build leaves out, with the reason.
        pub fn missing_kernels() -> Vec<(&'static str, &'static str)> {
            vec![$(($name, "built without the feature `cuda`")),*]
        }
    };
}

#[doc(hidden)]
pub mod graph {
    include!("graph/names.rs");
}

#[doc(hidden)]
pub mod product {
    include!("product/names.rs");
}

#[doc(hidden)]
pub mod triangular {
    include!("triangular/names.rs");
}

#[doc(hidden)]
pub mod cg {
    include!("cg/names.rs");
}
