// A tree over the blocks by the score itself, for data that no walk along the edges would see.
#pragma once

#include "blockmodel/tree.hpp"
#include "sbmkit/blockmodel/state.hpp"

namespace sbmkit::blockmodel {

/// Merges the blocks that lose least, until each side has one. The blocks are those of the
/// partition, in the order of their first nodes.
Tree merge_tree(const Network& network, Score score, Partition partition, Random& random,
                Control& control);

}  // namespace sbmkit::blockmodel
