// Each level starts as the best cut of a tree over the blocks below, which then move one by one.
#include <algorithm>
#include <optional>
#include <utility>

#include "../tree.hpp"
#include "level.hpp"
#include "sbmkit/search/plan.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr LevelPlan plan;

// Moves of blocks between the groups of a level, with its urns held.
class BlockMoves {
 public:
  BlockMoves(const BlockMatrix& below, const OuterUrn& urn, const Level& level)
      : urn_(urn),
        level_(level),
        width_(level.n_groups()),
        groups_(level.groups),
        sizes_(level.sizes),
        reaches_(level.reaches),
        inner_pairs_(level.inner_pairs),
        edges_(width_ * width_, 0),
        ties_(below.size()),
        neighbours_(level.n_groups()),
        affinities_(width_, 0),
        pulls_(width_),
        inside_rate_(std::log(level.inside_rate())),
        between_rate_(
            std::log(level.between_chance() / (level.above.scale * level.above.total.pairs +
                                               static_cast<double>(level.matrix.outer_edges)))) {
    below.for_each([&](BlockId r, BlockId s, std::int32_t edges) {
      const double pair = urn.reach(r) * urn.reach(s);
      RisingProduct inside;
      RisingProduct between;
      inside.times(level.scale_inside * pair, edges);
      between.times(level.scale_between * pair, edges);
      const double affinity = inside.log_over(between);
      ties_[r].push_back({{s, edges}, affinity});
      ties_[s].push_back({{r, edges}, affinity});
      add_edges(groups_[r], groups_[s], edges);
    });
  }

  Partition run(Control& control) {
    for (int sweep = 0; sweep < plan.sweeps; ++sweep) {
      control.check();
      refresh_pulls();
      std::size_t moved = 0;
      for (BlockId block = 0; block < static_cast<BlockId>(groups_.size()); ++block) {
        moved += static_cast<std::size_t>(move(block));
      }
      if (moved <= groups_.size() / 50) break;
    }
    renumber(groups_);
    return std::move(groups_);
  }

 private:
  struct Tie {
    Cell cell;
    /// What the cell gains by lying inside a group.
    double affinity;
  };

  double edges(BlockId g, BlockId h) const { return edges_[width_ * g + h]; }
  void add_edges(BlockId g, BlockId h, std::int32_t count) {
    edges_[width_ * g + h] += count;
    if (g != h) edges_[width_ * h + g] += count;
  }

  // To first order, what a group's urns with other groups lose for each unit of its reach.
  void refresh_pulls() {
    for (BlockId g = 0; g < level_.n_groups(); ++g) {
      pulls_[g] = 0;
      for (BlockId h = 0; h < level_.n_groups(); ++h) {
        if (h == g || edges(g, h) == 0) continue;
        const double weight = level_.scale_between * reaches_[h];
        pulls_[g] += weight * std::log1p(edges(g, h) / (weight * reaches_[g]));
      }
    }
  }

  void add(BlockId group, double reach, int sign) {
    sizes_[group] += sign;
    inner_pairs_[group] += sign * reach * (reaches_[group] - (sign < 0 ? reach : 0));
    reaches_[group] += sign * reach;
    for (const BlockId other : neighbours_) add_edges(group, other, sign * neighbours_[other]);
  }

  double weight(BlockId group, double reach) const {
    RisingProduct above;
    RisingProduct below;
    for (const BlockId other : neighbours_) {
      if (other == group) continue;
      const double start =
          level_.above.scale * level_.above.reach(group) * level_.above.reach(other);
      const double urn = level_.scale_between * (reaches_[group] + reach) * reaches_[other];
      above.times(start + edges(group, other), neighbours_[other]);
      below.times(urn + edges(group, other), neighbours_[other]);
    }
    double total = above.log_over(below) + std::log(sizes_[group] + 1) - reach * pulls_[group];
    if (level_.matrix.bipartite) return total;
    const double inner = edges(group, group);
    const double joining = neighbours_[group];
    const double pairs = std::max(inner_pairs_[group], 0.0);
    total += affinities_[group] + joining * (inside_rate_ - between_rate_) +
             log_rising(level_.inner_weight + inner, joining);
    return total + log_rising(level_.scale_inside * pairs, inner) -
           log_rising(level_.scale_inside * (pairs + reach * reaches_[group]), inner + joining);
  }

  // The groups that the block has most edges to, and those whose edges go where most of its do.
  void choose_candidates(BlockId own) {
    ranked_.clear();
    for (const BlockId group : neighbours_) {
      ranked_.emplace_back(-neighbours_[group] / std::sqrt(reaches_[group]), group);
    }
    keep_first();
    const BlockId favourite = ranked_.front().second;
    candidates_.assign(1, own);
    take_ranked(own);
    ranked_.clear();
    for (BlockId group = 0; group < level_.n_groups(); ++group) {
      if (edges(favourite, group) == 0) continue;
      ranked_.emplace_back(-edges(favourite, group) / reaches_[group], group);
    }
    keep_first();
    take_ranked(own);
  }
  void keep_first() {
    const auto last = ranked_.begin() + std::min<Count>(plan.shortlist, ranked_.size());
    std::partial_sort(ranked_.begin(), last, ranked_.end());
    ranked_.erase(last, ranked_.end());
  }
  void take_ranked(BlockId own) {
    for (const auto& [rank, group] : ranked_) {
      const bool known = std::count(candidates_.begin(), candidates_.end(), group) > 0;
      if (!known && level_.matrix.sides[group] == level_.matrix.sides[own]) {
        candidates_.push_back(group);
      }
    }
  }

