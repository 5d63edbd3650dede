//! The generators' sizes, structure and values.

use std::collections::HashSet;

use spmv_core::generate::{Generator, Values, plus_transpose, randomize_values, repeat};
use spmv_core::{Csr, Error, RowStatistics};

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

fn distinct_values(matrix: &Csr<f64>) -> usize {
    matrix.view().values().iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len()
}

#[test]
fn sizes_follow_their_formulas_and_values_do_not_repeat() {
    for (text, size) in [
        ("grid2d:10", (100, 100, 460)),
        ("grid3d:5", (125, 125, 725)),
        ("stencil27:4", (64, 64, 1000)),
        ("fem:4", (192, 192, 9000)),
        ("random:50:7", (50, 50, 350)),
        ("random:50:49", (50, 50, 2450)),
        ("wheel:9", (10, 10, 18)),
        ("dense:3x5", (3, 5, 15)),
        ("grid2d:1", (1, 1, 1)),
        ("grid3d:0", (0, 0, 0)),
        ("mesh:0", (0, 0, 0)),
        ("wheel:0", (1, 1, 0)),
        ("rmat:0", (1, 1, 1)),
    ] {
        let matrix = generate(text);
        assert_eq!((matrix.rows(), matrix.cols(), matrix.nnz()), size, "{text}");
        assert_eq!(distinct_values(&matrix), matrix.nnz(), "{text}");
        assert_eq!(text.parse::<Generator>().unwrap().to_string(), text);
    }
    assert_eq!(generate("grid2d:3").view().row(4).0, [1, 3, 4, 5, 7]);
}

#[test]
fn a_mesh_is_uneven_local_and_undirected() {
    let mesh = generate("mesh:20000");
    let statistics = RowStatistics::of(mesh.view());
    assert!(
        (13.0..15.0).contains(&statistics.mean) && statistics.deviation > 3.0 && statistics.min >= 1,
        "{statistics:?}"
    );
    assert_eq!(plus_transpose(mesh.view()).unwrap().nnz(), mesh.nnz());
    assert!(
        mesh.view().entries().filter(|(row, column, _)| row.abs_diff(*column) < 500).count()
            > mesh.nnz() * 3 / 4
    );
}

#[test]
fn rmat_is_skewed_and_shuffled() {
    let rmat = generate("rmat:12");
    let statistics = RowStatistics::of(rmat.view());
    assert!(
        rmat.rows() == 4096 && (12.0..16.0).contains(&statistics.mean) && statistics.max > 500,
        "{statistics:?}"
    );
    // Unshuffled, the first half would have three quarters of the entries.
    assert!(rmat.view().row_start(2048).abs_diff(rmat.nnz() / 2) < rmat.nnz() / 10);
}

#[test]
fn the_thread_count_changes_nothing() {
    let on = |threads: usize, text: &str| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| generate(text))
    };
    for text in ["mesh:70000", "rmat:13", "random:5000:20"] {
        assert!(on(1, text) == on(3, text), "{text}");
    }
}

#[test]
fn compositions() {
    let base = Csr::from_triplets(2, 2, [(0, 0, 1.0), (0, 1, 2.0)]).unwrap();
    let mut sum = plus_transpose(base.view()).unwrap();
    assert_eq!(sum.view().entries().collect::<Vec<_>>(), [(0, 0, 2.0), (0, 1, 2.0), (1, 0, 2.0)]);
    assert!(plus_transpose(generate("dense:2x3").view()).is_err());

    let tiled = repeat(generate("dense:1x2").view(), 3).unwrap();
    assert_eq!(
        (tiled.rows(), tiled.cols(), tiled.view().row(2).0, distinct_values(&tiled)),
        (3, 6, &[4, 5][..], 6)
    );
    let tiled = repeat(sum.view(), 3).unwrap();
    assert!(tiled.view().is_symmetric() && distinct_values(&tiled) == 6);
    randomize_values(&mut sum).unwrap();
    assert!(sum.view().is_symmetric() && distinct_values(&sum) == 2);
}

#[test]
fn bad_and_oversized_generators_are_errors() {
    for text in
        ["grid2d", "grid2d:", "grid2d:-1", "grid2d:1:2", "dense:3", "random:5", "spiral:4", "fem:99999999999"]
    {
        assert!(text.parse::<Generator>().is_err(), "{text}");
    }
    for text in [
        "grid2d:30000",
        "fem:2000000000",
        "mesh:2000000000",
        "rmat:27",
        "rmat:64",
        "wheel:2000000000",
        "dense:50000x50000",
    ] {
        assert!(matches!(text.parse::<Generator>().unwrap().generate(), Err(Error::TooLarge(_))), "{text}");
    }
    assert!("random:5:6".parse::<Generator>().unwrap().generate().is_err());
    assert!(matches!(repeat(generate("dense:2x2").view(), usize::MAX), Err(Error::TooLarge(_))));
}

