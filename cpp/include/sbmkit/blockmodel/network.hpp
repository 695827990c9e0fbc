// What a fit sees: the simple graph of the joined pairs, with sides on its nodes and with
// directions and weights as covariates of its edges.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "sbmkit/graph.hpp"
#include "sbmkit/support/simd.hpp"

namespace sbmkit::blockmodel {

/// The covariates of an edge as seen from one end, or their sums, or a coefficient for each.
template <class Number>
struct Covariates {
  /// An edge that is neither `only_out` nor `only_in` goes both ways, as all undirected ones do.
  enum Entry { edges, only_out, only_in, score_out = 4, square_out, score_in, square_in, count };

  std::array<Number, count> of{};

  SBMKIT_INLINE Number arcs_out() const { return of[edges] - of[only_in]; }
  SBMKIT_INLINE Number two_way() const { return arcs_out() - of[only_out]; }
  /// As seen from the other end.
  SBMKIT_INLINE Covariates reversed() const {
    return {{of[edges], of[only_in], of[only_out], 0, of[score_in], of[square_in], of[score_out],
             of[square_out]}};
  }
  template <class Other>
  SBMKIT_INLINE Covariates& add(const Covariates<Other>& other, Number times = 1) {
    for (int at = 0; at < count; ++at) of[at] += times * static_cast<Number>(other.of[at]);
    return *this;
  }
  SBMKIT_INLINE Number dot(const Covariates& other) const {
    std::array<Number, 4> halves{};
    for (int at = 0; at < 4; ++at)
      halves[at] = of[at] * other.of[at] + of[at + 4] * other.of[at + 4];
    return (halves[0] + halves[2]) + (halves[1] + halves[3]);
  }
};

using Values = Covariates<float>;
using Sums = Covariates<double>;

/// A weight, on a scale where the weights have mean 0 and variance 1. A weight that is tied with
/// others stands for an interval, so its mean square is more than the square of its mean.
struct WeightScore {
  float mean;
  float square;
};

/// A contrast of an edge's covariates, along which blocks may differ.
struct Signal {
  Values coefficients;
  float parity;  ///< 1 if both ends of an edge see the same, and -1 if they see opposites
};

struct Kinds {
  Kinds() = default;
  /// `arcs` go from `low` to `high` if `directed`, and join the same pairs as the graph. There is a
  /// score for each or for none, and a side for each node or for none.
  /// Throws std::invalid_argument otherwise.
  Kinds(const Adjacency& graph, const std::vector<Edge>& arcs, bool directed,
        const std::vector<WeightScore>& scores, std::vector<std::uint8_t> sides);

  std::vector<Signal> signals() const;

  bool directed = false;
  bool weighted = false;
  /// The log probability of the weights if their scores are independent and standard normal.
  double log_probability_of_weights = 0;
  std::vector<std::uint8_t> sides;
  /// In the order of `Adjacency::neighbours`; empty without directions and weights.
  std::vector<Values> values;
};

/// A view: the graph and the kinds must outlive it.
struct Network {
  Network(const Adjacency& graph, const Kinds* kinds = nullptr) : graph(&graph), kinds(kinds) {}

  bool bipartite() const { return kinds != nullptr && !kinds->sides.empty(); }
  bool has_covariates() const { return kinds != nullptr && !kinds->values.empty(); }
  int n_sides() const { return bipartite() ? 2 : 1; }
  int side(Node node) const { return bipartite() ? kinds->sides[node] : 0; }
  Node n_nodes(int side) const {
    if (!bipartite()) return graph->n_nodes();
    return static_cast<Node>(std::count(kinds->sides.begin(), kinds->sides.end(), side));
  }
  /// How many nodes of a side have each degree, up to the highest.
  std::vector<Count> degree_histogram(int side) const;

  const Adjacency* graph;
  const Kinds* kinds;
};

}  // namespace sbmkit::blockmodel
