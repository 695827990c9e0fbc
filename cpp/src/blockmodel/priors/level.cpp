#include "level.hpp"

#include <algorithm>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// Each side's number of groups, their sizes and their members, but not their names.
double log_prior_of_groups(const Level& level) {
  double total = 0;
  for (int side = 0; side < 2; ++side) {
    double blocks = 0;
    double groups = 0;
    for (BlockId group = 0; group < level.n_groups(); ++group) {
      if (level.matrix.sides[group] != side) continue;
      blocks += level.sizes[group];
      total += log_factorial(level.sizes[group]) + std::log(++groups);
    }
    if (blocks == 0) continue;
    total += log_gamma(groups) + log_factorial(blocks - groups) - 2 * log_factorial(blocks);
  }
  return total;
}

}  // namespace

Level::Level(const BlockMatrix& below, const OuterUrn& urn, Partition groups)
    : groups(std::move(groups)),
      matrix(below, this->groups, *std::max_element(this->groups.begin(), this->groups.end()) + 1),
      above(learn_outer_urn(matrix)),
      sizes(n_groups(), 0),
      reaches(n_groups(), 0),
      inner_pairs(n_groups(), 0),
      edges_below(static_cast<double>(below.outer_edges)) {
  const Partition& of = this->groups;
  for (BlockId block = 0; block < below.size(); ++block) {
    ++sizes[of[block]];
    if (!below.bipartite) inner_pairs[of[block]] += reaches[of[block]] * urn.reach(block);
    reaches[of[block]] += urn.reach(block);
  }
  log_probability = log_prior_of_groups(*this);

  std::array<CellTally, 2> tallies{CellTally(urn), CellTally(urn)};
  below.for_each([&](BlockId r, BlockId s, std::int32_t edges) {
    tallies[of[r] == of[s] ? 0 : 1].add(r, s, edges);
  });
  std::vector<CellTally::Draws> urns;
  matrix.for_each([&](BlockId g, BlockId h, std::int32_t edges) {
    urns.push_back({reaches[g] * reaches[h], 1.0 * edges});
  });
  Reaches cells{below.bipartite};
  Reaches pairs{below.bipartite};
  for (BlockId group = 0; group < n_groups(); ++group) {
    cells = cells.with(sizes[group], matrix.sides[group]);
    pairs = pairs.with(reaches[group], matrix.sides[group]);
  }
  const Learnt between = tallies[1].learn_scale(urns, cells.pairs, pairs.pairs);
  scale_between = between.value;
  log_probability += between.log_probability;
  if (below.bipartite) return;

  urns.clear();
  cells.pairs = pairs.pairs = 0;
  for (BlockId group = 0; group < n_groups(); ++group) {
    urns.push_back({inner_pairs[group], static_cast<double>(matrix.enclosed_edges[group])});
    cells.pairs += static_cast<double>(pairs_within(sizes[group]));
    pairs.pairs += inner_pairs[group];
  }
  const Learnt inside = tallies[0].learn_scale(urns, cells.pairs, pairs.pairs);
  const Learnt choice = learn_inner_urn(matrix.enclosed_edges);
  scale_inside = inside.value;
  inner_weight = choice.value;
  const auto outer = static_cast<double>(matrix.outer_edges);
  log_probability += inside.log_probability + choice.log_probability + log_factorial(outer) +
                     log_factorial(edges_below - outer) - log_factorial(edges_below + 1);
}

double log_probability_of(const std::vector<Level>& levels) {
  double total = levels.back().above.log_probability;
  for (const Level& level : levels) total += std::log(chance_of_a_level) + level.log_probability;
  return total;
}

Levels groups_of(const std::vector<Level>& levels) {
  Levels groups;
  for (const Level& level : levels) groups.push_back(level.groups);
  return groups;
}

double Level::log_probability_as_top() const {
  return std::log(chance_of_a_level) + log_probability + above.log_probability;
}

double Level::between_chance() const {
  return matrix.bipartite ? 1 : (static_cast<double>(matrix.outer_edges) + 1) / (edges_below + 2);
}

double Level::inside_rate() const {
  const double enclosed = edges_below - static_cast<double>(matrix.outer_edges);
  return (enclosed + 1) / (edges_below + 2) / (n_groups() * inner_weight + enclosed);
}

}  // namespace sbmkit::blockmodel
