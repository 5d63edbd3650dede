// A lane's share of a row of X or Y in SpMM. panels.rs has the host's side.
#pragma once
#include "product/shared/product.cuh"

// Adjacent columns that one instruction loads.
template <typename T, unsigned WIDTH>
struct alignas(WIDTH * sizeof(T)) Pack {
  T at[WIDTH];

  // A lane whose first `column` is past the last one reads column 0, and writes nothing.
  __device__ static const T* start(const Product<T>& product, unsigned column) {
    return product.x + (column < product.k ? column : 0);
  }

  __device__ static Pack of_x(const Product<T>& product, unsigned row, unsigned column) {
    return load(product.x_row(row) + (column < product.k ? column : 0));
  }

  __device__ static Pack load(const T* x) {
    Pack pack;
    if constexpr (WIDTH > 1) {
      reinterpret_cast<uint4&>(pack) = __ldg(reinterpret_cast<const uint4*>(x));
    } else {
      pack.at[0] = __ldg(x);
    }
    return pack;
  }

  template <typename Work>
  __device__ void each(Work work) {
#pragma unroll
    for (unsigned i = 0; i < WIDTH; ++i) work(at[i], i);
  }

  __device__ void add(T factor, const Pack& other) {
    each([&](T& sum, unsigned i) { sum += factor * other.at[i]; });
  }

  // Writes finished sums to Y, and uses them up.
  __device__ void finish(const Product<T>& product, unsigned row, unsigned column) {
    if (column >= product.k) return;
    if constexpr (WIDTH > 1) {
      if (product.y_column_step == 1 && product.beta == T(0)) {
        each([&](T& sum, unsigned) { sum *= product.alpha; });
        T* y = product.y + size_t{row} * product.y_row_step + column;
        return __stcs(reinterpret_cast<uint4*>(y), reinterpret_cast<uint4&>(*this));
      }
    }
    each([&](T& sum, unsigned i) { product.finish(row, column + i, sum); });
  }
};

// Expands `ENTRY(type, name, width, ...)` for lanes that load 16 bytes, and for lanes that load one element.
#define EACH_WIDTH(ENTRY, T, NAME, ...)                   \
  ENTRY(T, NAME##_packed, 16 / sizeof(T), ##__VA_ARGS__) \
  ENTRY(T, NAME##_single, 1, ##__VA_ARGS__)
