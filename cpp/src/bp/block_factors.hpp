// The parameters of belief propagation in a fit, as the factors that its messages need.
#pragma once

#include <array>
#include <vector>

#include "blockmodel/mean_field.hpp"
#include "weak_blocks.hpp"

namespace sbmkit::blockmodel {

/// Sums under the present beliefs. The tables have a column for each block.
struct Expected {
  Members members;
  std::vector<double> by_degree;  ///< the nodes of each of `BlockFactors::degrees`
  std::vector<double> ends;       ///< the edge ends from each block
};

/// Tables of floats have rows of `stride`, whose spare columns no node can be in.
class BlockFactors {
 public:
  BlockFactors(const BlockCounts& start, const Score& score, Ties ties, std::size_t stride);

  const MeanField& odds() const { return odds_; }

  void learn(const Expected& expected, int most_steps);
  /// From now on, lets the labels depend on the degrees if that pays. Returns whether it began to.
  bool take_up_hint(const Expected& expected);
  /// Renews the field of the absent edges from the classes' members, and from the nodes'
  /// marginals where pairs are listed as unobserved.
  void renew_field(const Members& members, const std::vector<float>& marginals);

  /// What turns the Bethe estimate of the messages' log partition function into the log odds.
  double offset() const;

  /// The degrees that occur in each cohort, and a node's place among them.
  std::vector<double> degrees;
  Node place(Node node) const {
    return places_[mask_ == nullptr ? 0 : mask_->cohort(node)][start_.graph().degree(node)];
  }
  /// For each of those degrees, and each side.
  std::vector<double> log_priors;
  /// Of an edge in each pair of blocks, scaled so that the largest is 1, and its logarithm.
  std::vector<float> rates;
  std::vector<float> log_rates;
  /// The log weight of a node's absent edges, for each class and for a node of weight 1.
  std::vector<double> field;
  /// For each node, the correction to `field` for its listed unobserved pairs; empty if none.
  std::vector<float> listed_field;
  /// For each class and pair of blocks, the part of `field` that pairs a node with itself.
  std::vector<float> own_field;
  /// Minus the derivative of a node's field by a block's degree sum, for each unit of its own
  /// degree.
  std::vector<float> crowding;

 private:
  void learn_priors(const std::vector<double>& by_degree);
  double log_likelihood_without_blocks() const;
  double parameters_of_hint() const;
  double penalty() const;

  const BlockCounts& start_;
  const Unobserved* mask_;
  std::vector<std::vector<Node>> places_;  // by cohort and degree
  std::vector<std::size_t> cohorts_;       // of each of `degrees`
  bool degree_corrected_;
  Ties ties_;
  std::size_t n_blocks_;
  std::size_t stride_;
  MeanField odds_;
  std::vector<double> log_norms_;
  double null_;
  std::array<double, 2> side_sizes_{};
  double log_orders_ = 0;
  double log_scale_ = 0;
  double hint_ = 0;  // the nats that the degrees tell of the labels
  bool hinted_ = false;
};

}  // namespace sbmkit::blockmodel
