// Choosing a hyperparameter from the data, and paying for the choice, so that the score stays a
// code.
#pragma once

#include <algorithm>
#include <cmath>

#include "log_gamma.hpp"

namespace sbmkit::blockmodel {

struct Learnt {
  double value;
  double cost;             ///< what `log_probability` is below that of the data at `value`
  double log_probability;  ///< of the data, averaged over the prior of the hyperparameter
};

/// log(e^a + e^b)
inline double log_sum(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// The best point of a geometric grid, for a function with one peak. Estimates sharpen as the root
/// of the number of observations, and so does the grid. The average over the grid leaves out the
/// points that were not tried, so it is a lower bound.
template <class LogProbability>
Learnt learn_on_grid(double lowest, double highest, double observations, LogProbability of) {
  const int points = 6 + static_cast<int>(std::sqrt(observations));
  const double step = std::log(highest / lowest) / (points - 1);
  const auto value = [&](int point) { return lowest * std::exp(step * point); };
  // Golden sections, each of which needs one new value.
  int low = 0;
  int high = points - 1;
  int best = (points - 1) * 5 / 13;
  double top = of(value(best));
  double sum = top;
  while (low < high) {
    const bool above = high - best > best - low;
    const int tried =
        above ? best + (5 * (high - best) + 12) / 13 : best - (5 * (best - low) + 12) / 13;
    const double height = of(value(tried));
    sum = log_sum(sum, height);
    const bool better = height > top;
    const int worse = better ? best : tried;
    if (better) {
      best = tried;
      top = height;
    }
    if (worse < best) {
      low = worse + 1;
    } else {
      high = worse - 1;
    }
  }
  sum -= std::log(points);
  return {value(best), top - sum, sum};
}

/// A distribution on 0, 1, 2, ... with about this median and a tail that falls as the square.
inline double heavy_tailed(double number, double median) {
  const double shifted = number + median;
  return median / (shifted * (shifted + 1));
}

/// The nats that state a whole number of either sign, which is seldom far from 0.
inline double cost_of_steps(double steps) {
  return -std::log(heavy_tailed(std::abs(steps), 2) / (steps == 0 ? 1 : 2));
}

}  // namespace sbmkit::blockmodel
