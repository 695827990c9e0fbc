#include "objective_of.hpp"

namespace sbmkit::collapsed {
namespace {

class Bayesian final : public ObjectiveOf<Bayesian> {
 public:
  Bayesian(const Adjacency& graph, const Priors& priors)
      : priors_(priors),
        labels_(priors.alpha, graph.n_nodes()),
        present_(checked_prior(priors.beta1, "beta1"), pairs_within(graph.n_nodes())),
        absent_(checked_prior(priors.beta2, "beta2"), pairs_within(graph.n_nodes())),
        either_(priors.beta1 + priors.beta2, pairs_within(graph.n_nodes())),
        prior_part_(log_rising(priors.beta2, priors.beta1)) {}

  // log B(edges + beta1, gaps + beta2) - log B(beta1, beta2)
  SBMKIT_INLINE double between(Count edges, Count pairs) const {
    if (!either_.tabulated(pairs)) return between_large_blocks(edges, pairs);
    return present_.lookup(edges) + absent_.lookup(pairs - edges) - either_.lookup(pairs);
  }
  double inner(Count edges, Count size) const { return between(edges, pairs_within(size)); }
  double block(Count size, Count /*degree_sum*/) const { return labels_.block(size); }

  double constant(int n_blocks) const override { return labels_.constant(n_blocks); }
  Rate rate(Count edges, double pairs, Random* random) const override {
    return BetaPosterior(edges, pairs, priors_).rate(random);
  }
  Moments posterior(Count edges, double pairs) const override {
    return BetaPosterior(edges, pairs, priors_).moments();
  }
  bool degree_corrected() const override { return false; }

 private:
  // Kept apart, so that the loops over small blocks stay short.
  __attribute__((noinline, pure)) double between_large_blocks(Count edges, Count pairs) const {
    return present_(edges) + prior_part_ -
           log_rising(static_cast<double>(pairs - edges) + priors_.beta2,
                      static_cast<double>(edges) + priors_.beta1);
  }

  Priors priors_;
  DirichletLabels labels_;
  LogRising present_;
  LogRising absent_;
  LogRising either_;
  double prior_part_;
};

}  // namespace

std::unique_ptr<Objective> bayesian_objective(const Adjacency& graph, const Priors& priors) {
  return std::make_unique<Bayesian>(graph, priors);
}

}  // namespace sbmkit::collapsed
