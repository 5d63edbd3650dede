// A thread for each particle. spmv-core's particles/physics.rs defines the model and the order of the draws.
#include "particles/beam.cuh"

constexpr double PROTON_MASS = 938.27208816, ELECTRON_MASS = 0.51099895;
constexpr double BETHE_FROM = 0.6, LEAST_ENERGY = 0.1, CORE_WIDTHS = 3.5;
constexpr double WORD_UNIT = 0x1p-32, PI = 3.141592653589793, PER_SQRT_12 = 0.28867513459481287;
constexpr u32 SCATTERING_DRAW = 0, ENERGY_DRAW = 1, KICK_DRAW = 2, FIRST_REDRAW = 3;

struct Constants {
  double entry, exit, light_path, mass_per_metre, bethe, per_excitation_squared, fit[4], fit_scale, straggling,
      per_radiation_length, highland;
  u32 key[2], tail_below;
};

struct Step {
  Beam beam;
  Constants model;
  u32 count, number;
};

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator*(double factor, double3 a) { return {factor * a.x, factor * a.y, factor * a.z}; }

// Philox4x32-10.
__device__ inline uint4 draw(const Step& a, u32 id, u32 index) {
  uint4 words = {id, a.number, index, 0};
#pragma unroll
  for (u32 round = 0; round < 10; ++round) {
    const u64 first = 0xd2511f53ull * words.x, second = 0xcd9e8d57ull * words.z;
    words = {u32(second >> 32) ^ words.y ^ (a.model.key[0] + round * 0x9e3779b9u), u32(second),
             u32(first >> 32) ^ words.w ^ (a.model.key[1] + round * 0xbb67ae85u), u32(first)};
  }
  return words;
}

__device__ inline double2 polar(double radius, u32 turn) {
  double sine, cosine;
  sincospi(turn * (2 * WORD_UNIT), &sine, &cosine);
  return {radius * cosine, radius * sine};
}

__device__ inline double2 normals(u32 first, u32 second) { return polar(sqrt(-2 * log((first + 0.5) * WORD_UNIT)), second); }

__device__ inline double stopping_power(const Constants& model, double energy, double q, double gamma, double beta_squared) {
  if (energy >= BETHE_FROM) {
    constexpr double RATIO = ELECTRON_MASS / PROTON_MASS;
    const double most_transfer = 2 * ELECTRON_MASS * q / (1 + 2 * RATIO * gamma + RATIO * RATIO);
    const double logarithm = log(2 * ELECTRON_MASS * q * most_transfer * model.per_excitation_squared);
    return model.bethe * (0.5 * logarithm / beta_squared - 1);
  }
  const double t = 1000 * energy / 1.0073;
  const double low = model.fit[0] * pow(t, 0.45), high = model.fit[1] / t * log(1 + model.fit[2] / t + model.fit[3] * t);
  return model.fit_scale * low * high / (low + high);
}

// The two angles in widths, each drawn again until it lies in the core.
__device__ inline double2 core_turns(const Step& a, u32 id, double2 turns) {
  for (u32 index = FIRST_REDRAW; fabs(turns.x) > CORE_WIDTHS || fabs(turns.y) > CORE_WIDTHS; ++index) {
    const uint4 words = draw(a, id, index);
    const double2 again = normals(words.x, words.y);
    if (fabs(turns.x) > CORE_WIDTHS) turns.x = again.x;
    if (fabs(turns.y) > CORE_WIDTHS) turns.y = again.y;
  }
  return turns;
}

// Returns the new label.
__device__ inline int advance(const Step& a, u32 id, double3& position, double3& momentum) {
  const Constants& model = a.model;
  const double q = momentum.x * momentum.x + momentum.y * momentum.y + momentum.z * momentum.z;
  if (q == 0) return STOPPED;
  const double per_size = rsqrt(q), per_gamma = rsqrt(1 + q), gamma = (1 + q) * per_gamma, beta = q * per_size * per_gamma;
  const double path = beta * model.light_path;
  const double3 direction = per_size * momentum;
  if (position.z <= model.entry || position.z > model.exit) {
    position = position + path * direction;
    return LEFT;
  }

  const double before = PROTON_MASS * q / (gamma + 1), mass = model.mass_per_metre * path;
  const double power = stopping_power(model, before, q, gamma, beta * beta);
  const uint4 energy_words = draw(a, id, ENERGY_DRAW);
  const double energy = before - power * mass + sqrt(model.straggling * mass) * normals(energy_words.x, energy_words.y).x;
  if (!(energy >= LEAST_ENERGY && power > 0)) return STOPPED;

  const double lengths = path * model.per_radiation_length;
  const double width = model.highland * gamma * per_size * per_size * sqrt(lengths) * fmax(0.0, 1 + 0.038 * log(lengths));
  const uint4 words = draw(a, id, SCATTERING_DRAW);
  const double2 turns = core_turns(a, id, normals(words.x, words.y)), shifts = normals(words.z, words.w);
  const double sign = copysign(1.0, direction.z), h = -1 / (sign + direction.z), k = h * direction.x * direction.y;
  const double3 first = {1 + sign * h * direction.x * direction.x, sign * k, -sign * direction.x};
  const double3 second = {k, sign + h * direction.y * direction.y, -direction.y};
  position = position + path * direction + path * width * (PER_SQRT_12 * shifts.x + turns.x / 2) * first +
             path * width * (PER_SQRT_12 * shifts.y + turns.y / 2) * second;

  double2 angles = {width * turns.x, width * turns.y};
  if (energy_words.z < model.tail_below) {
    const uint4 kick_words = draw(a, id, KICK_DRAW);
    const double2 kick = polar(fmin(PI, 5 * width * rsqrt((kick_words.x + 1.0) * WORD_UNIT)), kick_words.y);
    angles = {angles.x + kick.x, angles.y + kick.y};
  }
  const double squared = angles.x * angles.x + angles.y * angles.y;
  double cosine = 1, ratio = 1;
  if (squared > 0) {
    const double per_angle = rsqrt(squared);
    sincospi(squared * per_angle * (1 / PI), &ratio, &cosine);
    ratio *= per_angle;
  }
  // The direction is made anew from the momentum in each step, so its rounding does not add up.
  const double size = sqrt(energy * (energy + 2 * PROTON_MASS)) * (1 / PROTON_MASS);
  momentum = size * (cosine * direction + angles.x * ratio * first + angles.y * ratio * second);
  return IN_FLIGHT;
}

extern "C" __global__ void step_particles(const Step a) {
  const u32 at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= a.count || a.beam.labels[at] != IN_FLIGHT) return;
  double3 position = {a.beam.reals[0][at], a.beam.reals[1][at], a.beam.reals[2][at]};
  double3 momentum = {a.beam.reals[3][at], a.beam.reals[4][at], a.beam.reals[5][at]};
  const int label = advance(a, a.beam.ids[at], position, momentum);
  if (label != IN_FLIGHT) a.beam.labels[at] = label;
  const double reals[6] = {position.x, position.y, position.z, momentum.x, momentum.y, momentum.z};
#pragma unroll
  for (u32 array = 0; array < 6; ++array) a.beam.reals[array][at] = reals[array];
}
