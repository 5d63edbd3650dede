// Work whose time shows the device's own limits. The constant matches probe.rs.

constexpr int WORDS_PER_THREAD = 8;

struct Reading {
  uint4* words;
};

extern "C" __global__ void read_all(const Reading job) {
  uint4* mine = job.words + size_t{blockIdx.x} * blockDim.x * WORDS_PER_THREAD + threadIdx.x;
  unsigned seen = 0;
#pragma unroll
  for (int i = 0; i < WORDS_PER_THREAD; ++i) {
    const uint4 word = __ldg(mine + i * blockDim.x);
    seen |= word.x | word.y | word.z | word.w;
  }
  // The buffer holds no zeros, but the compiler cannot know that, and so keeps the loads.
  if (seen == 0) mine->x = 1;
}

extern "C" __global__ void do_nothing(const Reading) {}
