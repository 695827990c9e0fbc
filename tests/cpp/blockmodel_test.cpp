#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "blockmodel/diagnostics.hpp"
#include "moves/cut.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/metrics.hpp"
#include "sbmkit/model.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "sbmkit/sampling/prediction.hpp"
#include "scores.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;

const Score multigraph{Score::Kind::multigraph};
const Score likelihood{Score::Kind::likelihood};

Graph draw(const Model& model, std::uint64_t seed) {
  Control control;
  Random random(seed);
  return sample_graph(model, random, control);
}

Partition planted(const Model& model) {
  const Labels labels = model.labels();
  return {labels.begin(), labels.end()};
}

// A clique of four and a triangle, joined by one edge.
Graph tiny_graph() {
  Control control;
  return {
      7, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}, {3, 4}, {4, 5}, {4, 6}, {5, 6}}, control};
}

// Counted afresh, with the hyperparameters held.
double value_of(State& state, Partition partition) {
  const BlockId n_blocks = *std::max_element(partition.begin(), partition.end()) + 1;
  state.recount(std::move(partition), n_blocks);
  return state.value();
}

Division division_of(const BlockCounts& counts, BlockId first, BlockId second) {
  Division division{
      first, second, counts.group(first), counts.group(second), counts.edges(first, second), {}};
  for (BlockId other = 0; other < counts.n_blocks(); ++other) {
    if (other == first || other == second || !counts.may_join(first, other)) continue;
    division.outer.push_back({other, counts.edges(first, other), counts.edges(second, other)});
  }
  return division;
}

// A graph with directions, weights and sides as the three bits of `which` say. Odd blocks are the
// second side, and directions and weights lean by block and by node.
struct Decorated {
  Decorated(const Graph& whole, const Partition& blocks, unsigned which, Control& control)
      : graph(Graph::from_sorted(whole.n_nodes(), {})) {
    const bool directed = (which & 1U) != 0;
    for (std::size_t node = 0; node < blocks.size() && (which & 4U) != 0; ++node)
      sides.push_back(blocks[node] % 2);
    Random random(which);
    std::vector<Edge> arcs;
    for (const auto [a, b] : whole.edges()) {
      if (!sides.empty() && sides[a] == sides[b]) continue;
      const bool forward = random.uniform() < (a % 2 == 0 ? 0.9 : 0.3);
      const bool both = random.uniform() < (blocks[a] == blocks[b] ? 0.5 : 0.2);
      if (!directed || forward || both) arcs.push_back({a, b});
      if (directed && (!forward || both)) arcs.push_back({b, a});
    }
    std::vector<WeightScore> scores;
    for (std::size_t arc = 0; arc < arcs.size() && (which & 2U) != 0; ++arc) {
      const auto score =
          static_cast<float>(2 * random.uniform() - 1.5 + blocks[arcs[arc].low] % 3 / 2.0);
      scores.push_back({static_cast<float>(0.5 + random.uniform()), score, score * score + 0.1F});
    }
    graph = Graph(whole.n_nodes(), Buffer<Edge>(arcs.begin(), arcs.end()), control);
    relation.pairs = &graph.adjacency(control);
    if (directed) relation.columns.push_back(direction_column(*relation.pairs, arcs));
    if (!scores.empty())
      relation.columns.push_back(weight_column(*relation.pairs, arcs, directed, scores, 0));
  }
  Network network() const { return {{relation}, sides}; }

  Graph graph;
  Relation relation{};
  std::vector<std::uint8_t> sides;
};

}  // namespace

TEST_CASE("each predicted gain of a move equals the recomputed change") {
  Control control;
  // The second has more pairs than the tables hold, and the third blocks of unequal reach.
  for (const Model& model :
       {Model::planted({10, 20, 10}, 0.3, 0.1), Model::planted({300, 600, 300}, 0.3, 0.1),
        Model::planted({30, 40, 60, 100, 200, 400}, 0.2, 0.02)}) {
    const Graph graph = draw(model, 1);
    for (const Score& score : {learnt, multigraph, bayesian, likelihood}) {
      State state(graph.adjacency(control), score, control);
      state.assign(planted(model));
      CHECK(state.score() == doctest::Approx(state.value()).epsilon(1e-6));
      Random random(2);
      Neighbourhood neighbours;
      for (int step = 0; step < 8; ++step) {
        const Node node = random.below(graph.n_nodes());
        const std::array<BlockId, 2> blocks{state.counts().partition()[node], random.below(3)};
        std::array<double, 2> weights{};
        state.counts().gather(node, neighbours);
        state.weigh(node, neighbours, blocks.data(), 2, weights.data());
        const double predicted = state.value() + weights[1] - weights[0];
        state.move(node, blocks[1], neighbours);
        CHECK(std::abs(predicted - state.value()) < 1e-6);
        CHECK(std::abs(predicted - value_of(state, state.counts().partition())) < 1e-6);
      }
    }
  }
}

