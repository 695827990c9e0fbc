// The degrees of one side: their code, and how far they spread within blocks.
#pragma once

#include <utility>
#include <vector>

#include "../hyperparameters.hpp"
#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// How many nodes of a side and a cohort have each degree. Without a mask all are of one cohort.
std::vector<Count> degree_histogram(const Network& network, int side, int cohort);

class DegreeCode {
 public:
  DegreeCode(const Network& network, int side) : DegreeCode(network.degree_histogram(side), side) {}
  /// From the number of nodes of each degree, for some of a side's nodes.
  DegreeCode(const std::vector<Count>& histogram, int side);

  /// Of the degrees in the order of their nodes, given the number of nodes alone.
  double log_probability() const;
  /// Just above the mean degree, so that it is never 0.
  double mean() const { return (ends_ + 1) / n_nodes_; }
  /// The number of ways to deal these degrees to the nodes.
  double log_orders() const { return log_orders_; }
  /// The sum of log Gamma(degree + shape) - log Gamma(shape).
  double log_risings(double shape) const;

  /// The log probability of a pairing, with the hint that degrees give of the labels, has one part
  /// for the nodes and one for each block. A shape of 0 stands for no hint.
  double of_nodes(double shape) const {
    return shape == 0 ? log_orders_of_ends_ : log_orders_ + log_risings(shape);
  }
  double of_block(const Group& group, double shape) const {
    const auto ends = static_cast<double>(group.degree_sum);
    if (shape == 0 || group.size == 0) return -log_factorial_of(group.degree_sum);
    return quick_log(heavy_tailed(ends, group.size * mean())) -
           log_rising(shape * group.size, ends);
  }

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
    const double step = quick_log(poisson_shape() / least_shape()) / (points - 1);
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

/// Half of the labels' prior has the hint, with a shape that is learnt.
struct DegreeHint {
  /// Returns the value under the whole prior, from `with_shape(shape)`.
  template <class Value>
  double learn(const DegreeCode& degrees, BlockId n_blocks, Value with_shape) {
    const double independent = with_shape(0);
    shape = cost = 0;
    if_poisson = with_shape(degrees.poisson_shape()) - independent;
    if (n_blocks < 2) return independent;
    const Learnt hinted = degrees.learn_shape(with_shape);
    if (hinted.log_probability > independent) shape = hinted.value;
    const double held = shape > 0 ? hinted.log_probability + hinted.cost : independent;
    const double either = log_sum(independent, hinted.log_probability) - std::log(2);
    cost = held - either;
    if_poisson += independent - held;
    return either;
  }

  /// From `gain(shape)`. One split can be what leaves the degrees Poisson within their blocks.
  template <class Gain>
  double separation(const DegreeCode& degrees, bool is_split, Gain gain) const {
    if (!is_split) return gain(shape);
    return std::max(gain(shape), gain(degrees.poisson_shape()) + std::min(if_poisson, 0.0));
  }

  double shape = 0;
  double cost = 0;
  /// The change in value if the degrees were taken to be Poisson.
  double if_poisson = 0;
};

/// The share of its block's edge ends that a node expects in a fresh draw: between its own and an
/// equal share, by how far degrees spread.
inline double share_of_ends(const BlockCounts& counts, Node node, double shape) {
  const Group& group = counts.group(counts.partition()[node]);
  return (shape + counts.graph().degree(node)) / (shape * group.size + group.degree_sum);
}

}  // namespace sbmkit::blockmodel
