// Blocks for the nodes that a partition lacks, given those that it has.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/sampling/tally.hpp"

namespace sbmkit::blockmodel {

/// Where one chain starts, and what its blocks are called.
struct PartialStart {
  /// -1 for a node to place. Each side needs a node with a block.
  Partition labels;
  /// Each has a name for every block, and all count alike. Blocks may share a name.
  std::vector<Partition> namings;
  std::uint64_t seed = 0;
};

/// The chance of each name, with a row for each of `nodes`, which must be those without a block.
///
/// Each chain redraws these nodes, and also the nodes near them that are marked as `in_doubt`, so
/// that a neighbour counts only as far as its own block is known. No block is added or emptied.
Tally place(const Network& network, const Score& score, const std::vector<PartialStart>& starts,
            const std::vector<Node>& nodes, const std::vector<char>& in_doubt, BlockId n_names,
            Control& control);

}  // namespace sbmkit::blockmodel
