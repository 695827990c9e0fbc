// The distribution of partitions given a graph and a model: all that its chains share.
#pragma once

#include <cstdint>

#include "sbmkit/canonical/log_terms.hpp"
#include "sbmkit/canonical/symmetry.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/model.hpp"

namespace sbmkit::canonical {

/// The adjacency matrix, with one bit an entry.
struct BitMatrix {
  int words = 0;  // in a row; even, and 0 for a graph too large or sparse to be worth it
  Buffer<std::uint64_t> bits;

  const std::uint64_t* row(Node node) const {
    return &bits[static_cast<std::size_t>(node) * words];
  }
  bool connected(Node a, Node b) const { return ((row(a)[b / 64] >> (b % 64)) & 1U) != 0; }
};

/// Refers to the graph and the model, which must outlive it.
struct Posterior {
  /// Throws std::invalid_argument if the two differ in their number of nodes.
  Posterior(const Graph& graph, const Model& model, Prior prior, Control& control);

  Node n_nodes() const { return model.n_nodes(); }
  int n_blocks() const { return model.n_blocks(); }
  bool connected(Node a, Node b) const {
    return matrix.words > 0 ? matrix.connected(a, b) : adjacency.connected(a, b);
  }

  const Graph& graph;
  const Model& model;
  Prior prior;
  const Adjacency& adjacency;
  BitMatrix matrix;
  LogTerms terms;
  Symmetry symmetry;
};

}  // namespace sbmkit::canonical
