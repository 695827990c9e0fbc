#include "sbmkit/graph.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "sbmkit/random.hpp"

using namespace sbmkit;

TEST_CASE("a graph holds the distinct pairs in order, whatever its size") {
  Control control;
  Random random(1);
  for (const Node n_nodes : {1, 2, 50, 3'000, 70'000, 5'000'000, 2'000'000'000}) {
    Buffer<Edge> edges;
    std::set<std::pair<Node, Node>> expected;
    Count loops = 0;
    for (int index = 0; index < 2'000; ++index) {
      const auto a = static_cast<Node>(random.below(n_nodes));
      const auto b = static_cast<Node>(random.below(n_nodes));
      edges.insert(edges.end(), {{a, b}, {b, a}});
      loops += a == b ? 2 : 0;
      if (a != b) expected.insert(std::minmax(a, b));
    }
    const Graph graph(n_nodes, edges, control);
    CHECK(std::equal(graph.edges().begin(), graph.edges().end(), expected.begin(), expected.end(),
                     [](Edge edge, auto pair) { return std::pair(edge.low, edge.high) == pair; }));
    CHECK(graph.dropped_loops() == loops);
    CHECK(graph.merged_repeats() == 4'000 - loops - graph.n_edges());
  }
}

TEST_CASE("a graph lists neighbours and counts edges between blocks") {
  Control control;
  const Graph graph(5, {{3, 1}, {0, 1}, {1, 2}, {2, 3}}, control);
  const Adjacency& rows = graph.adjacency(control);
  CHECK(std::vector<Node>(rows.row(1).begin(), rows.row(1).end()) == std::vector<Node>{0, 2, 3});
  CHECK(rows.degree(4) == 0);
  CHECK(rows.connected(3, 2));
  CHECK_FALSE(rows.connected(0, 2));
  CHECK(count_block_edges(graph, {1, 1, 0, 0, 0}, 2, control) == std::vector<Count>{1, 2, 2, 1});
  CHECK_THROWS_AS(count_block_edges(graph, {0, 0, 0, 0, 2}, 2, control), std::invalid_argument);
}

TEST_CASE("a graph refuses nodes that it cannot have") {
  Control control;
  CHECK_THROWS_AS(Graph(2, {{0, 2}}, control), std::invalid_argument);
  CHECK_THROWS_AS(Graph(2, {{-1, 1}}, control), std::invalid_argument);
  CHECK_THROWS_AS(Graph(-1, {}, control), std::invalid_argument);
  CHECK_THROWS_AS(Graph(max_nodes + 1, {}, control), TooLarge);
}
