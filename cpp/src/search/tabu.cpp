// Glover's tabu search: always make the best move, downhill if need be, but leave the nodes that
// moved lately alone unless moving one sets a record.
#include <algorithm>
#include <limits>
#include <numeric>

#include "../moves/node_moves.hpp"
#include "sbmkit/search/search.hpp"

namespace sbmkit::blockmodel {
namespace {

// On a larger graph each step weighs a random sample of the nodes.
constexpr Node most_candidates = 128;

void climb(State& state, Random& random) {
  const Plan plan;
  NodeMoves moves(state, plan.shortlist, plan.margin);
  for (int sweep = 0; sweep < 20; ++sweep) {
    const Partition before = state.counts().partition();
    moves.refresh();
    for (Node node = 0; node < state.counts().n_nodes(); ++node) moves.improve(node, 0, random);
    state.learn();
    if (state.counts().partition() == before) return;
  }
}

Partition walk(State& state, Random& random) {
  const BlockCounts& counts = state.counts();
  const Node n = counts.n_nodes();
  const Node candidates = std::min(n, most_candidates);
  Partition best = counts.partition();
  double above_best = 0;
  std::vector<Count> free_from(n, 0);
  Neighbourhood neighbours;
  std::vector<BlockId> blocks(counts.n_blocks());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::vector<double> weights(blocks.size());
  for (Count step = 0, last_record = 0; step < last_record + Count{3} * candidates; ++step) {
    Node mover = -1;
    BlockId target = 0;
    double top = -std::numeric_limits<double>::infinity();
    for (Node index = 0; index < candidates; ++index) {
      const Node node = n == candidates ? index : random.below(n);
      const BlockId from = counts.partition()[node];
      if (counts.size(from) == 1) continue;
      if (index % 8 == 0) state.control().check();
      counts.gather(node, neighbours);
      state.weigh(node, neighbours, blocks.data(), counts.n_blocks(), weights.data());
      for (const BlockId to : blocks) {
        const double gain = weights[to] - weights[from];
        const bool allowed = step >= free_from[node] || above_best + gain > least_improvement;
        if (to == from || !allowed || gain <= top) continue;
        mover = node;
        target = to;
        top = gain;
      }
    }
    if (mover < 0) continue;
    counts.gather(mover, neighbours);
    state.move(mover, target, neighbours);
    free_from[mover] = step + 2 + candidates / 8 + random.below(1 + candidates / 4);
    above_best += top;
    if (above_best > least_improvement) {
      best = counts.partition();
      above_best = 0;
      last_record = step;
    }
  }
  return best;
}

}  // namespace

Found tabu_search(const Adjacency& graph, const Score& score, BlockId n_blocks, int restarts,
                  std::uint64_t seed, Control& control) {
  check_block_range({n_blocks, n_blocks}, graph.n_nodes());
  std::vector<Found> found(std::max(1, restarts));
  control.for_each(static_cast<Count>(found.size()), [&](Count restart) {
    control.report(static_cast<double>(restart) / static_cast<double>(found.size()));
    Random random(seed, restart);
    Partition partition(graph.n_nodes());
    for (Node node = 0; node < graph.n_nodes(); ++node) partition[node] = node % n_blocks;
    random.shuffle(partition);
    State state(graph, score, control);
    state.assign(std::move(partition));
    if (n_blocks > 1) {
      // One move a step is too slow a way up from a random partition of a large graph.
      if (graph.n_nodes() > most_candidates) climb(state, random);
      // The second walk has hyperparameters that were learnt from more than noise.
      for (int round = 0; round < 2; ++round) state.assign(walk(state, random));
      climb(state, random);
    }
    found[restart] = {state.counts().partition(), state.score(), {{n_blocks, state.score()}}};
    renumber(found[restart].partition);
  });
  return *std::max_element(found.begin(), found.end(),
                           [](const Found& a, const Found& b) { return a.score < b.score; });
}

}  // namespace sbmkit::blockmodel
