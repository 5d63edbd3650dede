// Lists the rows that have entries, around a scan.
#include "product/shared/pattern.cuh"

struct Listing {
  Pattern pattern;
  unsigned* places;  // whether each row has entries, and after the scan its place in the list; then the same of the end
  unsigned* rows;
  unsigned* offsets;
};

extern "C" __global__ void filled_mark(const Listing job) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row <= job.pattern.rows) job.places[row] = job.pattern.start_of(row + 1) > job.pattern.start_of(row);
}

extern "C" __global__ void filled_list(const Listing job) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row == job.pattern.rows) job.offsets[job.places[row]] = job.pattern.entries;
  if (row >= job.pattern.rows || job.places[row + 1] == job.places[row]) return;
  job.rows[job.places[row]] = row, job.offsets[job.places[row]] = job.pattern.start_of(row);
}
