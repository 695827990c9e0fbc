// The natural logarithm, inline. Scores spend much of their time on it, and a call to the system's
// costs as much again as its arithmetic.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "sbmkit/support/simd.hpp"

namespace sbmkit::blockmodel {
namespace log_table {

inline constexpr unsigned bits = 8;
inline constexpr double log_two = 0.69314718055994530942;

struct Point {
  double inverse;
  double log;
};

/// Evenly spaced points x from 1 to below 2. log x is 2 artanh((x - 1) / (x + 1)), as a series.
inline constexpr auto points = [] {
  std::array<Point, 1U << bits> table{};
  for (std::size_t at = 0; at < table.size(); ++at) {
    const double x = 1 + static_cast<double>(at) / table.size();
    const double ratio = (x - 1) / (x + 1);
    double sum = 0;
    for (int power = 41; power > 0; power -= 2) sum = sum * ratio * ratio + 2.0 / power;
    table[at] = {1 / x, sum * ratio};
  }
  return table;
}();

}  // namespace log_table

/// To within 5e-16 times the larger of 1 and the result's size.
SBMKIT_INLINE double quick_log(double x) {
  constexpr unsigned dropped = 52 - log_table::bits;
  constexpr std::uint64_t fraction = (std::uint64_t{1} << 52U) - 1;
  std::uint64_t word = 0;
  std::memcpy(&word, &x, sizeof(x));
  if ((word >> 52U) - 1 >= 2045) return std::log(x);  // not a positive, normal number
  // x is a power of two, times the nearest point, times 1 + rest.
  const std::uint64_t nearest = word + (std::uint64_t{1} << (dropped - 1));
  const log_table::Point point = log_table::points[(nearest & fraction) >> dropped];
  word += (std::uint64_t{1023} << 52U) - (nearest & ~fraction);
  std::memcpy(&x, &word, sizeof(x));
  const double rest = x * point.inverse - 1;
  const double square = rest * rest;
  const double twos = static_cast<int>(nearest >> 52U) - 1023;
  return (twos * log_table::log_two + point.log) +
         (rest + square * ((rest * (1.0 / 3) - 0.5) + square * (rest * 0.2 - 0.25)));
}

}  // namespace sbmkit::blockmodel
