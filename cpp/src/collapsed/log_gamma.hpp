// log Gamma of counts plus a constant, quickly and without the global state of std::lgamma.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "sbmkit/simd.hpp"
#include "sbmkit/types.hpp"

namespace sbmkit::collapsed {

/// The terms of Stirling's series that vanish as x grows; exact to rounding from x = 32.
SBMKIT_INLINE double stirling_remainder(double x) {
  const double inverse = 1 / x;
  const double square = inverse * inverse;
  return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square / 1680)));
}

inline double log_gamma(double x) {
  constexpr double half_log_two_pi = 0.91893853320467274178;
  double product = 1;
  while (x < 32) product *= x++;
  const double value = (x - 0.5) * std::log(x) - x + half_log_two_pi + stirling_remainder(x);
  return product == 1 ? value : value - std::log(product);
}

/// log Gamma(x + step) - log Gamma(x), which keeps its digits when x is far larger than the step.
inline double log_rising(double x, double step) {
  if (x < 32) return log_gamma(x + step) - log_gamma(x);
  return (x - 0.5) * std::log1p(step / x) + step * (std::log(x + step) - 1) +
         (stirling_remainder(x + step) - stirling_remainder(x));
}

/// Larger tables would cost more to fill, and to keep in cache, than they save.
inline constexpr Count most_tabulated = 131'072;

/// log Gamma(count + shift) - log Gamma(shift), tabulated for small counts.
class LogRising {
 public:
  LogRising(double shift, Count largest)
      : shift_(shift),
        origin_(log_gamma(shift)),
        table_(std::min<Count>(largest + 1, most_tabulated)) {
    for (std::size_t count = 0; count < table_.size(); ++count) {
      const auto step = static_cast<double>(count);
      table_[count] = shift < 32 ? log_gamma(shift + step) - origin_ : log_rising(shift, step);
    }
  }

  SBMKIT_INLINE bool tabulated(Count count) const {
    return count < static_cast<Count>(table_.size());
  }
  SBMKIT_INLINE double lookup(Count count) const { return table_[count]; }
  SBMKIT_INLINE double operator()(Count count) const {
    return tabulated(count) ? lookup(count)
                            : log_gamma(shift_ + static_cast<double>(count)) - origin_;
  }

 private:
  double shift_;
  double origin_;
  std::vector<double> table_;
};

}  // namespace sbmkit::collapsed
