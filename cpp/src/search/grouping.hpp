// Grouping a few things, such as blocks, for which each pair has a gain from being together.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// The groups with the highest sum of gains that so many starts of the Louvain method find
/// (Blondel et al., 2008), with moves again at each level on the way back. `gains` is symmetric and
/// row-major, and its diagonal is ignored.
Partition group_by_gains(const std::vector<float>& gains, BlockId size, int restarts,
                         Random& random, Control& control);

}  // namespace sbmkit::blockmodel
