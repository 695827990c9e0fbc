#include "exposure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../split_pairs.hpp"
#include "hit_chances.hpp"
#include "support/platform.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int steps_of_factors = 3;

}  // namespace

// The two groups of a division, or the one that they make together.
struct Exposure::Groups {
  struct Outer {
    BlockId block;
    double edges;
    double listed_mass;
  };

  int count = 2;
  std::array<Cohorts, 2> cohorts{};
  /// The edge ends from each group to each.
  std::array<std::array<Count, 2>, 2> ends{};
  std::array<std::array<Listed, 2>, 2> listed{};
  std::array<std::vector<Outer>, 2> outer;
};

void Exposure::Cohorts::add(const Cohorts& other) {
  for (int cohort = 0; cohort < Unobserved::most_cohorts; ++cohort) {
    nodes[cohort] += other.nodes[cohort];
    ends[cohort] += other.ends[cohort];
    mass[cohort] += other.mass[cohort];
  }
}

void Exposure::add_node(const BlockCounts& counts, Node node, Cohorts& cohorts) const {
  const int cohort = mask_->cohort(node);
  ++cohorts.nodes[cohort];
  cohorts.ends[cohort] += counts.graph().degree(node);
  cohorts.mass[cohort] += (*propensities_)[node];
}

Exposure::Listed Exposure::of_pair(Node node, Unobserved::Partner partner) const {
  return {partner.share, partner.share * (*propensities_)[node] * (*propensities_)[partner.node]};
}

void Exposure::count(const BlockCounts& counts, const Unobserved& mask,
                     const std::vector<std::vector<Node>>& members,
                     const std::vector<double>& propensities) {
  mask_ = &mask;
  propensities_ = &propensities;
  const BlockId n_blocks = counts.n_blocks();
  blocks_.assign(n_blocks, {});
  seen_.clear();
  for (BlockId block = 0; block < n_blocks; ++block) {
    for (const Node node : members[block]) add_node(counts, node, blocks_[block]);
    seen_.push_back(mask.seen(blocks_[block].mass));
  }
  if (!mask.has_listed()) return;
  places_.resize(n_blocks);
  listed_.clear();
  std::vector<Listed> sums(n_blocks);
  std::vector<Cell> row;
  for (BlockId block = 0; block < n_blocks; ++block) {
    row.clear();
    for (const Node node : members[block]) {
      for (const Unobserved::Partner partner : mask.listed(node)) {
        if (partner.node > node) break;
        const BlockId other = counts.partition()[partner.node];
        if (sums[other].pairs == 0) row.push_back({other, 0});
        sums[other].add(of_pair(node, partner));
      }
    }
    for (Cell& cell : row) {
      listed_.push_back(sums[cell.block]);
      sums[cell.block] = {};
      cell.edges = static_cast<std::int32_t>(listed_.size());
    }
    places_[block].assign(row, n_blocks);
  }
}

Exposure::Listed Exposure::listed(BlockId r, BlockId s) const {
  Listed both;
  if (!mask_->has_listed()) return both;
  for (const std::int32_t place : {places_[r][s], places_[s][r]}) {
    if (place > 0) both.add(listed_[place - 1]);
  }
  return both;
}

double Exposure::pairs_of(const ByCohort& first, const ByCohort& second) const {
  return std::inner_product(first.begin(), first.begin() + mask_->n_cohorts(), second.begin(), 0.0);
}

double Exposure::observed(BlockId r, BlockId s) const {
  const auto total = [&](BlockId block) {
    return std::accumulate(blocks_[block].mass.begin(), blocks_[block].mass.end(), 1e-100);
  };
  return std::max(0.0, pairs_of(blocks_[r].mass, seen_[s]) - listed(r, s).mass) /
         (total(r) * total(s));
}

// Scales each cohort's mass towards that at which it expects its own edge ends.
void Exposure::fit_factors(const Groups& groups, std::array<ByCohort, 2>& masses) const {
  const int n_cohorts = mask_->n_cohorts();
  for (int step = 0; n_cohorts > 1 && step < steps_of_factors; ++step) {
    for (int group = 0; group < groups.count; ++group) {
      ByCohort& mass = masses[group];
      ByCohort rates{};
      const auto add_cell = [&](double ends, const ByCohort& seen) {
        const double rate = ends / (pairs_of(mass, seen) + 1e-100);
        for (int cohort = 0; cohort < n_cohorts; ++cohort) rates[cohort] += rate * seen[cohort];
      };
      for (const Groups::Outer& cell : groups.outer[group]) add_cell(cell.edges, seen_[cell.block]);
      for (int other = 0; other < groups.count; ++other)
        add_cell(static_cast<double>(groups.ends[group][other]), mask_->seen(masses[other]));
      for (int cohort = 0; cohort < n_cohorts; ++cohort) {
        const double target = groups.cohorts[group].ends[cohort];
        const double mean = mass[cohort] * rates[cohort];
        if (target > 0) mass[cohort] *= (mean + 7 * target) / (7 * mean + target);
      }
    }
  }
}

