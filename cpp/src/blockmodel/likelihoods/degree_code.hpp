// The degrees of one side: their code, and how far they spread within blocks.
#pragma once

#include <utility>
#include <vector>

#include "../hyperparameters.hpp"
#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

class DegreeCode {
 public:
  DegreeCode(const Network& network, int side);

  /// Of the degrees in the order of their nodes, given the number of nodes alone.
  double log_probability() const;
  /// Just above the mean degree, so that it is never 0.
  double mean() const { return (ends_ + 1) / n_nodes_; }
  /// The number of ways to deal these degrees to the nodes.
  double log_orders() const { return log_orders_; }
  /// The sum of log(degree!).
  double log_orders_of_ends() const { return log_orders_of_ends_; }
  /// The sum of log Gamma(degree + shape) - log Gamma(shape).
  double log_risings(double shape) const;

  /// Gamma means of this shape add a thousandth to the variance of a Poisson degree.
  double poisson_shape() const { return 1000 * mean(); }
  template <class LogProbability>
  Learnt learn_shape(LogProbability of) const {
    return learn_on_grid(least_shape(), poisson_shape(), std::sqrt(n_nodes_) * 16, of);
  }
  /// The geometric mean of the shape's posterior. Among few nodes, the likeliest shape would often
  /// take noise for differences between them.
  template <class LogProbability>
  double mean_shape(LogProbability of) const {
    constexpr int points = 48;
    const double step = std::log(poisson_shape() / least_shape()) / (points - 1);
    double log_total = of(least_shape());
    double mean_point = 0;
    for (int point = 1; point < points; ++point) {
      const double height = of(least_shape() * std::exp(step * point));
      log_total = log_sum(log_total, height);
      mean_point += (point - mean_point) * std::exp(height - log_total);
    }
    return least_shape() * std::exp(step * mean_point);
  }
  /// The likeliest shape for the degrees within these blocks.
  double shape_within(const BlockCounts& counts) const;

 private:
  double least_shape() const { return 0.002 * mean(); }

  int side_;
  double n_nodes_;
  double ends_ = 0;
  /// Each degree that occurs, and its number of nodes.
  std::vector<std::pair<Count, Count>> histogram_;
  double log_orders_;
  double log_orders_of_ends_ = 0;
};

/// The share of its block's edge ends that a node expects in a fresh draw: between its own and an
/// equal share, by how far degrees spread.
inline double share_of_ends(const BlockCounts& counts, Node node, double shape) {
  const Group& group = counts.group(counts.partition()[node]);
  return (shape + counts.graph().degree(node)) / (shape * group.size + group.degree_sum);
}

}  // namespace sbmkit::blockmodel
