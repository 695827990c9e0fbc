// Two blocks are alike if a walk of two steps often leads from one to the other. That holds for
// related communities, and also for blocks that avoid each other but have the same partners. Groups
// are joined by average linkage: the walks between them, over those that chance would give.
#include "tree.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "sbmkit/blockmodel/column.hpp"

namespace sbmkit::blockmodel {
namespace {

// Walks follow each block's heaviest cells, as many as give about so many walks in all.
constexpr double most_walks = 1e5;
constexpr int fewest_cells = 5;
// Up to the root of this many groups a round makes one join, and beyond it ever more.
constexpr double square_of_few = 1024;
// Otherwise the top of the tree would only shed outliers. A group of this share of the mean volume
// gains as much as chance gives.
constexpr double share_of_outlier = 0.2;

struct Flow {
  BlockId block;
  float amount;
};
using Rows = std::vector<std::vector<Flow>>;

// Adds up flows by block.
class Gatherer {
 public:
  explicit Gatherer(std::size_t n_blocks) : sums_(n_blocks, 0), touched_(n_blocks + 1) {}

  SBMKIT_INLINE void add(BlockId block, float amount) {
    touched_[count_] = block;
    count_ += static_cast<std::size_t>(sums_[block] == 0 && amount > 0);
    sums_[block] += amount;
  }
  void take(std::vector<Flow>& row) {
    row.resize(count_);
    for (std::size_t at = 0; at < count_; ++at) {
      row[at] = {touched_[at], std::exchange(sums_[touched_[at]], 0)};
    }
    count_ = 0;
  }

 private:
  std::vector<float> sums_;
  std::vector<BlockId> touched_;
  std::size_t count_ = 0;
};

// Each block's heaviest flows, best first, and the total of all.
struct Heaviest {
  explicit Heaviest(BlockId n_blocks)
      : most(std::max<std::size_t>(fewest_cells, std::lround(std::sqrt(most_walks / n_blocks)))),
        rows(n_blocks),
        totals(n_blocks, 0),
        bars(n_blocks, 0) {}

  SBMKIT_INLINE void add(BlockId block, Flow flow) {
    totals[block] += flow.amount;
    if (flow.amount <= bars[block]) return;
    std::vector<Flow>& row = rows[block];
    const auto heavier = [](const Flow& a, const Flow& b) { return a.amount > b.amount; };
    row.insert(std::upper_bound(row.begin(), row.end(), flow, heavier), flow);
    if (row.size() > most) row.pop_back();
    if (row.size() == most) bars[block] = row.back().amount;
  }

  std::size_t most;
  Rows rows;
  std::vector<double> totals;
  std::vector<float> bars;
};

class Linkage {
 public:
  /// `ways` has the flows out of each block and then, if they differ, those into it.
  Linkage(const std::vector<Heaviest>& ways, std::vector<std::uint8_t> sides, Control& control)
      : control_(control),
        sides_(std::move(sides)),
        walks_(sides_.size()),
        volumes_(sides_.size(), 0),
        gatherer_(sides_.size()),
        groups_(sides_.size()),
        next_(sides_.size(), -1),
        ranks_(sides_.size(), 0) {
    std::iota(groups_.begin(), groups_.end(), 0);
    names_ = last_ = groups_;
    for (const BlockId block : groups_) {
      for (std::size_t way = 0; way < ways.size(); ++way) {
        const std::size_t back = ways.size() - 1 - way;
        volumes_[block] += ways[way].totals[block];
        for (const Flow first : ways[way].rows[block]) {
          const auto share = static_cast<float>(first.amount / ways[back].totals[first.block]);
          for (const Flow second : ways[back].rows[first.block]) {
            gatherer_.add(second.block, share * second.amount);
          }
        }
      }
      gatherer_.take(walks_[block]);
      side_volumes_[sides_[block]] += volumes_[block];
    }
  }

  Tree run(const Levels& levels) {
    Partition families = groups_;
    for (const Partition& level : levels) {
      for (BlockId& family : families) family = level[family];
      join_within(families);
    }
    join_within({sides_.begin(), sides_.end()});
    if (groups_.size() > 1) join(groups_[0], groups_[1], 0);
    Tree tree;
    for (BlockId block = 0; block >= 0; block = next_[block]) {
      tree.row.push_back(block);
      if (next_[block] >= 0) tree.ranks.push_back(ranks_[block]);
    }
    return tree;
  }

 private:
  struct Offer {
    BlockId first;
    BlockId second;
    double gain;
  };

  void join_within(const Partition& families) {
    for (std::vector<Offer> offers; !(offers = best_offers(families)).empty();) {
      control_.check();
      std::stable_sort(offers.begin(), offers.end(),
                       [](const Offer& a, const Offer& b) { return a.gain > b.gain; });
      const auto count = static_cast<double>(groups_.size());
      const auto most =
          static_cast<std::size_t>(std::min(count / 2, count * count / square_of_few));
      offers.resize(std::clamp<std::size_t>(most, 1, offers.size()));
      auto rank = static_cast<BlockId>(groups_.size()) - 2;
      std::vector<char> taken(names_.size(), 0);
      for (const Offer& offer : offers) {
        if (taken[offer.first] != 0 || taken[offer.second] != 0) continue;
        taken[offer.first] = taken[offer.second] = 1;
        join(offer.first, offer.second, rank--);
      }
      const auto gone = [&](BlockId group) { return names_[group] != group; };
      groups_.erase(std::remove_if(groups_.begin(), groups_.end(), gone), groups_.end());
      for (const BlockId group : groups_) {
        for (const Flow flow : walks_[group]) gatherer_.add(names_[flow.block], flow.amount);
        gatherer_.take(walks_[group]);
      }
    }
  }