#[test]
fn an_extent_is_the_size_or_a_little_more() {
    let texts = "grid2d:30 grid3d:20 stencil27:20 fem:20 mesh:9000 rmat:14 random:500:7 wheel:99 dense:3x50";
    assert_eq!(texts.split(' ').count(), Generator::forms().count());
    for text in texts.split(' ') {
        let generator: Generator = text.parse().unwrap();
        let (extent, matrix) = (generator.extent(), generator.generate().unwrap());
        assert_eq!((extent.rows, extent.cols), (matrix.rows() as f64, matrix.cols() as f64), "{text}");
        assert!((1.0..1.2).contains(&(extent.entries / matrix.nnz() as f64)), "{text}");
    }
}

/// Only (0, 1) has a mirror, and only row 1 a diagonal entry. Row 3 is empty.
fn lopsided() -> Csr<f64> {
    Csr::from_triplets(4, 4, [(0, 1, 7.0), (1, 0, 8.0), (1, 1, 9.0), (1, 3, f64::NAN), (2, 0, 0.0)]).unwrap()
}

#[test]
fn laplacian_values_have_one_diagonal_and_make_a_grid_the_poisson_problem() {
    let matrix = Values::Laplacian.apply(lopsided()).unwrap();
    assert_eq!(matrix.view().offsets(), [0, 2, 5, 7, 8]);
    assert_eq!(matrix.view().columns(), [0, 1, 0, 1, 3, 0, 2, 3]);
    assert_eq!(matrix.view().values(), [2.001, -1.0, -1.0, 2.001, -1.0, -1.0, 2.001, 2.001]);

    let grid = Values::Laplacian.apply(generate("grid2d:3")).unwrap();
    assert_eq!(grid.view().row(0).1, [4.001, -1.0, -1.0]);
    assert_eq!(grid.view().row(4).1, [-1.0, -1.0, 4.001, -1.0, -1.0]);
}

#[test]
fn spd_values_are_mirrored_negative_weights_under_a_dominant_diagonal() {
    let matrix = Values::Spd.apply(lopsided()).unwrap();
    let &[first, a, mirrored, second, b, c, third, fourth] = matrix.view().values() else {
        panic!("{matrix:?}")
    };
    assert!(
        a == mirrored && a != b && b != c && [a, b, c].iter().all(|weight| (-1.5..=-0.5).contains(weight))
    );
    assert_eq!([first, second, third, fourth], [0.001 - a, 0.001 - (a + b), 0.001 - c, 0.001]);
    assert!(Values::Spd.apply(generate("mesh:500")).unwrap().view().is_symmetric());
}

#[test]
fn random_values_repeat_only_across_the_diagonal_of_a_symmetric_pattern() {
    let grid = Values::Random.apply(generate("grid2d:10")).unwrap();
    assert!(grid.view().is_symmetric());
    assert_eq!(distinct_values(&grid), 100 + 360 / 2);
    for matrix in [lopsided(), generate("dense:3x5")] {
        let ones = Values::Ones.apply(matrix.clone()).unwrap();
        assert_eq!(ones.view().values(), vec![1.0; matrix.nnz()]);
        let random = Values::Random.apply(ones).unwrap();
        assert_eq!(
            (random.view().columns(), distinct_values(&random)),
            (matrix.view().columns(), matrix.nnz())
        );
    }
}

#[test]
fn values_have_names_need_no_entries_and_ignore_the_thread_count() {
    for name in ["random", "ones", "laplacian", "spd"] {
        let values: Values = name.parse().unwrap();
        assert_eq!(values.to_string(), name);
        assert_eq!(values.apply(generate("grid2d:0")).unwrap().nnz(), 0);
        let on = |threads: usize| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| values.apply(generate("rmat:13")).unwrap())
        };
        assert!(on(1) == on(3), "{name}");
    }
    assert!("zeros".parse::<Values>().is_err());
    for values in [Values::Laplacian, Values::Spd] {
        let refusal = values.apply(generate("dense:2x3")).unwrap_err().to_string();
        assert!(refusal.contains("need a square matrix, and this is 2 x 3"), "{refusal}");
    }
}
