// Weights for a term that is a sum over blocks of a function of each block's totals.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/term.hpp"

namespace sbmkit::blockmodel {

/// Of a block with a node and without it, one is the block as it is, whose value is kept here.
class BlockCache {
 public:
  /// Call it whenever the function changes.
  void clear() { known_.clear(); }

  template <class Function>
  SBMKIT_INLINE void weigh(const Placement& placement, double* weights, Function of) {
    known_.resize(placement.counts.n_blocks());
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      const Group& now = placement.counts.group(block);
      auto& [group, value] = known_[block];
      if (group.degree_sum != now.degree_sum || group.size != now.size ||
          group.inner_edges != now.inner_edges) {
        group = now;
        value = of(now);
      }
      const bool own = block == placement.own;
      const double other =
          of(own ? placement.group(block)
                 : now.joined({1, placement.neighbours.degree(), 0}, placement.neighbours[block]));
      weights[index] += own ? value - other : other - value;
    }
  }

 private:
  struct Known {
    Group group{-1, 0, 0};
    double value = 0;
  };

  std::vector<Known> known_;
};

}  // namespace sbmkit::blockmodel
