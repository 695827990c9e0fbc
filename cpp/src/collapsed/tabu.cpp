// Glover's tabu search: always make the best move, downhill if need be, but leave the nodes that
// moved lately alone unless moving one sets a record.
#include <algorithm>
#include <limits>

#include "climber.hpp"

namespace sbmkit::collapsed {
namespace {

// On a larger graph each step weighs a random sample of the nodes.
constexpr Node most_candidates = 128;

Partition random_partition(const Adjacency& graph, int n_blocks, Random& random, Control& control) {
  Labels labels(graph.n_nodes());
  for (std::size_t node = 0; node < labels.size(); ++node) labels[node] = node % n_blocks;
  random.shuffle(labels);
  return {graph, std::move(labels), n_blocks, control};
}

Partition run_tabu(Partition partition, const Objective& objective, Random& random,
                   Control& control) {
  const Node n = partition.n_nodes();
  const Node candidates = std::min(n, most_candidates);
  NodeMover mover(objective, partition.n_blocks(), control);
  // One move a step is too slow a way up from a random partition of a large graph.
  if (n > most_candidates) mover.settle(partition, 20, random);

  Partition best = partition;
  double above_best = 0;
  std::vector<Count> free_from(n, 0);
  Neighbourhood neighbours;
  std::vector<double> gains(partition.n_blocks());
  for (Count step = 0, last_record = 0; step < last_record + Count{3} * candidates; ++step) {
    Node mover_node = -1;
    Block target = 0;
    double top = -std::numeric_limits<double>::infinity();
    for (Node index = 0; index < candidates; ++index) {
      const Node node = n == candidates ? index : random.below(n);
      const Block from = partition.labels()[node];
      if (partition.size(from) == 1) continue;
      if (index % 8 == 0) control.check();
      partition.gather(node, neighbours);
      objective.move_gains(partition, from, neighbours, gains.data());
      for (int block = 0; block < partition.n_blocks(); ++block) {
        const auto to = static_cast<Block>(block);
        if (to == from) continue;
        const double gain = gains[to];
        const bool allowed = step >= free_from[node] || above_best + gain > least_improvement;
        if (!allowed || gain <= top) continue;
        mover_node = node;
        target = to;
        top = gain;
      }
    }
    if (mover_node < 0) continue;
    partition.gather(mover_node, neighbours);
    partition.move(mover_node, target, neighbours);
    free_from[mover_node] = step + 2 + candidates / 8 + random.below(1 + candidates / 4);
    above_best += top;
    if (above_best > least_improvement) {
      best = partition;
      above_best = 0;
      last_record = step;
    }
  }
  mover.settle(best, 20, random);
  return best;
}

}  // namespace

Found tabu_search(const Adjacency& graph, const Objective& objective, int n_blocks, int restarts,
                  std::uint64_t seed, Control& control) {
  check_block_range({n_blocks, n_blocks}, graph.n_nodes());
  std::vector<Found> found(std::max(1, restarts));
  control.for_each(static_cast<Count>(found.size()), [&](Count restart) {
    control.report(static_cast<double>(restart) / static_cast<double>(found.size()));
    Random random(seed, restart);
    Partition best =
        run_tabu(random_partition(graph, n_blocks, random, control), objective, random, control);
    best.compact();
    const double score = objective.score(best);
    found[restart] = {best.labels(), score, {{n_blocks, score}}};
  });
  return *std::max_element(found.begin(), found.end(),
                           [](const Found& a, const Found& b) { return a.score < b.score; });
}

}  // namespace sbmkit::collapsed
