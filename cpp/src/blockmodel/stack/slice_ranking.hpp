// The linear score of a stack. The counts of the first relation have each joined pair once, however
// many slices join it, and so give only a first ranking.
#pragma once

#include <memory>

#include "sbmkit/blockmodel/counting_term.hpp"
#include "slice_counts.hpp"

namespace sbmkit::blockmodel {

/// The log likelihood ratio of a joined pair in this cell, against one in a cell without edges, by
/// the rate of all slices together.
float pooled_lift(const SliceCounts& cells, const RatePrior& prior, const BlockCounts& counts,
                  BlockId r, BlockId s);

/// What the slices' own edges and rates add to that. Null if that is little, or its table too
/// large.
std::unique_ptr<Ranking> slice_ranking(const SliceCounts& cells, const RatePrior& prior,
                                       const BlockCounts& counts);

}  // namespace sbmkit::blockmodel
