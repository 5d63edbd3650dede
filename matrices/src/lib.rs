//! The benchmark suites, the sizes of their real matrices, and a few tiny matrices to try commands on.
//!
//! It is a part of `spmv-bench`, and has no stable interface of its own.
#![doc(hidden)]

mod collection;

pub use collection::{COLLECTION, Listing};

/// A named list of matrices, and the column counts that it is run with by default.
#[derive(Debug)]
#[non_exhaustive]
pub struct Suite {
    /// The name that `--suite` takes.
    pub name: &'static str,
    /// Each matrix, as the command line would name it.
    pub matrices: &'static [&'static str],
    /// The default values of k.
    pub k: &'static [usize],
    /// Whether its job is the residual update `b -= A x` on a range of rows.
    pub is_residual: bool,
    /// Whether the matrix is transposed, for each of its default cases.
    pub transpositions: &'static [bool],
}

const PLAIN: Suite =
    Suite { name: "", matrices: &[], k: &[1, 8, 32], is_residual: false, transpositions: &[false] };

/// Every suite.
pub const SUITES: &[Suite] = &[
    // Regular, blocked, unstructured, power-law and hub matrices of about a million entries each.
    Suite {
        name: "quick",
        matrices: &["grid2d:400", "fem:16", "mesh:60000", "rmat:16", "wheel:200000"],
        k: &[1, 32],
        ..PLAIN
    },
    // Small enough for a regression gate, which loads them many times, and with a case for every kernel.
    Suite {
        name: "ci",
        matrices: &["sym:grid2d:100", "fem:8", "rmat:12", "wheel:12000"],
        k: &[1, 8],
        transpositions: &[false, true],
        ..PLAIN
    },
    // Past a processor's caches.
    Suite {
        name: "large",
        matrices: &[
            "grid2d:2000",
            "stencil27:100",
            "fem:50",
            "mesh:1000000",
            "rmat:20",
            "random:1000000:16",
            "wheel:4000000",
            "dense:4096x4096",
        ],
        ..PLAIN
    },
    // Past a GPU's caches and launch overhead.
    Suite {
        name: "gpu-large",
        matrices: &[
            "grid2d:4000",
            "stencil27:128",
            "fem:64",
            "mesh:4000000",
            "rmat:22",
            "random:4194304:16",
            "wheel:8000000",
            "dense:8192x8192",
        ],
        ..PLAIN
    },
    // Mostly empty rows, as in the blocks below a triangular factor's diagonal.
    Suite {
        name: "residual",
        matrices: &["hollow:10:grid2d:4000", "hollow:100:grid2d:4000", "hollow:10:mesh:4000000"],
        k: &[1],
        is_residual: true,
        ..PLAIN
    },
    // The real matrices that SpMV papers have used since Williams and others (2007).
    Suite {
        name: "williams",
        matrices: &[
            "Williams/pdb1HYS",
            "Williams/consph",
            "Williams/cant",
            "Boeing/pwtk",
            "Bova/rma10",
            "DNVS/shipsec1",
            "Williams/mac_econ_fwd500",
            "Williams/mc2depi",
            "Williams/cop20k_A",
            "Hamm/scircuit",
            "Williams/webbase-1M",
            "Mittelmann/rail4284",
        ],
        ..PLAIN
    },
    // Real matrices of 27 to 97 million entries.
    Suite {
        name: "big",
        matrices: &[
            "GHS_psdef/ldoor",
            "Janna/Serena",
            "Schenk/nlpkkt120",
            "vanHeukelum/cage14",
            "Freescale/circuit5M",
        ],
        ..PLAIN
    },
    // Web, social and Kronecker graphs.
    Suite {
        name: "graphs",
        matrices: &[
            "SNAP/web-Google",
            "SNAP/soc-Pokec",
            "SNAP/soc-LiveJournal1",
            "DIMACS10/kron_g500-logn21",
        ],
        ..PLAIN
    },
];

/// A matrix that is built in.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sample {
    /// Its catalogue name.
    pub name: &'static str,
    /// Its file: Matrix Market or an edge list.
    pub text: &'static str,
}

/// Every sample.
pub const SAMPLES: &[Sample] = &[
    Sample { name: "sample-laplacian", text: include_str!("../samples/laplacian.mtx") },
    Sample { name: "sample-ragged", text: include_str!("../samples/ragged.mtx") },
    Sample { name: "sample-links", text: include_str!("../samples/links.txt") },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suites_and_the_catalogue_name_the_same_real_matrices() {
        let in_suites = SUITES.iter().flat_map(|suite| suite.matrices).filter(|name| name.contains('/'));
        assert!(in_suites.eq(COLLECTION.iter().map(|listing| &listing.name)));
    }
}
