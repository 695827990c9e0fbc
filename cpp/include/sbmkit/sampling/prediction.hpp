// What a partition predicts: edges between given nodes, the likeliest missing ones, whole graphs.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// The posterior probability that a fresh draw joins each pair of distinct nodes, from the
/// first to the second if the network is directed. With `given_reverse`, that of an unobserved arc
/// is given whether its reverse is an edge, where that was observed.
std::vector<double> edge_probabilities(const State& state, const std::vector<Edge>& pairs,
                                       bool given_reverse = false);

/// For pairs of a stack's sites, the rate of an arc over that of an edge without blocks. Each pair
/// has a slice, and each slice the relation that has its directions, or -1.
std::vector<double> rates_in_slices(const State& state, const std::vector<Edge>& pairs,
                                    const std::vector<int>& slices,
                                    const std::vector<int>& relations);

/// Up to `count` absent edges of the highest probability, inside blocks or between blocks that
/// have an edge. It looks at those pairs, and at the edges that outrank them.
std::vector<Edge> likeliest_absent_edges(const State& state, Count count);

/// A uniform draw, by edge swaps, from the simple graphs with the same degrees and the same
/// edges between each two blocks, and with no edge on an unobserved pair.
Graph rewire(const Adjacency& graph, const Partition& partition, Random& random, Control& control,
             const Unobserved* mask = nullptr);

/// The same for a directed network, as arcs from `low` to `high`. Nodes and pairs of blocks keep
/// their numbers of edges that go out, in and both ways.
std::vector<Edge> rewire_arcs(const Adjacency& pairs, const std::vector<Edge>& arcs,
                              const Partition& partition, Random& random, Control& control,
                              const Unobserved* mask = nullptr);

}  // namespace sbmkit::blockmodel
