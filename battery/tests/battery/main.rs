//! One battery for every kernel of every registry, on each instruction set and on the GPU.
//!
//! A half that needs hardware which this machine may lack is ignored unless asked for, and then fails
//! without it: `-- --ignored avx512`, `-- --ignored gpu`.

mod cg;
mod contract;
mod device;
mod excuses;
mod faults;
#[cfg(feature = "cuda")]
mod gpu_only;
mod graph;
mod huge;
mod particles;
mod properties;
mod real;
mod subject;
mod triangular;

use spmv_cpu::Isa;

macro_rules! battery {
    ($name:ident, $run:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $run, [$(#[$attribute])?],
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
                faults::symmetric_blocks_count_both_ways,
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
    (@tests $run:expr, $attributes:tt, $($module:ident::$test:ident),*) => {
        $(battery!(@test $run, $attributes, $module::$test);)*
    };
    (@test $run:expr, [$(#[$attribute:meta])?], $module:ident::$test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            $run($module::$test);
        }
    };
}

// The loops and the threads do not depend on each other, so one run serves for both.
battery!(portable_and_pinned, |test| subject::on_pinned_cpu(Isa::Portable, test));
battery!(widest, |test| subject::on_cpu(Isa::best(), test));
battery!(avx2, |test| subject::on_cpu(Isa::Avx2, test), #[ignore = "needs a processor with AVX2"]);
battery!(avx512, |test| subject::on_cpu(Isa::Avx512, test), #[ignore = "needs a processor with AVX-512"]);
#[cfg(feature = "cuda")]
battery!(gpu, subject::on_gpu, #[ignore = "needs a GPU"]);

macro_rules! graph_battery {
    ($name:ident, $run:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $run, [$(#[$attribute])?],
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

graph_battery!(graph_on_cpu, graph::on_cpu);
#[cfg(feature = "cuda")]
graph_battery!(graph_on_gpu, graph::on_gpu, #[ignore = "needs a GPU"]);

macro_rules! particles_battery {
    ($name:ident, $run:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $run, [$(#[$attribute])?],
                particles::each_particle_follows_the_reference,
                particles::the_partition_is_stable_and_idempotent,
                particles::without_noise_the_track_is_the_formulas,
                particles::straggling_and_angles,
                particles::ranges_and_scenarios
            );
        }
    };
}

particles_battery!(particles_on_cpu, |test| particles::on_cpu(Isa::best(), test));
#[cfg(feature = "cuda")]
particles_battery!(particles_on_gpu, particles::on_gpu, #[ignore = "needs a GPU"]);

macro_rules! triangular_battery {
    ($name:ident, $run:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $run, [$(#[$attribute])?],
                triangular::stencils_blocks_and_scattered_rows,
                triangular::large_enough_for_every_schedule,
                triangular::random_problems,
                triangular::strides_and_beta,
                triangular::a_bad_diagonal_names_its_row,
                triangular::new_values_and_refused_ones,
                triangular::one_chain_of_a_million_rows,
                triangular::long_rows_among_short_ones,
                triangular::any_nan_reaches_just_the_rows_that_need_it
            );
        }
    };
}

triangular_battery!(triangular_on_cpu, triangular::on_cpu);
#[cfg(feature = "cuda")]
triangular_battery!(triangular_on_gpu, triangular::on_gpu, #[ignore = "needs a GPU"]);

macro_rules! cg_battery {
    ($name:ident, $run:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;

            battery!(@tests $run, [$(#[$attribute])?],
                cg::every_kernel_takes_about_as_many_iterations_and_better_preconditioners_fewer,
                cg::without_fill_the_incomplete_factor_is_the_whole_one,
                cg::a_negative_pivot_of_a_definite_matrix_is_shifted_away,
                cg::the_size_of_b_does_not_matter,
                cg::each_failure_has_its_cause,
                cg::the_callers_own_preconditioner_watcher_and_guess,
                cg::a_guess_just_above_the_tolerance_is_improved_by_more_than_rounding_could_undo
            );
        }
    };
}

cg_battery!(cg_on_cpu, cg::on_cpu);
#[cfg(feature = "cuda")]
cg_battery!(cg_on_gpu, cg::on_gpu, #[ignore = "needs a GPU"]);

#[cfg(target_arch = "aarch64")]
#[test]
fn the_widest_loops_on_arm_are_neon() {
    assert_eq!(Isa::best(), Isa::Neon);
}

#[test]
fn particles_in_the_portable_loops() {
    particles::on_cpu(Isa::Portable, particles::each_particle_follows_the_reference);
}

#[test]
#[ignore = "needs a processor with AVX2"]
fn particles_in_avx2() {
    particles::on_cpu(Isa::Avx2, particles::each_particle_follows_the_reference);
}

#[test]
#[ignore = "needs 10 GB of memory"]
fn huge_operands_on_cpu() {
    subject::on_cpu(Isa::best(), huge::strides_past_32_bits);
    subject::on_cpu(Isa::best(), huge::operands_past_32_bits);
}

#[test]
#[ignore = "needs SPMV_TEST_DATA"]
fn real_data_on_cpu() {
    subject::on_cpu(Isa::best(), real::expected_sums);
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU with 20 GB of memory"]
fn huge_operands_on_gpu() {
    subject::on_gpu(huge::strides_past_32_bits);
    subject::on_gpu(huge::operands_past_32_bits);
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU and SPMV_TEST_DATA"]
fn real_data_on_gpu() {
    subject::on_gpu(real::expected_sums);
}
