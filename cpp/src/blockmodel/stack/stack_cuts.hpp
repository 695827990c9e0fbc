// A stack's edges at the members of one block, as the cuts of that block see them.
#pragma once

#include <memory>
#include <vector>

#include "sbmkit/blockmodel/counting_term.hpp"
#include "slice_counts.hpp"

namespace sbmkit::blockmodel {

/// The counts and the prior must outlive it. `cell_of` has room for a number for each block.
std::unique_ptr<BlockData> stack_block_data(const SliceCounts& cells, const RatePrior& prior,
                                            const BlockCounts& counts, const Membership& members,
                                            std::vector<BlockId>& cell_of);

}  // namespace sbmkit::blockmodel
