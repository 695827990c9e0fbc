// Searches for the partition with the highest score.
#pragma once

#include <cstdint>
#include <map>

#include "sbmkit/collapsed/objective.hpp"
#include "sbmkit/embedding.hpp"

namespace sbmkit::collapsed {

/// The numbers of occupied blocks that a search may return.
struct BlockRange {
  int least = 1;
  int most = max_fitted_blocks;
};

struct SearchOptions {
  BlockRange blocks;
  /// Score every number of blocks in the range, and not only those near the best.
  bool every_count = false;
  /// Scales the work spent on escaping local optima; 0 leaves plain greedy search.
  double effort = 1;
  std::uint64_t seed = 0;
};

struct Found {
  Labels labels;  ///< numbered in the order of the blocks' first nodes
  double score;
  std::map<int, double> scores;  ///< the best seen for each number of blocks tried
};

/// Greedy moves, merges and splits from spectral starts, then iterated local search.
Found search(const Adjacency& graph, const Objective& objective, const Embedding& embedding,
             const SearchOptions& options, Control& control);

/// Tabu search with exactly `n_blocks` blocks, from `restarts` random partitions.
Found tabu_search(const Adjacency& graph, const Objective& objective, int n_blocks, int restarts,
                  std::uint64_t seed, Control& control);

/// Throws std::invalid_argument unless a graph of this size can have such numbers of blocks.
void check_block_range(BlockRange blocks, Node n_nodes);

}  // namespace sbmkit::collapsed
