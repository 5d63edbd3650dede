// Counts the entries of each column.
struct Counting {
  const unsigned* columns;
  unsigned* counts;
  unsigned entries;
};

extern "C" __global__ void count_columns(const Counting job) {
  const unsigned entry = blockIdx.x * blockDim.x + threadIdx.x;
  if (entry < job.entries) atomicAdd(job.counts + job.columns[entry], 1u);
}
