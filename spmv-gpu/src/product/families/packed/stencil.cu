// A matrix whose rows are of a few kinds, as on a grid with constant coefficients. Rows of a kind have the same values
// at the same distances from the diagonal, so a byte for each row is all that a product reads of the matrix.
#include "product/families/packed/dictionary.cuh"

// As in stencil.rs.
constexpr unsigned THREADS = 256, ROWS = 4, MOST_TERMS = 128;

template <typename T>
struct alignas(2 * sizeof(T)) Term {
  T value;
  unsigned distance;  // from the row to the column, wrapping
};

template <typename T>
struct Kinds {
  unsigned char* of_rows;
  unsigned* lengths;
  Term<T>* terms;  // MOST_TERMS for each kind
};

template <typename T>
struct Classifying {
  Pattern pattern;
  const T* values;
  Dictionary dictionary;
  Kinds<T> kinds;
  unsigned count, stride;  // of the rows to visit

  __device__ Term<T> term_of(unsigned row, unsigned entry) const { return {values[entry], pattern.columns[entry] - row}; }

  __device__ Key key_of_row(unsigned row, unsigned first, unsigned end) const {
    Key key = end - first;
    for (unsigned entry = first; entry < end; ++entry) {
      const Term<T> term = term_of(row, entry);
      key = (key ^ key >> 29 ^ key_of(term.value)) * 0x9e3779b97f4a7c15u;
      key = (key ^ key >> 32) * 0x243f6a8885a308d3u + term.distance;
    }
    return key << 1 | 1;
  }
};

// The first row to arrive with a new hash writes the terms of its kind.
template <typename T>
__device__ void find_kinds(const Classifying<T>& job) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x, row = index * job.stride;
  if (__syncthreads_or(threadIdx.x == 0 && job.dictionary.has_given_up()) || index >= job.count) return;
  const unsigned first = job.pattern.start_of(row), end = job.pattern.start_of(row + 1);
  if (end - first > MOST_TERMS) return job.dictionary.give_up();
  job.dictionary.insert(job.key_of_row(row, first, end), [&](unsigned kind) {
    job.kinds.lengths[kind] = end - first;
    for (unsigned entry = first; entry < end; ++entry) job.kinds.terms[kind * MOST_TERMS + entry - first] = job.term_of(row, entry);
  });
}

// Equal hashes prove nothing, so each row is compared with its kind.
template <typename T>
__device__ void name_rows(const Classifying<T>& job) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= job.count) return;
  const unsigned first = job.pattern.start_of(row), end = job.pattern.start_of(row + 1);
  const unsigned kind = job.dictionary.number_of(job.key_of_row(row, first, end));
  bool is_same = job.kinds.lengths[kind] == end - first;
  for (unsigned entry = first; is_same && entry < end; ++entry) {
    const Term<T> own = job.term_of(row, entry), listed = job.kinds.terms[kind * MOST_TERMS + entry - first];
    is_same = own.distance == listed.distance && key_of(own.value) == key_of(listed.value);
  }
  job.kinds.of_rows[row] = kind;
  if (!is_same) job.dictionary.give_up();
}

template <typename T>
struct StencilProduct {
  Product<T> product;
  Kinds<T> kinds;
};

// A lane takes ROWS rows a warp apart, so that its loads of x are in flight together. Each warp adds up
// its part of x' y in `dots`, if that is given.
template <typename T>
__device__ void multiply(const StencilProduct<T>& job, double* dots = nullptr) {
  await_earlier_launch();
  const unsigned first = warp_index() * ROWS * WARP + threadIdx.x % WARP;
  unsigned kinds[ROWS];
  bool is_even = first + (ROWS - 1) * WARP < job.product.rows && job.product.x_row_step == 1;
#pragma unroll
  for (unsigned i = 0; i < ROWS; ++i) {
    kinds[i] = __ldcs(job.kinds.of_rows + min(first + i * WARP, job.product.rows - 1));
    is_even &= kinds[i] == kinds[0];
  }
  T sums[ROWS] = {};
  if (__all_sync(ALL_LANES, is_even)) {
    const Term<T>* const terms = job.kinds.terms + kinds[0] * MOST_TERMS;
    const unsigned length = job.kinds.lengths[kinds[0]];
#pragma unroll 3
    for (unsigned step = 0; step < length; ++step) {
      const Term<T> term = terms[step];
      const T* const x = job.product.x + (first + term.distance);
#pragma unroll
      for (unsigned i = 0; i < ROWS; ++i) sums[i] += term.value * __ldg(x + i * WARP);
    }
  } else {
    unsigned lengths[ROWS], longest = 0;
#pragma unroll
    for (unsigned i = 0; i < ROWS; ++i) {
      lengths[i] = first + i * WARP < job.product.rows ? job.kinds.lengths[kinds[i]] : 0;
      longest = max(longest, lengths[i]);
    }
    for (unsigned step = 0; step < longest; ++step) {
      Term<T> terms[ROWS];
      T xs[ROWS];
#pragma unroll
      for (unsigned i = 0; i < ROWS; ++i) terms[i] = step < lengths[i] ? job.kinds.terms[kinds[i] * MOST_TERMS + step] : Term<T>{};
#pragma unroll
      for (unsigned i = 0; i < ROWS; ++i) xs[i] = step < lengths[i] ? __ldg(job.product.x_row(first + i * WARP + terms[i].distance)) : T(0);
#pragma unroll
      for (unsigned i = 0; i < ROWS; ++i) sums[i] += terms[i].value * xs[i];
    }
  }
#pragma unroll
  for (unsigned i = 0; i < ROWS; ++i) {
    if (first + i * WARP < job.product.rows) job.product.finish(first + i * WARP, 0, sums[i]);
  }
  if (dots == nullptr) return;
  double dot = 0;
#pragma unroll
  for (unsigned i = 0; i < ROWS; ++i) {
    if (first + i * WARP < job.product.rows) dot += double(__ldg(job.product.x + first + i * WARP)) * sums[i];
  }
  dot = sum_over_lanes(dot, 1, WARP);
  if (threadIdx.x % WARP == 0 && first < job.product.rows) dots[warp_index()] = dot;
}

template <typename T>
struct DottedProduct {
  StencilProduct<T> plain;
  double* dots;
};

#define STENCIL(T, SUFFIX, ...)                                                                          \
  extern "C" __global__ void find_kinds_##SUFFIX(const Classifying<T> job) { find_kinds(job); }          \
  extern "C" __global__ void name_rows_##SUFFIX(const Classifying<T> job) { name_rows(job); }            \
  extern "C" __global__ void __launch_bounds__(THREADS, 4) stencil_##SUFFIX(const StencilProduct<T> job) { \
    multiply(job);                                                                                       \
  }                                                                                                      \
  extern "C" __global__ void __launch_bounds__(THREADS, 4) dotted_##SUFFIX(const DottedProduct<T> job) { \
    multiply(job.plain, job.dots);                                                                       \
  }

EACH_PRECISION(STENCIL)