  // Where no walk leads to a partner, the next in volume is as good as any.
  std::vector<Offer> best_offers(const Partition& families) const {
    std::vector<BlockId> order = groups_;
    std::stable_sort(order.begin(), order.end(), [&](BlockId a, BlockId b) {
      return std::pair(families[a], volumes_[a]) < std::pair(families[b], volumes_[b]);
    });
    std::vector<Offer> offers;
    for (std::size_t at = 0; at < order.size(); ++at) {
      const BlockId group = order[at];
      const auto is_kin = [&](BlockId other) { return families[other] == families[group]; };
      const bool follows = at > 0 && is_kin(order[at - 1]);
      if (!follows && (at + 1 == order.size() || !is_kin(order[at + 1]))) continue;
      const double whole = side_volumes_[sides_[group]];
      const double outlier = share_of_outlier * whole / static_cast<double>(order.size());
      const auto likeness = [&](BlockId other, double walks) {
        const auto [small, large] = std::minmax(volumes_[group], volumes_[other]);
        return (walks * whole / (large + 1e-9) + outlier) / (small + 1e-9);
      };
      const BlockId beside = order[follows ? at - 1 : at + 1];
      Offer best{group, beside, likeness(beside, 0)};
      for (const Flow flow : walks_[group]) {
        if (flow.block == group || !is_kin(flow.block)) continue;
        const double gain = likeness(flow.block, flow.amount);
        if (gain > best.gain) best = {group, flow.block, gain};
      }
      offers.push_back(best);
    }
    return offers;
  }

  // A group is named after its first block, which also leads it in the row.
  void join(BlockId first, BlockId second, BlockId rank) {
    if (second < first) std::swap(first, second);
    ranks_[last_[first]] = rank;
    next_[last_[first]] = second;
    last_[first] = last_[second];
    names_[second] = first;
    volumes_[first] += volumes_[second];
    walks_[first].insert(walks_[first].end(), walks_[second].begin(), walks_[second].end());
    walks_[second] = {};
  }

  Control& control_;
  std::vector<std::uint8_t> sides_;
  Rows walks_;
  std::vector<double> volumes_;
  std::array<double, 2> side_volumes_{};
  Gatherer gatherer_;
  std::vector<BlockId> groups_;
  std::vector<BlockId> names_;
  std::vector<BlockId> next_;
  std::vector<BlockId> last_;
  std::vector<BlockId> ranks_;
};

// A Gamma draw is the posterior of a Poisson count's mean.
double redrawn(double edges, Random* noise) {
  return noise == nullptr ? edges : noise->gamma(edges);
}

std::vector<Heaviest> flows_of_edges(const BlockMatrix& matrix, Random* noise) {
  std::vector<Heaviest> ways(1, Heaviest(matrix.size()));
  for (BlockId block = 0; block < matrix.size(); ++block) {
    const auto edges = static_cast<double>(matrix.inner_edges[block]);
    if (edges > 0) ways[0].add(block, {block, static_cast<float>(2 * redrawn(edges, noise))});
  }
  matrix.for_each([&](BlockId r, BlockId s, std::int32_t edges) {
    const auto amount = static_cast<float>(redrawn(edges, noise));
    ways[0].add(r, {s, amount});
    ways[0].add(s, {r, amount});
  });
  return ways;
}

// The columns say how much an edge carries each way.
std::vector<Heaviest> flows_of_arcs(const BlockCounts& counts, Random* noise, Control& control) {
  std::vector<std::function<double(BlockId, BlockId)>> flows;
  for (const auto& column : counts.network().relations().front().columns) {
    flows.push_back(column->flows(counts, control));
  }
  std::vector<Heaviest> ways(2, Heaviest(counts.n_blocks()));
  const auto add = [&](BlockId from, BlockId to, Count ends) {
    if (ends == 0) return;
    double amount = redrawn(static_cast<double>(ends), noise);
    for (const auto& flow : flows) amount *= flow(from, to);
    ways[0].add(from, {to, static_cast<float>(amount)});
    ways[1].add(to, {from, static_cast<float>(amount)});
  };
  for (BlockId block = 0; block < counts.n_blocks(); ++block) {
    add(block, block, 2 * counts.group(block).inner_edges);
    counts.row(block).for_each([&](Cell cell) { add(block, cell.block, cell.edges); });
  }
  return ways;
}

}  // namespace

Partition Tree::cut(BlockId n_groups) const {
  Partition groups(row.size());
  BlockId group = 0;
  for (std::size_t place = 0; place < row.size(); ++place) {
    groups[row[place]] = group;
    if (place < ranks.size() && ranks[place] < n_groups - 1) ++group;
  }
  return groups;
}

std::vector<BlockId> Tree::counts_of(const Levels& levels) const {
  std::vector<BlockId> counts;
  Partition groups(row.size());
  std::iota(groups.begin(), groups.end(), 0);
  for (const Partition& level : levels) {
    for (BlockId& group : groups) group = level[group];
    Partition given = groups;
    const BlockId count = renumber(given);
    Partition own = cut(count);
    renumber(own);
    if (own == given) counts.push_back(count);
  }
  return counts;
}

Tree link_blocks(const BlockMatrix& matrix, Random* noise, Control& control) {
  return Linkage(flows_of_edges(matrix, noise), matrix.sides, control).run({});
}

Tree link_blocks(const BlockCounts& counts, const Levels& levels, Random* noise, Control& control) {
  const BlockMatrix matrix(counts);
  const std::vector<Heaviest> ways = counts.network().columns().empty()
                                         ? flows_of_edges(matrix, noise)
                                         : flows_of_arcs(counts, noise, control);
  return Linkage(ways, matrix.sides, control).run(levels);
}

}  // namespace sbmkit::blockmodel
