// A beam's arrays and labels.
#pragma once

using u32 = unsigned int;
using u64 = unsigned long long;

constexpr int IN_FLIGHT = 0, STOPPED = -1, LEFT = -2;

struct Beam {
  int* labels;
  u32* ids;
  // x, y, z, px, py and pz.
  double* reals[6];
};
