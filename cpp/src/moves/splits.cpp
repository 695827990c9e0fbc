#include "splits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "block_graph.hpp"
#include "cut_covariates.hpp"

namespace sbmkit::blockmodel {
namespace {

// A cut that loses over this share of its block's leeway seldom gains once it is refined.
constexpr double share_of_leeway = 0.25;

// Moves between the two parts follow a plain mixture model of where a member's edges go, whatever
// the score. The state then gives the exact gain of the cut.
class Cut {
 public:
  Cut(const State& state, BlockId block, const BlockGraph& graph,
      const std::vector<float>& coordinates, bool by_signal)
      : state_(state), graph_(graph), side_(graph.size()) {
    const double middle = std::accumulate(coordinates.begin(), coordinates.end(), 0.0) /
                          static_cast<double>(graph.size());
    for (std::size_t member = 0; member < graph.size(); ++member) {
      side_[member] = static_cast<unsigned char>(coordinates[member] > middle);
    }
    if (std::count(side_.begin(), side_.end(), side_[0]) == static_cast<Count>(graph.size())) {
      side_[0] ^= 1U;
    }
    division_.first_block = division_.second_block = block;
    outer_.assign(graph.cells.size(), {0, 0});
    for (std::size_t member = 0; member < graph.size(); ++member) {
      const int side = side_[member];
      const std::int32_t leaving = neighbours_leaving(member);
      inner_ends_[side][1] += leaving;
      inner_ends_[side][0] += graph.inner.size(member) - leaving;
      count(member, side, 1);
    }
    if (state.counts().network().has_covariates()) {
      covariates_.emplace(graph, side_, by_signal, division_.sums);
    }
  }

  double gain() {
    division_.first = {sizes_[0], degree_sums_[0], inner_ends_[0][0] / 2};
    division_.second = {sizes_[1], degree_sums_[1], inner_ends_[1][1] / 2};
    division_.between = inner_ends_[0][1];
    division_.outer.clear();
    for (std::size_t cell = 0; cell < outer_.size(); ++cell) {
      division_.outer.push_back({graph_.cells[cell].block, outer_[cell][0], outer_[cell][1]});
    }
    return state_.separation(division_);
  }

  // Returns whether a member moved.
  bool sweep(double degree_shape) {
    const auto [constant, per_end] = degree_preference(degree_shape);
    if (covariates_) covariates_->refresh(state_);
    bool moved = false;
    for (std::size_t member = 0; member < graph_.size(); ++member) {
      const int own = side_[member];
      if (sizes_[own] == 1) continue;
      const std::int32_t leaving = neighbours_leaving(member);
      const std::array<std::int32_t, 2> neighbours{graph_.inner.size(member) - leaving, leaving};
      double for_second = constant + per_end * graph_.degree(member);
      if (covariates_) for_second += covariates_->log_odds_of_second(member);
      if (for_second * (own == 0 ? 1 : -1) + log_odds_of_flip(member, neighbours) <= 0) continue;
      flip(member, neighbours);
      moved = true;
    }
    return moved;
  }

  const std::vector<unsigned char>& sides() const { return side_; }
  // As of the last `gain`.
  const Division& division() const { return division_; }

 private:
  std::int32_t neighbours_leaving(std::size_t member) const {
    std::int32_t leaving = 0;
    for (const Node neighbour : graph_.inner[member]) leaving += side_[neighbour];
    return leaving;
  }

  void count(std::size_t member, int side, int sign) {
    sizes_[side] += sign;
    degree_sums_[side] += Count{sign} * graph_.degree(member);
    for (const BlockId cell : graph_.outer[member]) outer_[cell][side] += sign;
  }

  void flip(std::size_t member, std::array<std::int32_t, 2> neighbours) {
    const int from = side_[member];
    const int to = 1 - from;
    side_[member] = static_cast<unsigned char>(to);
    count(member, from, -1);
    count(member, to, 1);
    if (covariates_) covariates_->flipped(member);
    for (int side = 0; side < 2; ++side) {
      inner_ends_[from][side] -= neighbours[side];
      inner_ends_[side][from] -= neighbours[side];
      inner_ends_[to][side] += neighbours[side];
      inner_ends_[side][to] += neighbours[side];
    }
  }

  // For the second part, from its size and from a negative binomial law of the degrees.
  std::array<double, 2> degree_preference(double shape) const {
    shape = std::clamp(shape, 1e-9, 1e9);
    std::array<double, 2> preference{0, 0};
    for (int side = 0; side < 2; ++side) {
      const auto size = static_cast<double>(sizes_[side]);
      const double mean = (static_cast<double>(degree_sums_[side]) + 0.1) / size;
      preference[0] += (2 * side - 1) * (std::log(size) - shape * std::log1p(mean / shape));
      preference[1] -= (2 * side - 1) * std::log1p(shape / mean);
    }
    return preference;
  }

