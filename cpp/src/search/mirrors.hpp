// Directions of an embedding that only show the same blocks again.
#pragma once

#include "sbmkit/blockmodel/unobserved.hpp"
#include "sbmkit/embedding.hpp"

namespace sbmkit::blockmodel {

/// With cohorts, the expected adjacency is the blocks' matrix times the cohorts' pattern of
/// observed pairs, entry by entry. So each direction has a weaker mirror, whose sign changes
/// between cohorts. This gives the mirrors the growth of noise, so that they count as no further
/// blocks.
void discount_mirrors(const Unobserved& mask, Embedding& embedding);

}  // namespace sbmkit::blockmodel
