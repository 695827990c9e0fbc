#include "blockmodel/diagnostics.hpp"

#include <algorithm>
#include <cmath>

namespace sbmkit::blockmodel {

// Each edge is counted from its end of higher degree, by a look through the other's neighbours.
std::vector<Node> triangles_on_edges(const Adjacency& graph, bool facing_first, Control& control) {
  std::vector<Count> upper_offsets{0};
  const auto above = [&](Node node, Node bound) {
    return graph.row(node).last -
           std::upper_bound(graph.row(node).first, graph.row(node).last, bound);
  };
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    upper_offsets.push_back(upper_offsets.back() + above(node, node));
  }
  std::vector<Node> triangles(graph.n_edges());
  std::vector<Node> marked_by(graph.n_nodes(), -1);
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    control.check();
    for (const Node neighbour : graph.row(node)) marked_by[neighbour] = node;
    for (const Node other : graph.row(node)) {
      if (std::pair(graph.degree(other), other) > std::pair(graph.degree(node), node)) continue;
      const auto [low, high] = std::minmax(node, other);
      const Node bound = facing_first ? low : graph.n_nodes();
      Node shared = 0;
      for (const Node third : graph.row(other)) {
        shared += static_cast<Node>(marked_by[third] == node && third < bound);
      }
      triangles[upper_offsets[low + 1] - above(low, high) - 1] = shared;
    }
  }
  return triangles;
}

}  // namespace sbmkit::blockmodel
