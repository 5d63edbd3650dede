// Tells whether arrays that nobody has checked are a valid matrix with sorted rows. It reads within them whatever they hold.
#include "product/shared/product.cuh"

struct Checking {
  const unsigned* offsets;
  const unsigned* columns;
  unsigned* is_untidy;
  unsigned rows, cols, entries;
};

// A thread for each offset, and for each entry.
extern "C" __global__ void check(const Checking job) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  bool is_tidy = index != 0 || (job.offsets[0] == 0 && job.offsets[job.rows] == job.entries);
  if (index < job.rows) is_tidy &= job.offsets[index] <= job.offsets[index + 1];
  if (index < job.entries) {
    is_tidy &= job.columns[index] < job.cols;
    // Only a row's first column may fail to exceed the one before it.
    if (index > 0 && job.columns[index] <= job.columns[index - 1]) {
      is_tidy &= job.offsets[first_where(0, job.rows, [&](unsigned row) { return job.offsets[row] >= index; })] == index;
    }
  }
  if (__syncthreads_or(!is_tidy) && threadIdx.x == 0) atomicOr(job.is_untidy, 1);
}
