// The sampler of McDaid et al. keeps empty blocks and block names in its state. Both are summed out
// here, which leaves a chain over plain partitions, and K follows exactly from the number occupied.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "chains.hpp"
#include "log_gamma.hpp"
#include "sbmkit/collapsed/posterior.hpp"
#include "sbmkit/heat_bath.hpp"

namespace sbmkit::collapsed {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();

// A partition with k occupied blocks has K! / (K - k)! labellings for K blocks; p(K) is 1 / K!.
class CountPrior {
 public:
  CountPrior(const Objective& objective, BlockRange blocks)
      : objective_(objective), blocks_(blocks) {}

  double log_weight(int occupied) {
    while (static_cast<int>(log_weights_.size()) <= occupied) {
      log_weights_.push_back(sum_over_totals(static_cast<int>(log_weights_.size())));
    }
    return log_weights_[occupied];
  }

  // Adds `share` times p(K | occupied) to each totals[K].
  void spread(int occupied, double share, std::vector<double>& totals) {
    totals.resize(std::max<std::size_t>(totals.size(), last(occupied) + 1), 0);
    for (int total = first(occupied); total <= last(occupied); ++total) {
      totals[total] += share * std::exp(term(occupied, total) - log_weight(occupied));
    }
  }

 private:
  int first(int occupied) const { return std::max(occupied, blocks_.least); }
  // Each further term is under 1 / (K - k) of the one before.
  int last(int occupied) const { return std::min(first(occupied) + 20, blocks_.most); }
  double term(int occupied, int total) const {
    return objective_.constant(total) - log_gamma(total - occupied + 1);
  }
  double sum_over_totals(int occupied) const {
    if (occupied > blocks_.most) return impossible;
    const double largest = term(occupied, first(occupied));
    double sum = 0;
    for (int total = first(occupied); total <= last(occupied); ++total) {
      sum += std::exp(term(occupied, total) - largest);
    }
    return largest + std::log(sum);
  }

  const Objective& objective_;
  BlockRange blocks_;
  std::vector<double> log_weights_;
};

class AllocationChain {
 public:
  AllocationChain(Partition start, const Objective& objective, CountPrior prior, Random random)
      : chain_(std::move(start), objective),
        objective_(objective),
        prior_(std::move(prior)),
        random_(random) {}

  int occupied() { return chain_.partition().occupied(); }

  void sweep(Control& control) {
    chain_.partition().compact();
    for (Node node = 0; node < chain_.partition().n_nodes(); ++node) {
      if (node % 16 == 0) control.check();
      heat_bath_update(*this, node, random_);
    }
    for (int attempt = 0; attempt < 4; ++attempt) merge_or_split(control);
  }

  // For the heat-bath driver: the occupied blocks, and one new block.
  int n_blocks() const { return chain_.n_blocks(); }
  double* weigh(Node node) {
    Partition& partition = chain_.partition();
    const Block own = partition.labels()[node];
    const bool alone = partition.size(own) == 1;
    const Block fresh = alone ? own : partition.empty_block();
    const int others = partition.occupied() - (alone ? 1 : 0);
    double* weights = chain_.weigh(node);
    for (int block = 0; block < n_blocks(); ++block) {
      const bool unused = partition.size(block) == 0 && block != fresh;
      weights[block] += unused ? impossible : prior_.log_weight(others + (block == fresh ? 1 : 0));
    }
    return weights;
  }
  void place(Node node, Block block) { chain_.place(node, block); }

 private:
  // Jain and Neal (2004): two nodes anchor two blocks, and restricted Gibbs scans propose the rest.
  void merge_or_split(Control& control) {
    Partition& partition = chain_.partition();
    const std::array<Node, 2> anchors{random_.below(partition.n_nodes()),
                                      random_.below(partition.n_nodes())};
    if (anchors[0] == anchors[1]) return;
    const Labels before = partition.labels();
    const bool splitting = before[anchors[0]] == before[anchors[1]];
    const std::array<Block, 2> sides{before[anchors[0]],
                                     splitting ? partition.empty_block() : before[anchors[1]]};
    const double log_before = log_posterior();
    const double threshold = log_before - random_.exponential();
    if (!splitting) {
      Partition merged = partition;
      merged.merge(sides[1], sides[0]);
      // The chance of proposing the way back is at most 1, so most merges fail without it.
      const double log_merged = log_posterior(merged);
      if (log_merged < threshold) return;
      const double log_back = propose(anchors, sides, &before, control);
      if (log_merged + log_back > threshold) partition = std::move(merged);
      return;
    }
    const double log_forth = propose(anchors, sides, nullptr, control);
    if (!(log_posterior() - log_forth > threshold)) partition.merge(sides[1], sides[0]);
  }

