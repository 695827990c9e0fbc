#include "blockmodel/quick_log.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

TEST_CASE("quick_log agrees with the system's logarithm") {
  Random random(1);
  double worst = 0;
  for (const double spread : {1e-9, 0.01, 1.0, 700.0}) {
    for (int draw = 0; draw < 20'000; ++draw) {
      const double x = std::exp(spread * (2 * random.uniform() - 1));
      const double exact = std::log(x);
      worst = std::max(worst, std::abs(quick_log(x) - exact) / std::max(1.0, std::abs(exact)));
    }
  }
  CHECK(worst < 5e-16);
  CHECK(quick_log(1) == 0);

  using Limits = std::numeric_limits<double>;
  for (const double x : {0.0, Limits::denorm_min(), Limits::max(), Limits::infinity()})
    CHECK(quick_log(x) == std::log(x));
  CHECK(std::isnan(quick_log(-1)));
}

}  // namespace sbmkit::blockmodel
