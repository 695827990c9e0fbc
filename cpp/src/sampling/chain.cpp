#include "sbmkit/sampling/chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "../moves/merge_split.hpp"
#include "../moves/node_moves.hpp"
#include "count_prior.hpp"
#include "sbmkit/metrics.hpp"

namespace sbmkit::blockmodel {
namespace {

// An epoch is merges and splits, a sweep of all nodes, and then sweeps of the active nodes alone.
// Which nodes are redrawn when is fixed before the chain starts, so that it stays exact.
class Chain {
 public:
  Chain(const Network& network, const Score& score, const Partition& pivot,
        const ChainOptions& options, Control& control)
      : options_(options),
        pivot_(pivot),
        stack_(network.stack()),
        n_names_(*std::max_element(pivot.begin(), pivot.end()) + 1),
        small_(network.graph->n_nodes() <= plan_.most_nodes_of_small),
        jumps_(options.blocks.least < options.blocks.most || options.with_empty_blocks),
        relearns_(small_ && (score.degree_corrected() || !network.columns().empty())),
        state_(network, score, control),
        prior_(state_, score, options),
        moves_(state_, plan_.shortlist, plan_.margin),
        numbered_(score.numbers_blocks()),
        random_(options.seed),
        sampled_{{network.graph->n_nodes(), n_names_}},
        all_(network.graph->n_nodes()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  Sampled run(const Partition& start) {
    state_.hold(options_.held);
    state_.assign(start);
    state_.nest();
    MergeSplit merge_split(state_, options_.blocks, numbered_,
                           [this](BlockId occupied) { return prior_.log_weight(occupied); });
    choose_active_nodes();
    const Count wanted = std::max<Count>(options_.sweeps > 0 ? options_.sweeps : usual_sweeps(),
                                         Count{plan_.sweeps_between_samples} * options_.n_samples);
    const Count period = small_ ? 1 : usual_period(wanted);
    const Count sweeps = wanted / period * period;
    Halfway halfway{{0, n_names_}};
    const auto share = static_cast<float>(1.0 / static_cast<double>(sweeps));
    for (Count sweep = 0; sweep < 1 + sweeps / 4; ++sweep) {
      if (sweep % period == 0) begin_epoch(merge_split);
      redraw(active_nodes_, 0, 0);
    }
    for (Count sweep = 0; sweep < sweeps; ++sweep) {
      state_.control().report(static_cast<double>(sweep) / static_cast<double>(sweeps));
      if (sweep == sweeps / 2)
        halfway = {sampled_.marginals.rows(active_nodes_), sampled_.occupied};
      const bool whole = sweep % period == 0;
      if (whole) begin_epoch(merge_split);
      if (is_tiny()) {
        redraw(all_, 0, 0);
        const Partition blocks = named();
        for (const Node node : all_) {
          if (blocks[node] < n_names_) sampled_.marginals.add(node, blocks[node], share);
        }
      } else {
        if (whole) names_ = names_of(state_.counts().partition());
        redraw(whole ? all_ : active_nodes_, share, share * static_cast<float>(period));
      }
      sampled_.occupied[state_.counts().occupied()] += 1.0 / static_cast<double>(sweeps);
      const auto kept = static_cast<Count>(sampled_.samples.size());
      if ((sweep + 1) * options_.n_samples >= (kept + 1) * sweeps)
        sampled_.samples.push_back(named());
    }
    for (const auto& [occupied, chance] : sampled_.occupied) {
      prior_.spread(occupied, chance, sampled_.total);
    }
    measure_drift(halfway, sweeps);
    sampled_.sweeps = sweeps;
    sampled_.last = named();
    return std::move(sampled_);
  }

 private:
  // The sums of the active nodes and of the number of blocks, after the first half of the sweeps.
  struct Halfway {
    Tally marginals;
    std::map<BlockId, double> occupied{};
  };

  void measure_drift(Halfway& halfway, Count sweeps) {
    const Count n_early = sweeps / 2;
    if (n_early == 0) return;
    const double early = static_cast<double>(n_early) / static_cast<double>(sweeps);
    // The mean of the first half less that of the second is (halfway - early * whole) over this.
    const double scale = early * (1 - early);
    const Tally whole = sampled_.marginals.rows(active_nodes_);
    sampled_.drift_of_nodes = halfway.marginals.distance(whole, early) / (scale * scale);
    for (const auto& [count, chance] : sampled_.occupied) {
      sampled_.drift_of_count += std::pow((halfway.occupied[count] - early * chance) / scale, 2);
    }
  }

  bool is_tiny() const { return state_.graph().n_nodes() <= plan_.most_nodes_of_tiny; }

  void choose_active_nodes() {
    active_.assign(all_.size(), 1);
    if (state_.counts().n_blocks() == 1) {
      active_.assign(all_.size(), 0);
    } else {
      NodeMoves narrow(state_, 2, plan_.active_within);
      narrow.refresh();
      narrow.keep_contested(active_);
    }
    if (small_) {
      const auto contested = static_cast<double>(std::count(active_.begin(), active_.end(), 1));
      visits_ *= std::clamp(2 * contested / static_cast<double>(all_.size()),
                            plan_.least_share_of_visits, 1.0);
    }
    if (state_.counts().n_blocks() == 1 ? jumps_ : small_) active_.assign(all_.size(), 1);
    for (const Node node : all_) {
      // No ranking can tell between the blocks for a node without edges.
      const bool is_blank = state_.graph().degree(node) == 0 && state_.transitions() == nullptr;
      if (is_blank && state_.counts().n_blocks() > 1) active_[node] = 1;
      if (active_[node] != 0) active_nodes_.push_back(node);
    }
  }

  double active_share() const {
    return static_cast<double>(active_nodes_.size()) / static_cast<double>(all_.size());
  }
  Count usual_sweeps() const {
    const double degree = 2.0 * state_.graph().n_edges() / state_.graph().n_nodes();
    const double cost = std::max(1.0, degree / plan_.degree_of_a_visit);
    const double affordable = visits_ / cost / static_cast<double>(active_nodes_.size() + 1);
    const double sweeps = std::clamp(affordable, plan_.fewest_sweeps, plan_.most_sweeps);
    return static_cast<Count>(std::ceil(options_.effort * sweeps / options_.n_chains));
  }
  // Where nearly all nodes are frozen, so are their neighbours, and a second look tells little.
  // Blocks may still merge or split, so there are more epochs where those are cheap.
  Count usual_period(Count sweeps) const {
    const double affordable = visits_ / options_.n_chains / static_cast<double>(all_.size());
    const double epochs = jumps_ ? std::clamp(affordable, 1.0, plan_.most_cheap_epochs) : 1;
    const double longest = std::min(usual_sweeps(), sweeps) / epochs;
    return std::max<Count>(1, static_cast<Count>(std::min(2 / (active_share() + 0.005), longest)));
  }

  void begin_epoch(MergeSplit& merge_split) {
    if (!relearns_) state_.learn();
    if (jumps_) jump(merge_split);
    moves_.refresh();
  }

  // The rate of attempts is fixed at the start, so that the chain stays exact.
  void jump(MergeSplit& merge_split) {
    const double share =
        std::max(active_share(), plan_.nodes_for_jumps / static_cast<double>(all_.size()));
    const double rate = std::min(plan_.most_jumps, n_names_ * std::min(share, 1.0));
    merge_split.attempt(static_cast<Count>(rate + random_.uniform()), random_);
  }

  void redraw(const std::vector<Node>& nodes, float if_active, float if_frozen) {
    if (state_.counts().n_blocks() == 1) {
      for (const Node node : nodes) tally(node, 0, active_[node] != 0 ? if_active : if_frozen);
      return;
    }
    if (!relearns_) return redraw_each(nodes, if_active, if_frozen);
    const std::size_t n_proposals = 1 + (nodes.size() - 1) / plan_.most_nodes_of_a_proposal;
    for (std::size_t first = 0; first < n_proposals; ++first) {
      proposed_.clear();
      for (std::size_t at = first; at < nodes.size(); at += n_proposals)
        proposed_.push_back(nodes[at]);
      if (random_.below(2) == 0) std::reverse(proposed_.begin(), proposed_.end());
      moves_.begin_proposal(is_tiny());
      redraw_each(proposed_, if_active, if_frozen);
      moves_.accept_or_undo(random_);
    }
  }

  void redraw_each(const std::vector<Node>& nodes, float if_active, float if_frozen) {
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      if (at % 1024 == 0) state_.control().check();
      state_.graph().prefetch_rows(nodes, at);
      const Node node = nodes[at];
      if (stack_ != nullptr && stack_->continues(node)) continue;
      moves_.sample(node, active_[node] == 0, random_);
      const float share = active_[node] != 0 ? if_active : if_frozen;
      const std::vector<double>& chances = moves_.chances();
      Node site = node;
      for (auto chance = chances.begin(); chance != chances.end(); ++site) {
        for (const BlockId block : moves_.candidates())
          tally(site, block, share * static_cast<float>(*chance++));
      }
    }
  }

