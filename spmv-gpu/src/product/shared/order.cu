// An order of a square matrix's rows that brings neighbours together.
//
// Each row starts with a scrambled number, and in each step takes the least among its own and those of the rows that
// it names. Rows with the same number after t steps lie within t steps of one row. Sorting by the numbers after many
// steps, then after a few and after one, nests small neighbourhoods in large ones.
#include "product/shared/pattern.cuh"

// As in order.rs.
constexpr unsigned LANES = 8;
// A longer row is sampled.
constexpr unsigned MOST_NEIGHBOURS = 128;

struct Spreading {
  Pattern pattern;
  const unsigned* from;  // null in the first step
  unsigned* to;
  unsigned* keys;
  unsigned* order;
  unsigned bits, shift;  // how many bits of this step's numbers go into the keys, and where
};

extern "C" __global__ void spread_least(const Spreading job) {
  const unsigned row = blockIdx.x * (blockDim.x / LANES) + threadIdx.x / LANES;
  const auto number_of = [&](unsigned row) { return job.from == nullptr ? scramble(row) : job.from[row]; };
  const unsigned first = job.pattern.start_of(row), length = job.pattern.start_of(row + 1) - first;
  const unsigned stride = max((length + MOST_NEIGHBOURS - 1) / MOST_NEIGHBOURS, 1u);
  unsigned least = row < job.pattern.rows ? number_of(row) : 0;
#pragma unroll 4
  for (unsigned at = threadIdx.x % LANES * stride; at < length; at += LANES * stride) least = min(least, number_of(job.pattern.columns[first + at]));
  least = min_over_lanes(least, LANES);
  if (threadIdx.x % LANES != 0 || row >= job.pattern.rows) return;
  job.to[row] = least;
  // The least of many numbers has few high bits, but its low ones are still scrambled.
  const unsigned part = (least & ((1u << job.bits) - 1)) << job.shift;
  if (job.from == nullptr) job.keys[row] = part, job.order[row] = row;
  if (job.from != nullptr && job.bits != 0) job.keys[row] |= part;
}

struct Placing {
  Pattern pattern;
  const unsigned* order;
  unsigned* places;
  unsigned* lengths;
};

extern "C" __global__ void place_rows(const Placing job) {
  const unsigned place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place > job.pattern.rows) return;
  const unsigned row = place < job.pattern.rows ? job.order[place] : place;
  job.lengths[place] = job.pattern.start_of(row + 1) - job.pattern.start_of(row);
  if (place < job.pattern.rows) job.places[row] = place;
}

template <typename T>
struct Reordering {
  Pattern from, to;
  const unsigned* order;
  const T* from_values;
  unsigned* columns;
  T* values;
};

#define COPY_ROWS(T, SUFFIX, ...)                                                                    \
  extern "C" __global__ void copy_rows_##SUFFIX(const Reordering<T> job) {                           \
    job.to.for_each_entry([&](unsigned place, unsigned entry) {                                      \
      const unsigned source = job.from.start_of(job.order[place]) + (entry - job.to.start_of(place)); \
      job.columns[entry] = job.from.columns[source], job.values[entry] = job.from_values[source];    \
    });                                                                                              \
  }

EACH_PRECISION(COPY_ROWS)