TEST_CASE("each predicted gain of a merge equals the recomputed change") {
  Control control;
  const Model model = Model::planted({30, 40, 60, 100, 200}, 0.2, 0.02);
  const Graph graph = draw(model, 1);
  for (const Score& score : {bayesian, likelihood}) {
    State state(graph.adjacency(control), score, control);
    state.assign(planted(model));
    while (state.counts().n_blocks() > 1) {
      const BlockId last = state.counts().n_blocks() - 1;
      const double predicted =
          state.value() - state.separation(division_of(state.counts(), 0, last));
      std::vector<BlockId> names{0, 1, 2, 3, 4};
      names.resize(last + 1);
      names[last] = 0;
      state.merge(names);
      CHECK(std::abs(predicted - state.value()) < 1e-6);
      CHECK(std::abs(predicted - value_of(state, state.counts().partition())) < 1e-6);
    }
  }
}

TEST_CASE("the default's predicted gains are near the change in the score that is learnt again") {
  Control control;
  // Sparse, dense, and with cliques.
  for (const auto& [inside, between] : {std::pair(0.2, 0.02), {0.8, 0.5}, {1.0, 0.05}}) {
    const Model model = Model::planted({20, 30, 40, 60, 100}, inside, between);
    const Graph graph = draw(model, 1);
    State state(graph.adjacency(control), learnt, control);
    Partition twins = planted(model);
    for (Node node = 150; node < 200; ++node) twins[node] = 5;
    renumber(twins);
    for (const auto& [first, second] : {std::pair(4, 5), {0, 1}, {2, 5}}) {
      const double before = score_of(state, twins);
      const Division division = division_of(state.counts(), first, second);
      const double predicted = state.separation(division) + state.refinement(division);
      Partition merged = twins;
      std::replace(merged.begin(), merged.end(), second, first);
      const double change = before - score_of(state, merged);
      // A prediction holds the priors' hyperparameters, which a bad merge would loosen.
      CHECK(predicted > change - 6);
      CHECK(predicted < change + 6 + 0.25 * std::abs(change));
    }
    Neighbourhood neighbours;
    for (Node node = 150; node < 250; node += 9) {
      const double before = score_of(state, twins);
      const std::array<BlockId, 2> blocks{twins[node], 9 - twins[node]};
      std::array<double, 2> weights{};
      state.counts().gather(node, neighbours);
      state.weigh(node, neighbours, blocks.data(), 2, weights.data());
      state.move(node, blocks[1], neighbours);
      state.learn();
      CHECK(std::abs(weights[1] - weights[0] - (state.score() - before)) < 2);
    }
  }
}

TEST_CASE("a long chain that holds its odds keeps two weak dense blocks") {
  Control control;
  const Model model = Model::planted({200, 200}, 0.55, 0.45);
  const Graph graph = draw(model, 1);
  const Partition truth = planted(model);
  const Sampled sampled = sample(graph.adjacency(control), learnt, truth, truth,
                                 {{2, 2}, false, 150, 1, 1, {}}, control);
  const Partition& last = sampled.samples.back();
  CHECK(std::abs(std::count(last.begin(), last.end(), 0) - 200) < 40);
}

