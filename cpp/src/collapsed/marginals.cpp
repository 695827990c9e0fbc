#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "block_tally.hpp"
#include "chains.hpp"
#include "node_moves.hpp"
#include "sbmkit/assignment.hpp"
#include "sbmkit/heat_bath.hpp"

namespace sbmkit::collapsed {
namespace {

constexpr int n_chains = 2;

// Which nodes are redrawn when. It is fixed before the chains start, so they stay exact.
struct Schedule {
  std::vector<Node> loose;  // redrawn in every sweep
  std::vector<Node> all;    // redrawn in every `period`th
  Count period = 0;
  Count sweeps = 0;
  Count block_period = 1;  // the sweeps that share their parameters and block names
  bool collapsed = false;
};

Schedule plan(const Partition& start, const Objective& objective, const GibbsOptions& options,
              Control& control) {
  Schedule schedule;
  schedule.all.resize(start.n_nodes());
  std::iota(schedule.all.begin(), schedule.all.end(), 0);
  NodeMover mover(objective, 1, control);
  schedule.loose = mover.loose_nodes(start, 6);
  const double doubtful = static_cast<double>(schedule.loose.size()) / start.n_nodes();
  const bool small = start.n_nodes() <= 500;
  // Where nearly all nodes are firm, so are their neighbours, and a second look tells little.
  schedule.period = doubtful < 0.03 ? 32 : 8;
  if (small && doubtful > 0.2) {  // Whole blocks drift here, and take their firm nodes along.
    schedule.loose = mover.loose_nodes(start, 3);
    schedule.period = 3;
  }

  // Costs in nanoseconds, roughly, so that the length depends on the graph and not on the clock.
  const double blocks = start.n_blocks();
  const auto edges = static_cast<double>(start.graph().n_edges());
  const double visits = static_cast<double>(schedule.loose.size()) +
                        start.n_nodes() / static_cast<double>(schedule.period);
  const double node_cost = visits * (60 + 3 * blocks + 4 * edges / start.n_nodes());
  const double blocked_cost = node_cost + 60 * blocks * blocks;
  if (!small && blocked_cost > 1.5 * node_cost) schedule.block_period = 4;
  const double collapsed_cost = blocked_cost + visits * 7 * blocks * blocks;
  // Where many nodes are in doubt, their errors add up and the chain also forgets slowly.
  const double budget =
      1e6 + 8e6 * std::min(1.0, 2 * doubtful) + std::min(3e8, 2e4 * edges) * doubtful * doubtful;
  schedule.collapsed = options.kernel == GibbsKernel::automatic
                           ? small && budget / collapsed_cost > 100
                           : options.kernel == GibbsKernel::collapsed;
  const double affordable = budget / (schedule.collapsed ? collapsed_cost : blocked_cost);
  const double fewest = 32 + 64 * doubtful;
  schedule.sweeps = options.sweeps > 0 ? options.sweeps
                                       : static_cast<Count>(std::clamp(affordable, fewest, 800.0));
  return schedule;
}

// The name in `pivot` of each block of `partition`.
std::vector<int> match_blocks(const Partition& partition, const Labels& pivot,
                              const std::vector<Node>& nodes, std::vector<double> shared) {
  const std::size_t stride = partition.n_blocks();
  for (const Node node : nodes) {
    --shared[pivot[node] * stride + pivot[node]];
    ++shared[partition.labels()[node] * stride + pivot[node]];
  }
  return best_assignment(shared, partition.n_blocks());
}

class ChainRecord {
 public:
  ChainRecord(const Partition& start, const Objective& objective)
      : tally(start.n_nodes(), start.n_blocks()),
        parameters(static_cast<std::size_t>(start.n_blocks()) * start.n_blocks(), {0, 0}),
        start_(start),
        objective_(objective),
        names_(start.n_blocks()),
        shared_at_start_(parameters.size(), 0) {
    std::iota(names_.begin(), names_.end(), 0);
    for (const std::size_t block : names_) {
      shared_at_start_[block * names_.size() + block] = static_cast<double>(start.size(block));
    }
  }