  void tally(Node node, BlockId block, float amount) {
    if (amount > 0 && names_[block] >= 0) sampled_.marginals.add(node, names_[block], amount);
  }

  // A block with held nodes has the name of their block in the pivot, however the others overlap.
  std::vector<BlockId> names_of(const Partition& partition) const {
    if (options_.held.empty()) return best_matching(partition, pivot_, state_.control());
    std::vector<BlockId> names(state_.counts().n_blocks(), -1);
    std::vector<char> taken(n_names_, 0);
    for (const Node node : all_) {
      if (state_.holds(node)) taken[names[partition[node]] = pivot_[node]] = 1;
    }
    Partition own;
    Partition theirs;
    for (const Node node : all_) {
      if (names[partition[node]] >= 0 || taken[pivot_[node]] != 0) continue;
      own.push_back(partition[node]);
      theirs.push_back(pivot_[node]);
    }
    if (own.empty()) return names;
    const std::vector<BlockId> free = best_matching(own, theirs, state_.control());
    for (const BlockId block : own) names[block] = free[block];
    return names;
  }

  Partition named() const {
    Partition partition = state_.counts().partition();
    renumber(partition);  // so that the chain's own numbers break no tie
    std::vector<BlockId> names = names_of(partition);
    BlockId next = n_names_;
    for (BlockId& name : names) name = name < 0 ? next++ : name;
    for (BlockId& block : partition) block = names[block];
    return partition;
  }