  // Scans from a random start. Returns the log probability of the last scan's outcome, which is
  // `wanted` if that is given.
  double propose(std::array<Node, 2> anchors, std::array<Block, 2> sides, const Labels* wanted,
                 Control& control) {
    constexpr int scans = 4;
    Partition& partition = chain_.partition();
    std::vector<Node> nodes;
    for (Node node = 0; node < partition.n_nodes(); ++node) {
      const Block block = partition.labels()[node];
      if (node == anchors[0] || (block != sides[0] && block != sides[1])) continue;
      if (node != anchors[1]) nodes.push_back(node);
      const Block side = sides[node == anchors[1] ? 1 : random_.below(2)];
      partition.gather(node, neighbours_);
      if (side != block) partition.move(node, side, neighbours_);
    }
    double log_chance = 0;
    for (int scan = 1; scan <= scans; ++scan) {
      control.check();
      log_chance = 0;
      for (const Node node : nodes) {
        const Block own = partition.labels()[node];
        const Block other = own == sides[0] ? sides[1] : sides[0];
        partition.gather(node, neighbours_);
        const double gain = objective_.move_gain(partition, own, other, neighbours_);
        const bool moves = scan == scans && wanted != nullptr
                               ? (*wanted)[node] == other
                               : -random_.exponential() < log_sigmoid(gain);
        log_chance += log_sigmoid(moves ? gain : -gain);
        if (moves) partition.move(node, other, neighbours_);
      }
    }
    return log_chance;
  }

  static double log_sigmoid(double x) {
    return std::min(x, 0.0) - std::log1p(std::exp(-std::abs(x)));
  }
  double log_posterior() { return log_posterior(chain_.partition()); }
  double log_posterior(const Partition& partition) {
    return objective_.sum_of_terms(partition) + prior_.log_weight(partition.occupied());
  }

  CollapsedChain chain_;
  const Objective& objective_;
  CountPrior prior_;
  Random random_;
  Neighbourhood neighbours_;
};

}  // namespace

BlockCountPosterior sample_block_counts(const Adjacency& graph, const Objective& objective,
                                        const Labels& start, BlockRange blocks, Count sweeps,
                                        std::uint64_t seed, Control& control) {
  constexpr int n_chains = 2;
  check_block_range(blocks, graph.n_nodes());
  check_labels(start, graph.n_nodes(), blocks.most);
  const Partition partition(graph, start, *std::max_element(start.begin(), start.end()) + 1,
                            control);
  CountPrior prior(objective, blocks);
  const Count burn_in = sweeps / 4;
  std::vector<std::vector<double>> visits(n_chains, std::vector<double>(blocks.most + 1, 0));
  control.for_each(n_chains, [&](Count index) {
    AllocationChain chain(partition, objective, prior, Random(seed, index));
    for (Count sweep = -burn_in; sweep < sweeps; ++sweep) {
      control.report(static_cast<double>(sweep + burn_in) / static_cast<double>(sweeps + burn_in));
      chain.sweep(control);
      if (sweep >= 0) ++visits[index][chain.occupied()];
    }
  });

  BlockCountPosterior posterior;
  for (int occupied = 1; occupied <= blocks.most; ++occupied) {
    const double seen = visits[0][occupied] + visits[1][occupied];
    if (seen == 0) continue;
    posterior.occupied.resize(occupied + 1, 0);
    posterior.occupied[occupied] = seen / static_cast<double>(n_chains * sweeps);
    prior.spread(occupied, posterior.occupied[occupied], posterior.total);
  }
  return posterior;
}

}  // namespace sbmkit::collapsed
