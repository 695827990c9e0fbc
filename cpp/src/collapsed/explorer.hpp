// Iterated local search: disturb a few blocks, anneal them, and keep what scores higher.
#pragma once

#include "sbmkit/collapsed/search.hpp"

namespace sbmkit::collapsed {

/// Improves a local optimum until trials stop paying or the budget, scaled by `effort`, is spent.
/// Returns whether it found a better one.
bool explore(Partition& best, const Objective& objective, BlockRange blocks, double effort,
             Random& random, Control& control);

/// The same for one round of trials.
void explore_briefly(Partition& best, const Objective& objective, BlockRange blocks, Random& random,
                     Control& control);

}  // namespace sbmkit::collapsed
