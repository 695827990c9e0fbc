#include "nesting.hpp"

#include <algorithm>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

std::vector<double> edge_table(const BlockMatrix& matrix) {
  const std::size_t width = matrix.size();
  std::vector<double> table(width * width, 0);
  matrix.for_each([&](BlockId g, BlockId h, std::int32_t edges) {
    table[width * g + h] = table[width * h + g] = edges;
  });
  return table;
}

// For each pair of a level's groups: the chance that the next edge falls into a cell of their
// blocks, over the cell's weight.
std::vector<double> rates_at(const std::vector<Level>& levels, std::size_t height) {
  const Level& level = levels[height];
  const Level* next = height + 1 < levels.size() ? &levels[height + 1] : nullptr;
  const std::vector<double> above =
      next != nullptr ? rates_at(levels, height + 1) : std::vector<double>();
  const double of_top = 1 / (level.above.scale * level.above.total.pairs +
                             static_cast<double>(level.matrix.outer_edges));
  const std::size_t width = level.n_groups();
  std::vector<double> rates = edge_table(level.matrix);
  for (BlockId g = 0; g < level.n_groups(); ++g) {
    for (BlockId h = 0; h < g; ++h) {
      double scale = level.above.scale;
      double rate = of_top;
      if (next != nullptr) {
        scale = next->groups[g] == next->groups[h] ? next->scale_inside : next->scale_between;
        rate =
            above[static_cast<std::size_t>(next->n_groups()) * next->groups[g] + next->groups[h]];
      }
      const double edges = rates[width * g + h];
      const double chance = (scale * level.above.reach(g) * level.above.reach(h) + edges) * rate;
      rates[width * g + h] = rates[width * h + g] =
          level.between_chance() * chance / (level.start(g, h) + edges);
    }
    const auto enclosed = static_cast<double>(level.matrix.enclosed_edges[g]);
    // A group of one block has no urn until the block splits.
    const double start = level.sizes[g] > 1 && !level.matrix.bipartite ? level.start(g, g) : 1;
    rates[width * g + g] =
        level.inside_rate() * (level.inner_weight + enclosed) / (start + enclosed);
  }
  return rates;
}

}  // namespace

Nesting::Nesting(std::vector<Level> levels)
    : levels_(std::move(levels)),
      groups_(levels_[0].groups),
      scales_{levels_[0].scale_between, levels_[0].scale_inside},
      width_(levels_[0].n_groups()),
      log_probability_(log_probability_of(levels_)),
      pulls_(width_, 0) {
  for (const double rate : rates_at(levels_, 0)) {
    log_rates_.push_back(static_cast<float>(quick_log(rate)));
  }
  const Level& level = levels_[0];
  level.matrix.for_each([&](BlockId g, BlockId h, std::int32_t edges) {
    const double loss = level.start(g, h) * std::log1p(edges / level.start(g, h));
    pulls_[g] += loss / level.reaches[g];
    pulls_[h] += loss / level.reaches[h];
  });
}

double Nesting::separation(const Parts& parts) const {
  const Level& level = levels_[0];
  const BlockId g = group(parts.block);
  const double one_more = parts.is_split ? 1 : 0;
  const double share =
      (level.sizes[g] + one_more) / (static_cast<double>(level.groups.size()) + one_more);
  const double gain = quick_log(share) - parts.reach_apart * pulls_[g];
  if (level.matrix.bipartite) return gain;
  const auto enclosed = static_cast<double>(level.matrix.enclosed_edges[g]);
  const double others = std::max(0.0, enclosed - (parts.is_split ? 0 : parts.between));
  const double rest = std::max(0.0, level.reaches[g] - parts.own_reach);
  const double growth = level.scale_inside * (parts.pair + parts.reach_apart * rest);
  // Reaches are rounded in the level, and exact in the parts.
  const double floor = 0.1 * level.start(g, g) + 1e-9;
  const double together = std::max(floor, level.start(g, g) - (parts.is_split ? 0 : growth));
  const double apart = std::max(together + growth, level.scale_inside * parts.pair);
  return gain + log_rising(level.inner_weight + others, parts.between) +
         parts.between * quick_log(level.inside_rate()) -
         log_rising(apart, others + parts.between) + log_rising(together, others);
}

std::vector<Level> inherit_levels(const BlockMatrix& matrix, const OuterUrn& urn, Levels groups) {
  std::vector<Level> levels;
  levels.reserve(groups.size());
  double best = urn.log_probability;
  std::size_t depth = 0;
  for (std::size_t height = 0; height < groups.size(); ++height) {
    const BlockMatrix& below = levels.empty() ? matrix : levels.back().matrix;
    const OuterUrn& flat = levels.empty() ? urn : levels.back().above;
    Partition names = groups[height];
    const BlockId count = renumber(names);
    if (count < (matrix.bipartite ? 3 : 2) || count == below.size()) break;
    if (height + 1 < groups.size()) {
      Partition next(count);
      for (std::size_t block = 0; block < names.size(); ++block) {
        next[names[block]] = groups[height + 1][groups[height][block]];
      }
      groups[height + 1] = std::move(next);
    }
    levels.emplace_back(below, flat, std::move(names));
    if (log_probability_of(levels) <= best) continue;
    best = log_probability_of(levels);
    depth = levels.size();
  }
  levels.erase(levels.begin() + static_cast<std::ptrdiff_t>(depth), levels.end());
  return levels;
}

}  // namespace sbmkit::blockmodel
