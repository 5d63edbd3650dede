use super::*;

/// Of rows that share so much: columns among 8 and among 32, and lines. No column is sampled twice.
fn survey(longest: usize, [columns_among_8, columns_among_32, lines]: [f64; 3]) -> Survey {
    let sampled_columns = (0..1024).collect();
    Survey { longest, empty_rows: 0, columns_among_8, columns_among_32, lines, sampled_columns }
}

/// Of a square `f64` matrix in one band.
fn model(rows: f64, mean: f64, problem: Problem) -> Model {
    Model { rows, cols: rows, entries: rows * mean, element_bytes: 8.0, problem, bands: 1 }
}

fn choice(rows: usize, mean: usize, sharing: [f64; 3], problem: Problem) -> &'static str {
    Model { bands: rows.div_ceil(2_000_000), ..model(rows as f64, mean as f64, problem) }
        .choose(|| Ok(survey(10 * mean, sharing)))
        .unwrap()
}

const LOCAL: [f64; 3] = [0.3, 0.2, 0.05];
const SCATTERED: [f64; 3] = [1.0; 3];

#[test]
fn more_calls_buy_more_set_up() {
    let at = |k, calls| choice(200_000, 20, SCATTERED, Problem::new(k).with_expected_calls(calls));
    assert_eq!([10, 100, 1000].map(|calls| at(1, calls)), [PLAIN, "gpu-packed", "gpu-packed:order=1"]);
    assert_eq!(
        [1, 10, 1000].map(|calls| at(32, calls)),
        ["gpu-row-bins", "gpu-tensor", "gpu-tensor:order=1"]
    );
}

#[test]
fn only_scattered_rows_are_ordered_or_banded() {
    assert_eq!(choice(8_000_000, 20, LOCAL, Problem::new(1)), "gpu-packed");
    assert_eq!(choice(8_000_000, 20, LOCAL, Problem::new(32)), "gpu-tensor");
    assert_eq!(choice(8_000_000, 20, SCATTERED, Problem::new(1)), "gpu-packed-bands:order=1");
    assert_eq!(choice(20_000, 80, SCATTERED, Problem::new(32)), "gpu-row-bins");
    assert_eq!(choice(20_000, 80, SCATTERED, Problem::new(2)), "gpu-row-bins");
}

/// The choice for a graph with 16 scattered entries a row, whose samples fall on so many columns.
fn for_graph(rows: f64, hubs: u32, problem: Problem) -> &'static str {
    let sampled_columns = (0..1024).map(|sample| sample % hubs).collect();
    model(rows, 16.0, problem).choose(|| Ok(Survey { sampled_columns, ..survey(10_000, SCATTERED) })).unwrap()
}

#[test]
fn a_power_law_takes_row_bins_unless_it_is_large_and_x_is_wide() {
    let at = |rows, k, hubs| for_graph(rows, hubs, Problem::new(k));
    assert_eq!([at(2e5, 8, 900), at(2e5, 32, 900), at(4e6, 8, 900)], ["gpu-row-bins"; 3]);
    assert_eq!([at(4e6, 32, 900), at(2e5, 8, 1024)], ["gpu-tensor:order=1"; 2]);
}

#[test]
fn hubs_go_to_shared_memory_where_the_calls_repay_their_copy() {
    let at = |rows, hubs, calls| for_graph(rows, hubs, Problem::new(1).with_expected_calls(calls));
    assert_eq!([2.5e5, 5e5, 4e6].map(|rows| at(rows, 900, 1000)), ["gpu-packed-hot"; 3]);
    // Too few entries, no hubs, and too few calls.
    assert_eq!(
        [at(1.2e5, 900, 1_000_000), at(5e5, 1024, 1000), at(2.5e5, 900, 150)],
        ["gpu-packed:order=1"; 3]
    );
}

#[test]
fn a_few_small_products_take_no_survey() {
    let at = |k, rows| {
        let problem = Problem::new(k).with_expected_calls(10);
        model(rows, 1e6 / rows, problem).choose(|| unreachable!()).unwrap()
    };
    assert_eq!([at(1, 1e5), at(1, 1e4)], [PLAIN, "gpu-row-bins:depth=4"]);
    assert_eq!(at(8, 1e5), "gpu-row-bins");
}

/// The choice for rows that lie near their columns, with this mean and longest length.
fn for_local(
    rows: f64,
    [mean, longest]: [usize; 2],
    among_8: f64,
    element_bytes: f64,
    k: usize,
) -> &'static str {
    Model { element_bytes, ..model(rows, mean as f64, Problem::new(k)) }
        .choose(|| Ok(survey(longest, [among_8, among_8 / 2.0, 0.1])))
        .unwrap()
}

#[test]
fn the_less_rows_share_the_more_columns_the_tensor_cores_need() {
    let least_k = |lengths, among_8, element_bytes| {
        (2..).find(|&k| for_local(1e6, lengths, among_8, element_bytes, k) == "gpu-tensor").unwrap()
    };
    let (fem, stencil, grid2d, grid3d) = (([75, 81], 0.25), ([26, 27], 0.42), ([5, 5], 0.65), ([7, 7], 0.6));
    assert_eq!(
        [fem, stencil, grid2d, grid3d].map(|(lengths, among_8)| least_k(lengths, among_8, 8.0)),
        [2, 3, 5, 9]
    );
    assert_eq!([stencil, grid3d].map(|(lengths, among_8)| least_k(lengths, among_8, 4.0)), [9, 65]);
    assert_eq!(
        [7, 3000].map(|longest| for_local(1e6, [7, longest], 0.6, 8.0, 2)),
        ["gpu-row-split", "gpu-row-bins"]
    );
}

#[test]
fn only_long_even_rows_of_a_middling_matrix_take_deep_slices() {
    let at = |rows, lengths| for_local(rows, lengths, 0.4, 8.0, 1);
    assert_eq!([at(1e5, [26, 27]), at(1e5, [75, 81])], ["gpu-packed:depth=64"; 2]);
    assert_eq!(
        [at(1e5, [75, 525]), at(1e6, [7, 7]), at(2e4, [26, 27]), at(1e6, [26, 27])],
        ["gpu-packed"; 4]
    );
}
