// Finding and making the merges of two blocks that the objective likes best.
#pragma once

#include <vector>

#include "sbmkit/collapsed/search.hpp"

namespace sbmkit::collapsed {

struct Merge {
  Block from;
  Block into;
  double gain;
};

/// The change in score from merging two occupied blocks.
double merge_gain(const Partition& partition, const Objective& objective, Block r, Block s);

/// The merges of one occupied block with each of the others, best first.
std::vector<Merge> merges_of(const Partition& partition, const Objective& objective, Block block);

/// Merges while that raises the score and leaves `blocks.least`, and at any cost down to
/// `blocks.most`. Returns whether it merged any. Emptied blocks stay in place.
bool merge_greedily(Partition& partition, const Objective& objective, BlockRange blocks,
                    Control& control);

}  // namespace sbmkit::collapsed
