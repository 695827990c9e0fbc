#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "blockmodel/attributes/numbers.hpp"
#include "blockmodel/attributes/words.hpp"
#include "moves/cut.hpp"
#include "moves/merges.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "scores.hpp"
#include "search/merge_tree.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;
using attributes::NumberFamily;
using attributes::WordFamily;

// Node i is in block i % 3, which shows in its edges, its words and its scores.
struct Described {
  static constexpr int n_columns = 5;

  Described(Node n_nodes, int n_words) : graph(ring(n_nodes)) {
    Random random(1);
    for (Node node = 0; node < n_nodes; ++node) {
      planted.push_back(node % 3);
      for (std::int32_t word = 0; word < n_words && node != 4; ++word) {
        if (random.uniform() < (word % 3 == node % 3 ? 0.7 : 0.1)) words.push_back(word);
      }
      starts.push_back(static_cast<Count>(words.size()));
      for (int column = 0; column < n_columns; ++column) {
        const double score = 2 * random.uniform() - 1.5 + (column == node % 3 ? 1.5 : 0);
        const bool is_missing = random.uniform() < 0.1;
        scores.push_back(is_missing ? std::numeric_limits<float>::quiet_NaN()
                                    : static_cast<float>(score));
      }
    }
  }
  Graph ring(Node n_nodes) {
    Buffer<Edge> pairs;
    for (Node node = 0; node + 3 < n_nodes; ++node) pairs.push_back({node, node + 3});
    return {n_nodes, std::move(pairs), control};
  }
  Network network() {
    return Network(graph.adjacency(control))
        .with({word_attribute(starts, words, 0.7),
               number_attribute(scores.data(), graph.n_nodes(), n_columns, 0.9)});
  }

  Control control;
  Graph graph;
  Partition planted;
  std::vector<Count> starts{0};
  std::vector<std::int32_t> words;
  std::vector<float> scores;
};

template <class Family>
typename Family::Sums sums_of_first_block(const Family& family) {
  auto sums = family.no_nodes();
  for (Node node = 0; node < family.n_nodes(); node += 3) family.add(sums, node, 1);
  return sums;
}

double sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

TEST_CASE("a block's words have the probability of draws from an urn") {
  const Described data(60, 12);
  const WordFamily family(data.starts, data.words, 1);
  constexpr double concentration = 7;
  std::map<std::int32_t, double> drawn;
  double in_all = 0;
  double expected = 0;
  for (Node node = 0; node < 60; node += 3) {
    for (const std::int32_t word : family.words_of(node)) {
      const double share =
          static_cast<double>(std::count(data.words.begin(), data.words.end(), word)) /
          static_cast<double>(data.words.size());
      expected +=
          std::log((concentration * share + drawn[word]++) / (concentration + in_all++) / share);
    }
  }
  CHECK(family.value(sums_of_first_block(family), {1 / concentration}) ==
        doctest::Approx(expected).epsilon(1e-9));
}

TEST_CASE("a block's scores have their density with its mean integrated out") {
  const Described data(30, 3);
  const NumberFamily family(data.scores.data(), 30, Described::n_columns, 1);
  constexpr double ratio = 0.4;
  constexpr double variance = 0.8;
  constexpr double step = 0.01;
  double expected = 0;
  for (int column = 0; column < Described::n_columns; ++column) {
    double total = 0;
    for (int at = -800; at <= 800; ++at) {
      const double mean = at * step * std::sqrt(ratio * variance);
      double logs = -at * step * at * step / 2;
      for (Node node = 0; node < 30; node += 3) {
        const double score = data.scores[node * Described::n_columns + column];
        if (!std::isnan(score)) logs += (2 * score - mean) * mean / (2 * variance);
      }
      total += std::exp(logs) * step / std::sqrt(8 * std::atan(1.0));
    }
    expected += std::log(total);
  }
  const NumberFamily::Prior prior{
      std::vector(family.stride(), ratio), std::vector(family.stride(), 1 / variance), {}};
  CHECK(family.value(sums_of_first_block(family), prior) ==
        doctest::Approx(expected).epsilon(1e-9));
}

TEST_CASE("predicted gains of moves, splits and merges of attributes equal recomputed ones") {
  Described data(90, 30);
  State state(data.network(), bayesian, data.control);
  const auto check = [&](double predicted) {
    CHECK(std::abs(predicted - state.value()) < 1e-6);
    state.recount(state.counts().partition(), state.counts().n_blocks());
    CHECK(std::abs(predicted - state.value()) < 1e-6);
  };
  state.assign(data.planted);
  REQUIRE(state.rankings().size() == 2);
  check(state.score());
  Random random(2);
  Neighbourhood neighbours;
  for (Node node = 3; node < 12; ++node) {
    const std::array<BlockId, 2> blocks{state.counts().partition()[node], random.below(3)};
    std::array<double, 2> weights{};
    state.counts().gather(node, neighbours);
    state.weigh(node, neighbours, blocks.data(), 2, weights.data());
    const double predicted = state.value() + weights[1] - weights[0];
    state.move(node, blocks[1], neighbours);
    check(predicted);
  }

  const Partition apart = state.counts().partition();
  Division division;
  describe_merge(state.counts(), 0, 2, division);
  const double gain = state.separation(division);
  const double merged = state.value() - gain;
  state.merge({0, 1, 0});
  check(merged);

  const std::vector<Node> members = state.counts().members()[0];
  std::vector<Node> places(90);
  Halves halves;
  for (const Node node : members) {
    places[node] = static_cast<Node>(halves.size());
    halves.push_back(apart[node] == 2 ? 1 : 0);
  }
  std::vector<BlockId> scratch(2);
  const BlockGraph graph(state, {{0, 0}, members, places}, scratch);
  Cut cut(graph, halves, false);
  CHECK(state.separation(cut.division(0)) == doctest::Approx(gain).epsilon(1e-9));
}

