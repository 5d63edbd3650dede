// Finds a triangle within its matrix, checks its diagonal, and copies it out.
#include "triangular/side.cuh"

// As FLAWS in side.rs.
enum Flaw { MISSING, ZERO, TINY, NOT_POSITIVE, FLAWS };

template <typename T>
struct Counting {
  Side side;
  const T* values;
  unsigned long long* findings;  // the complement of the first flaw's key, and the sum of the counts
  unsigned must_be_positive;

  __device__ Flaw flaw_of(unsigned row, unsigned entry, unsigned end) const {
    if (entry == end || side.pattern.columns[entry] != row) return MISSING;
    const T inverse = T(1) / values[entry];
    if (isinf(inverse)) return values[entry] == T(0) ? ZERO : TINY;
    return must_be_positive && !(inverse > T(0)) ? NOT_POSITIVE : FLAWS;
  }
};

template <typename T>
__device__ void count(const Counting<T>& job) {
  __shared__ unsigned total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  const Pattern& pattern = job.side.pattern;
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned others = 0;
  if (row < pattern.rows) {
    const unsigned first = pattern.start_of(row), end = pattern.start_of(row + 1), entry = pattern.entry_from(first, end, row);
    others = job.side.is_upper ? end - entry - (entry < end && pattern.columns[entry] == row) : entry - first;
    job.side.counts[row] = others;
    const Flaw flaw = job.side.is_unit ? FLAWS : job.flaw_of(row, entry, end);
    if (flaw != FLAWS) atomicMax(job.findings, ~(1ull * row * FLAWS + flaw));
  }
  others = sum_over_lanes(others, 1, WARP);
  if (threadIdx.x % WARP == 0) atomicAdd(&total, others);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(job.findings + 1, 1ull * total);
}

template <typename T>
struct Extracting {
  Side side;
  const T* from;
  const unsigned* others_before;  // each row
  unsigned* offsets;
  unsigned* columns;
  T* values;
};

// A thread for each offset, and as many as `for_each_entry` needs.
template <typename T>
__device__ void extract(const Extracting<T>& job) {
  const Side& side = job.side;
  side.pattern.for_each_entry([&](unsigned row, unsigned entry) {
    const Run run = side.run_of(row);
    const unsigned index = (entry - run.edge) * run.way;
    if (index >= run.count) return;
    const unsigned slot = job.others_before[row] + row + (side.is_upper ? run.count - index : index);
    job.columns[slot] = side.pattern.columns[entry], job.values[slot] = job.from[entry];
  });
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row > side.pattern.rows) return;
  const unsigned first = job.offsets[row] = job.others_before[row] + row;
  if (row == side.pattern.rows) return;
  const Run run = side.run_of(row);
  const unsigned slot = side.is_upper ? first : first + run.count;
  job.columns[slot] = row, job.values[slot] = side.diagonal(job.from, run);
}

#define SIDE(T, SUFFIX, ...)                                                       \
  extern "C" __global__ void count_##SUFFIX(const Counting<T> job) { count(job); } \
  extern "C" __global__ void extract_##SUFFIX(const Extracting<T> job) { extract(job); }

EACH_PRECISION(SIDE)
