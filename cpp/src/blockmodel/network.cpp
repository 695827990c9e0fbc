#include "sbmkit/blockmodel/network.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "sbmkit/blockmodel/attribute.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/blockmodel/stack.hpp"

namespace sbmkit::blockmodel {
namespace {

void check_sides(const Adjacency& graph, const std::vector<std::uint8_t>& sides) {
  const auto on = [&](int side) { return std::count(sides.begin(), sides.end(), side); };
  if (static_cast<Node>(sides.size()) != graph.n_nodes() || on(0) == 0 || on(1) == 0 ||
      on(0) + on(1) != graph.n_nodes()) {
    throw std::invalid_argument("each node needs a side, 0 or 1, and each side a node");
  }
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    for (const Node other : graph.row(node)) {
      if (sides[node] == sides[other]) throw std::invalid_argument("an edge lies within a side");
    }
  }
}

}  // namespace

Network::Network(std::vector<Relation> relations, std::vector<std::uint8_t> sides,
                 std::shared_ptr<const Stack> stack) {
  if (relations.empty()) throw std::invalid_argument("a network needs a relation");
  graph = relations.front().pairs;
  if (stack && (stack->n_sites() != graph->n_nodes() || stack->sides != sides)) {
    throw std::invalid_argument("the stack is on other nodes");
  }
  Columns columns;
  for (const Relation& relation : relations) {
    if (relation.pairs->n_nodes() != graph->n_nodes()) {
      throw std::invalid_argument("the relations are on different nodes");
    }
    if (!sides.empty()) check_sides(*relation.pairs, sides);
    for (const auto& column : relation.columns) {
      if (!column || &column->pairs() != relation.pairs) {
        throw std::invalid_argument("a column is of another relation");
      }
      columns.push_back(column);
    }
  }
  parts_ = std::make_shared<const Parts>(
      Parts{std::move(relations), std::move(sides), std::move(columns), std::move(stack)});
  if (!parts_->sides.empty()) sides_ = parts_->sides.data();
}

Network Network::with(Attributes attributes) const {
  for (const auto& attribute : attributes) {
    if (!attribute || attribute->n_nodes() != graph->n_nodes()) {
      throw std::invalid_argument("an attribute is of other nodes");
    }
  }
  auto parts = std::make_shared<Parts>(*parts_);
  parts->attributes = std::move(attributes);
  Network other = *this;
  other.sides_ = bipartite() ? parts->sides.data() : nullptr;
  other.parts_ = std::move(parts);
  return other;
}

std::vector<Count> Network::degree_histogram(int side) const {
  std::vector<Count> times;
  for (Node node = 0; node < graph->n_nodes(); ++node) {
    if (this->side(node) != side) continue;
    const std::size_t degree = graph->degree(node);
    if (degree >= times.size()) times.resize(degree + 1, 0);
    ++times[degree];
  }
  return times;
}

std::vector<ArcEnds> ends_of_arcs(const Adjacency& pairs, const std::vector<Edge>& arcs) {
  if (2 * pairs.n_edges() > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge("a fit takes at most 1,073,741,823 edges");
  }
  std::vector<std::int32_t> twins(pairs.neighbours.size());
  std::vector<std::int32_t> next(pairs.offsets.begin(), pairs.offsets.end());
  for (std::size_t end = 0; end < twins.size(); ++end) twins[end] = next[pairs.neighbours[end]]++;
  std::vector<ArcEnds> ends;
  ends.reserve(arcs.size());
  std::vector<bool> seen(twins.size(), false);
  for (const auto [from, to] : arcs) {
    const Adjacency::Row row =
        from >= 0 && from < pairs.n_nodes() ? pairs.row(from) : Adjacency::Row{};
    const Node* place = std::lower_bound(row.first, row.last, to);
    if (place == row.last || *place != to) {
      throw std::invalid_argument("an arc is not an edge of the graph");
    }
    const auto tail = static_cast<std::int32_t>(place - pairs.neighbours.data());
    ends.push_back({tail, twins[tail]});
    seen[tail] = seen[twins[tail]] = true;
  }
  if (std::find(seen.begin(), seen.end(), false) != seen.end()) {
    throw std::invalid_argument("an edge of the graph has no arc");
  }
  return ends;
}

}  // namespace sbmkit::blockmodel
