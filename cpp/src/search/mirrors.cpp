#include "mirrors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sbmkit::blockmodel {
namespace {

// A growth is measured to about this share.
constexpr double precision = 0.1;

// The pattern's other eigenvalues over its largest, as one root of a sum of squares. Two cohorts
// have only one other.
double strength_of_mirrors(const Unobserved& mask) {
  Unobserved::ByCohort masses{};
  for (Node node = 0; node < static_cast<Node>(mask.propensities().size()); ++node)
    masses[mask.cohort(node)] += std::pow(mask.propensities()[node], 2);
  const Unobserved::ByCohort seen = mask.seen(masses);
  const double squares = std::inner_product(masses.begin(), masses.end(), seen.begin(), 0.0);
  Unobserved::ByCohort mode = masses;
  double largest = 0;
  for (int step = 0; step < 50; ++step) {
    const double total = std::accumulate(mode.begin(), mode.end(), 1e-100);
    mode = mask.seen(mode);
    for (int cohort = 0; cohort < mask.n_cohorts(); ++cohort)
      mode[cohort] *= masses[cohort] / total;
    largest = std::accumulate(mode.begin(), mode.end(), 1e-100);
  }
  return std::sqrt(std::max(0.0, squares / (largest * largest) - 1));
}

}  // namespace

void discount_mirrors(const Unobserved& mask, Embedding& embedding) {
  const double strength = strength_of_mirrors(mask);
  std::vector<double>& growth = embedding.growth;
  for (int source = 0; source < embedding.informative; ++source) {
    const double expected = strength * growth[source];
    for (int at = embedding.informative - 1; at > source; --at) {
      if (growth[at] <= 1 || std::abs(growth[at] - expected) > precision * expected) continue;
      growth[at] = 1;
      break;
    }
  }
}

}  // namespace sbmkit::blockmodel
