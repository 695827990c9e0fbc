#include "node_moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sbmkit::collapsed {
namespace {

constexpr double least_gain = 1e-6;
constexpr int noise_offsets = 8192;

// Adding Gumbel noise and taking the largest weight is a heat-bath draw without exponentials.
// A search does not need fresh noise, so it reads this table from a random offset.
const std::vector<float>& gumbel_noise() {
  static const std::vector<float> table = [] {
    Random random(0);
    std::vector<float> values(noise_offsets + 3 * max_fitted_blocks);
    for (float& value : values) value = static_cast<float>(-std::log(random.exponential()));
    return values;
  }();
  return table;
}

// About the most by which the linear score understates a move. It ignores that the parameters
// follow the node, which matters where the node stands out in a block of few edges.
SBMKIT_INLINE double self_influence(const Partition& partition, Block block,
                                    const Neighbourhood& neighbours) {
  const auto size = static_cast<float>(partition.size(block));
  const float mean_degree = static_cast<float>(partition.degree_sum(block)) / size;
  // With the loop, this sums (count - expected count)^2 / edges over all blocks.
  float influence = (1 + mean_degree - 2 * static_cast<float>(neighbours.degree())) / size;
  for (const Block other : neighbours) {
    const auto count = static_cast<float>(neighbours[other]);
    influence += count * count / (static_cast<float>(partition.edges(block)[other]) + 0.5F);
  }
  return std::max(influence, 1 / size);
}

SBMKIT_INLINE double slack(const Partition& partition, Block from, Block to,
                           const Neighbourhood& neighbours) {
  if (partition.size(to) == 0) return 0;
  const double emptying = partition.size(from) == 1 ? 10 : 0;
  return emptying + self_influence(partition, from, neighbours) +
         self_influence(partition, to, neighbours);
}

}  // namespace

double NodeMover::visit_cost(const Partition& partition, Count nodes, Count ends) const {
  return static_cast<double>(nodes * (50 + cost_per_block_ * partition.n_blocks()) + 3 * ends);
}

void NodeMover::prepare(const Partition& partition) {
  control_.check();
  linear_.refresh(partition);
  weights_.resize(linear_.length());
  firmness_.resize(partition.n_nodes());
  work_ += partition.n_blocks() * (200.0 + 2 * partition.n_blocks());
}

NodeMover::Choice NodeMover::choose(const Partition& partition, Node node,
                                    Neighbourhood& neighbours, float* weights, const float* noise,
                                    float temperature) const {
  const Block own = partition.labels()[node];
  partition.gather(node, neighbours);
  linear_.weigh(partition, own, neighbours, weights);
  if (noise != nullptr) padded::add(weights, noise, temperature, linear_.length());
  const float staying = weights[own];
  weights[own] = 2 * padded::never;
  const int best = padded::index_of_largest(weights, linear_.length());
  if (weights[best] <= padded::never / 2) return {own, -std::numeric_limits<double>::infinity()};
  return {static_cast<Block>(best), weights[best] - staying};
}

double NodeMover::exact_gain(const Partition& partition, Block from, Block to) {
  work_ += 10.0 * partition.n_blocks();
  const double gain = objective_.move_gain(partition, from, to, neighbours_);
  if (partition.size(from) > 1) return gain;
  const int occupied = partition.occupied();
  if (occupied <= least_blocks_) return -std::numeric_limits<double>::infinity();
  return gain + objective_.constant(occupied - 1) - objective_.constant(occupied);
}

void NodeMover::apply(Partition& partition, Node node, Block to) {
  const Block from = partition.labels()[node];
  partition.move(node, to, neighbours_);
  linear_.note_move(partition, from, to);
  work_ += 60 + 2.0 * partition.n_blocks();
}

bool NodeMover::offer_move(Partition& partition, Node node, float temperature, Random& random) {
  const float* noise = temperature > 0 ? &gumbel_noise()[random.below(noise_offsets)] : nullptr;
  const Block from = partition.labels()[node];
  const Choice choice = choose(partition, node, neighbours_, weights_.data(), noise, temperature);
  work_ += visit_cost(partition, 1, neighbours_.degree());
  const double doubt = slack(partition, from, choice.block, neighbours_);
  firmness_[node] = static_cast<float>(-choice.gain - doubt);
  if (choice.gain + doubt <= 0) return false;

  // The objective is asked when it could disagree. Among large blocks it is also too slow.
  const Count smaller = std::min(partition.size(from), partition.size(choice.block));
  const bool trusted = smaller > 1 && (choice.gain > doubt || (smaller > 300 && doubt < 1));
  double gain = choice.gain - 1e-4;  // more than its rounding error, so that no move is undone
  if (!trusted) {
    gain = exact_gain(partition, from, choice.block);
    if (noise != nullptr) gain += temperature * (noise[choice.block] - noise[from]);
  }
  firmness_[node] = static_cast<float>(-gain);
  if (gain < least_gain) return false;
  apply(partition, node, choice.block);
  return true;
}

