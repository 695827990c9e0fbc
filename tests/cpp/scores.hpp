// The scores that several tests of the block model use.
#pragma once

#include "sbmkit/blockmodel/state.hpp"

namespace sbmkit::blockmodel {

inline const Score learnt{Score::Kind::learnt};
inline const Score bayesian{Score::Kind::bayesian, 0.7, 0.5, 1.5};

/// Counted and learnt afresh, as a description length is.
inline double score_of(State& state, const Partition& partition) {
  state.assign(partition);
  return state.score();
}

}  // namespace sbmkit::blockmodel
