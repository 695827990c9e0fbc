// What the fits of the odds share: when a total counts as met, and the chance of hitting it.
#pragma once

#include <algorithm>
#include <cmath>

#include "../quick_log.hpp"
#include "sbmkit/support/simd.hpp"
#include "sbmkit/support/types.hpp"

namespace sbmkit::blockmodel {

inline constexpr double two_pi = 6.283185307179586;
/// A total this near its target is left alone, so that the odds of a full cell stay finite.
inline constexpr double near_target = 0.02;
/// After a change in the odds by under this share, the rest follows to first order.
inline constexpr double small_step = 0.3;

/// One over the squared chance that a sum of independent counts hits its mean. That is 1 + 2 v for
/// a small variance v, and 2 pi v for a large one. Between, it is within a tenth of a nat for
/// binomial and Poisson counts.
SBMKIT_INLINE double miss(double variance) {
  const double square = 10 * variance * variance;
  return 1 + variance * (two_pi * square + 2) / (square + 1);
}

/// What that chance costs with this variance, beyond a Poisson count of this mean.
SBMKIT_INLINE double log_miss_ratio(double variance, double mean) {
  return quick_log(miss(variance) / miss(mean)) / 2;
}

/// A block's degree sum follows from its cells, so it was counted twice. And two degrees in one
/// block share an edge, which in a sparse graph is worth a quarter of a nat (Bender and Canfield,
/// 1978). The variances are summed over the block's degrees.
inline double with_dependent_degrees(double value, double variance, double inner_variance,
                                     double ends) {
  const double inner_share = inner_variance / (variance + 0.5);
  return value - log_miss_ratio(variance, ends) - inner_share * inner_share / 4;
}

/// A full cell would refit its rate to its first gap. So moves see it with half a gap already.
inline double eased(double log_excess, double variance) {
  if (2 * variance >= 1) return log_excess;
  const double easing = quick_log(std::max(2 * variance, near_target));
  return std::max(log_excess + easing, std::min(log_excess, 0.0));
}

/// Edges that fall on pairs at random all miss each other with the chance C(pairs, edges) edges! /
/// pairs^edges. This is minus its logarithm, by Stirling's formula.
inline double of_equal_pairs(Count edges, double pairs) {
  if (edges < 2) return 0;
  const double gaps = std::max(0.0, pairs - static_cast<double>(edges));
  return static_cast<double>(edges) -
         (gaps + 0.5) * std::log1p(static_cast<double>(edges) / (gaps + 0.16));
}

}  // namespace sbmkit::blockmodel
