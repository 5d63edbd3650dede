// The two passes around the sort that transposes a pattern.
#include "product/shared/pattern.cuh"

struct Transposing {
  Pattern pattern;
  unsigned* keys;     // each entry's column
  unsigned* sources;  // each entry's number
  unsigned* rows;     // each entry's row, which the sort leaves where it is
  unsigned* offsets;
  unsigned* columns;
};

extern "C" __global__ void transpose_list(const Transposing job) {
  job.pattern.for_each_entry([&](unsigned row, unsigned entry) {
    job.keys[entry] = job.pattern.columns[entry], job.sources[entry] = entry, job.rows[entry] = row;
  });
}

// A thread for each entry, and for each offset.
extern "C" __global__ void transpose_finish(const Transposing job) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < job.pattern.entries) job.columns[index] = job.rows[job.sources[index]];
  if (index > job.pattern.cols) return;
  job.offsets[index] = first_where(0, job.pattern.entries, [&](unsigned entry) { return job.keys[entry] >= index; });
}
