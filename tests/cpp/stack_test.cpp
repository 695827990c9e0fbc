#include "sbmkit/blockmodel/stack.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "bp/weak_blocks.hpp"
#include "moves/cut.hpp"
#include "moves/merges.hpp"
#include "moves/track_paths.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "scores.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;

using Edges = std::vector<Edge>;

// Graphs on the same nodes, as layers or in time. With `masked`, the first has unobserved pairs.
class Stacked {
 public:
  Stacked(Node n_nodes, const std::vector<Edges>& lists, bool in_time, bool masked = false) {
    const Node n_times = in_time ? static_cast<Node>(lists.size()) : 1;
    std::vector<Slice> slices;
    Buffer<Edge> flat;
    Buffer<Edge> all;
    for (const Edges& list : lists) {
      Slice slice{nullptr, {}};
      for (Node node = 0; node < n_nodes; ++node)
        slice.sites.push_back(node * n_times + static_cast<Node>(slices.size()) % n_times);
      Buffer<Edge> own;
      for (const Edge edge : list) {
        const bool hides = masked && slices.empty();
        if (hides && edge.low % 3 == 0 && edge.high % 3 == 0) continue;
        if (hides && edge.high - edge.low == 4) continue;
        own.push_back(edge);
        flat.push_back(edge);
        all.push_back({slice.sites[edge.low], slice.sites[edge.high]});
      }
      for (Node node = 0; node < n_nodes && masked && slices.empty(); ++node) {
        if (node % 3 == 0) slice.nonrespondents.push_back(node);
        if (node + 4 < n_nodes) slice.unobserved.push_back({node, node + 4});
      }
      slice.graph = &graphs_.emplace_back(n_nodes, own, control);
      slices.push_back(slice);
    }
    std::vector<std::uint8_t> follows;
    for (Node site = 0; site < n_nodes * n_times && in_time; ++site)
      follows.push_back(site % n_times > 0 ? 1 : 0);
    const Adjacency& across = graphs_.emplace_back(n_nodes, flat, control).adjacency(control);
    pairs_ = &graphs_.emplace_back(n_nodes * n_times, all, control).adjacency(control);
    stack = std::make_shared<const Stack>(slices, n_nodes * n_times, follows, &across,
                                          std::vector<std::uint8_t>(), 1, control);
  }
  Network network() const { return {{{pairs_}}, {}, stack}; }

  Control control;
  std::shared_ptr<const Stack> stack;

 private:
  std::deque<Graph> graphs_;
  const Adjacency* pairs_;
};

// Four blocks of 25 nodes in three graphs, of which the last is disassortative.
std::vector<Edges> planted_graphs() {
  Random random(1);
  std::vector<Edges> lists(3);
  for (std::size_t slice = 0; slice < lists.size(); ++slice) {
    for (Node high = 0; high < 100; ++high) {
      for (Node low = 0; low < high; ++low) {
        if (random.uniform() < ((low / 25 == high / 25) == (slice < 2) ? 0.3 : 0.05))
          lists[slice].push_back({low, high});
      }
    }
  }
  return lists;
}

// In time, every tenth node has the next block at first.
Partition planted_sites(bool in_time) {
  Partition partition;
  for (Node node = 0; node < 100; ++node) {
    for (int time = 0; time < (in_time ? 3 : 1); ++time)
      partition.push_back((node / 25 + (in_time && time == 0 && node % 10 == 9 ? 1 : 0)) % 4);
  }
  return partition;
}

}  // namespace

TEST_CASE("without blocks, the rates of a stack give each member its count") {
  Stacked stacked(100, planted_graphs(), false, true);
  for (int slice = 0; slice < 3; ++slice) {
    CHECK(stacked.stack->exposure(slice) ==
          doctest::Approx(stacked.stack->count(slice)).epsilon(0.003));
  }
  // Node 1 answered, and its only unobserved pair in the first slice is with node 5.
  double rates = 0;
  for (Node other = 0; other < 100; ++other) {
    if (other != 1 && other != 5) rates += stacked.stack->members_of(other).first->propensity;
  }
  const auto& member = *stacked.stack->members_of(1).first;
  CHECK(member.propensity * rates == doctest::Approx(member.count).epsilon(0.01));
}

