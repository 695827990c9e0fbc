// Nodes i and j have a Poisson number of edges with mean theta_i theta_j omega_rs. The thetas of a
// block average 1 and are otherwise uniform; each omega is exponential with the graph's density as
// its mean. The score is the probability of the whole graph, so it compares with the plain model's.
#include "objective_of.hpp"

namespace sbmkit::collapsed {
namespace {

class DegreeCorrected final : public ObjectiveOf<DegreeCorrected> {
 public:
  DegreeCorrected(const Adjacency& graph, double alpha)
      : labels_(alpha, graph.n_nodes()),
        log_factorial_(1, graph.n_nodes() + 2 * graph.n_edges()),
        prior_pairs_(std::pow(graph.n_nodes(), 2) /
                     (2 * static_cast<double>(std::max<Count>(graph.n_edges(), 1)))),
        log_prior_pairs_(std::log(prior_pairs_)),
        log_size_(std::size_t{2} + graph.n_nodes()),
        log_pairs_(std::min<Count>(pairs_within(graph.n_nodes()) + 1, most_tabulated)) {
    for (std::size_t size = 1; size < log_size_.size(); ++size) log_size_[size] = std::log(size);
    for (std::size_t pairs = 0; pairs < log_pairs_.size(); ++pairs) {
      log_pairs_[pairs] = log_exposure(static_cast<double>(pairs));
    }
    for (Node node = 0; node < graph.n_nodes(); ++node) {
      degree_terms_ += log_factorial_(graph.degree(node));
    }
  }

  SBMKIT_INLINE double between(Count edges, Count pairs) const {
    const bool tabulated = pairs < static_cast<Count>(log_pairs_.size());
    return poisson(edges, tabulated ? log_pairs_[pairs] : log_exposure(static_cast<double>(pairs)));
  }
  double inner(Count edges, Count size) const {
    return poisson(edges, log_exposure(inner_pairs(size)));
  }
  double block(Count size, Count degree_sum) const {
    if (size == 0) return 0;
    return labels_.block(size) + static_cast<double>(degree_sum) * log_size_[size] +
           log_factorial_(size - 1) - log_factorial_(size + degree_sum - 1);
  }

  double constant(int n_blocks) const override {
    return labels_.constant(n_blocks) + degree_terms_;
  }
  Rate rate(Count edges, double pairs, Random* random) const override {
    const double shape = static_cast<double>(edges) + 1;
    const double omega =
        (random != nullptr ? random->gamma(shape) : shape) / (pairs + prior_pairs_);
    return {std::log(omega), -omega};
  }
  Moments posterior(Count edges, double pairs) const override {
    const double mean = (static_cast<double>(edges) + 1) / (pairs + prior_pairs_);
    return {mean, mean / (pairs + prior_pairs_)};
  }
  bool degree_corrected() const override { return true; }

 private:
  double log_exposure(double pairs) const { return std::log(pairs + prior_pairs_); }
  SBMKIT_INLINE double poisson(Count edges, double log_exposure) const {
    return log_factorial_(edges) + log_prior_pairs_ - static_cast<double>(edges + 1) * log_exposure;
  }

  DirichletLabels labels_;
  LogRising log_factorial_;
  double prior_pairs_;  // The prior on omega is worth one edge among this many pairs.
  double log_prior_pairs_;
  std::vector<double> log_size_;
  std::vector<double> log_pairs_;
  double degree_terms_ = 0;
};

}  // namespace

std::unique_ptr<Objective> degree_corrected_objective(const Adjacency& graph, double alpha) {
  return std::make_unique<DegreeCorrected>(graph, alpha);
}

}  // namespace sbmkit::collapsed
