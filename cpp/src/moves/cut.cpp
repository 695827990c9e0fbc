#include "cut.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "blockmodel/quick_log.hpp"

namespace sbmkit::blockmodel {

Halves parts_around_mean(const std::vector<float>& coordinates) {
  const double mean = std::accumulate(coordinates.begin(), coordinates.end(), 0.0) /
                      static_cast<double>(coordinates.size());
  Halves parts(coordinates.size());
  std::transform(coordinates.begin(), coordinates.end(), parts.begin(),
                 [&](float coordinate) { return coordinate > mean; });
  if (std::count(parts.begin(), parts.end(), parts[0]) == static_cast<Count>(parts.size())) {
    parts[0] ^= 1U;
  }
  return parts;
}

void count_degrees(const BlockGraph& graph, const Halves& parts, Division& division) {
  division.parts = &parts;
  std::array<std::vector<Node>, 2> times;
  for (std::size_t member = 0; member < parts.size(); ++member) {
    std::vector<Node>& own = times[parts[member]];
    const std::size_t degree = graph.degree(member);
    if (degree >= own.size()) own.resize(degree + 1, 0);
    ++own[degree];
  }
  for (int part = 0; part < 2; ++part) {
    division.degrees[part].clear();
    for (Node degree = 0; degree < static_cast<Node>(times[part].size()); ++degree) {
      if (times[part][degree] > 0) division.degrees[part].push_back({degree, times[part][degree]});
    }
  }
}

Cut::Cut(const BlockGraph& graph, Halves parts, bool vague_priors)
    : graph_(graph),
      vague_priors_(vague_priors),
      halves_(std::make_unique<Halves>(std::move(parts))),
      outer_(graph.cells.size(), {0, 0}) {
  for (std::size_t member = 0; member < graph.size(); ++member) {
    const int part = parts_[member];
    const std::int32_t in_second = neighbours_in_second(member);
    inner_ends_[part][1] += in_second;
    inner_ends_[part][0] += graph.inner.size(member) - in_second;
    count(member, part, 1);
  }
  for (const auto& data : graph.data) {
    if (auto guide = data->guide(parts_, vague_priors)) guides_.push_back(std::move(guide));
  }
}

Division& Cut::division(BlockId block) {
  division_.first_block = division_.second_block = block;
  division_.first = {sizes_[0], degree_sums_[0], inner_ends_[0][0] / 2};
  division_.second = {sizes_[1], degree_sums_[1], inner_ends_[1][1] / 2};
  division_.between = inner_ends_[0][1];
  division_.outer.clear();
  for (std::size_t cell = 0; cell < outer_.size(); ++cell) {
    division_.outer.push_back({graph_.cells[cell].block, outer_[cell][0], outer_[cell][1]});
  }
  division_.nodes = &graph_.nodes;
  division_.parts = &parts_;
  division_.guided_gain = 0;
  for (const auto& guide : guides_) division_.guided_gain += guide->separation();
  return division_;
}

template <class IsFree, class Flips>
void Cut::visit(double degree_shape, IsFree is_free, Flips flips) {
  for (const auto& guide : guides_) guide->refresh();
  if (!graph_.hazards.empty()) return visit_tracks(is_free, flips);
  const auto [constant, per_end] = degree_preference(degree_shape);
  for (std::size_t member = 0; member < graph_.size(); ++member) {
    if (!is_free(member)) continue;
    const std::int32_t in_second = neighbours_in_second(member);
    const std::array<std::int32_t, 2> neighbours{graph_.inner.size(member) - in_second, in_second};
    double for_second = constant + per_end * graph_.degree(member);
    for (const auto& guide : guides_) for_second += guide->log_odds_of_second(member);
    const double log_odds =
        for_second * (parts_[member] == 0 ? 1 : -1) + log_odds_of_flip(member, neighbours);
    if (flips(member, log_odds)) flip(member, neighbours);
  }
}

template <class IsFree, class Flips>
void Cut::visit_tracks(IsFree is_free, Flips flips) {
  constexpr double vague_hazard = 0.05;
  constexpr double certain = 30;
  const std::array<double, 2> shares{1.0 * sizes_[0] / graph_.n_nodes,
                                     1.0 * sizes_[1] / graph_.n_nodes};
  const auto chance = [&](std::size_t member, int from, int to) {
    const double learnt = graph_.hazards[member];
    const double hazard = vague_priors_ && learnt < 1 ? vague_hazard : learnt;
    return hazard * shares[to] + (from == to ? 1 - hazard : 0);
  };
  std::vector<double> odds(graph_.size());  // for the second part, from a member and all after it
  for (std::size_t first = 0, last = 1; first < graph_.size(); first = last++) {
    while (last < graph_.size() && graph_.hazards[last] < 1) ++last;
    for (std::size_t member = last; member-- > first;) {
      odds[member] = is_free(member) ? 0 : certain * (2 * parts_[member] - 1);
      for (const auto& guide : guides_)
        odds[member] += is_free(member) ? guide->log_odds_of_second(member) : 0;
      if (member + 1 == last) continue;
      const double next = std::exp(std::clamp(odds[member + 1], -certain, certain));
      odds[member] += std::log((chance(member + 1, 1, 0) + chance(member + 1, 1, 1) * next) /
                               (chance(member + 1, 0, 0) + chance(member + 1, 0, 1) * next));
    }
    for (std::size_t member = first; member < last; ++member) {
      if (!is_free(member)) continue;
      const int before = member == first ? 0 : parts_[member - 1];
      const double for_second =
          odds[member] + std::log(chance(member, before, 1) / chance(member, before, 0));
      if (!flips(member, parts_[member] == 0 ? for_second : -for_second)) continue;
      const std::int32_t in_second = neighbours_in_second(member);
      flip(member, {graph_.inner.size(member) - in_second, in_second});
    }
  }
}

bool Cut::sweep(double degree_shape) {
  bool moved = false;
  visit(
      degree_shape, [&](std::size_t member) { return sizes_[parts_[member]] > 1; },
      [&](std::size_t, double log_odds) {
        moved |= log_odds > 0;
        return log_odds > 0;
      });
  return moved;
}

double Cut::redraw(double degree_shape, const std::vector<char>& pinned, const Halves* outcome,
                   Random& random) {
  double log_chance = 0;
  visit(
      degree_shape, [&](std::size_t member) { return pinned[member] == 0; },
      [&](std::size_t member, double log_odds) {
        const double lesser_odds = std::exp(-std::abs(log_odds));
        const bool likelier = log_odds > 0;
        const bool flips = outcome != nullptr
                               ? (*outcome)[member] != parts_[member]
                               : likelier == (random.uniform() * (1 + lesser_odds) < 1);
        log_chance -= std::log1p(lesser_odds) + (flips == likelier ? 0 : std::abs(log_odds));
        return flips;
      });
  return log_chance;
}

std::int32_t Cut::neighbours_in_second(std::size_t member) const {
  std::int32_t in_second = 0;
  for (const Node neighbour : graph_.inner[member]) in_second += parts_[neighbour];
  return in_second;
}

void Cut::count(std::size_t member, int part, int sign) {
  sizes_[part] += sign;
  degree_sums_[part] += Count{sign} * graph_.degree(member);
  for (const BlockId cell : graph_.outer[member]) outer_[cell][part] += sign;
}

void Cut::flip(std::size_t member, std::array<std::int32_t, 2> neighbours) {
  const int from = parts_[member];
  const int to = 1 - from;
  parts_[member] = static_cast<unsigned char>(to);
  count(member, from, -1);
  count(member, to, 1);
  for (const auto& guide : guides_) guide->flipped(member);
  for (int part = 0; part < 2; ++part) {
    inner_ends_[from][part] -= neighbours[part];
    inner_ends_[part][from] -= neighbours[part];
    inner_ends_[to][part] += neighbours[part];
    inner_ends_[part][to] += neighbours[part];
  }
}

// For the second part, from its size and from a negative binomial law of the degrees.
std::array<double, 2> Cut::degree_preference(double shape) const {
  shape = std::clamp(shape, 1e-9, 1e9);
  std::array<double, 2> preference{0, 0};
  for (int part = 0; part < 2; ++part) {
    const auto size = static_cast<double>(sizes_[part]);
    const double mean = (static_cast<double>(degree_sums_[part]) + 0.1) / size;
    preference[0] += (2 * part - 1) * (std::log(size) - shape * std::log1p(mean / shape));
    preference[1] -= (2 * part - 1) * std::log1p(shape / mean);
  }
  return preference;
}

// Leaves the member's own edges out of the counts, or it would hold itself in place.
double Cut::log_odds_of_flip(std::size_t member, std::array<std::int32_t, 2> neighbours) const {
  const int own = parts_[member];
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
  logs += quick_log(above / below);
  for (int part = 0; part < 2; ++part) {
    if (neighbours[part] == 0) continue;
    const auto without_member = [&](int from) {
      return static_cast<double>(inner_ends_[from][part] - (from == own ? neighbours[part] : 0) -
                                 (part == own ? neighbours[from] : 0));
    };
    logs += neighbours[part] * quick_log((without_member(other) + other_prior) * balance /
                                         (without_member(own) + own_prior));
  }
  return logs;
}

}  // namespace sbmkit::blockmodel
