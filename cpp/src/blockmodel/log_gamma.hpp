// log Gamma and rising factorials, quickly and without the global state of std::lgamma.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "quick_log.hpp"
#include "sbmkit/support/simd.hpp"
#include "sbmkit/support/types.hpp"

namespace sbmkit::blockmodel {

/// From here on, Stirling's series below is good to 1e-13.
inline constexpr double stirling_from = 12;

/// The terms of Stirling's series that vanish as x grows.
SBMKIT_INLINE double stirling_remainder(double x) {
  const double inverse = 1 / x;
  const double square = inverse * inverse;
  return inverse *
         (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680))));
}

inline double log_gamma(double x) {
  constexpr double half_log_two_pi = 0.91893853320467274178;
  double product = 1;
  while (x < stirling_from) product *= x++;
  const double value = (x - 0.5) * quick_log(x) - x + half_log_two_pi + stirling_remainder(x);
  return product == 1 ? value : value - quick_log(product);
}

/// log Gamma(x + step) - log Gamma(x), which keeps its digits when x is far larger than the step.
inline double log_rising(double x, double step) {
  if (step == 0) return 0;
  if (x < stirling_from) return log_gamma(x + step) - log_gamma(x);
  // The logarithm of a ratio is quicker than log1p, and loses x * 1e-16.
  const double growth = x < 1e5 ? quick_log((x + step) / x) : std::log1p(step / x);
  return (x - 0.5) * growth + step * (quick_log(x + step) - 1) +
         (stirling_remainder(x + step) - stirling_remainder(x));
}

inline double log_factorial(double count) {
  return log_gamma(count + 1);
}

/// The same for a whole number, from a table while that is small.
SBMKIT_INLINE double log_factorial_of(Count count) {
  constexpr Count tabulated = 16'384;
  static const std::vector<double> table = [] {
    std::vector<double> values(tabulated);
    for (Count at = 2; at < tabulated; ++at) values[at] = log_factorial(at);
    return values;
  }();
  return count < tabulated ? table[count] : log_factorial(count);
}

/// A product of rising factorials, which takes one logarithm for many short ones.
class RisingProduct {
 public:
  /// Multiplies by x (x + 1) ... (x + count - 1), for x between 1e-12 and 1e15.
  SBMKIT_INLINE void times(double x, Count count) {
    if (count > 10) {
      logs_ += log_rising(x, static_cast<double>(count));
      return;
    }
    // Most counts are 0, 1 or 2, in no order that a processor could predict.
    const std::array<double, 3> first{1, x, x * (x + 1)};
    product_ *= first[std::min<Count>(count, 2)];
    for (x += 2; count > 2; --count) product_ *= x++;
    if (product_ > 1e150 || product_ < 1e-150) {
      logs_ += quick_log(product_);
      product_ = 1;
    }
  }
  /// The same for a count that need not be whole.
  SBMKIT_INLINE void times_any(double x, double count) {
    const auto whole = static_cast<Count>(count);
    if (static_cast<double>(whole) == count) return times(x, whole);
    logs_ += log_rising(x, count);
  }
  SBMKIT_INLINE double log() const { return logs_ + quick_log(product_); }
  SBMKIT_INLINE double log_over(const RisingProduct& other) const {
    return logs_ - other.logs_ + quick_log(product_ / other.product_);
  }

 private:
  double product_ = 1;
  double logs_ = 0;
};

/// log Gamma(count + shift) - log Gamma(shift), tabulated for small counts.
class LogRising {
 public:
  LogRising(double shift, Count largest)
      : shift_(shift), table_(std::min<Count>(largest + 1, most_tabulated), 0) {
    double sum = 0;
    for (std::size_t count = 1; count < table_.size(); ++count) {
      sum += quick_log(shift + static_cast<double>(count - 1));
      table_[count] = sum;
    }
  }

  SBMKIT_INLINE bool tabulated(Count count) const {
    return count < static_cast<Count>(table_.size());
  }
  SBMKIT_INLINE double lookup(Count count) const { return table_[count]; }
  SBMKIT_INLINE double operator()(Count count) const {
    return tabulated(count) ? lookup(count) : log_rising(shift_, static_cast<double>(count));
  }

 private:
  // Larger tables would cost more to fill, and to keep in cache, than they save.
  static constexpr Count most_tabulated = 32'768;

  double shift_;
  std::vector<double> table_;
};

}  // namespace sbmkit::blockmodel
