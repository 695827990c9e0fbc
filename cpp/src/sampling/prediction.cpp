#include "sbmkit/sampling/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <stdexcept>
#include <tuple>

namespace sbmkit::blockmodel {
namespace {

void check_pair(const State& state, Node a, Node b) {
  if (std::min(a, b) < 0 || std::max(a, b) >= state.graph().n_nodes()) {
    throw std::invalid_argument("a pair has a node that the graph lacks");
  }
}

}  // namespace

std::vector<double> edge_probabilities(const State& state, const std::vector<Edge>& pairs,
                                       bool given_reverse) {
  const Partition& partition = state.counts().partition();
  const std::vector<double> propensities = state.propensities();
  const Unobserved* mask = given_reverse ? state.counts().network().unobserved() : nullptr;
  std::vector<double> chances;
  chances.reserve(pairs.size());
  for (const auto [a, b] : pairs) {
    check_pair(state, a, b);
    if (chances.size() % 4096 == 0) state.control().check();
    const double odds = state.rate(partition[a], partition[b]) * propensities[a] * propensities[b];
    const double joined = odds / (1 + odds);
    const double forth = state.arc_chance(a, b);
    if (mask == nullptr || !mask->contains(a, b) || mask->contains(b, a)) {
      chances.push_back(joined * forth);
      continue;
    }
    // An edge has at least one arc, so it has both with the chance forth + back - 1.
    const double back = state.arc_chance(b, a);
    chances.push_back(state.graph().connected(a, b) ? std::max(0.0, forth + back - 1) / back
                                                    : joined * (1 - back) / (1 - joined * back));
  }
  return chances;
}

std::vector<double> rates_in_slices(const State& state, const std::vector<Edge>& pairs,
                                    const std::vector<int>& slices,
                                    const std::vector<int>& relations) {
  const Stack* stack = state.counts().network().stack();
  if (stack == nullptr || static_cast<int>(relations.size()) != stack->n_slices)
    throw std::invalid_argument("the network has other slices");
  const Partition& partition = state.counts().partition();
  std::vector<double> rates;
  rates.reserve(pairs.size());
  for (const auto [a, b] : pairs) {
    check_pair(state, a, b);
    if (rates.size() % 4096 == 0) state.control().check();
    const int slice = slices.at(rates.size());
    const int relation = relations.at(slice);
    const double rate = state.rate_in_slice(partition[a], partition[b], slice);
    rates.push_back(relation < 0 ? rate : rate * state.arc_chance(a, b, relation));
  }
  return rates;
}

// With each block's members sorted by propensity, the pairs of a cell form a table that falls along
// its rows and columns. One heap walks all such tables from their corners.
std::vector<Edge> likeliest_absent_edges(const State& state, Count count) {
  const BlockCounts& counts = state.counts();
  const std::vector<double> propensities = state.propensities();
  std::vector<std::vector<Node>> members = counts.members();
  for (auto& block : members) {
    std::stable_sort(block.begin(), block.end(),
                     [&](Node a, Node b) { return propensities[a] > propensities[b]; });
  }

  struct Place {
    double expected;
    BlockId r, s;
    Node row, column;
    bool operator<(const Place& other) const {
      return std::tie(expected, other.r, other.s, other.row, other.column) <
             std::tie(other.expected, r, s, row, column);
    }
  };
  std::priority_queue<Place> frontier;
  const auto reach = [&](BlockId r, BlockId s, Node row, Node column) {
    if (row >= counts.size(r) || column >= counts.size(s)) return;
    const double ends = propensities[members[r][row]] * propensities[members[s][column]];
    frontier.push({state.rate(r, s) * ends, r, s, row, column});
  };
  for (BlockId block = 0; block < counts.n_blocks(); ++block) {
    if (!counts.bipartite()) reach(block, block, 0, 1);
    for (const Cell cell : counts.row(block).cells()) {
      if (cell.block > block) reach(block, cell.block, 0, 0);
    }
  }
  std::vector<Edge> absent;
  while (static_cast<Count>(absent.size()) < count && !frontier.empty()) {
    state.control().check();
    const auto [expected, r, s, row, column] = frontier.top();
    frontier.pop();
    const auto [low, high] = std::minmax(members[r][row], members[s][column]);
    if (!state.graph().connected(low, high)) absent.push_back({low, high});
    reach(r, s, row, column + 1);
    if (column == (r == s ? row + 1 : 0)) reach(r, s, row + 1, r == s ? row + 2 : 0);
  }
  return absent;
}

}  // namespace sbmkit::blockmodel
