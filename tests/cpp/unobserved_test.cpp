#include "sbmkit/blockmodel/unobserved.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "blockmodel/terms.hpp"
#include "moves/merges.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "sbmkit/sampling/prediction.hpp"
#include "scores.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;

using OfPair = std::function<double(Node, Node)>;

// Each pair is unobserved with one chance, and otherwise an edge with another.
struct Survey {
  Survey(Node n_nodes, const OfPair& joined, const OfPair& missed, std::vector<Node> silent,
         std::uint64_t seed, std::vector<std::uint8_t> sides = {})
      : graph(Graph::from_sorted(n_nodes, {})), sides(std::move(sides)) {
    Random random(seed);
    Buffer<Edge> edges;
    std::vector<Edge> listed;
    const auto is_silent = [&](Node node) {
      return std::count(silent.begin(), silent.end(), node);
    };
    for (Node a = 0; a < n_nodes; ++a) {
      for (Node b = a + 1; b < n_nodes; ++b) {
        if (is_silent(a) * is_silent(b) > 0) continue;
        if (!this->sides.empty() && this->sides[a] == this->sides[b]) continue;
        if (random.uniform() < missed(a, b)) {
          listed.push_back({a, b});
          continue;
        }
        observed.push_back({a, b});
        if (random.uniform() < joined(a, b)) edges.push_back({a, b});
      }
    }
    graph = Graph(n_nodes, std::move(edges), control);
    mask = std::make_shared<const Unobserved>(graph.adjacency(control), this->sides, silent, listed,
                                              nullptr, control);
  }
  Network network() { return {{{&graph.adjacency(control), {}, mask}}, sides}; }

  Control control;
  Graph graph;
  std::vector<std::uint8_t> sides;
  std::vector<Edge> observed;
  std::shared_ptr<const Unobserved> mask;
};

OfPair always(double chance) {
  return [chance](Node, Node) { return chance; };
}

// Node i is in block i % 4. Nonrespondents, a rectangle and pairs at random are the bits of
// `kinds`.
Survey four_blocks(double inside, double between, unsigned kinds) {
  constexpr Node n_nodes = 160;
  std::vector<Node> silent;
  for (Node node = 0; node < n_nodes && (kinds & 1U) != 0; node += node % 4 == 0 ? 1 : 3)
    silent.push_back(node);
  const auto missed = [=](Node a, Node b) {
    if ((kinds & 2U) != 0 && a < 40 && b >= 110) return 1.0;
    return (kinds & 4U) != 0 && a >= 40 && b < 110 ? 0.4 : 0.0;
  };
  const auto joined = [=](Node a, Node b) { return a % 4 == b % 4 ? inside : between; };
  return {n_nodes, joined, missed, silent, kinds};
}

// The last of the four blocks is in two halves.
Partition with_twins() {
  Partition blocks(160);
  for (Node node = 0; node < 160; ++node) blocks[node] = node % 8 == 7 ? 4 : node % 4;
  return blocks;
}

// The degrees, and then the edges of each two blocks.
template <class Edges>
std::vector<int> totals_of(const Edges& edges, const Partition& blocks) {
  std::vector<int> totals(blocks.size() + 3, 0);
  for (const auto [a, b] : edges) {
    ++totals[a];
    ++totals[b];
    ++totals[blocks.size() + blocks[a] + blocks[b]];
  }
  return totals;
}

// The graphs on the observed pairs that have the survey's totals, for two blocks or one.
int count_graphs(const Survey& survey, const Partition& blocks) {
  const std::vector<int> wanted = totals_of(survey.graph.edges(), blocks);
  int count = 0;
  for (unsigned bits = 0; bits < 1U << survey.observed.size(); ++bits) {
    if (__builtin_popcount(bits) != survey.graph.n_edges()) continue;
    std::vector<Edge> edges;
    for (std::size_t at = 0; at < survey.observed.size(); ++at) {
      if ((bits >> at & 1U) != 0) edges.push_back(survey.observed[at]);
    }
    count += static_cast<int>(totals_of(edges, blocks) == wanted);
  }
  return count;
}

