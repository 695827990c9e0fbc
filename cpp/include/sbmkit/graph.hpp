// A simple undirected graph on the nodes 0..n-1.
#pragma once

#include <memory>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/support/memory.hpp"
#include "sbmkit/support/types.hpp"

namespace sbmkit {

struct Edge {
  Node low;
  Node high;
};

/// Each node's neighbours in increasing order, as compressed sparse rows.
struct Adjacency {
  struct Row {
    const Node* first;
    const Node* last;
    const Node* begin() const { return first; }
    const Node* end() const { return last; }
  };

  Buffer<Count> offsets;
  Buffer<Node> neighbours;

  Node n_nodes() const { return static_cast<Node>(offsets.size() - 1); }
  Count n_edges() const { return offsets.back() / 2; }
  Node degree(Node node) const { return static_cast<Node>(offsets[node + 1] - offsets[node]); }
  Row row(Node node) const {
    return {neighbours.data() + offsets[node], neighbours.data() + offsets[node + 1]};
  }
  bool connected(Node a, Node b) const;

  /// For a pass over scattered nodes: starts to load the rows of those a little after `nodes[at]`.
  void prefetch_rows(const std::vector<Node>& nodes, std::size_t at) const {
    // The first call catches up, since a short list is otherwise over before any row arrives.
    for (std::size_t next = at == 0 ? 0 : at + 16; next <= at + 16 && next < nodes.size(); ++next) {
      __builtin_prefetch(&offsets[nodes[next]]);
    }
    for (std::size_t next = at == 0 ? 0 : at + 8; next <= at + 8 && next < nodes.size(); ++next) {
      __builtin_prefetch(row(nodes[next]).first);
      __builtin_prefetch(row(nodes[next]).last);
    }
  }
};

/// Immutable, and safe to share between threads.
class Graph {
 public:
  /// Takes edges in any order and direction; merges repeats and drops loops.
  /// Throws std::invalid_argument for an end outside 0..n_nodes-1.
  Graph(Count n_nodes, Buffer<Edge> edges, Control& control);
  /// Takes edges that are already as `edges()` describes, without checking.
  static Graph from_sorted(Node n_nodes, Buffer<Edge> edges);

  /// With the nodes and edges of a graph that has these nodes first. Throws std::invalid_argument
  /// if that joins two of them. It copies whole rows, which is quicker than building them.
  Graph extended(const Graph& more, Control& control) const;

  Node n_nodes() const { return n_nodes_; }
  Count n_edges() const { return static_cast<Count>(edges_.size()); }
  /// Distinct, with low < high, in lexicographic order.
  const Buffer<Edge>& edges() const { return edges_; }
  Count dropped_loops() const { return dropped_loops_; }
  Count merged_repeats() const { return merged_repeats_; }

  /// Built on first use and kept.
  const Adjacency& adjacency(Control& control) const;

 private:
  Graph() = default;

  Node n_nodes_ = 0;
  Buffer<Edge> edges_;
  Count dropped_loops_ = 0;
  Count merged_repeats_ = 0;
  mutable std::shared_ptr<const Adjacency> adjacency_;
};

/// Throws std::invalid_argument unless there is one label below n_blocks for each node.
void check_labels(const Labels& labels, Count n_nodes, Count n_blocks);

/// Edges between each two blocks, as a symmetric row-major matrix. Inner edges count once.
std::vector<Count> count_block_edges(const Graph& graph, const Labels& labels, int n_blocks,
                                     Control& control);

}  // namespace sbmkit
