#include "climber.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "splits.hpp"

namespace sbmkit::collapsed {
namespace {

// A large graph always has a few nats left to gain somewhere, and they change no conclusion.
double worthwhile_gain(const Partition& partition) {
  const auto edges = static_cast<double>(partition.graph().n_edges());
  return edges < 5e4 ? least_improvement : 2e-4 * edges;
}

}  // namespace

// While many nodes are misplaced, moving all at once and recounting runs in parallel.
void Climber::reassign_in_bulk(Partition& partition) {
  for (int step = 0; step < 12; ++step) {
    Labels labels = mover_.best_blocks(partition);
    const Count moved = std::inner_product(labels.begin(), labels.end(), partition.labels().begin(),
                                           Count{0}, std::plus<>(), std::not_equal_to<>());
    Partition next(partition.graph(), std::move(labels), partition.n_blocks(), control_);
    if (objective_.score(next) <= objective_.score(partition)) return;
    partition = std::move(next);
    if (step > 0 && merge_greedily(partition, objective_, {blocks_.least}, control_)) {
      partition.compact();
    }
    if (moved < partition.n_nodes() / 50) return;
  }
}

Partition Climber::climb_from(const Adjacency& graph, Labels labels, int n_blocks, Random& random) {
  Partition partition(graph, std::move(labels), n_blocks, control_);
  if (n_blocks > 1) reassign_in_bulk(partition);
  coarsen(partition, random);
  enter_range(partition, random);
  refine(partition, random);
  return partition;
}

void Climber::enter_range(Partition& partition, Random& random) {
  if (partition.occupied() > blocks_.most) coarsen(partition, random);
  while (partition.occupied() < blocks_.least) {
    split_blocks(partition, (blocks_.least - partition.occupied() + 1) / 2, random);
    coarsen(partition, random);
  }
}

void Climber::coarsen(Partition& partition, Random& random) {
  while (true) {
    mover_.settle(partition, 4, random);
    // Halving at most lets the nodes find their places between forced merges.
    const BlockRange step{blocks_.least, std::max(blocks_.most, partition.occupied() / 2)};
    const bool merged = merge_greedily(partition, objective_, step, control_);
    partition.compact();
    if (!merged) return;
  }
}

bool Climber::split_blocks(Partition& partition, int forced, Random& random) {
  const std::vector<std::vector<Node>> members = partition.members();
  const std::vector<Node> places = places_in_blocks(members, partition.n_nodes());
  std::vector<Split> splits(members.size(), {{}, -std::numeric_limits<double>::infinity()});
  const std::uint64_t seed = random.bits();
  control_.for_each(partition.n_blocks(), [&](Count block) {
    if (members[block].size() < 2) return;
    Random stream(seed, block);
    Splitter splitter(partition, objective_, members[block], places, control_);
    for (const Hint hint : all_hints) {
      Split split = splitter.split(hint, stream);
      if (split.gain > splits[block].gain) splits[block] = std::move(split);
    }
  });
  split_work_ += 1000.0 * partition.n_nodes() +
                 100.0 * static_cast<double>(partition.graph().n_edges()) +
                 1000.0 * partition.n_blocks() * partition.n_blocks();
  std::stable_sort(splits.begin(), splits.end(),
                   [](const Split& a, const Split& b) { return a.gain > b.gain; });

  Labels labels = partition.labels();
  int n_blocks = partition.n_blocks();
  for (const Split& split : splits) {
    if (split.leaving.empty() || (forced-- <= 0 && split.gain <= 0)) break;
    for (const Node node : split.leaving) labels[node] = static_cast<Block>(n_blocks);
    ++n_blocks;
  }
  if (n_blocks == partition.n_blocks()) return false;
  partition = Partition(partition.graph(), std::move(labels), n_blocks, control_);
  return true;
}

void Climber::refine(Partition& partition, Random& random) {
  while (blocks_.most > 1) {
    Partition trial = partition;
    if (!split_blocks(trial, 0, random)) return;
    coarsen(trial, random);
    const double gain = objective_.score(trial) - objective_.score(partition);
    if (gain > 0) partition = std::move(trial);
    if (gain < worthwhile_gain(partition)) return;
  }
}

void Climber::finish(Partition& partition, Random& random) {
  mover_.settle(partition, 20, random);
  if (is_small(partition.graph()) &&
      partition.n_nodes() * std::pow(partition.occupied(), 2) < 3e6) {
    mover_.polish(partition);
  }
  partition.compact();
}

}  // namespace sbmkit::collapsed