// The merge of two blocks, as the split that undoes it.
struct Undoing {
  Undoing(const BlockCounts& counts, BlockId first, BlockId second) : merged(counts.partition()) {
    describe_merge(counts, first, second, division);
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      if (merged[node] != first && merged[node] != second) continue;
      nodes.push_back(node);
      parts.push_back(merged[node] == second ? 1 : 0);
      merged[node] = first;
    }
    division.second_block = first;
    division.nodes = &nodes;
    division.parts = &parts;
  }

  Partition merged;
  std::vector<Node> nodes;
  Halves parts;
  Division division;
};

}  // namespace

TEST_CASE("a mask keeps nonrespondents and rectangles as cohorts, and knows every pair") {
  for (unsigned kinds = 1; kinds < 8; ++kinds) {
    const Survey survey = four_blocks(0.2, 0.05, kinds);
    CHECK(survey.mask->has_listed() == ((kinds & 4U) != 0));
    Count observed = 0;
    for (Node a = 0; a < 160; ++a) {
      for (Node b = 0; b < 160; ++b) observed += a != b && !survey.mask->contains(a, b) ? 1 : 0;
    }
    CHECK(observed == 2 * static_cast<Count>(survey.observed.size()));
    CHECK(std::none_of(survey.observed.begin(), survey.observed.end(),
                       [&](Edge pair) { return survey.mask->contains(pair.low, pair.high); }));
  }
}

TEST_CASE("a mask refuses unknown nodes, and edges that nobody saw") {
  Control control;
  const Graph graph(3, {{0, 1}}, control);
  const auto make = [&](const std::vector<Node>& silent, const std::vector<Edge>& pairs) {
    return Unobserved(graph.adjacency(control), {}, silent, pairs, nullptr, control);
  };
  CHECK_THROWS_AS(make({3}, {}), std::invalid_argument);
  CHECK_THROWS_AS(make({}, {{-1, 2}}), std::invalid_argument);
  CHECK_THROWS_AS(make({0, 1}, {}), std::invalid_argument);
  CHECK_THROWS_AS(make({}, {{1, 0}}), std::invalid_argument);
}

TEST_CASE("the chance that a pairing is simple and observed is near that of exact counts") {
  double errors = 0;
  int cases = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const bool silent = seed % 2 == 0;
    Survey survey(7, always(0.5), always(silent ? 0.1 : 0.3),
                  silent ? std::vector<Node>{0, 1, 5} : std::vector<Node>{}, seed);
    for (const Partition& blocks : {Partition(7, 0), Partition{0, 0, 0, 0, 1, 1, 1}}) {
      const BlockCounts counts(survey.network(), blocks, blocks.back() + 1, survey.control);
      // All pairings, over those that give one of the graphs.
      double exact = -std::log(count_graphs(survey, blocks));
      for (Node node = 0; node < 7; ++node) exact -= std::lgamma(counts.graph().degree(node) + 1);
      for (BlockId r = 0; r < counts.n_blocks(); ++r) {
        exact += std::lgamma(counts.group(r).degree_sum + 1) - counts.edges(r, r) * std::log(2);
        for (BlockId s = 0; s <= r; ++s) exact -= std::lgamma(counts.edges(r, s) + 1);
      }
      const double error = observed_pairs_condition(*survey.mask, {})->learn(counts) - exact;
      CHECK(std::abs(error) < 2);
      errors += std::abs(error);
      ++cases;
    }
  }
  CHECK(errors / cases < 0.3);
}

TEST_CASE("one unobserved pair hardly changes what blocks gain") {
  for (const auto& [inside, between] : {std::pair(0.15, 0.02), {0.8, 0.4}, {0.98, 0.05}}) {
    Survey survey = four_blocks(inside, between, 0);
    const Adjacency& graph = survey.graph.adjacency(survey.control);
    Node stranger = 1;
    while (graph.connected(0, stranger)) ++stranger;
    survey.mask = std::make_shared<const Unobserved>(graph, survey.sides, std::vector<Node>{},
                                                     std::vector<Edge>{{0, stranger}}, nullptr,
                                                     survey.control);
    for (const Score& score : {learnt, bayesian}) {
      State plain(graph, score, survey.control);
      State masked(survey.network(), score, survey.control);
      CHECK(std::abs(masked.score() - plain.score()) < 1.5);
      CHECK(std::abs(score_of(masked, with_twins()) - score_of(plain, with_twins())) < 2.5);
    }
  }
}

