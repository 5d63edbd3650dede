// Launches of one thread on a course.
#include "cg/course.cuh"
#include "product/shared/product.cuh"

struct Beginning {
  Course start;
  Course* course;
};

extern "C" __global__ void begin(const Beginning job) { *job.course = job.start; }

// For cuBLAS, whose sums and factors are in the vectors' precision. `numbers` is as in cusparse.rs.
template <typename T>
struct Taking {
  Course* course;
  T* numbers;
  unsigned events;
};

#define TAKE(T, SUFFIX, ...)                                                                          \
  extern "C" __global__ void take_##SUFFIX(const Taking<T> job) {                                     \
    Course& course = *job.course;                                                                     \
    course.take(job.events, job.numbers[0], job.numbers[0]);                                          \
    job.numbers[1] = -course.step, job.numbers[2] = course.pending, job.numbers[3] = course.turn;     \
    job.numbers[4] = 1;                                                                               \
  }

EACH_PRECISION(TAKE)
