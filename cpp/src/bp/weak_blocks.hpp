// Belief propagation under the model of a fit, for blocks too weak for any one partition to show.
#pragma once

#include <limits>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"

namespace sbmkit::blockmodel {

/// Which parameters all blocks share. Many weak communities gain less than a rate for each pair of
/// blocks would cost, and are found only with one contrast. A bipartite network takes only `none`.
enum class Ties { none, contrast, contrast_and_sizes };

struct WeakBlocks {
  std::vector<double> marginals;  ///< a row for each node
  std::vector<double> arcs;       ///< expected from each block to each, with an edge as two arcs
  /// The Bethe estimate of the log likelihood summed over all partitions, less that of one block,
  /// less Schwarz's penalty for the parameters. Minus infinity away from a fixed point.
  double log_odds;
  double hazard = 0;  ///< of a network in time, as in `Transitions`
};

/// Messages pass along one relation, whose edges must be independent given the blocks; or along the
/// edges of a stack, whatever its columns, if it has no attributes.
bool can_propagate(const Network& network);

/// Learns the parameters as it goes, by expectation-maximisation. No block of `start` may be empty
/// or mix sides. Blocks that fit noise are slow to converge, so it stops early below `to_beat`.
WeakBlocks propagate_weak_blocks(const Network& network, const Score& score, Ties ties,
                                 const Partition& start, double to_beat, Control& control);

}  // namespace sbmkit::blockmodel