TEST_CASE("with unobserved pairs, each predicted gain of a move equals the recomputed change") {
  for (unsigned kinds = 1; kinds < 8; ++kinds) {
    Survey survey = four_blocks(kinds % 3 == 0 ? 0.9 : 0.3, 0.05, kinds);
    for (const Score& score : {learnt, bayesian}) {
      State state(survey.network(), score, survey.control);
      state.assign(with_twins());
      CHECK(state.score() == doctest::Approx(state.value()).epsilon(1e-6));
      Random random(2);
      Neighbourhood neighbours;
      for (int step = 0; step < 12; ++step) {
        const Node node = random.below(160);
        const std::array<BlockId, 2> blocks{state.counts().partition()[node], random.below(5)};
        std::array<double, 2> weights{};
        state.counts().gather(node, neighbours);
        state.weigh(node, neighbours, blocks.data(), 2, weights.data());
        const double predicted = state.value() + weights[1] - weights[0];
        state.move(node, blocks[1], neighbours);
        CHECK(std::abs(predicted - state.value()) < 1e-6);
        state.recount(state.counts().partition(), 5);
        CHECK(std::abs(predicted - state.value()) < 1e-6);
      }
    }
  }
}

TEST_CASE("with unobserved pairs, predicted gains are near the change in the score") {
  for (unsigned kinds = 1; kinds < 8; ++kinds) {
    for (const auto& [inside, between] : {std::pair(0.3, 0.03), {0.8, 0.4}, {1.0, 0.05}}) {
      Survey survey = four_blocks(inside, between, kinds);
      for (const Score& score : {learnt, bayesian}) {
        const bool exact = !score.degree_corrected();
        State state(survey.network(), score, survey.control);
        for (const BlockId first : {3, 1}) {
          const double apart = score_of(state, with_twins());
          Division merge;
          describe_merge(state.counts(), first, 4, merge);
          const double of_merge = state.separation(merge) + state.refinement(merge);
          const Undoing split(state.counts(), first, 4);
          const double change = apart - score_of(state, split.merged);
          const double of_split =
              state.separation(split.division) + state.refinement(split.division);
          // A prediction holds the priors' hyperparameters, which a bad merge would loosen.
          const double margin = exact ? 1e-6 : 7 + 0.25 * std::abs(change);
          CHECK(std::abs(of_merge - change) < margin);
          CHECK(std::abs(of_split - change) < margin);
        }
        Neighbourhood neighbours;
        for (Node node = 3; node < 160; node += 28) {
          const double before = score_of(state, with_twins());
          const BlockId own = state.counts().partition()[node];
          const std::array<BlockId, 2> blocks{own, 7 - own};
          std::array<double, 2> weights{};
          state.counts().gather(node, neighbours);
          state.weigh(node, neighbours, blocks.data(), 2, weights.data());
          state.move(node, blocks[1], neighbours);
          state.learn();
          CHECK(std::abs(weights[1] - weights[0] - (state.score() - before)) < (exact ? 1e-6 : 2));
        }
      }
    }
  }
}

TEST_CASE("the gains from arcs at nonrespondents are those that are recomputed") {
  Control control;
  Random random(1);
  std::vector<Node> silent;
  std::vector<Edge> arcs;
  for (Node a = 0; a < 160; ++a) {
    if (a % 3 == 0) silent.push_back(a);
    for (Node b = 0; b < 160 && a % 3 != 0; ++b) {
      if (a != b && random.uniform() < ((a + 1) % 4 == b % 4 ? 0.4 : 0.05)) arcs.push_back({a, b});
    }
  }
  const Graph graph(160, Buffer<Edge>(arcs.begin(), arcs.end()), control);
  const Adjacency& pairs = graph.adjacency(control);
  const Unobserved mask(pairs, {}, silent, {}, &arcs, control);
  for (const bool degree_corrected : {true, false}) {
    const auto term = lone_arc_likelihood(mask, degree_corrected);
    BlockCounts counts(pairs, with_twins(), 5, control);
    const double apart = term->learn(counts);
    CHECK(apart > 100);
    Division merge;
    describe_merge(counts, 1, 4, merge);
    const double of_merge = term->separation(counts, merge);
    const Undoing split(counts, 1, 4);

    Neighbourhood neighbours;
    for (Node node = 0; node < 12; ++node) {
      const std::array<BlockId, 2> blocks{counts.partition()[node], random.below(5)};
      std::array<double, 2> weights{};
      counts.gather(node, neighbours);
      term->weigh({counts, neighbours, node, blocks[0], blocks.data(), 2}, weights.data());
      const double predicted = term->value(counts) + weights[1] - weights[0];
      counts.move(node, blocks[1], neighbours);
      CHECK(std::abs(predicted - term->value(counts)) < 1e-6);
    }

    // The other blocks' propensities are held.
    const BlockCounts merged(pairs, split.merged, 4, control);
    const double change = apart - term->learn(merged);
    CHECK(of_merge == doctest::Approx(change).epsilon(0.2));
    CHECK(term->separation(merged, split.division) == doctest::Approx(change).epsilon(0.2));
  }
}