TEST_CASE("in a stack, the predicted gains of moves, merges and cuts are the recomputed changes") {
  for (const unsigned which : {0U, 1U, 2U, 3U}) {
    CAPTURE(which);
    const bool in_time = (which & 1U) != 0;
    Stacked stacked(100, planted_graphs(), in_time, (which & 2U) != 0);
    const Partition planted = planted_sites(in_time);
    State state(stacked.network(), learnt, stacked.control);
    const double whole = score_of(state, planted);
    CHECK(state.value() == doctest::Approx(whole));

    Neighbourhood neighbours;
    for (Node node = 3; node < 100 && !in_time; node += 8) {
      const std::array<BlockId, 2> blocks{planted[node], (planted[node] + 1) % 4};
      std::array<double, 2> weights{};
      state.assign(planted);
      state.counts().gather(node, neighbours);
      state.weigh(node, neighbours, blocks.data(), 2, weights.data());
      state.move(node, blocks[1], neighbours);
      // The weights hold the means of the cells, which one node of 25 shifts a little.
      CHECK(std::abs(weights[1] - weights[0] - (state.value() - whole)) <
            0.12 * std::abs(state.value() - whole) + 0.5);
    }

    state.assign(planted);
    Division division;
    describe_merge(state.counts(), 0, 3, division);
    const double predicted = whole - state.separation(division);
    state.merge({0, 1, 2, 0});
    // The prior on labels in time learns again whenever it is asked for its value.
    CHECK(std::abs(predicted - state.value()) < (in_time ? 2 : 1e-6));

    state.assign(planted);
    const std::vector<Node> members = state.counts().members()[1];
    std::vector<Node> places(planted.size());
    Halves halves;
    Partition divided = planted;
    for (const Node site : members) {
      places[site] = static_cast<Node>(halves.size());
      halves.push_back(site / (in_time ? 3 : 1) % 2);
      divided[site] = halves.back() == 1 ? 4 : 1;
    }
    std::vector<BlockId> scratch(4);
    const BlockGraph graph(state, {{1, 1}, members, places}, scratch);
    Cut cut(graph, halves, false);
    const double gain = state.separation(cut.division(1));
    state.recount(divided, 5);
    CHECK(std::abs(gain - (state.value() - whole)) < (in_time ? 2 : 1e-6));
  }
}

TEST_CASE("the paths of a track have the enumerated chances and the enumerated best") {
  Stacked stacked(2, std::vector<Edges>(4, {{0, 1}}), true);
  Transitions transitions;
  transitions.hazards = {0.5, 0.1, 0.6, 0.02};
  transitions.shares = {0.2, 0.5, 0.3};
  transitions.tabulate();
  Random random(1);
  TrackPaths paths;
  paths.blocks = {2, 0, 1};
  paths.start(*stacked.stack, transitions, 4);
  for (double& weight : paths.weights) weight = 2 * random.normal();
  const std::vector<double> weights = paths.weights;
  std::map<TrackPaths::Path, double> chances;
  double total = 0;
  for (int code = 0; code < 81; ++code) {
    const TrackPaths::Path path{code % 3, code / 3 % 3, code / 9 % 3, code / 27};
    double chance = 1;
    for (int site = 0; site < 4; ++site) {
      const double hazard = site == 0 ? 1 : transitions.hazards[site];
      const double kept = site > 0 && path[site - 1] == path[site] ? 1 - hazard : 0;
      chance *= std::exp(weights[3 * site + path[site]]) *
                (kept + hazard * transitions.shares[paths.blocks[path[site]]]);
    }
    total += chances[path] = chance;
  }
  paths.look_ahead();
  std::vector<double> marginals(12, 0);
  for (const auto& [path, chance] : chances) {
    CHECK(paths.log_chance(path) == doctest::Approx(std::log(chance / total)));
    for (int site = 0; site < 4; ++site) marginals[3 * site + path[site]] += chance / total;
  }
  paths.to_marginals();
  for (std::size_t at = 0; at < marginals.size(); ++at)
    CHECK(paths.weights[at] == doctest::Approx(marginals[at]));
  paths.weights = weights;
  const auto less_likely = [](const auto& a, const auto& b) { return a.second < b.second; };
  CHECK(paths.maximise() == std::max_element(chances.begin(), chances.end(), less_likely)->first);
}

