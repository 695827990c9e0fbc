// A binary tree over the blocks, which joins those with like neighbours first.
#pragma once

#include <vector>

#include "block_matrix.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// With the blocks in a row along the tree, each cut of it is a few borders in that row.
struct Tree {
  /// The groups of the blocks, when there are so many.
  Partition cut(BlockId n_groups) const;
  /// The number of groups at each of these levels that is a cut.
  std::vector<BlockId> counts_of(const Levels& levels) const;

  std::vector<BlockId> row;
  /// Of the border after each place in the row: how many others are drawn before it.
  std::vector<BlockId> ranks;
};

/// By the edges alone. The border between the sides is the first. With `noise`, each cell's edges
/// are drawn anew around their count, so that the tree is one of those that the data allow.
Tree link_blocks(const BlockMatrix& matrix, Random* noise, Control& control);

/// Also by directions and weights, and such that each of the levels is a cut.
Tree link_blocks(const BlockCounts& counts, const Levels& levels, Random* noise, Control& control);

}  // namespace sbmkit::blockmodel