// Up to a constant of the nodes, and of the other blocks.
double Exposure::value(const Groups& groups) const {
  std::array<ByCohort, 2> masses{groups.cohorts[0].mass, groups.cohorts[1].mass};
  fit_factors(groups, masses);
  double total = 0;
  for (int group = 0; group < groups.count; ++group) {
    const Cohorts& own = groups.cohorts[group];
    const double all_ends = std::accumulate(own.ends.begin(), own.ends.end(), 0.0);
    for (int cohort = 0; cohort < mask_->n_cohorts(); ++cohort) {
      if (own.ends[cohort] > 0)
        total += own.ends[cohort] * std::log(all_ends * masses[group][cohort] / own.mass[cohort]);
    }
    // Listed pairs hide the same share of a cell whatever the factors.
    const auto log_exposure = [&](double fitted, double given, double listed_mass) {
      return std::log(fitted * std::max(1 - listed_mass / given, 1e-9));
    };
    for (const Groups::Outer& cell : groups.outer[group]) {
      const ByCohort& seen = seen_[cell.block];
      total -= cell.edges * log_exposure(pairs_of(masses[group], seen), pairs_of(own.mass, seen),
                                         cell.listed_mass);
    }
    for (int other = 0; other <= group; ++other) {
      const Count ways = other == group ? 2 : 1;
      const Count edges = groups.ends[group][other] / ways;
      if (edges == 0) continue;
      const Cohorts& far = groups.cohorts[other];
      const Listed& listed = groups.listed[group][other];
      double pairs = pairs_of(own.nodes, mask_->seen(far.nodes)) - listed.pairs;
      for (int cohort = 0; other == group && cohort < mask_->n_cohorts(); ++cohort)
        pairs -= mask_->hidden(cohort, cohort) ? 0 : own.nodes[cohort];
      total += of_equal_pairs(edges, pairs / static_cast<double>(ways)) -
               static_cast<double>(edges) *
                   log_exposure(pairs_of(masses[group], mask_->seen(masses[other])),
                                pairs_of(own.mass, mask_->seen(far.mass)), listed.mass);
    }
  }
  return total;
}

double Exposure::separation(const BlockCounts& counts, const Division& division) const {
  thread_local auto& apart = platform::new_for_thread<Groups>();
  thread_local auto& together = platform::new_for_thread<Groups>();
  thread_local auto& of_split = platform::new_for_thread<std::vector<std::array<Listed, 2>>>();
  const std::array<BlockId, 2> blocks{division.first_block, division.second_block};
  if (division.is_split()) {
    apart.cohorts = {};
    for (std::size_t member = 0; member < division.nodes->size(); ++member)
      add_node(counts, (*division.nodes)[member], apart.cohorts[(*division.parts)[member]]);
    of_split.assign(mask_->has_listed() ? 2 + counts.n_blocks() : 0, {});
    for_listed_pairs(counts, *mask_, division,
                     [&](int part, BlockId far, Node node, Unobserved::Partner partner) {
                       of_split[far][part].add(of_pair(node, partner));
                     });
  } else {
    apart.cohorts = {blocks_[blocks[0]], blocks_[blocks[1]]};
  }
  // `far` is as in `for_listed_pairs`.
  const auto listed_to = [&](int group, BlockId far) {
    if (!mask_->has_listed()) return Listed();
    if (division.is_split()) return of_split[far][group];
    return listed(blocks[group], far < 2 ? blocks[far] : far - 2);
  };
  apart.ends = {{{2 * division.first.inner_edges, division.between},
                 {division.between, 2 * division.second.inner_edges}}};
  together.count = 1;
  together.cohorts[0] = apart.cohorts[0];
  together.cohorts[0].add(apart.cohorts[1]);
  together.ends[0][0] = 2 * division.whole().inner_edges;
  together.listed = {};
  together.outer[0].clear();
  for (int group = 0; group < 2; ++group) {
    apart.outer[group].clear();
    for (int other = 0; other < 2; ++other)
      together.listed[0][0].add(apart.listed[group][other] = listed_to(group, other));
  }
  for (const auto [block, first, second] : division.outer) {
    const auto add = [block = block](std::vector<Groups::Outer>& cells, Count edges, double mass) {
      if (edges > 0) cells.push_back({block, static_cast<double>(edges), mass});
    };
    const std::array<double, 2> masses{listed_to(0, 2 + block).mass, listed_to(1, 2 + block).mass};
    add(apart.outer[0], first, masses[0]);
    add(apart.outer[1], second, masses[1]);
    add(together.outer[0], first + second, masses[0] + masses[1]);
  }
  return value(apart) - value(together);
}

}  // namespace sbmkit::blockmodel
