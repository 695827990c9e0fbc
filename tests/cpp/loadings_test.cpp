#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <stdexcept>
#include <vector>

#include "moves/merges.hpp"
#include "moves/splits.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/metrics.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "scores.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;

constexpr int dimensions = 3;

Graph complete_graph(Node n_nodes, Control& control) {
  Buffer<Edge> pairs;
  for (Node low = 0; low < n_nodes; ++low) {
    for (Node high = low + 1; high < n_nodes; ++high) pairs.push_back({low, high});
  }
  return {n_nodes, std::move(pairs), control};
}

// Node i lies along the axis i % 3, on either side of the origin.
struct Variables {
  Variables(Node n_nodes, double length) : graph(complete_graph(n_nodes, control)) {
    Random random(1);
    for (Node node = 0; node < n_nodes; ++node) {
      planted.push_back(node % dimensions);
      lengths.push_back(length * (0.5 + random.uniform()) * (node % 4 == 0 ? -1 : 1));
      for (int axis = 0; axis < dimensions; ++axis) {
        points.push_back(3 * random.uniform() - 1.5 + (axis == planted.back() ? lengths[node] : 0));
      }
    }
  }
  Network network() {
    const Adjacency& pairs = graph.adjacency(control);
    return {{{&pairs, {loading_column(pairs, points, lengths)}}}, {}};
  }

  Control control;
  Graph graph;
  Partition planted;
  std::vector<double> points;
  std::vector<double> lengths;
};

// Integrates over one coordinate of a block's direction, by the trapezoid rule.
double log_density(const Variables& variables, BlockId block, int axis) {
  const auto normal = [](double x) { return std::exp(-x * x / 2) / std::sqrt(8 * std::atan(1.0)); };
  constexpr double step = 0.01;
  double total = 0;
  for (int at = -800; at <= 800; ++at) {
    double product = normal(at * step) * step;
    for (std::size_t node = 0; node < variables.lengths.size(); ++node) {
      if (variables.planted[node] != block) continue;
      const double mean = variables.lengths[node] * at * step / std::sqrt(dimensions);
      product *= normal(variables.points[node * dimensions + axis] - mean);
    }
    total += product;
  }
  return std::log(total);
}

}  // namespace

TEST_CASE("the loadings' term is their density with each block's direction integrated out") {
  Variables variables(9, 3);
  const Network network = variables.network();
  const BlockCounts counts(network, variables.planted, dimensions, variables.control);
  const auto term = network.columns().front()->term(true);
  term->recount(counts, variables.control);
  double expected = 0;
  for (BlockId block = 0; block < dimensions; ++block) {
    for (int axis = 0; axis < dimensions; ++axis) expected += log_density(variables, block, axis);
  }
  CHECK(term->value(counts) == doctest::Approx(expected).epsilon(1e-9));
}

TEST_CASE("predicted gains of moves, merges and splits of loadings equal recomputed ones") {
  Variables variables(60, 5);
  State state(variables.network(), Score{Score::Kind::bayesian}, variables.control);
  const auto check = [&](double predicted) {
    CHECK(std::abs(predicted - state.value()) < 1e-6);
    state.recount(state.counts().partition(), state.counts().n_blocks());
    CHECK(std::abs(predicted - state.value()) < 1e-6);
  };
  state.assign(variables.planted);
  Random random(2);
  Neighbourhood neighbours;
  for (int step = 0; step < 8; ++step) {
    const Node node = random.below(60);
    const std::array<BlockId, 2> blocks{state.counts().partition()[node], random.below(3)};
    std::array<double, 2> weights{};
    state.counts().gather(node, neighbours);
    state.weigh(node, neighbours, blocks.data(), 2, weights.data());
    const double predicted = state.value() + weights[1] - weights[0];
    state.move(node, blocks[1], neighbours);
    check(predicted);
  }

  Division division;
  describe_merge(state.counts(), 0, 2, division);
  const double merged = state.value() - state.separation(division);
  state.merge({0, 1, 0});
  check(merged);

  const Split split = find_splits(state, 0, 4, random).front();
  CHECK(split.gain > 0);
  Partition divided = state.counts().partition();
  for (const Node node : split.leaving) divided[node] = 2;
  state.assign(divided);
  check(merged + split.gain);
}

TEST_CASE("a chain on loadings has the enumerated number of blocks") {
  constexpr Node n_nodes = 6;
  Variables variables(n_nodes, 2);
  const Network network = variables.network();
  State state(network, learnt, variables.control);
  std::map<BlockId, double> weights;
  double total = 0;
  for (int code = 0; code < 720; ++code) {
    // Node i has one of the first i + 1 names, and each partition counts under one naming.
    Partition partition;
    for (int node = 0, rest = code; node < n_nodes; rest /= ++node) {
      partition.push_back(rest % (node + 1));
    }
    Partition in_order = partition;
    const BlockId n_blocks = renumber(in_order);
    if (in_order != partition) continue;
    state.assign(partition);
    weights[n_blocks] += std::exp(state.score());
    total += std::exp(state.score());
  }
  const Sampled sampled = sample(network, learnt, variables.planted, variables.planted,
                                 {{1, n_nodes}, false, 8000, 1, 1, {}}, variables.control);
  CHECK(sampled.occupied.size() > 3);
  for (const auto& [n_blocks, chance] : sampled.occupied) {
    CHECK(std::abs(chance - weights[n_blocks] / total) < 0.04);
  }
}

TEST_CASE("loadings of the wrong shape, or that are not finite, are refused") {
  Variables variables(4, 1);
  variables.points.back() = std::nan("");
  CHECK_THROWS_AS(variables.network(), std::invalid_argument);
  variables.points.pop_back();
  CHECK_THROWS_AS(variables.network(), std::invalid_argument);
}