  bool move(BlockId block) {
    const BlockId own = groups_[block];
    if (sizes_[own] == 1 || ties_[block].empty()) return false;
    for (const BlockId group : neighbours_) affinities_[group] = 0;
    neighbours_.clear();
    for (const Tie& tie : ties_[block]) {
      neighbours_.add({groups_[tie.cell.block], tie.cell.edges});
      affinities_[groups_[tie.cell.block]] += tie.affinity;
    }
    const double reach = urn_.reach(block);
    add(own, reach, -1);
    choose_candidates(own);
    double top = -std::numeric_limits<double>::infinity();
    for (const BlockId group : candidates_) {
      const double gain = candidates_.size() > 1 ? weight(group, reach) : 0;
      if (gain <= top + 1e-6) continue;
      top = gain;
      groups_[block] = group;
    }
    add(groups_[block], reach, 1);
    return groups_[block] != own;
  }

  const OuterUrn& urn_;
  const Level& level_;
  std::size_t width_;
  Partition groups_;
  std::vector<BlockId> sizes_;
  std::vector<double> reaches_;
  std::vector<double> inner_pairs_;
  std::vector<std::int32_t> edges_;
  std::vector<std::vector<Tie>> ties_;
  Neighbourhood neighbours_;
  std::vector<double> affinities_;
  std::vector<double> pulls_;
  double inside_rate_;
  double between_rate_;
  std::vector<std::pair<double, BlockId>> ranked_;
  std::vector<BlockId> candidates_;
};

bool keep_better(Level& best, Level other) {
  if (other.log_probability_as_top() <= best.log_probability_as_top()) return false;
  best = std::move(other);
  return true;
}

// Ever more groups while that gains, and then the counts between the best and its neighbours.
Level best_cut(const BlockMatrix& matrix, const OuterUrn& urn, const Tree& tree, Control& control) {
  const BlockId fewest = matrix.bipartite ? 3 : 2;
  const BlockId most = std::min(fewest + (matrix.size() - fewest) / 2, Level::most_groups);
  Level best(matrix, urn, tree.cut(fewest));
  std::vector<char> tried(most + 1, 0);
  const auto gains = [&](BlockId count) {
    control.check();
    if (count <= fewest || count > most || std::exchange(tried[count], 1) != 0) return false;
    return keep_better(best, {matrix, urn, tree.cut(count)});
  };
  const auto step_from = [](BlockId count) {
    return static_cast<BlockId>(std::ceil(plan.growth * count));
  };
  for (BlockId count = fewest, idle = 0; idle < plan.patience && count < most;) {
    count = std::min(most, count + step_from(count));
    idle = gains(count) ? 0 : idle + 1;
  }
  const auto finest = static_cast<BlockId>(1 + plan.precision * best.n_groups());
  for (BlockId step = step_from(best.n_groups()); step > finest;) {
    step = (step + 1) / 2;
    if (!gains(best.n_groups() + step)) gains(best.n_groups() - step);
  }
  return best;
}

std::optional<Level> find_level(const BlockMatrix& matrix, const OuterUrn& urn, Random* noise,
                                Control& control) {
  if (matrix.size() < 4 || matrix.outer_edges == 0) return std::nullopt;
  Level best = best_cut(matrix, urn, link_blocks(matrix, noise, control), control);
  const double hopeless = urn.log_probability - plan.hopeless_a_block * matrix.size();
  for (int round = 0; round < plan.rounds && best.log_probability_as_top() > hopeless; ++round) {
    if (!keep_better(best, {matrix, urn, BlockMoves(matrix, urn, best).run(control)})) break;
  }
  if (best.log_probability_as_top() <= urn.log_probability) return std::nullopt;
  return best;
}

}  // namespace

std::vector<Level> find_levels(const BlockMatrix& matrix, const OuterUrn& urn, Random* noise,
                               Control& control) {
  std::vector<Level> levels;
  for (auto next = find_level(matrix, urn, noise, control); next;
       next = find_level(levels.back().matrix, levels.back().above, noise, control)) {
    levels.push_back(std::move(*next));
  }
  return levels;
}

Levels levels_of(const BlockCounts& counts, Random* noise, Control& control) {
  const BlockMatrix matrix(counts);
  return groups_of(find_levels(matrix, learn_outer_urn(matrix), noise, control));
}

}  // namespace sbmkit::blockmodel