  // Leaves the member's own edges out of the counts, or it would hold itself in place.
  double log_odds_of_flip(std::size_t member, std::array<std::int32_t, 2> neighbours) const {
    const int own = side_[member];
    const int other = 1 - own;
    const auto own_ends = static_cast<double>(degree_sums_[own] - graph_.degree(member)) + 0.5;
    const auto other_ends = static_cast<double>(degree_sums_[other]) + 0.5;
    // One edge in each cell, shared by the parts' ends, makes an empty cell favour neither.
    const double own_prior = own_ends / (own_ends + other_ends);
    const double other_prior = 1 - own_prior;
    double logs = 0;
    double above = 1;
    double below = 1;
    const auto add_edge = [&](double for_other, double for_own) SBMKIT_LAMBDA {
      above *= for_other;
      below *= for_own;
      if (above + below < 1e200 && above > 1e-200 && below > 1e-200) return;
      logs += std::log(above) - std::log(below);
      above = below = 1;
    };
    const double balance = own_ends / other_ends;
    for (const BlockId cell : graph_.outer[member]) {
      add_edge((outer_[cell][other] + other_prior) * balance, outer_[cell][own] - 1 + own_prior);
    }
    logs += std::log(above / below);
    for (int side = 0; side < 2; ++side) {
      if (neighbours[side] == 0) continue;
      const auto without_member = [&](int from) {
        return static_cast<double>(inner_ends_[from][side] - (from == own ? neighbours[side] : 0) -
                                   (side == own ? neighbours[from] : 0));
      };
      logs += neighbours[side] * std::log((without_member(other) + other_prior) * balance /
                                          (without_member(own) + own_prior));
    }
    return logs;
  }

  const State& state_;
  const BlockGraph& graph_;
  std::vector<unsigned char> side_;
  std::array<Count, 2> sizes_{};
  std::array<Count, 2> degree_sums_{};
  std::array<std::array<Count, 2>, 2> inner_ends_{};
  std::vector<std::array<std::int32_t, 2>> outer_;
  Division division_;
  std::optional<CutCovariates> covariates_;
};

// The part that leaves. Held nodes stay, with the side that has most of them.
std::vector<Node> free_part(const State& state, const std::vector<Node>& members,
                            const std::vector<unsigned char>& sides) {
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

void count_degrees(const BlockGraph& graph, const std::vector<unsigned char>& sides,
                   Division& division) {
  std::array<std::vector<Node>, 2> times;
  for (std::size_t member = 0; member < sides.size(); ++member) {
    std::vector<Node>& own = times[sides[member]];
    const std::size_t degree = graph.degree(member);
    if (degree >= own.size()) own.resize(degree + 1, 0);
    ++own[degree];
  }
  for (int part = 0; part < 2; ++part) {
    for (Node degree = 0; degree < static_cast<Node>(times[part].size()); ++degree) {
      if (times[part][degree] > 0) division.degrees[part].push_back({degree, times[part][degree]});
    }
  }
}

Split best_split(const State& state, const std::vector<Node>& members, const BlockGraph& graph,
                 unsigned hints, int sweeps, Random random) {
  const BlockId block = state.counts().partition()[members.front()];
  double best = -std::numeric_limits<double>::infinity();
  std::vector<unsigned char> sides;
  const auto follow = [&](const std::vector<float>& coordinates, double shape, bool by_signal) {
    Cut cut(state, block, graph, coordinates, by_signal);
    double before = 0;
    double top = -std::numeric_limits<double>::infinity();
    std::vector<unsigned char> top_sides;
    Division division;
    for (int sweep = 0;; ++sweep) {
      state.control().check();
      const double gain = cut.gain();
      if (gain > top) {
        top = gain;
        top_sides = cut.sides();
        division = cut.division();
      }
      // Far below zero and slowing down: this cut only fits noise.
      const bool hopeless = sweep > 0 && gain + 2 * (gain - before) < -20;
      if (hopeless || sweep == sweeps || !cut.sweep(shape)) break;
      before = gain;
    }
    if (top_sides == sides) return;
    if (top + share_of_leeway * state.leeway(block) > std::max(best, 0.0)) {
      count_degrees(graph, top_sides, division);
      top += state.refinement(division);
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
  if (const Network& network = state.counts().network(); network.has_covariates()) {
    const std::vector<Signal> signals = network.kinds->signals();
    for (const bool inside : {true, false}) {
      if ((inside ? graph.inner_values : graph.outer_values).empty()) continue;
      const Signal& signal = signals[random.below(signals.size())];
      follow(signal_axis(graph, signal, inside, random), state.degree_shape(block), true);
    }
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
      const BlockGraph graph(counts, members[block], places, cell_of);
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
