// What the nodes' own numbers of yeses, summed over each block, already say of the cells.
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

/// The log probability of the marks given each block's total, less that at one `share` for all. A
/// cell's log odds are then the sum of a number for each block, or their difference if a yes at
/// one end is a no at the other.
double gain_of_block_totals(const std::vector<MarkedCell>& cells, BlockId n_blocks, double share,
                            bool opposite);

}  // namespace sbmkit::blockmodel