TEST_CASE("a chain on a stack has the enumerated co-assignment and number of blocks") {
  for (const bool in_time : {false, true}) {
    CAPTURE(in_time);
    const std::vector<Edges> layers{{{0, 1}, {0, 2}, {1, 2}, {3, 4}, {3, 5}, {4, 5}, {5, 6}},
                                    {{0, 1}, {1, 2}, {2, 3}, {4, 5}, {4, 6}, {3, 6}}};
    const std::vector<Edges> snapshots{{{0, 1}, {2, 3}}, {{0, 1}, {1, 2}, {2, 3}}};
    Stacked stacked(in_time ? 4 : 7, in_time ? snapshots : layers, in_time);
    const Node n_sites = stacked.stack->n_sites();
    State state(stacked.network(), learnt, stacked.control);
    std::map<BlockId, double> counts;
    std::vector<double> with_third(n_sites, 0);
    double total = 0;
    for (const Partition& partition : all_partitions(n_sites)) {
      if (*std::max_element(partition.begin(), partition.end()) > 2) continue;
      const double weight = std::exp(score_of(state, partition));
      if (state.counts().n_blocks() == 1) continue;
      total += weight;
      counts[state.counts().n_blocks()] += weight;
      for (Node site = 0; site < n_sites; ++site)
        with_third[site] += partition[site] == partition[3] ? weight : 0;
    }
    Partition pivot(n_sites, 1);
    std::fill_n(pivot.begin(), 4, 0);
    const Sampled sampled = sample(stacked.network(), learnt, pivot, pivot,
                                   {{2, 3}, false, 16'000, 4000, 1, {}}, stacked.control);
    for (const auto& [n_blocks, chance] : sampled.occupied)
      CHECK(std::abs(chance - counts[n_blocks] / total) < 0.045);
    for (Node site = 0; site < n_sites; ++site) {
      const auto together = std::count_if(sampled.samples.begin(), sampled.samples.end(),
                                          [&](const Partition& p) { return p[site] == p[3]; });
      CHECK(std::abs(together / 4000.0 - with_third[site] / total) < 0.045);
    }
  }
}

TEST_CASE(
    "where blocks are clear, belief propagation on a stack has the evidence of their partition") {
  for (const bool in_time : {false, true}) {
    Stacked stacked(100, planted_graphs(), in_time, true);
    Partition planted = planted_sites(false);
    if (in_time) planted = stacked.stack->by_site(planted);
    State state(stacked.network(), learnt, stacked.control);
    const double without_blocks = state.score();
    const WeakBlocks found =
        propagate_weak_blocks(stacked.network(), learnt, Ties::none, planted, 0, stacked.control);
    // The two price the numbering of the blocks and their shares a little differently.
    CHECK(std::abs(found.log_odds - (score_of(state, planted) - without_blocks)) < 12);
  }
}

TEST_CASE("a stack refuses slices that do not agree") {
  Control control;
  const Graph graph(2, {{0, 1}}, control);
  for (const std::vector<Node>& sites : {std::vector<Node>{0}, {0, 2}, {1, 1}}) {
    CHECK_THROWS_AS(Stack({{&graph, sites}}, 2, {}, nullptr, {}, 1, control),
                    std::invalid_argument);
  }
}