TEST_CASE("the paper's model multiplies the Beta integrals of the observed pairs") {
  for (const bool bipartite : {false, true}) {
    const Partition blocks{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    std::vector<std::uint8_t> sides;
    for (std::size_t node = 0; bipartite && node < blocks.size(); ++node) sides.push_back(node % 2);
    Survey survey(12, always(0.5), always(0.3), {0, 1, 4, 7}, 1, sides);
    const Adjacency& graph = survey.graph.adjacency(survey.control);
    // The chance of each pair in turn, given those before it in its cell.
    std::map<std::pair<BlockId, BlockId>, std::array<double, 2>> seen;
    double exact = 0;
    for (const auto [a, b] : survey.observed) {
      auto& cell =
          seen.try_emplace(std::minmax(blocks[a], blocks[b]), std::array{1.5, 0.5}).first->second;
      double& outcome = cell[graph.connected(a, b) ? 1 : 0];
      exact += std::log(outcome / (cell[0] + cell[1]));
      ++outcome;
    }
    const BlockCounts counts(survey.network(), blocks, 4, survey.control);
    const auto term = observed_beta_bernoulli_likelihood(survey.network(), 0.5, 1.5);
    term->recount(counts, survey.control);
    CHECK(term->value(counts) == doctest::Approx(exact));
  }
}

TEST_CASE("with unobserved pairs, a chain has the enumerated co-assignment") {
  const auto joined = [](Node a, Node b) { return a / 3 == b / 3 ? 0.95 : 0.15; };
  Survey survey(6, joined, always(0.2), {0, 1, 4}, 3);
  for (const Score& score : {learnt, bayesian}) {
    State state(survey.network(), score, survey.control);
    std::vector<double> exact(6, 0);
    for (unsigned bits = 1; bits < 32; ++bits) {
      Partition blocks(6, 0);
      for (unsigned node = 1; node < 6; ++node)
        blocks[node] = (bits >> (node - 1) & 1U) != 0 ? 1 : 0;
      const double weight = std::exp(score_of(state, blocks));
      for (Node node = 0; node < 6; ++node) exact[node] += blocks[node] == 0 ? weight : 0;
    }
    const Partition start{0, 0, 0, 1, 1, 1};
    const Sampled sampled = sample(survey.network(), score, start, start,
                                   {{2, 2}, false, 12'000, 3000, 1, {}}, survey.control);
    for (Node node = 1; node < 6; ++node) {
      const auto together = std::count_if(sampled.samples.begin(), sampled.samples.end(),
                                          [&](const Partition& x) { return x[node] == x[0]; });
      CHECK(std::abs(static_cast<double>(together) / 3000 - exact[node] / exact[0]) < 0.05);
    }
  }
}

TEST_CASE("rewiring is uniform over the graphs on the observed pairs") {
  Survey survey(7, always(0.45), always(0.1), {0, 1, 2}, 4);
  const Partition blocks(7, 0);
  const int graphs = count_graphs(survey, blocks);
  REQUIRE(graphs > 5);
  Random random(1);
  std::map<std::set<std::pair<Node, Node>>, int> times;
  Graph copy = survey.graph;
  for (int draw = 0; draw < 300 * graphs; ++draw) {
    copy =
        rewire(copy.adjacency(survey.control), blocks, random, survey.control, survey.mask.get());
    std::set<std::pair<Node, Node>> edges;
    for (const auto [a, b] : copy.edges()) edges.emplace(a, b);
    ++times[edges];
  }
  CHECK(static_cast<int>(times.size()) == graphs);
  for (const auto& [edges, count] : times) CHECK(std::abs(count - 300) < 100);
}
