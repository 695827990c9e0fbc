// How much of each cell is observed, if nodes count by given propensities.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/term.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::blockmodel {

class Exposure {
 public:
  /// `members` has each block's nodes. The mask and the propensities must outlive the counts.
  void count(const BlockCounts& counts, const Unobserved& mask,
             const std::vector<std::vector<Node>>& members,
             const std::vector<double>& propensities);

  /// Of the products of a cell's propensities, the share that is on observed pairs.
  double observed(BlockId r, BlockId s) const;

  /// A quick estimate of what a division adds to -log Pr(a pairing is simple and avoids the
  /// unobserved pairs). Edges are Poisson, with a factor for each cohort of each group. The cells
  /// within the groups are then made simple as if all their observed pairs were alike.
  double separation(const BlockCounts& counts, const Division& division) const;

 private:
  using ByCohort = Unobserved::ByCohort;

  struct Cohorts {
    ByCohort nodes{};
    ByCohort ends{};
    ByCohort mass{};  ///< the sum of the propensities

    void add(const Cohorts& other);
  };
  /// The listed pairs from one group to another, so twice those within one.
  struct Listed {
    double pairs = 0;
    double mass = 0;

    void add(const Listed& other) { *this = {pairs + other.pairs, mass + other.mass}; }
  };
  struct Groups;

  void add_node(const BlockCounts& counts, Node node, Cohorts& cohorts) const;
  Listed of_pair(Node node, Unobserved::Partner partner) const;
  Listed listed(BlockId r, BlockId s) const;
  double pairs_of(const ByCohort& first, const ByCohort& second) const;
  double value(const Groups& groups) const;
  void fit_factors(const Groups& groups, std::array<ByCohort, 2>& masses) const;

  const Unobserved* mask_ = nullptr;
  const std::vector<double>* propensities_ = nullptr;
  std::vector<Cohorts> blocks_;
  /// For each block, its mass that each cohort is observed with.
  std::vector<ByCohort> seen_;
  /// For each block and each other, 1 more than the place in `listed_`.
  std::vector<SparseRow> places_;
  std::vector<Listed> listed_;
};

}  // namespace sbmkit::blockmodel
