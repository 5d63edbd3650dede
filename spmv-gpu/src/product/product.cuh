// What every product kernel shares. arguments.rs has the host's side.
#pragma once

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

// Y = alpha A X + beta Y, with the rows of X contiguous. `columns` and `values` are shifted so that the
// offsets index them directly, even if those do not start at 0.
template <typename T>
struct Product {
  const unsigned* offsets;
  const unsigned* columns;
  const T* values;
  const T* x;
  T* y;
  T alpha, beta;
  unsigned rows, k;
  unsigned x_row_step, y_row_step, y_column_step;

  __device__ const T* x_row(unsigned row) const { return x + size_t{row} * x_row_step; }

  __device__ T* y_at(unsigned row, unsigned column) const {
    return y + size_t{row} * y_row_step + size_t{column} * y_column_step;
  }

  // Writes a finished sum, and reads Y only if beta is not 0.
  __device__ void finish(unsigned row, unsigned column, T sum) const {
    T* element = y_at(row, column);
    *element = beta == T(0) ? alpha * sum : alpha * sum + beta * *element;
  }
};

// Sums `value` over the lanes `from`, 2 `from`, ... apart within aligned groups of `to` lanes; both are
// powers of two. The whole warp must call it.
template <typename T>
__device__ T sum_over_lanes(T value, unsigned from, unsigned to) {
  for (unsigned distance = from; distance < to; distance *= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, distance);
  }
  return value;
}

// Expands `ENTRY(type, suffix, ...)` for each precision. The suffix is Rust's name for the type.
#define EACH_PRECISION(ENTRY, ...) \
  ENTRY(float, f32, ##__VA_ARGS__) \
  ENTRY(double, f64, ##__VA_ARGS__)
