// One triangle of a whole matrix, where it lies. side.rs has the host's side.
#pragma once
#include "product/shared/pattern.cuh"

// A row's entries in the triangle, from the farthest to the diagonal, which is number `count` if it is stored.
struct Run {
  unsigned edge, count, way;

  __device__ unsigned operator[](unsigned index) const { return edge + way * index; }
};

struct Side {
  Pattern pattern;
  unsigned* counts;  // of each row's entries in the triangle, off the diagonal
  unsigned is_upper, is_unit;

  // The row that plain substitution solves at a step, and the other way round.
  __device__ unsigned row_at(unsigned step) const { return is_upper ? pattern.rows - 1 - step : step; }

  __device__ Run run_of(unsigned row) const {
    return {pattern.start_of(row + is_upper) - is_upper, counts[row], is_upper ? ~0u : 1u};
  }

  // The diagonal has been checked.
  template <typename T>
  __device__ T diagonal(const T* values, Run run) const {
    return is_unit ? T(1) : values[run[run.count]];
  }
};
