// What a fit sees: sets of nodes, and relations between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "sbmkit/graph.hpp"

namespace sbmkit::blockmodel {

class Attribute;
class Column;
class Stack;
class Unobserved;
using Columns = std::vector<std::shared_ptr<const Column>>;
using Attributes = std::vector<std::shared_ptr<const Attribute>>;

/// The pairs that are joined, and what else is known of each edge. The pairs must outlive it.
struct Relation {
  const Adjacency* pairs;
  Columns columns{};
  /// Null if all pairs were observed.
  std::shared_ptr<const Unobserved> unobserved{};
};

/// Cheap to copy. The first relation's pairs have the tuned counts of `BlockCounts`, and guide the
/// search. Every other part of the data is a term that counts for itself.
class Network {
 public:
  /// A plain graph: one set of nodes, and one relation without columns.
  Network(const Adjacency& graph) : Network({{&graph}}, {}) {}
  /// `sides` has each node's set, 0 or 1, or is empty if there is one set. With two, every edge
  /// must join them. Throws std::invalid_argument otherwise.
  /// With a stack, that has the edges that a fit explains, and the nodes are its sites. The first
  /// relation must then have the pairs that any slice joins. The others only bring their columns.
  Network(std::vector<Relation> relations, std::vector<std::uint8_t> sides,
          std::shared_ptr<const Stack> stack = nullptr);

  /// The same network, with these attributes of its nodes.
  Network with(Attributes attributes) const;

  const Attributes& attributes() const { return parts_->attributes; }
  const std::vector<Relation>& relations() const { return parts_->relations; }
  /// Of all relations.
  const Columns& columns() const { return parts_->columns; }

  /// Of the first relation; null if all its pairs were observed.
  const Unobserved* unobserved() const { return relations().front().unobserved.get(); }

  /// Null unless there are layers or snapshots.
  const Stack* stack() const { return parts_->stack.get(); }

  bool bipartite() const { return sides_ != nullptr; }
  int n_sides() const { return bipartite() ? 2 : 1; }
  int side(Node node) const { return bipartite() ? sides_[node] : 0; }
  Node n_nodes(int side) const {
    if (!bipartite()) return graph->n_nodes();
    return static_cast<Node>(std::count(sides_, sides_ + graph->n_nodes(), side));
  }
  /// How many nodes of a side have each degree, up to the highest.
  std::vector<Count> degree_histogram(int side) const;

  /// The pairs of the first relation.
  const Adjacency* graph = nullptr;

 private:
  struct Parts {
    std::vector<Relation> relations;
    std::vector<std::uint8_t> sides;
    Columns columns;
    std::shared_ptr<const Stack> stack;
    Attributes attributes{};
  };

  std::shared_ptr<const Parts> parts_;
  const std::uint8_t* sides_ = nullptr;
};

/// For each arc from `low` to `high`, the place of `high` among the neighbours of `low`, and that
/// of `low` among those of `high`. Throws std::invalid_argument unless the pairs are the arcs'.
struct ArcEnds {
  std::int32_t tail;
  std::int32_t head;
};
std::vector<ArcEnds> ends_of_arcs(const Adjacency& pairs, const std::vector<Edge>& arcs);

}  // namespace sbmkit::blockmodel