  const ChainPlan plan_{};
  const ChainOptions& options_;
  const Partition& pivot_;
  const Stack* stack_;
  BlockId n_names_;
  bool small_;
  bool jumps_;
  /// Whether the score has parts that are learnt, and the graph is small enough to follow them.
  bool relearns_;
  State state_;
  CountPrior prior_;
  NodeMoves moves_;
  bool numbered_;
  Random random_;
  Sampled sampled_;
  std::vector<Node> all_;
  std::vector<Node> active_nodes_;
  std::vector<Node> proposed_;
  std::vector<char> active_;
  std::vector<BlockId> names_;
  double visits_ = plan_.visits;
};

}  // namespace

Sampled sample(const Network& network, const Score& score, const Partition& start,
               const Partition& pivot, const ChainOptions& options, Control& control) {
  const Adjacency& graph = *network.graph;
  check_block_range(options.blocks, graph.n_nodes());
  const auto outside = [&](BlockId block) { return block < 0 || block >= graph.n_nodes(); };
  if (pivot.size() != start.size() || std::any_of(pivot.begin(), pivot.end(), outside)) {
    throw std::invalid_argument("the pivot is not a partition of this graph");
  }
  return Chain(network, score, pivot, options, control).run(start);
}

}  // namespace sbmkit::blockmodel
