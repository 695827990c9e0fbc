#include "splits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "cut.hpp"

namespace sbmkit::blockmodel {
namespace {

// A cut that loses over this share of its block's leeway seldom gains once it is refined.
constexpr double share_of_leeway = 0.25;

// The part that leaves. Held nodes stay, with the side that has most of them.
std::vector<Node> free_part(const State& state, const std::vector<Node>& members,
                            const Halves& sides) {
  std::array<std::vector<Node>, 2> parts;
  std::array<Count, 2> held{};
  for (std::size_t member = 0; member < sides.size(); ++member) {
    if (state.holds(members[member])) {
      ++held[sides[member]];
    } else {
      parts[sides[member]].push_back(members[member]);
    }
  }
  const int leaving = held[1] > held[0] ? 0 : 1;
  return std::move(parts[parts[leaving].empty() ? 1 - leaving : leaving]);
}

Split best_split(const State& state, const std::vector<Node>& members, const BlockGraph& graph,
                 unsigned hints, int sweeps, Random random) {
  const BlockId block = state.counts().partition()[members.front()];
  double best = -std::numeric_limits<double>::infinity();
  Halves sides;
  const auto follow = [&](const std::vector<float>& coordinates, double shape, bool by_signal) {
    Cut cut(graph, parts_around_mean(coordinates), by_signal);
    double before = 0;
    double top = -std::numeric_limits<double>::infinity();
    Halves top_sides;
    Division top_division;
    for (int sweep = 0;; ++sweep) {
      state.control().check();
      const Division& division = cut.division(block);
      const double gain = state.separation(division);
      if (gain > top) {
        top = gain;
        top_sides = cut.parts();
        top_division = division;
      }
      // Far below zero and slowing down: this cut only fits noise.
      const bool hopeless = sweep > 0 && gain + 2 * (gain - before) < -20;
      if (hopeless || sweep == sweeps || !cut.sweep(shape)) break;
      before = gain;
    }
    if (top_sides == sides) return;
    if (top + share_of_leeway * state.leeway(block) > std::max(best, 0.0)) {
      count_degrees(graph, top_sides, top_division);
      top += state.refinement(top_division);
    }
    if (top <= best) return;
    best = top;
    sides = std::move(top_sides);
  };
  for (unsigned bit = 0; bit < n_hints; ++bit) {
    if ((hints >> bit & 1U) == 0) continue;
    const auto hint = static_cast<Hint>(bit);
    follow(graph.coordinates(hint, random), hint == Hint::degree ? 1e9 : state.degree_shape(block),
           false);
  }
  for (const auto& data : graph.data) {
    for (const auto& axis : data->axes(random)) follow(axis, state.degree_shape(block), true);
  }
  return {free_part(state, members, sides), best};
}

}  // namespace

std::vector<Split> find_splits(const State& state, unsigned hints, int sweeps, Random& random) {
  const BlockCounts& counts = state.counts();
  const std::vector<std::vector<Node>> members = counts.members();
  std::vector<Node> places(counts.n_nodes());
  for (const auto& block : members) {
    Node place = 0;
    for (const Node node : block) places[node] = place++;
  }
  std::vector<Split> splits(members.size());
  const std::uint64_t seed = random.bits();
  const BlockId n_blocks = counts.n_blocks();
  const Count piece = counts.graph().n_edges() < 2000 ? n_blocks : blocks_per_piece(n_blocks);
  state.control().for_ranges(n_blocks, piece, [&](Count begin, Count end) {
    std::vector<BlockId> cell_of(n_blocks);
    for (Count block = begin; block < end; ++block) {
      if (members[block].size() < 2) continue;
      const auto own = static_cast<BlockId>(block);
      const BlockGraph graph(state, {{own, own}, members[block], places}, cell_of);
      splits[block] = best_split(state, members[block], graph, hints, sweeps, Random(seed, block));
    }
  });
  const auto none = [](const Split& split) { return split.leaving.empty(); };
  splits.erase(std::remove_if(splits.begin(), splits.end(), none), splits.end());
  std::stable_sort(splits.begin(), splits.end(),
                   [](const Split& a, const Split& b) { return a.gain > b.gain; });
  return splits;
}

}  // namespace sbmkit::blockmodel
