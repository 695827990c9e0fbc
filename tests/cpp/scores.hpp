// The scores that several tests of the block model use.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"

namespace sbmkit::blockmodel {

inline const Score learnt{Score::Kind::learnt};
inline const Score bayesian{Score::Kind::bayesian, 0.7, 0.5, 1.5};

/// Counted and learnt afresh, as a description length is.
inline double score_of(State& state, const Partition& partition) {
  state.assign(partition);
  return state.score();
}

/// Each partition once, with its blocks in the order of their first nodes.
inline std::vector<Partition> all_partitions(Node n_nodes) {
  std::vector<Partition> partitions{{0}};
  for (Node node = 1; node < n_nodes; ++node) {
    std::vector<Partition> longer;
    for (const Partition& start : partitions) {
      for (BlockId block = 0; block <= *std::max_element(start.begin(), start.end()) + 1; ++block) {
        longer.push_back(start);
        longer.back().push_back(block);
      }
    }
    partitions = std::move(longer);
  }
  return partitions;
}

}  // namespace sbmkit::blockmodel
