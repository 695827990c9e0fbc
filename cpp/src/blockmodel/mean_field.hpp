// The odds of an edge in the default model, for nodes whose blocks are known only as probabilities.
//
// Nodes i and j of blocks r and s are joined at odds a_i a_j rate_rs, where a node's propensity a
// is that of its class of degrees. With one block this is the random graph with the given degrees.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sbmkit/graph.hpp"

namespace sbmkit::blockmodel {

/// The factor on the odds that brings a binomial count of this mean and variance to its target.
/// That is exact for equal pairs and for Poisson counts, and is Newton's step near the target.
inline double odds_factor(double target, double mean, double variance) {
  constexpr double most = 30;
  const double spread = target * (variance + 1e-12);
  return std::max(spread / std::max(spread + mean * (mean - target), spread / most), 1 / most);
}

/// The nodes of each class of degrees, summed by their weights and their chances of each block.
struct Members {
  Members(std::size_t n_classes, std::size_t n_blocks)
      : n_blocks(n_blocks), sums(n_classes * n_blocks, 0), selves(sums.size() * n_blocks, 0) {}

  void add(std::size_t degree_class, double weight, std::size_t block) {
    sums[degree_class * n_blocks + block] += weight;
    selves[(degree_class * n_blocks + block) * n_blocks + block] += weight * weight;
  }
  /// The ordered pairs of distinct nodes, of two classes and two blocks.
  double pairs(std::size_t c, std::size_t r, std::size_t d, std::size_t s) const {
    const double all = sums[c * n_blocks + r] * sums[d * n_blocks + s];
    return c == d ? std::max(0.0, all - selves[(c * n_blocks + r) * n_blocks + s]) : all;
  }

  std::size_t n_blocks;
  std::vector<double> sums;
  /// For each class and two blocks, the pairs of a node with itself.
  std::vector<double> selves;
};

class MeanField {
 public:
  /// Fitted with one block. Without degree correction all nodes are of one class.
  MeanField(const Adjacency& graph, bool degree_corrected);

  std::size_t n_classes() const { return propensities_.size(); }
  std::size_t class_of(Node node) const { return classes_[graph_.degree(node)]; }
  /// A node's degree over its class's mean, by which it counts in sums over pairs.
  double weight(Node node) const { return graph_.degree(node) * per_end_[class_of(node)] + base_; }
  /// The degree that the model expects, up to that at which two such nodes are sure to be joined.
  double pull(Node node) const {
    return std::min(weight(node) * mean_degree(class_of(node)), most_pull_);
  }
  double mean_degree(std::size_t degree_class) const {
    return ends_[degree_class] / (nodes_[degree_class] + 1e-9);
  }
  double nodes(std::size_t degree_class) const { return nodes_[degree_class]; }

  /// Fits the odds that expect the degrees, and these edge ends from each block to each.
  void fit(const Members& members, const std::vector<double>& ends, int most_steps = 300);

  double rate(std::size_t r, std::size_t s) const { return rates_[r * n_blocks_ + s]; }
  /// Of an edge between two classes, in a pair of blocks.
  double probability(std::size_t c, std::size_t d, std::size_t r = 0, std::size_t s = 0) const {
    const double odds = propensities_[c] * propensities_[d] * rate(r, s);
    return odds / (1 + odds);
  }
  /// log(1 + odds) for each class and block, and then each class and block of the other end.
  std::vector<double> log_norms() const;
  /// The sum over all edge ends of the log propensity.
  double log_propensities() const;

 private:
  void make_classes(const std::vector<Count>& histogram, double tolerance);

  const Adjacency& graph_;
  std::vector<std::uint8_t> classes_;  // by degree
  std::vector<double> nodes_;
  std::vector<double> ends_;
  std::vector<double> per_end_;
  double base_;  // 1 without degree correction, and otherwise 0
  double most_pull_;
  std::vector<double> propensities_;
  std::size_t n_blocks_ = 0;
  double plain_rate_ = 1;
  std::vector<double> rates_;
};

}  // namespace sbmkit::blockmodel
