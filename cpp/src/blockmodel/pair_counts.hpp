// The observed pairs of each two blocks, kept up to date as the partition changes.
#pragma once

#include <array>
#include <vector>

#include "sbmkit/blockmodel/term.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::blockmodel {

/// A pair that was seen one way counts in part. The changes are those of `CountingTerm`.
class PairCounts {
 public:
  explicit PairCounts(const Unobserved& mask) : mask_(mask) {}

  void recount(const BlockCounts& counts, Control& control);
  void move(const BlockCounts& counts, Node node, BlockId to);
  void merge(const std::vector<BlockId>& names, BlockId n_blocks);
  void add_block();

  double operator()(BlockId r, BlockId s) const { return pairs_[r][s]; }
  /// A node's observed partners in each block, until the next call. It is not for several threads.
  const std::vector<double>& partners(const BlockCounts& counts, Node node) const;
  /// The pairs of each group with the first group, with the second, and then with each block.
  std::vector<std::array<double, 2>> of_groups(const BlockCounts& counts,
                                               const Division& division) const;

 private:
  using ByCohort = Unobserved::ByCohort;

  double weight(Node node) const { return mask_.visibility(mask_.cohort(node)); }
  double across(const ByCohort& first, const ByCohort& second) const;
  double within(const ByCohort& group) const;
  void add(BlockId r, BlockId s, double pairs);

  const Unobserved& mask_;
  /// The nodes of each block and cohort, each counted by its visibility.
  std::vector<ByCohort> nodes_;
  std::vector<std::vector<double>> pairs_;
  mutable std::vector<double> partners_;
};

}  // namespace sbmkit::blockmodel