TEST_CASE("a chain has the enumerated marginals, co-assignment and number of blocks") {
  Control control;
  const Graph graph = tiny_graph();
  const Adjacency& adjacency = graph.adjacency(control);
  const Partition pivot{0, 0, 0, 0, 1, 1, 1};
  for (const Score& score : {learnt, bayesian}) {
    for (const BlockRange range : {BlockRange{1, 7}, BlockRange{2, 3}, BlockRange{2, 2}}) {
      State state(adjacency, score, control);
      std::map<BlockId, double> counts;
      std::vector<double> in_own_block(7, 0);
      std::vector<double> with_third(7, 0);
      double total = 0;
      for (const Partition& partition : all_partitions(7)) {
        const double value = score_of(state, partition);
        const BlockId n_blocks = state.counts().n_blocks();
        if (n_blocks < range.least || n_blocks > range.most) continue;
        const double weight =
            std::exp(value) * (score.numbers_blocks() ? std::tgamma(n_blocks + 1) : 1);
        const std::vector<BlockId> names = best_matching(partition, pivot, control);
        total += weight;
        counts[n_blocks] += weight;
        for (Node node = 0; node < 7; ++node) {
          in_own_block[node] += names[partition[node]] == pivot[node] ? weight : 0;
          with_third[node] += partition[node] == partition[3] ? weight : 0;
        }
      }
      const Sampled sampled =
          sample(adjacency, score, pivot, pivot, {range, false, 24'000, 6000, 1, {}}, control);
      for (const auto& [n_blocks, chance] : sampled.occupied) {
        CHECK(std::abs(chance - counts[n_blocks] / total) < 0.045);
      }
      for (Node node = 0; node < 7; ++node) {
        const auto together = std::count_if(sampled.samples.begin(), sampled.samples.end(),
                                            [&](const Partition& p) { return p[node] == p[3]; });
        CHECK(std::abs(together / 6000.0 - with_third[node] / total) < 0.045);
        const double marginal = sampled.marginals.sums[2 * node + pivot[node]];
        CHECK(std::abs(marginal - in_own_block[node] / total) < 0.045);
      }
    }
  }
}

TEST_CASE("the allocation sampler matches the enumerated posterior over K") {
  Control control;
  const Graph graph = tiny_graph();
  const Adjacency& adjacency = graph.adjacency(control);
  State state(adjacency, bayesian, control);
  std::map<BlockId, double> by_total;
  std::map<BlockId, double> by_occupied;
  double sum = 0;
  for (const Partition& partition : all_partitions(7)) {
    const double value = value_of(state, partition);
    const BlockId occupied = state.counts().n_blocks();
    for (BlockId total = occupied; total <= 4; ++total) {
      const double weight = std::exp(value + state.with_empty_blocks(occupied, total)) /
                            std::tgamma(total - occupied + 1);
      by_total[total] += weight;
      by_occupied[occupied] += weight;
      sum += weight;
    }
  }
  const Partition start(7, 0);
  const Sampled sampled =
      sample(adjacency, bayesian, start, start, {{1, 4}, true, 20'000, 0, 3, {}}, control);
  for (BlockId count = 1; count <= 4; ++count) {
    CHECK(std::abs(sampled.total.at(count) - by_total[count] / sum) < 0.025);
    CHECK(std::abs(sampled.occupied.at(count) - by_occupied[count] / sum) < 0.025);
  }
}

TEST_CASE("both searches reach the enumerated optimum") {
  Control control(2);
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Graph graph = draw(Model::planted({4, 4}, 0.8, 0.2), seed);
    const Adjacency& adjacency = graph.adjacency(control);
    for (const Score& score : {learnt, bayesian}) {
      State state(adjacency, score, control);
      double best = -1e9;
      for (const Partition& partition : all_partitions(8)) {
        if (*std::max_element(partition.begin(), partition.end()) != 1) continue;
        state.assign(partition);
        best = std::max(best, state.score());
      }
      SearchOptions options;
      options.blocks = {2, 2};
      options.effort = 8;
      CHECK(search(adjacency, score, nullptr, options, control).score == doctest::Approx(best));
      if (score.kind == Score::Kind::learnt) continue;  // Tabu search holds the hyperparameters.
      CHECK(tabu_search(adjacency, score, 2, 16, seed, control).score == doctest::Approx(best));
    }
  }
}

TEST_CASE("many blocks are found, and their marginals kept in a few slots a node") {
  Control control(2);
  const Model model = Model::planted(std::vector<Count>(150, 12), 0.9, 0.0005);
  const Graph graph = draw(model, 1);
  const Adjacency& adjacency = graph.adjacency(control);
  const Embedding embedding = embed(adjacency, false, 1, control);
  const Found found = search(adjacency, learnt, &embedding, {}, control);
  CHECK(found.partition == planted(model));

  const Tally tally =
      sample(adjacency, learnt, found.partition, found.partition, {}, control).marginals;
  REQUIRE(tally.width == Tally::slots);
  int right = 0;
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    const auto row = tally.sums.begin() + std::ptrdiff_t{node} * Tally::slots;
    const auto top = std::max_element(row, row + Tally::slots);
    right += *top > 0.9 && tally.blocks[top - tally.sums.begin()] == found.partition[node] ? 1 : 0;
  }
  CHECK(right == graph.n_nodes());
}

TEST_CASE("the likeliest absent edges are those that scoring all pairs gives") {
  Control control;
  const Model model = Model::planted({15, 25, 20}, 0.4, 0.1);
  const Graph graph = draw(model, 1);
  State state(graph.adjacency(control), learnt, control);
  state.assign(planted(model));
  std::vector<Edge> absent;
  for (Node high = 0; high < graph.n_nodes(); ++high) {
    for (Node low = 0; low < high; ++low) {
      if (!state.graph().connected(low, high)) absent.push_back({low, high});
    }
  }
  std::vector<double> all = edge_probabilities(state, absent);
  std::sort(all.rbegin(), all.rend());
  const std::vector<double> walked =
      edge_probabilities(state, likeliest_absent_edges(state, 100'000));
  REQUIRE(walked.size() == all.size());
  for (std::size_t at = 0; at < all.size(); ++at) CHECK(walked[at] == doctest::Approx(all[at]));
}

TEST_CASE("rewiring keeps the degrees and the block counts, and is uniform") {
  Control control;
  Random random(1);
  const Model model = Model::planted({15, 25, 20}, 0.4, 0.1);
  const Graph graph = draw(model, 1);
  const Graph copy = rewire(graph.adjacency(control), planted(model), random, control);
  CHECK(copy.adjacency(control).offsets == graph.adjacency(control).offsets);
  CHECK(copy.adjacency(control).neighbours != graph.adjacency(control).neighbours);
  CHECK(count_block_edges(copy, model.labels(), 3, control) ==
        count_block_edges(graph, model.labels(), 3, control));

  // Of the 70 graphs on six nodes of degree 2, ten are two triangles.
  const Graph triangles(6, {{0, 1}, {0, 2}, {1, 2}, {3, 4}, {3, 5}, {4, 5}}, control);
  int with_triangles = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const Graph other = rewire(triangles.adjacency(control), Partition(6, 0), random, control);
    with_triangles += triangles_on_edges(other.adjacency(control), false, control)[0];
  }
  CHECK(std::abs(with_triangles / 4000.0 - 1.0 / 7) < 0.025);
}

TEST_CASE("gains are exact for every combination of directions, weights and sides") {
  Control control;
  const Model model = Model::planted({10, 20, 30, 40, 70, 100}, 0.4, 0.15);
  const Graph graph = draw(model, 1);
  for (unsigned which = 1; which < 8; ++which) {
    const Decorated decorated(graph, planted(model), which, control);
    for (const Score& score : {learnt, bayesian}) {
      CAPTURE(which);
      State state(decorated.network(), score, control);
      state.assign(planted(model));
      CHECK(state.score() == doctest::Approx(state.value()).epsilon(1e-6));
      const auto check = [&](double predicted) {
        CHECK(std::abs(predicted - state.value()) < 1e-6);
        CHECK(std::abs(predicted - value_of(state, state.counts().partition())) < 1e-6);
      };
      Random random(2);
      Neighbourhood neighbours;
      for (int step = 0; step < 6; ++step) {
        const Node node = random.below(graph.n_nodes());
        const BlockId own = state.counts().partition()[node];
        const std::array<BlockId, 2> blocks{own, (own + 2 * random.below(3)) % 6};
        std::array<double, 2> weights{};
        state.counts().gather(node, neighbours);
        state.weigh(node, neighbours, blocks.data(), 2, weights.data());
        const double predicted = state.value() + weights[1] - weights[0];
        state.move(node, blocks[1], neighbours);
        check(predicted);
      }
      // The default has hyperparameters for each block, which no merged block has.
      if (score.degree_corrected()) continue;
      state.assign(planted(model));
      for (BlockId last = 5; last > 1; --last) {
        const double predicted =
            state.value() - state.separation(division_of(state.counts(), last % 2, last));
        std::vector<BlockId> names{0, 1, 2, 3, 4, 5};
        names.resize(last + 1);
        names[last] = last % 2;
        state.merge(names);
        check(predicted);
      }
    }
  }
}

TEST_CASE("a cut's gain in the columns equals the recomputed change") {
  Control control;
  const Model model = Model::planted({20, 30, 40, 50}, 0.4, 0.15);
  for (unsigned which = 1; which < 8; ++which) {
    CAPTURE(which);
    const Decorated decorated(draw(model, 1), planted(model), which, control);
    State state(decorated.network(), bayesian, control);
    state.assign(planted(model));
    const std::vector<Node> members = state.counts().members()[1];
    std::vector<Node> places(140);
    Halves halves;
    for (const Node node : members) {
      places[node] = static_cast<Node>(halves.size());
      halves.push_back(node % 2);
    }
    std::vector<BlockId> scratch(4);
    const BlockGraph graph(state, {{1, 1}, members, places}, scratch);
    Cut cut(graph, halves, false);
    cut.sweep(1);
    const double predicted = state.value() + state.separation(cut.division(1));
    Partition split = state.counts().partition();
    for (const Node node : members) split[node] = cut.parts()[places[node]] == 0 ? 1 : 4;
    CHECK(std::abs(predicted - value_of(state, split)) < 1e-6);
  }
}

TEST_CASE("blocks that only a second relation shows are found and sampled") {
  Control control;
  const Model model = Model::planted({40, 40, 40}, 0.3, 0.3);
  const Partition truth = planted(model);
  const Graph first = draw(model, 1);
  const Graph second = draw(model, 2);
  const std::vector<Edge> edges(second.edges().begin(), second.edges().end());
  Random random(3);
  std::vector<WeightScore> scores;
  for (const auto [a, b] : edges) {
    const auto score = static_cast<float>(random.uniform() + (truth[a] == truth[b] ? 0.9 : -1.2));
    scores.push_back({1, score, score * score});
  }
  const Adjacency& pairs = second.adjacency(control);
  const Network network(
      {{&first.adjacency(control)}, {&pairs, {weight_column(pairs, edges, false, scores, 0)}}}, {});
  const Embedding embedding = embed_network(network, true, 1, control);
  CHECK(search(network, learnt, &embedding, {}, control).partition == truth);
  CHECK(sample(network, learnt, truth, truth, {{1, 9}, false, 10, 1, 1, {}}, control).last ==
        truth);
}

TEST_CASE("a chain matches enumeration for every combination of directions, weights and sides") {
  Control control;
  const Partition pivot{0, 1, 0, 1, 0, 1, 0};
  const Graph graph(7, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {4, 6}, {5, 6}},
                    control);
  for (unsigned which = 1; which < 8; ++which) {
    const Decorated decorated(graph, pivot, which, control);
    const Network network = decorated.network();
    for (const Score& score : {learnt, bayesian}) {
      CAPTURE(which);
      State state(network, score, control);
      std::map<BlockId, double> counts;
      std::vector<double> with_third(7, 0);
      double total = 0;
      for (const Partition& partition : all_partitions(7)) {
        Partition by_side = partition;
        for (Node node = 0; node < 7; ++node) by_side[node] += 7 * network.side(node);
        renumber(by_side);
        if (by_side != partition) continue;
        double weight = std::exp(score_of(state, partition));
        for (int side = 0; side < 2 && score.numbers_blocks(); ++side) {
          weight *= std::tgamma(state.counts().occupied(side) + 1);
        }
        total += weight;
        counts[state.counts().n_blocks()] += weight;
        for (Node node = 0; node < 7; ++node) {
          with_third[node] += partition[node] == partition[2] ? weight : 0;
        }
      }
      const Sampled sampled =
          sample(network, score, pivot, pivot, {{1, 7}, false, 12'000, 4000, 1, {}}, control);
      for (const auto& [n_blocks, chance] : sampled.occupied) {
        CHECK(std::abs(chance - counts[n_blocks] / total) < 0.04);
      }
      for (Node node = 0; node < 7; ++node) {
        const auto together = std::count_if(sampled.samples.begin(), sampled.samples.end(),
                                            [&](const Partition& p) { return p[node] == p[2]; });
        CHECK(std::abs(together / 4000.0 - with_third[node] / total) < 0.05);
      }
    }
  }
}

TEST_CASE("the codes of the directions sum to at most 1") {
  Control control;
  const Graph graph(5, {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 3}, {3, 4}}, control);
  const Adjacency& adjacency = graph.adjacency(control);
  for (const Score& score : {learnt, bayesian}) {
    State bare(adjacency, score, control);
    bare.assign({0, 0, 1, 1, 0});
    double total = 0;
    for (int ways = 0; ways < 729; ++ways) {
      std::vector<Edge> arcs;
      int rest = ways;
      for (const auto [a, b] : graph.edges()) {
        if (rest % 3 != 0) arcs.push_back({a, b});
        if (rest % 3 != 1) arcs.push_back({b, a});
        rest /= 3;
      }
      State state({{{&adjacency, {direction_column(adjacency, arcs)}}}, {}}, score, control);
      state.assign({0, 0, 1, 1, 0});
      total += std::exp(state.score() - bare.score());
    }
    CHECK(total <= 1);
    CHECK(total > 0.05);
  }
}
