// The heat-bath (Gibbs) driver, shared by every objective that can weigh all blocks for a node.
#pragma once

#include <algorithm>
#include <cmath>

#include "sbmkit/random.hpp"
#include "sbmkit/simd.hpp"
#include "sbmkit/types.hpp"

namespace sbmkit {

/// Turns log weights into probabilities, in place.
template <class Real>
SBMKIT_INLINE void normalise_log_weights(Real* weights, int count) {
  // Below this a weight is lost when it is added to 1, so its exponential is not worth taking.
  constexpr Real negligible = sizeof(Real) == sizeof(float) ? -17 : -37;
  Real largest = weights[0];
  for (int index = 1; index < count; ++index) largest = std::max(largest, weights[index]);
  Real total = 0;
  for (int index = 0; index < count; ++index) {
    const Real gap = weights[index] - largest;
    weights[index] = gap < negligible ? 0 : std::exp(gap);
    total += weights[index];
  }
  const Real scale = 1 / total;
  for (int index = 0; index < count; ++index) weights[index] *= scale;
}

/// Draws an index with the given probabilities; never one whose probability is 0.
template <class Real>
SBMKIT_INLINE int draw_index(const Real* probabilities, int count, Random& random) {
  double left = random.uniform();
  int index = 0;
  for (int before = 0; before + 1 < count; ++before) {
    left -= probabilities[before];
    index += static_cast<int>(left >= 0);
  }
  while (probabilities[index] == 0 && index > 0) --index;  // The sum may round to under 1.
  return index;
}

/// Redraws one node's block from its conditional distribution, and returns that distribution.
///
/// A chain offers `n_blocks()`; `weigh(node)`, a writable array of the log weight of each block
/// for the node; and `place(node, block)`, which always follows `weigh` of the same node.
template <class Chain>
SBMKIT_INLINE const auto* heat_bath_update(Chain& chain, Node node, Random& random) {
  auto* weights = chain.weigh(node);
  normalise_log_weights(weights, chain.n_blocks());
  chain.place(node, static_cast<Block>(draw_index(weights, chain.n_blocks(), random)));
  return weights;
}

}  // namespace sbmkit
