// The scalars of conjugate gradients, and the decisions on them, which the device takes without the host. course.rs
// has the host's side.
#pragma once

// As in course.rs.
constexpr unsigned HISTORY = 64;
constexpr unsigned CURVATURE = 1, DESCENT = 2, FIT = 4;
enum Ending : unsigned { RUNNING, CONVERGED, LIMIT, INDEFINITE, INDEFINITE_PRECONDITIONER, BREAKDOWN };

// Once it has ended, all its factors become 0, so that the iterations which are still on the stream change nothing.
struct Course {
  double step;     // r -= step q
  double pending;  // x += pending p, in the pass that turns p
  double turn;     // p = z + turn p
  double fit;      // r' z
  double goal, least, scale;
  double history[HISTORY];  // r' r after the latest iterations
  size_t iterations, limit, least_at, ending;

  // Takes p' q as `first` for CURVATURE, r' r as `first` for DESCENT, and r' z as `second` for FIT.
  __device__ void take(unsigned events, double first, double second) {
    if (events & CURVATURE) step = accepts(first, INDEFINITE) ? fit / first : 0, pending = 0;
    if (events & DESCENT && ending == RUNNING) descend(first);
    if (events & FIT) turn = accepts(second, INDEFINITE_PRECONDITIONER) ? second / fit : 0, fit = second;
  }

 private:
  __device__ bool accepts(double number, Ending if_not_positive) {
    if (ending == RUNNING) ending = !isfinite(number) ? BREAKDOWN : number <= 0 ? if_not_positive : RUNNING;
    return ending == RUNNING;
  }

  __device__ void descend(double squared) {
    if (!isfinite(squared)) return void(ending = BREAKDOWN);
    pending = step / scale, history[iterations++ % HISTORY] = squared;
    if (squared < least) least = squared, least_at = iterations;
    ending = squared <= goal ? CONVERGED : iterations >= limit ? LIMIT : RUNNING;
  }
};
