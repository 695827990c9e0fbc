// Short paths between nodes, which tell of an edge what blocks cannot.
//
// A path weighs one over the degree of each node inside it. No figure for a pair of nodes depends
// on whether the pair is itself joined, so edges and absent pairs can be compared.
#pragma once

#include <vector>

#include "sbmkit/graph.hpp"

namespace sbmkit {

/// For each pair, the number of shared neighbours and then the weight of the paths through them,
/// which is the resource-allocation index. Throws std::invalid_argument for an unknown node.
std::vector<double> paths_of_two(const Adjacency& graph, const std::vector<Edge>& pairs,
                                 Control& control);

/// For each pair, the weight of its paths of three edges. Among nodes of high degree it is
/// estimated from evenly spaced neighbours, which bounds the time that a pair takes.
std::vector<double> paths_of_three(const Adjacency& graph, const std::vector<Edge>& pairs,
                                   Control& control);

/// Up to `count` absent pairs whose paths of `length` edges, 2 or 3, weigh about the most. The time
/// is linear in the edges, whatever the degrees.
std::vector<Edge> closest_absent_pairs(const Adjacency& graph, int length, Count count,
                                       Control& control);

}  // namespace sbmkit
