// The preconditioners' numbers: the diagonal's reciprocals, or an L for M = L L'.
#include "triangular/polling.cuh"
#include "triangular/side.cuh"

template <typename T>
struct Inverting {
  Side side;
  const T* values;
  T* inverses;
  unsigned* differ;
};

template <typename T>
__device__ void invert(const Inverting<T>& job) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const auto diagonal = [&](unsigned of) { return job.side.diagonal(job.values, job.side.run_of(of)); };
  const bool exists = row < job.side.pattern.rows;
  if (exists) job.inverses[row] = T(1) / diagonal(row);
  if (__syncthreads_or(exists && diagonal(row) != diagonal(0)) && threadIdx.x == 0) atomicOr(job.differ, 1);
}

// On a lower triangle alone, whose diagonal is stored.
template <typename T>
struct Factoring {
  Pattern pattern;
  const T* given;  // its values, or for Gauss-Seidel its diagonal's reciprocals
  T* factor;       // for IC(0), absent at first
  const unsigned* order;
  unsigned* counters;  // the tickets, and the complement of the first row without a positive pivot
  double shift, epsilon;
};

// (D + L) inv(D) (D + L'), with a root of D on each side.
template <typename T>
__device__ void gauss_seidel(const Factoring<T>& job) {
  const unsigned entry = blockIdx.x * blockDim.x + threadIdx.x;
  if (entry < job.pattern.entries) job.factor[entry] *= T(sqrt(double(job.given[job.pattern.columns[entry]])));
}

// This lane's part of the dot product of two ranges of the factor's entries. The first is the shorter, so that a hub's
// row is not walked for each of its many neighbours.
template <typename T>
__device__ double overlap(const Factoring<T>& job, uint2 walked, uint2 searched) {
  double sum = 0;
  for (unsigned entry = walked.x + threadIdx.x % WARP; entry < walked.y; entry += WARP) {
    const unsigned column = job.pattern.columns[entry], other = job.pattern.entry_from(searched.x, searched.y, column);
    if (other == searched.y || job.pattern.columns[other] != column) continue;
    T left, right;
    do left = peek(job.factor + entry), right = peek(job.factor + other);
    while (is_absent(left) || is_absent(right));
    sum += double(left) * right;
  }
  return sum;
}

// A warp for each row, in the order of the levels. It waits for just the entries that it needs.
template <typename T>
__device__ void incomplete_cholesky(const Factoring<T>& job) {
  const unsigned place = take_ticket(job.counters) * (blockDim.x / WARP) + threadIdx.x / WARP, lane = threadIdx.x % WARP;
  if (place >= job.pattern.rows) return;
  const unsigned row = job.order[place], first = job.pattern.offsets[row], diagonal = job.pattern.offsets[row + 1] - 1;
  double pivot = (1 + job.shift) * job.given[diagonal];
  for (unsigned batch = first; batch < diagonal; batch += WARP) {
    const unsigned listed = min(batch + lane, diagonal), column = job.pattern.columns[listed];
    const unsigned its_first = job.pattern.offsets[column], its_diagonal = job.pattern.offsets[column + 1] - 1;
    const T given = job.given[listed];
    for (unsigned entry = batch; entry < min(batch + WARP, diagonal); ++entry) {
      const auto own_of = [&](auto number) { return __shfl_sync(ALL_LANES, number, entry - batch); };
      const uint2 ours{first, entry}, theirs{own_of(its_first), own_of(its_diagonal)};
      T divisor = peek(job.factor + theirs.y);
      const double part = ours.y - ours.x < theirs.y - theirs.x ? overlap(job, ours, theirs) : overlap(job, theirs, ours);
      const double rest = own_of(given) - sum_over_lanes(part, 1, WARP);
      if (is_absent(divisor)) divisor = wait_for(job.factor + theirs.y);
      const T value = present(T(rest / divisor));
      if (lane == 0) post(job.factor + entry, value);
      pivot -= double(value) * value;
    }
  }
  if (lane != 0) return;
  // What is left of the diagonal must be more than its rounding.
  if (!(pivot > 4 * job.epsilon * job.given[diagonal])) atomicMax(job.counters + 1, ~row);
  post(job.factor + diagonal, present(T(sqrt(pivot))));
}

#define FACTOR(T, SUFFIX, ...)                                                                                  \
  extern "C" __global__ void invert_##SUFFIX(const Inverting<T> job) { invert(job); }                           \
  extern "C" __global__ void factor_gauss_seidel_##SUFFIX(const Factoring<T> job) { gauss_seidel(job); }        \
  extern "C" __global__ void factor_cholesky_##SUFFIX(const Factoring<T> job) { incomplete_cholesky(job); }

EACH_PRECISION(FACTOR)
