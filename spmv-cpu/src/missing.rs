//! The rivals that a build leaves out, and why.

/// Whether a rival library is built in, and the reason to give if it is not.
type Library = (bool, &'static str);

pub(crate) const SPRS: Library = (cfg!(feature = "rival-sprs"), "built without the feature `rival-sprs`");
pub(crate) const FAER: Library = (cfg!(feature = "rival-faer"), "built without the feature `rival-faer`");
pub(crate) const MKL: Library = (cfg!(feature = "mkl"), "built without the feature `mkl`");

/// Each kernel of the libraries that are not built in, with the reason.
pub(crate) fn kernels(libraries: &[(Library, &[&'static str])]) -> Vec<(&'static str, &'static str)> {
    let missing = libraries.iter().filter(|((is_built, _), _)| !is_built);
    missing.flat_map(|&((_, reason), names)| names.iter().map(move |&name| (name, reason))).collect()
}