TEST_CASE("the table of words ranks the blocks as their exact weights do") {
  Described data(90, 30);
  const Network network = data.network();
  const BlockCounts counts(network, data.planted, 3, data.control);
  const auto term = network.attributes().front()->term();
  term->recount(counts, data.control);
  term->learn(counts);
  const auto ranking = term->ranking(counts);
  const Neighbourhood none;
  const std::array<BlockId, 3> blocks{0, 1, 2};
  double worst = 0;
  for (Node node = 0; node < 90; ++node) {
    std::array<Ranked, 3> ranked{{{0, 0}, {1, 0}, {2, 0}}};
    std::array<double, 3> weights{};
    ranking->add_node(counts, node, none, ranked.data(), ranked.data() + 3);
    term->weigh({counts, none, node, node % 3, blocks.data(), 3}, weights.data());
    for (const BlockId block : blocks)
      worst = std::max(worst, std::abs(ranked[block].score - weights[block]));
  }
  CHECK(worst > 0);
  CHECK(worst < 0.2);
}

TEST_CASE("marginals that are certain give an attribute the gain of their partition") {
  Described data(90, 30);
  for (float& score : data.scores) score = std::isnan(score) ? 0 : score;
  const Network network = data.network();
  const BlockCounts counts(network, data.planted, 3, data.control);
  std::vector<float> table(270, 0);
  for (Node node = 0; node < 90; ++node) table[3 * node + node % 3] = 1;
  for (const auto& attribute : network.attributes()) {
    const auto term = attribute->term();
    term->recount(counts, data.control);
    CHECK(term->learn(counts) > 10);
    CHECK(sum(attribute->factors()->learn({table.data(), 3, 3})) ==
          doctest::Approx(term->learn(counts)).epsilon(1e-6));
  }
}

TEST_CASE("the field of numbers is the derivative of their evidence") {
  Described data(90, 3);
  for (float& score : data.scores) score = std::isnan(score) ? 0 : score;
  const Network network = data.network();
  const auto factors = network.attributes().back()->factors();
  std::vector<float> table;
  for (Node node = 0; node < 90; ++node) {
    for (int block = 0; block < 3; ++block) table.push_back(block == node % 3 ? 0.7F : 0.15F);
  }
  const Marginals marginals{table.data(), 3, 3};
  const double before = sum(factors->learn(marginals));
  std::vector<float> fields(table.size(), 0);
  factors->add_fields(marginals, fields.data());
  constexpr float step = 1.0F / 1024;
  table[0] -= step;
  table[1] += step;
  CHECK((sum(factors->learn(marginals)) - before) / step ==
        doctest::Approx(fields[1] - fields[0]).epsilon(0.005));
}

TEST_CASE("a chain with attributes puts nodes together as often as enumeration says") {
  Described data(6, 12);
  const Network network = data.network();
  State state(network, learnt, data.control);
  using Pairs = std::array<double, 36>;
  const auto count = [](const Partition& partition, double weight, Pairs& pairs) {
    for (int pair = 0; pair < 36; ++pair)
      pairs[pair] += partition[pair / 6] == partition[pair % 6] ? weight : 0;
  };
  Pairs exact{};
  for (const Partition& partition : all_partitions(6))
    count(partition, std::exp(score_of(state, partition)), exact);
  Pairs seen{};
  const Sampled sampled = sample(network, learnt, data.planted, data.planted,
                                 {{1, 6}, false, 0, 4000, 1, {}}, data.control);
  for (const Partition& drawn : sampled.samples) count(drawn, 1, seen);
  for (int pair = 0; pair < 36; ++pair)
    CHECK(std::abs(seen[pair] / seen[0] - exact[pair] / exact[0]) < 0.04);
}

TEST_CASE("a tree by merges joins the pieces of each block first") {
  Described data(180, 30);
  Partition pieces;
  for (Node node = 0; node < 180; ++node) pieces.push_back(node % 30);
  Random random(1);
  Partition groups = merge_tree(data.network(), learnt, pieces, random, data.control).cut(3);
  renumber(groups);
  CHECK(groups == Partition(data.planted.begin(), data.planted.begin() + 30));
}

TEST_CASE("attributes that do not fit the nodes are refused") {
  Described data(9, 6);
  CHECK_THROWS_AS(word_attribute({0, 2}, {1, 0}, 1), std::invalid_argument);
  CHECK_THROWS_AS(word_attribute({0, 3}, {0, 1}, 1), std::invalid_argument);
  CHECK_THROWS_AS(data.network().with({word_attribute({0, 1}, {0}, 1)}), std::invalid_argument);
}