Count NodeMover::sweep(Partition& partition, const std::vector<Node>& nodes, double temperature,
                       Random& random) {
  prepare(partition);
  return vectorised([&]() SBMKIT_LAMBDA {
    Count moved = 0;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (index % nodes_per_piece == nodes_per_piece - 1) control_.check();
      partition.graph().prefetch_rows(nodes, index);
      moved += offer_move(partition, nodes[index], static_cast<float>(temperature), random) ? 1 : 0;
    }
    return moved;
  });
}

void NodeMover::anneal(Partition& partition, const std::vector<Node>& nodes, double temperature,
                       int sweeps, Random& random) {
  // A node that stood firm rests, until others may have worn its lead down by this much a sweep.
  constexpr float erosion = 2;
  std::vector<Node> due = nodes;
  const auto sweep_due = [&](double heat) {
    const Count moved = sweep(partition, due, heat, random);
    due.resize(nodes.size());
    std::size_t count = 0;
    for (const Node node : nodes) {
      due[count] = node;
      count += static_cast<std::size_t>((firmness_[node] -= erosion) < 0);
    }
    due.resize(count);
    work_ += 2.0 * static_cast<double>(nodes.size());
    return moved;
  };
  for (int left = sweeps; left > 0; --left) sweep_due(temperature * left / sweeps);
  for (int quench = 0; quench < 6 && sweep_due(0) > 0;) ++quench;
}

template <class Visit>
void NodeMover::survey(const Partition& partition, Visit visit) {
  prepare(partition);
  control_.for_ranges(partition.n_nodes(), nodes_per_piece, [&](Count begin, Count end) {
    Neighbourhood neighbours;
    std::vector<float> weights(linear_.length());
    vectorised([&]() SBMKIT_LAMBDA {
      for (auto node = static_cast<Node>(begin); node < end; ++node) {
        visit(node, choose(partition, node, neighbours, weights.data(), nullptr, 0), neighbours);
      }
    });
  });
  work_ += visit_cost(partition, partition.n_nodes(), 2 * partition.graph().n_edges());
}

std::vector<Node> NodeMover::loose_nodes(const Partition& partition, double margin) {
  std::vector<char> loose(partition.n_nodes());
  survey(partition, [&](Node node, Choice choice, const Neighbourhood& neighbours) SBMKIT_LAMBDA {
    const double doubt = slack(partition, partition.labels()[node], choice.block, neighbours);
    loose[node] = static_cast<char>(choice.gain + doubt + margin > 0);
  });
  std::vector<Node> nodes;
  for (Node node = 0; node < partition.n_nodes(); ++node) {
    if (loose[node] != 0) nodes.push_back(node);
  }
  return nodes;
}

Labels NodeMover::best_blocks(const Partition& partition) {
  Labels labels = partition.labels();
  survey(partition, [&](Node node, Choice choice, const Neighbourhood&) SBMKIT_LAMBDA {
    if (choice.gain > 0) labels[node] = choice.block;
  });
  return labels;
}

void NodeMover::settle(Partition& partition, int most_rounds, Random& random) {
  for (int round = 0; round < most_rounds; ++round) {
    const std::vector<Node> nodes = loose_nodes(partition, 1);
    const Count moved = sweep(partition, nodes, 0, random);
    for (int again = 0; moved > 0 && again < 3 && sweep(partition, nodes, 0, random) > 0;) ++again;
    // A handful of moves in a large graph unsettles nobody who was not loose already.
    if (moved <= partition.n_nodes() / 2000) return;
  }
}

void NodeMover::polish(Partition& partition) {
  for (bool moved = true; moved;) {
    moved = false;
    for (Node node = 0; node < partition.n_nodes(); ++node) {
      control_.check();
      const Block from = partition.labels()[node];
      partition.gather(node, neighbours_);
      Choice best{from, least_gain};
      for (int to = 0; to < partition.n_blocks(); ++to) {
        if (to == from || partition.size(to) == 0) continue;
        const double gain = exact_gain(partition, from, to);
        if (gain > best.gain) best = {static_cast<Block>(to), gain};
      }
      if (best.block == from) continue;
      partition.move(node, best.block, neighbours_);
      moved = true;
    }
  }
}

void NodeMover::evict(Partition& partition, Node node) {
  const Choice choice = choose(partition, node, neighbours_, weights_.data(), nullptr, 0);
  if (choice.block != partition.labels()[node]) apply(partition, node, choice.block);
}

}  // namespace sbmkit::collapsed
