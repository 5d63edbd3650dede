// The slots of a padded format: filling them, and loading a lane's. slots.rs has the host's side.
#pragma once
#include "product/shared/product.cuh"

template <typename T>
struct Copying {
  const unsigned* from_columns;
  const T* from_values;
  const unsigned* new_columns;  // what each column becomes, or null if it stays
  unsigned* columns;            // null if only the values are wanted
  T* values;

  // `entry` counts from the matrix's first, or is PADDING.
  __device__ void put(size_t slot, unsigned entry) const {
    values[slot] = entry == PADDING ? T(0) : from_values[entry];
    if (columns == nullptr) return;
    const unsigned column = entry == PADDING ? PADDING : from_columns[entry];
    columns[slot] = column == PADDING || new_columns == nullptr ? column : new_columns[column];
  }
};

// The factors of the terms in COUNT slots `stride` apart, of which the first `present` exist. All loads are
// under way before any is used, which covers the latency of memory.
template <typename T, unsigned COUNT>
struct Terms {
  T values[COUNT], xs[COUNT];

  __device__ Terms(const Product<T>& product, size_t first, size_t stride, unsigned present) {
    // The matrix is read once, so it is marked to leave the caches first, and x stays.
    unsigned columns[COUNT];
#pragma unroll
    for (unsigned i = 0; i < COUNT; ++i) {
      columns[i] = i < present ? __ldcs(product.columns + first + i * stride) : PADDING;
      values[i] = i < present ? __ldcs(product.values + first + i * stride) : T(0);
    }
#pragma unroll
    for (unsigned i = 0; i < COUNT; ++i) xs[i] = columns[i] == PADDING ? T(0) : __ldg(product.x_row(columns[i]));
  }

  __device__ T operator[](unsigned i) const { return values[i] * xs[i]; }
};

// The sum of the terms in `depth` slots `stride` apart.
template <typename T>
__device__ T sum_slots(const Product<T>& product, size_t first, size_t stride, unsigned depth) {
  // More would cost the registers that keep a multiprocessor full.
  constexpr unsigned BATCH = 5;
  T sum = 0;
  for (unsigned step = 0; step < depth; step += BATCH, first += BATCH * stride) {
    const Terms<T, BATCH> terms(product, first, stride, depth - step);
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) sum += terms[i];
  }
  return sum;
}
