// What a graph has that blocks may not explain.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// The triangles on each edge, in the order of `Graph::edges`. If `facing_first`, a triangle counts
/// only on the edge that faces its first node.
std::vector<Node> triangles_on_edges(const Adjacency& graph, bool facing_first, Control& control);

}  // namespace sbmkit::blockmodel
