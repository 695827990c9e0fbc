#include "objective_of.hpp"

namespace sbmkit::collapsed {
namespace {

class Likelihood final : public ObjectiveOf<Likelihood> {
 public:
  static double between(Count edges, Count pairs) {
    if (edges == 0 || edges == pairs) return 0;
    const double density = static_cast<double>(edges) / static_cast<double>(pairs);
    return static_cast<double>(edges) * std::log(density) +
           static_cast<double>(pairs - edges) * std::log1p(-density);
  }
  static double inner(Count edges, Count size) { return between(edges, pairs_within(size)); }
  static double block(Count /*size*/, Count /*degree_sum*/) { return 0; }

  double constant(int /*n_blocks*/) const override { return 0; }
  // Rates only guide the search, so they are smoothed to stay finite at densities of 0 and 1.
  Rate rate(Count edges, double pairs, Random* random) const override {
    return BetaPosterior(edges, pairs, {}).rate(random);
  }
  Moments posterior(Count edges, double pairs) const override {
    return BetaPosterior(edges, pairs, {}).moments();
  }
  bool degree_corrected() const override { return false; }
};

}  // namespace

std::unique_ptr<Objective> likelihood_objective() {
  return std::make_unique<Likelihood>();
}

}  // namespace sbmkit::collapsed
