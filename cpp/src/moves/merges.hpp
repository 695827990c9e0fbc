// Joining blocks.
#pragma once

#include <array>
#include <optional>

#include "linear_score.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// Two different blocks, as the groups that a merge would join.
void describe_merge(const BlockCounts& counts, BlockId first, BlockId second, Division& division);

struct MergeQuota {
  BlockId forced;  ///< this many are made even at a loss
  BlockId most;
  std::array<BlockId, 2> most_on{most, most};  ///< each side
  /// The nats that a merge which is not forced may lose.
  double slack = 0;
};

/// One round of merges, the best first, as each block's new name; none if there is none to make.
/// A block far from any merge has its size noted, and is passed over while it stays near that.
std::optional<std::vector<BlockId>> find_merges(const State& state, const LinearScore& linear,
                                                int partners, MergeQuota quota,
                                                std::vector<Count>& settled_sizes, Random& random);

}  // namespace sbmkit::blockmodel
