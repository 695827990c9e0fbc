// The odds of an edge in the default model, for nodes whose blocks are known only as probabilities.
//
// Nodes i and j of blocks r and s are joined at odds a_i a_j rate_rs, where a node's propensity a
// is that of its class of degrees. With one block this is the random graph with the given degrees.
// Where pairs are unobserved, no class mixes cohorts, and probabilities are of an edge being seen.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/unobserved.hpp"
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
  /// The ordered pairs of distinct nodes, of two classes and two blocks, that are not listed.
  double pairs(std::size_t c, std::size_t r, std::size_t d, std::size_t s) const {
    const double all = sums[c * n_blocks + r] * sums[d * n_blocks + s];
    if (!listed.empty()) {
      const double own = c == d ? selves[(c * n_blocks + r) * n_blocks + s] : 0;
      return std::max(0.0, all - own - listed[(c * n_blocks + r) * sums.size() + d * n_blocks + s]);
    }
    return c == d ? std::max(0.0, all - selves[(c * n_blocks + r) * n_blocks + s]) : all;
  }

  std::size_t n_blocks;
  std::vector<double> sums;
  /// For each class and two blocks, the pairs of a node with itself.
  std::vector<double> selves;
  /// For each class and block at either end, the listed unobserved pairs; empty if there are none.
  std::vector<double> listed;
};

class MeanField {
 public:
  /// Fitted with one block. Without degree correction all nodes of a cohort are of one class.
  /// Unless `with_listed`, the mask's listed pairs count as absent.
  MeanField(const Adjacency& graph, bool degree_corrected, const Unobserved* mask = nullptr,
            bool with_listed = true);

  std::size_t n_classes() const { return propensities_.size(); }
  std::size_t class_of(Node node) const {
    return mask_ == nullptr ? classes_[graph_.degree(node)] : classes_of_nodes_[node];
  }
  /// A node's degree over its class's mean, by which it counts in sums over pairs.
  double weight(Node node) const {
    return (mask_ == nullptr ? graph_.degree(node) : sizes_[node]) * per_end_[class_of(node)] +
           base_;
  }
  /// The degree that the model expects, up to that at which two such nodes are sure to be joined.
  double pull(Node node) const {
    return std::min(weight(node) * mean_degree(class_of(node)), most_pull_);
  }
  double mean_degree(std::size_t degree_class) const {
    return ends_[degree_class] / (nodes_[degree_class] + 1e-9);
  }
  double nodes(std::size_t degree_class) const { return nodes_[degree_class]; }

  /// For nodes whose blocks are known.
  template <class BlockOf>
  Members members(std::size_t n_blocks, BlockOf block_of) const {
    Members found(n_classes(), n_blocks);
    const std::size_t width = found.sums.size();
    if (has_listed_) found.listed.assign(width * width, 0);
    const auto row = [&](Node node) { return class_of(node) * n_blocks + block_of(node); };
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      found.add(class_of(node), weight(node), block_of(node));
      if (!has_listed_) continue;
      for (const auto [other, share] : mask_->listed(node))
        found.listed[row(node) * width + row(other)] += share * weight(node) * weight(other);
    }
    return found;
  }

  bool has_listed() const { return has_listed_; }
  /// Of the edges that all pairs of the cohorts would have, the share that is not on listed pairs.
  double unlisted_share() const { return unlisted_share_; }
  /// For nodes with a row of `stride` chances each, calls `visit(node, class, sums)` for each class
  /// that a node has listed partners in. `sums` has the weights of those pairs for each block.
  template <class Visit>
  void for_listed(const float* marginals, std::size_t stride, Visit visit) const {
    std::vector<float> sums(n_classes() * stride, 0);
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      std::uint64_t touched = 0;
      for (const auto [other, share] : mask_->listed(node)) {
        const auto pair = static_cast<float>(share * weight(node) * weight(other));
        float* row = &sums[class_of(other) * stride];
        for (std::size_t s = 0; s < stride; ++s) row[s] += pair * marginals[other * stride + s];
        touched |= std::uint64_t{1} << class_of(other);
      }
      for (; touched != 0; touched &= touched - 1) {
        const std::size_t other = __builtin_ctzll(touched);
        visit(node, other, &sums[other * stride]);
        std::fill_n(&sums[other * stride], stride, 0);
      }
    }
  }

  /// Fits the odds that expect the degrees, and these edge ends from each block to each.
  void fit(const Members& members, const std::vector<double>& ends, int most_steps = 300);

  double rate(std::size_t r, std::size_t s) const { return rates_[r * n_blocks_ + s]; }
  /// Of an edge between two classes, in a pair of blocks.
  double probability(std::size_t c, std::size_t d, std::size_t r = 0, std::size_t s = 0) const {
    const double odds = propensities_[c] * propensities_[d] * rate(r, s);
    return sight(c, d) * odds / (1 + odds);
  }
  /// log(1 + odds) for each class and block, and then each class and block of the other end.
  std::vector<double> log_norms() const;
  /// The sum over all edge ends of the log propensity.
  double log_propensities() const;

 private:
  double sight(std::size_t c, std::size_t d) const {
    return mask_ == nullptr ? 1 : sights_[c * n_classes() + d];
  }
  void add_classes(const std::vector<Count>& histogram, double per_degree, double tolerance);
  void make_classes(double tolerance);
  void make_classes_of_cohorts(double tolerance);

  const Adjacency& graph_;
  const Unobserved* mask_;
  bool has_listed_;
  std::vector<std::uint8_t> classes_;  // by degree
  // Only with a mask. A size is the degree that a node would have if all pairs were observed.
  std::vector<std::uint8_t> classes_of_nodes_;
  std::vector<double> sizes_;
  std::vector<double> sights_;  // the share of two classes' edges that can be seen
  double unlisted_share_ = 1;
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
