// Searches for the partition with the highest score.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>

#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/embedding.hpp"
#include "sbmkit/search/plan.hpp"

namespace sbmkit::blockmodel {

/// The numbers of occupied blocks that a search may return.
struct BlockRange {
  static constexpr BlockId any = std::numeric_limits<BlockId>::max();

  BlockId least = 1;
  BlockId most = any;
  /// The same for each side of a bipartite network.
  std::array<BlockId, 2> least_on{0, 0};
  std::array<BlockId, 2> most_on{any, any};

  BlockId lacking_on(int side, const BlockCounts& counts) const {
    return least_on[side] - counts.occupied(side);
  }
  BlockId excess_on(int side, const BlockCounts& counts) const {
    return counts.occupied(side) - most_on[side];
  }
  bool allows(const BlockCounts& counts) const {
    return least <= counts.occupied() && counts.occupied() <= most &&
           std::max({lacking_on(0, counts), lacking_on(1, counts), excess_on(0, counts),
                     excess_on(1, counts)}) <= 0;
  }
};

/// A gain below this is rounding.
inline constexpr double least_improvement = 1e-6;

struct SearchOptions {
  BlockRange blocks;
  /// Scales the work spent on escaping local optima; 0 leaves plain greedy search.
  double effort = 1;
  std::uint64_t seed = 0;
  /// If not empty, the search starts here alone.
  Partition start;
  Partition held;  ///< as for State::hold
  /// Stop as soon as the blocks prove not to be clear; what is found is then of no use.
  bool glance = false;
  Plan plan;
};

struct Found {
  Partition partition;  ///< numbered in the order of the blocks' first nodes
  double score = -std::numeric_limits<double>::infinity();
  std::map<BlockId, double> scores;  ///< the best seen for each number of blocks in the range
  /// Nearly every node is frozen and no merge or split is near, so another search would agree.
  bool clear = false;
  double active_share = 0;  ///< of the nodes, those that are near to moving
  /// The nats by which the start from communities beat that from the embedding; 0 if not compared.
  double lead_of_communities = 0;
};

/// The embedding of the graph, with the directions in which its columns stand out from noise.
Embedding embed_network(const Network& network, bool degree_corrected, std::uint64_t seed,
                        Control& control);

/// Moves nodes, and merges and splits blocks, from several starts. The embedding may be null.
Found search(const Network& network, const Score& score, const Embedding* embedding,
             const SearchOptions& options, Control& control);

/// Tabu search with exactly `n_blocks` blocks, from `restarts` random partitions.
Found tabu_search(const Adjacency& graph, const Score& score, BlockId n_blocks, int restarts,
                  std::uint64_t seed, Control& control);

/// Throws std::invalid_argument unless a graph of this size can have such numbers of blocks.
void check_block_range(BlockRange blocks, Node n_nodes);

}  // namespace sbmkit::blockmodel