  template <class Chain>
  void run(const Schedule& schedule, Random random, Control& control) {
    Chain chain(start_, objective_);
    const Count burn_in = std::min(schedule.sweeps / 4, 40 + schedule.sweeps / 32);
    std::vector<Node> strayed = schedule.loose;  // all nodes that may differ from the start
    for (Count sweep = -burn_in; sweep < schedule.sweeps; ++sweep) {
      const bool whole = sweep % schedule.period == 0;
      const std::vector<Node>& nodes = whole ? schedule.all : schedule.loose;
      const bool fresh = sweep % schedule.block_period == 0;
      if (fresh || sweep == -burn_in) chain.begin_sweep(random);
      if (fresh && sweep >= 0) {
        names_ = match_blocks(chain.partition(), start_.labels(), strayed, shared_at_start_);
        add_parameters(chain.partition());
      }
      const double done =
          static_cast<double>(sweep + burn_in) / static_cast<double>(schedule.sweeps + burn_in);
      vectorised([&]() SBMKIT_LAMBDA {
        for (std::size_t index = 0; index < nodes.size(); ++index) {
          if (index % 256 == 0) control.report(done);
          start_.graph().prefetch_rows(nodes, index);
          const Block own = chain.partition().labels()[nodes[index]];
          if (chain.partition().size(own) == 1) {
            if (sweep >= 0) tally.add(nodes[index], names_[own], 1);
            continue;
          }
          const auto* chances = heat_bath_update(chain, nodes[index], random);
          for (int block = 0; sweep >= 0 && block < chain.n_blocks(); ++block) {
            if (chances[block] > 0) tally.add(nodes[index], names_[block], chances[block]);
          }
        }
      });
      if (whole) strayed = may_differ(chain.partition().labels(), schedule.loose);
    }
  }

  BlockTally tally;
  std::vector<Moments> parameters;  // sums of the first and second moments

 private:
  std::vector<Node> may_differ(const Labels& labels, const std::vector<Node>& loose) const {
    std::vector<Node> nodes;
    auto next_loose = loose.begin();
    for (Node node = 0; node < start_.n_nodes(); ++node) {
      const bool is_loose = next_loose != loose.end() && *next_loose == node;
      if (is_loose) ++next_loose;
      if (is_loose || labels[node] != start_.labels()[node]) nodes.push_back(node);
    }
    return nodes;
  }

  void add_parameters(const Partition& partition) {
    for (int r = 0; r < partition.n_blocks(); ++r) {
      for (int s = 0; s < partition.n_blocks(); ++s) {
        const Moments given =
            objective_.posterior(partition.edges(r)[s], objective_.pairs(partition, r, s));
        Moments& sum = parameters[names_[r] * names_.size() + names_[s]];
        sum.mean += given.mean;
        sum.variance += given.variance + given.mean * given.mean;
      }
    }
  }

  const Partition& start_;
  const Objective& objective_;
  std::vector<int> names_;
  std::vector<double> shared_at_start_;
};

}  // namespace

Posterior sample_marginals(const Adjacency& graph, const Objective& objective, const Labels& start,
                           const GibbsOptions& options, Control& control) {
  check_block_range({1, options.n_blocks}, graph.n_nodes());
  const Partition partition(graph, start, options.n_blocks, control);
  if (options.n_blocks == 1) {
    const Moments density = objective.posterior(graph.n_edges(), objective.pairs(partition, 0, 0));
    return {1, std::vector<float>(graph.n_nodes(), 1), {}, {density}, 0};
  }
  const Schedule schedule = plan(partition, objective, options, control);
  std::array<std::unique_ptr<ChainRecord>, n_chains> records;
  control.for_each(n_chains, [&](Count chain) {
    records[chain] = std::make_unique<ChainRecord>(partition, objective);
    ChainRecord& record = *records[chain];
    const Random random(options.seed, chain);
    if (schedule.collapsed) {
      record.run<CollapsedChain>(schedule, random, control);
    } else {
      record.run<BlockedChain>(schedule, random, control);
    }
  });

  ChainRecord& first = *records[0];
  const ChainRecord& second = *records[1];
  control.for_ranges(graph.n_nodes(), nodes_per_piece, [&](Count begin, Count end) {
    for (Count node = begin; node < end; ++node) first.tally.finish(node, second.tally);
  });
  Posterior posterior{0, {}, {}, std::move(first.parameters), schedule.sweeps};
  first.tally.release_into(posterior);
  const Count draws = (schedule.sweeps - 1) / schedule.block_period + 1;
  const auto samples = static_cast<double>(n_chains * draws);
  for (std::size_t pair = 0; pair < posterior.parameters.size(); ++pair) {
    Moments& moments = posterior.parameters[pair];
    moments.mean = (moments.mean + second.parameters[pair].mean) / samples;
    moments.variance = (moments.variance + second.parameters[pair].variance) / samples -
                       moments.mean * moments.mean;
  }
  return posterior;
}

}  // namespace sbmkit::collapsed
