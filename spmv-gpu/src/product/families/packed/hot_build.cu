// Ranks a matrix's columns by their uses, around a sort.
#include "product/shared/pattern.cuh"

// Copying an element costs as much as one use of it. Columns with more uses than the most are equally hot.
constexpr unsigned LEAST_USES = 4, MOST_USES = 0xffff;

struct Ranking {
  Pattern pattern;
  unsigned* keys;  // first each column's uses, then how far those fall short of the most, and last what it becomes
  unsigned* ranked;
  unsigned* worthy;  // the number of columns with enough uses
  unsigned hot;
};

extern "C" __global__ void rank_count(const Ranking job) {
  const unsigned entry = blockIdx.x * blockDim.x + threadIdx.x;
  if (entry < job.pattern.entries) atomicAdd(job.keys + job.pattern.columns[entry], 1u);
}

extern "C" __global__ void rank_list(const Ranking job) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x, uses = column < job.pattern.cols ? job.keys[column] : 0;
  const unsigned worthy = __syncthreads_count(uses >= LEAST_USES);
  if (threadIdx.x == 0) atomicAdd(job.worthy, worthy);
  if (column < job.pattern.cols) job.keys[column] = MOST_USES - min(uses, MOST_USES), job.ranked[column] = column;
}

// A hot column becomes its place in the copy, and any other its place in x as if that followed the copy.
extern "C" __global__ void rank_renumber(const Ranking job) {
  const unsigned rank = blockIdx.x * blockDim.x + threadIdx.x;
  if (rank < job.pattern.cols) job.keys[job.ranked[rank]] = rank < job.hot ? rank : job.hot + job.ranked[rank];
}
