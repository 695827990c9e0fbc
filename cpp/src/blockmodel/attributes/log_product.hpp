// One logarithm for many factors.
#pragma once

#include <cmath>

#include "sbmkit/support/simd.hpp"

namespace sbmkit::blockmodel::attributes {

class LogProduct {
 public:
  /// The factor must lie between 1e-100 and 1e100.
  SBMKIT_INLINE void times(double factor) {
    product_ *= factor;
    if (product_ < 1e200 && product_ > 1e-200) return;
    logs_ += std::log(product_);
    product_ = 1;
  }
  void add_log(double value) { logs_ += value; }
  double log() const { return logs_ + std::log(product_); }

 private:
  double product_ = 1;
  double logs_ = 0;
};

}  // namespace sbmkit::blockmodel::attributes
