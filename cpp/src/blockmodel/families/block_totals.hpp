// Each edge has a yes or no, such as whether it goes both ways. This measures how much of those the
// blocks' totals of yeses explain, which degree correction has already paid for.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// The edges between two blocks that have a mark, and how many of those are a yes as seen from r.
struct MarkedCell {
  BlockId r;
  BlockId s;
  double yes;
  double all;
};

/// Log likelihood ratios, against one probability `share` of a yes for all edges.
struct BlockTotals {
  /// If `opposite`, a yes at one end of an edge is a no at the other.
  BlockTotals(const std::vector<MarkedCell>& cells, BlockId n_blocks, double share, bool opposite);

  /// The gain if a cell's log odds are the sum of a number for each block, or their difference.
  double of_cells = 0;
  /// The gain if each edge end has the share of its block.
  double of_ends = 0;
};

}  // namespace sbmkit::blockmodel
