// How far a partition has moved from the one whose odds are held, and what that costs.
#pragma once

#include <cmath>
#include <vector>

#include "sbmkit/blockmodel/term.hpp"

namespace sbmkit::blockmodel {

/// A link has the `other` block of a dense cell, and its `crowding`: what the value loses with each
/// further pair of edge ends, one in each block.
class Drift {
 public:
  void restart(const BlockCounts& counts) {
    homes_ = counts.partition();
    home_ends_.clear();
    for (BlockId block = 0; block < counts.n_blocks(); ++block)
      home_ends_.push_back(counts.group(block).degree_sum);
  }

  /// The node's block at the restart.
  BlockId home(Node node) const { return homes_[node]; }

  /// What each two nodes that have moved add. `links(block)` gives a block's links.
  template <class Links>
  double value(const BlockCounts& counts, Links links) const {
    const auto crowding = [&](BlockId r, BlockId s) {
      for (const auto& link : links(r)) {
        if (link.other == s) return link.crowding;
      }
      return 0.0;
    };
    double total = 0;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      for (const auto& link : links(block))
        total -= link.crowding * gained_ends(counts, block) * gained_ends(counts, link.other) / 2;
    }
    // That sum has each node with itself.
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      const BlockId block = counts.partition()[node];
      const BlockId home = homes_[node];
      if (block == home) continue;
      total += std::pow(counts.graph().degree(node), 2) *
               (crowding(block, block) + crowding(home, home) - 2 * crowding(block, home)) / 2;
    }
    return total;
  }

  /// What one link of its new block costs a node.
  template <class Link>
  SBMKIT_INLINE double cost(const Placement& placement, const Link& link) const {
    const auto degree = static_cast<double>(placement.neighbours.degree());
    const int own_move = static_cast<int>(link.other == placement.own) -
                         static_cast<int>(link.other == homes_[placement.node]);
    return link.crowding * degree * (gained_ends(placement.counts, link.other) - own_move * degree);
  }

 private:
  double gained_ends(const BlockCounts& counts, BlockId block) const {
    return static_cast<double>(counts.group(block).degree_sum - home_ends_[block]);
  }

  Partition homes_;
  std::vector<Count> home_ends_;
};

}  // namespace sbmkit::blockmodel
