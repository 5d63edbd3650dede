//! One battery for every kernel of every registry, on each instruction set and on the GPU.
//!
//! A half that needs hardware which this machine may lack is ignored unless asked for, and then fails
//! without it: `-- --ignored avx512`, `-- --ignored gpu`.

mod contract;
#[cfg(feature = "cuda")]
mod device;
mod faults;
mod graph;
mod huge;
mod particles;
mod properties;
mod real;
mod subject;

macro_rules! battery {
    ($name:ident, $subjects:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $subjects, [$(#[$attribute])?],
                faults::beta_zero_overwrites_nan,
                faults::empty_rows_are_written,
                faults::matrices_without_entries_columns_or_rows,
                faults::no_carry_past_the_last_row,
                faults::rows_around_lane_and_tile_widths,
                faults::infinity_reaches_only_its_own_rows,
                faults::k_need_not_be_a_power_of_two,
                faults::rows_with_the_same_columns,
                faults::rows_that_share_some_columns,
                faults::columns_in_clusters_far_apart,
                faults::runs_of_rows_with_the_same_columns,
                faults::symmetric_diagonal_counts_once,
                contract::wrong_shapes_are_errors,
                contract::new_values_on_the_same_pattern,
                contract::plans_hold_no_more_than_their_format,
                properties::generated_matrices,
                properties::matrices_that_fill_the_device,
                properties::residual_update_on_hollow_rows,
                properties::random_problems
            );
        }
    };
    (@tests $subjects:expr, $attributes:tt, $($module:ident::$test:ident),*) => {
        $(battery!(@test $subjects, $attributes, $module::$test);)*
    };
    (@test $subjects:expr, [$(#[$attribute:meta])?], $module:ident::$test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            $module::$test(&$subjects);
        }
    };
}

battery!(portable, subject::on_cpu(spmv_cpu::Isa::Portable));
battery!(widest, subject::on_cpu(spmv_cpu::Isa::best()));
battery!(avx2, subject::on_cpu(spmv_cpu::Isa::Avx2), #[ignore = "needs a processor with AVX2"]);
battery!(avx512, subject::on_cpu(spmv_cpu::Isa::Avx512), #[ignore = "needs a processor with AVX-512"]);
#[cfg(feature = "cuda")]
battery!(gpu, subject::on_gpu(), #[ignore = "needs a GPU"]);

macro_rules! graph_battery {
    ($name:ident, $subjects:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $subjects, [$(#[$attribute])?],
                graph::repeats_join_and_deletions_come_first,
                graph::a_stray_edge_is_an_error_and_loses_nothing,
                graph::hubs_gaps_and_long_runs_of_repeats,
                graph::sizes_around_tiles,
                graph::vertex_counts_around_key_widths,
                graph::random_streams,
                graph::memory_is_at_most_24_bytes_an_edge
            );
        }
    };
}

graph_battery!(graph_on_cpu, graph::on_cpu());
#[cfg(feature = "cuda")]
graph_battery!(graph_on_gpu, graph::on_gpu(), #[ignore = "needs a GPU"]);

macro_rules! particles_battery {
    ($name:ident, $start:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests *$start, [$(#[$attribute])?],
                particles::each_particle_follows_the_reference,
                particles::the_partition_is_stable_and_idempotent,
                particles::without_noise_the_track_is_the_formulas,
                particles::straggling_and_angles,
                particles::ranges_and_scenarios
            );
        }
    };
}

particles_battery!(particles_on_cpu, particles::on_cpu(spmv_cpu::Isa::best()));
#[cfg(feature = "cuda")]
particles_battery!(particles_on_gpu, particles::on_gpu(), #[ignore = "needs a GPU"]);

#[test]
fn particles_in_the_portable_loops() {
    particles::each_particle_follows_the_reference(&*particles::on_cpu(spmv_cpu::Isa::Portable));
}

#[test]
#[ignore = "needs a processor with AVX2"]
fn particles_in_avx2() {
    particles::each_particle_follows_the_reference(&*particles::on_cpu(spmv_cpu::Isa::Avx2));
}

#[test]
#[ignore = "needs 10 GB of memory"]
fn huge_operands_on_cpu() {
    huge::strides_past_32_bits(&subject::on_cpu(spmv_cpu::Isa::best()));
    huge::operands_past_32_bits(&subject::on_cpu(spmv_cpu::Isa::best()));
}

#[test]
#[ignore = "needs SPMV_TEST_DATA"]
fn real_data_on_cpu() {
    real::expected_sums(&subject::on_cpu(spmv_cpu::Isa::best()));
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU with 20 GB of memory"]
fn huge_operands_on_gpu() {
    huge::strides_past_32_bits(&subject::on_gpu());
    huge::operands_past_32_bits(&subject::on_gpu());
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU and SPMV_TEST_DATA"]
fn real_data_on_gpu() {
    real::expected_sums(&subject::on_gpu());
}
