#include "sbmkit/search/search.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "../moves/splits.hpp"
#include "alignment.hpp"
#include "communities.hpp"
#include "descent.hpp"

namespace sbmkit::blockmodel {
namespace {

// So many rounds of merges that lose may lie before a better partition of a stack.
constexpr int losing_merges = 3;

class Search {
 public:
  Search(const Network& network, const Score& score, const SearchOptions& options, Control& control)
      : state_(network, score, control),
        options_(options),
        plan_(options.plan),
        blocks_(options.blocks),
        random_(options.seed),
        descent_(state_, plan_, blocks_, random_),
        size_(static_cast<double>(network.graph->n_edges() + network.graph->n_nodes())) {
    blocks_.most = std::min(blocks_.most, network.graph->n_nodes());
    state_.hold(options.held);
  }

  Found run(const Embedding* embedding) {
    record();
    const int directions = embedding == nullptr ? 0 : embedding->informative;
    const double affordable = plan_.annealing_budget * (1 + directions) / size_;
    annealing_sweeps_ = static_cast<int>(std::sqrt(options_.effort) *
                                         std::min<double>(plan_.annealing_sweeps, affordable));
    if (blocks_.most > 1) {
      if (options_.start.empty()) {
        start(embedding);
        if (embedding != nullptr && !found_.clear && !options_.glance) cool_clusters(*embedding);
      } else {
        descent_.assign(options_.start);
        state_.nest();
        nested_at_ = n_blocks();
        record();
        descend(0);
      }
      if (!found_.clear && !options_.glance) explore();
      if (found_.clear || !options_.glance) polish();
      if (!state_.levels().empty()) score_afresh();
    }
    renumber(found_.partition);
    return std::move(found_);
  }

 private:
  BlockId n_blocks() const { return state_.counts().n_blocks(); }
  double worthwhile() const {
    return std::min(plan_.worthwhile_an_edge * size_, plan_.worthwhile_a_block * n_blocks()) /
           std::max(1.0, options_.effort);
  }
  bool is_small() const {
    return size_ <= plan_.small_size || state_.graph().n_nodes() <= plan_.most_nodes_of_small;
  }

  void record() {
    if (!blocks_.allows(state_.counts())) return;
    double& kept = found_.scores.try_emplace(n_blocks(), state_.score()).first->second;
    kept = std::max(kept, state_.score());
    if (state_.score() <= found_.score) return;
    found_.score = state_.score();
    found_.partition = state_.counts().partition();
  }

  void restore() {
    if (state_.counts().partition() == found_.partition) return;
    descent_.assign(found_.partition);
  }

  // Gives the best partition levels, unless it has had much the same blocks before.
  void nest() {
    restore();
    if (std::abs(n_blocks() - nested_at_) <= LevelPlan().stale_share * nested_at_) return;
    nested_at_ = n_blocks();
    state_.nest();
    rescore();
  }

  // So that the score is that of the partition, and not of the way to it.
  void score_afresh() {
    state_.assign(found_.partition);
    state_.nest();
    rescore();
    for (auto& [count, score] : found_.scores) score = std::min(score, found_.score);
  }

  void rescore() { found_.scores[n_blocks()] = found_.score = state_.score(); }

  void start(const Embedding* embedding) {
    const bool embedded = embedding != nullptr && plan_.most_clusters > 0;
    const int directions = embedded ? embedding->informative : Embedding::width;
    if (embedded && directions > 0) merge_clusters(*embedding);
    if (embedded && !has_spare_clusters()) {
      // There may be many more blocks, and communities then save refining these.
      record();
      const double to_beat = state_.score() + plan_.hopeless_lag * size_;
      Partition clusters = state_.counts().partition();
      const double of_communities = descend_from_communities(true);
      found_.lead_of_communities = std::max(0.0, found_.score - to_beat);
      check_clarity();
      if (found_.clear || found_.lead_of_communities > 0 || options_.glance) return;
      descent_.assign(std::move(clusters));
      descend(0);
      found_.lead_of_communities = of_communities - state_.score();
      return;
    }
    descend(0);
    if (embedded && directions > 0) start_from_count(*embedding);
    if (embedded && accounts_for(*embedding)) {
      dissolve_misfits();
      descent_.settle();
      const bool frozen = is_frozen();
      if (options_.glance && !frozen) return;
      record();
      nest();
      if (!descent_.split(plan_.hints, 0, 0)) {
        found_.clear = frozen;
        return;
      }
      descend(0);
    }
    const bool crowded =
        (directions == Embedding::width && state_.transitions() == nullptr) || is_small();
    const bool may_be_clear = is_small() && is_frozen() && n_blocks() > 1;
    if ((options_.glance && !may_be_clear) || !(crowded || directions > 0)) return;
    const double of_clusters = found_.score;
    found_.lead_of_communities = descend_from_communities(crowded) - of_clusters;
    // The embedding of a small graph is too noisy to vouch for its blocks, but a second start can.
    if (may_be_clear && std::abs(found_.lead_of_communities) < least_improvement) check_clarity();
  }

  bool is_frozen() const { return descent_.active_share() < plan_.clear_share; }

  // Blocks are clear if nearly every node is frozen, and no merge or split is near.
  void check_clarity() {
    if (!is_frozen() || state_.score() < found_.score - least_improvement) return;
    nest();
    found_.clear =
        !merge_at_a_loss(plan_.clear_margin) && !descent_.split(plan_.hints, 0, plan_.clear_margin);
  }

  void assign_clusters(const Embedding& embedding, int count) {
    const Labels labels =
        cluster(embedding, embedding.informative, count, 2, random_, state_.control());
    descent_.assign(Partition(labels.begin(), labels.end()));
  }

  // Moves among clusters of one block would fit them to noise, and so keep them apart.
  void merge_clusters(const Embedding& embedding) {
    const int directions = embedding.informative;
    const bool full = directions == Embedding::width;
    assign_clusters(embedding, full ? plan_.most_clusters
                                    : std::min(plan_.most_clusters, 2 * (directions + 1)));
    while (merge(0)) continue;
    // In time a cluster may be the nodes that pass between two blocks, which only moves can undo.
    if (state_.transitions() == nullptr) return;
    descent_.settle();
    while (merge(0)) continue;
  }

  // Rough clusters may all have merged, or stayed apart as twins. So the embedding's own count of
  // blocks gets a start too, which is warmed before any merge.
  void start_from_count(const Embedding& embedding) {
    const BlockId count = strong_directions(embedding) + 1;
    if (count == 1 || count > Embedding::width || (1 < n_blocks() && n_blocks() <= count)) return;
    assign_clusters(embedding, count);
    descent_.settle(plan_.cooling_sweeps, 1);
    descend(0);
    restore();
  }

  // The embedding sees only the signs of columns, so its clusters may be too rough to survive
  // merges until nodes have moved.
  void cool_clusters(const Embedding& embedding) {
    const int directions = embedding.informative;
    if (!embedding.of_signs || plan_.most_clusters == 0) return;
    assign_clusters(embedding,
                    directions == Embedding::width ? plan_.most_clusters : directions + 1);
    descend(plan_.cooling_sweeps);
  }

  // Returns the score at which the descent ends, or at which it is given up.
  double descend_from_communities(bool crowded) {
    if (plan_.community_sweeps == 0) return -std::numeric_limits<double>::infinity();
    const Stack* stack = state_.counts().network().stack();
    const bool in_time = stack != nullptr && stack->in_time();
    Communities communities(in_time ? *stack->across_time() : state_.graph(), random_,
                            state_.control());
    const auto partition = [&] {
      return in_time ? stack->by_site(communities.partition()) : communities.partition();
    };
    communities.settle(plan_.community_resolution, plan_.community_sweeps);
    const bool was_frozen = n_blocks() > 1 && is_frozen();
    Partition best = partition();
    double top = assign_if_useful(best);
    // Merges would pour the pieces of weak communities into one block, which no split undoes. So
    // nodes first settle at falling resolutions, while that raises the score.
    const bool anneals =
        annealing_sweeps_ > 0 && !was_frozen && is_weak(std::max(top, found_.score));
    if (options_.glance && !was_frozen) {
      // Most real networks have no clear blocks, and that shows after the first sweeps.
      if (anneals || std::isinf(top)) return top;
      descent_.settle();
      if (descent_.active_share() > plan_.promising_share) return top;
      top = state_.score();
    }
    double resolution = plan_.annealing_resolution;
    while (anneals && resolution > plan_.last_resolution) {
      communities.anneal(resolution, plan_.annealing_temperature, annealing_sweeps_);
      const double score = assign_if_useful(partition());
      if (score < top) break;
      top = score;
      best = partition();
      resolution /= plan_.resolution_step;
    }
    if (std::isinf(top) || (!crowded && top < found_.score - plan_.hopeless_lag * size_))
      return top;
    if (state_.score() != top) descent_.assign(std::move(best));
    descend(0);
    return state_.score();
  }

  // Returns the partition's score, or minus infinity if it has too many blocks to be scored.
  double assign_if_useful(Partition partition) {
    if (renumber(partition) > state_.most_useful_blocks())
      return -std::numeric_limits<double>::infinity();
    descent_.assign(std::move(partition));
    return state_.score();
  }

  bool is_weak(double score) const { return score - without_blocks_ < plan_.weak_gain * size_; }
  bool has_spare_clusters() const { return 4 * n_blocks() < 3 * plan_.most_clusters; }

  // Whether these blocks explain each strong direction, and k-means had clusters to spare.
  // In time, clear blocks show again in each way in which the nodes' pasts and futures differ.
  bool accounts_for(const Embedding& embedding) const {
    const BlockId strong = state_.transitions() != nullptr ? 1 : strong_directions(embedding);
    return !is_small() && std::max(strong, 1) < n_blocks() && has_spare_clusters();
  }

  BlockId strong_directions(const Embedding& embedding) const {
    return static_cast<BlockId>(
        std::count_if(embedding.growth.begin(), embedding.growth.end(),
                      [&](double growth) { return growth > plan_.strong_growth; }));
  }

  // A stack's priors are learnt from all blocks alike. Where each has a twin, they bar the merge of
  // any one pair, so merges that seem to lose are tried too.
  void merge_past_barriers() {
    if (state_.counts().network().stack() == nullptr) return;
    restore();
    for (int failures = 0; failures < losing_merges && merge(1 + n_blocks() / 8);) {
      descent_.settle();
      failures = state_.score() > found_.score ? 0 : failures + 1;
      record();
      if (found_.score - state_.score() > plan_.hopeless_lag * size_ / n_blocks()) break;
    }
  }

  // Two tiny components lose by merging, though all of them may gain as one sparse block.
  void pool_tiny_blocks() {
    restore();
    for (Count ends = 2; descent_.pool(ends); ends *= 2) {
      descent_.settle();
      if (state_.score() < found_.score + least_improvement || !blocks_.allows(state_.counts()))
        return;
      record();
    }
  }

  void explore() {
    merge_past_barriers();
    pool_tiny_blocks();
    refine();
    const double patience = plan_.patience * options_.effort;
    const double cost = size_ * std::max(1.0, n_blocks() / plan_.blocks_of_a_kick);
    const double kicks = options_.effort * plan_.kick_budget / cost;
    for (int kick = 1, idle = 0; kick <= kicks && idle < patience; ++kick, ++idle) {
      const double before = found_.score;
      this->kick();
      if (found_.score < before + least_improvement) continue;
      refine();
      idle = -1;
    }
    dissolve_misfits();
    if (n_blocks() > 1 && is_weak(found_.score) && annealing_sweeps_ > 0) {
      descent_.settle(annealing_sweeps_, 1);
      descend(0);
    }
    check_merges();
  }

  // Gains are estimates, so a round of merges may have lost as a whole though some of them gain.
  void check_merges() {
    if (plan_.checked_merges == 0 || options_.effort == 0) return;
    restore();
    descent_.merge_one_by_one(quota(plan_.checked_merges, 0, plan_.clear_margin));
    record();
  }

  // The sweeps between merges stop early, and leave a few nodes a move from their best.
  void polish() {
    restore();
    descent_.recall_nodes();
    for (double before = -std::numeric_limits<double>::infinity();
         found_.score > before + least_improvement;) {
      before = found_.score;
      descent_.settle();
      record();
    }
    found_.active_share = descent_.active_share();
  }

  // Rounds of splits and then of merges, each with reheating. Both are also tried at a loss, since
  // their gains hold the priors that were learnt from the present blocks.
  void refine() {
    int cooling =
        options_.effort == 0
            ? 0
            : static_cast<int>(plan_.reheating_sweeps * std::sqrt(std::max(1.0, options_.effort)));
    // A long track nearly always has a site in doubt, so its sweeps share the annealing's budget.
    if (state_.transitions() != nullptr) cooling = std::min(cooling, annealing_sweeps_);
    for (int round = 0; round < plan_.most_rounds * std::max(1.0, options_.effort); ++round) {
      nest();
      const double before = found_.score;
      descent_.split(plan_.hints, 0, cooling > 0 ? plan_.split_slack : 0);
      descend(cooling);
      if (cooling > 0) {
        restore();
        if (merge_at_a_loss(plan_.merge_slack)) descend(cooling);
      }
      if (found_.score - before <= worthwhile()) return;
    }
  }

  // Dissolves blocks of misfits while that gains. Leaves the best partition in the state.
  void dissolve_misfits() {
    for (double before = -std::numeric_limits<double>::infinity();
         found_.score > before + least_improvement + worthwhile() / 4;) {
      before = found_.score;
      restore();
      if (n_blocks() > blocks_.least && descent_.dissolve()) descend(0);
      if (state_.transitions() == nullptr) continue;
      restore();
      if (descent_.join_twins()) descend(0);
    }
    restore();
  }

  // Leaves the best partition for a random one nearby, or for a fresh start.
  void kick() {
    restore();
    const int kind = random_.below(3);
    if (kind == 0 && options_.start.empty()) {
      Partition partition(state_.graph().n_nodes());
      const BlockId count = 2 + random_.below(2 * n_blocks());
      for (BlockId& block : partition) block = random_.below(count);
      descent_.assign(std::move(partition));
    } else {
      if (kind == 1) {
        const BlockId count = std::min(n_blocks() - 1, 1 + random_.below(1 + n_blocks() / 4));
        descent_.merge({count, count});
        descent_.settle(plan_.cooling_sweeps, plan_.temperature);
      }
      const auto count = 1 + random_.below(n_blocks());
      descent_.split(1U << random_.below(n_hints), count, 0);
    }
    descend(plan_.cooling_sweeps);
  }

  // Moves nodes and merges blocks until no merge gains, and the blocks are within the range.
  void descend(int cooling_sweeps) {
    double lag = std::numeric_limits<double>::infinity();
    for (descent_.settle(cooling_sweeps, plan_.temperature);; descent_.settle()) {
      align();
      record();
      const double before = std::exchange(lag, found_.score - state_.score());
      if (lag > plan_.hopeless_lag * size_ && lag > plan_.hopeless_pace * before) return;
      if (bring_into_range(0) || bring_into_range(1)) continue;
      if (n_blocks() < blocks_.least) {
        descent_.split(plan_.hints, (blocks_.least - n_blocks() + 1) / 2, 0);
        continue;
      }
      const BlockId excess = std::max(0, n_blocks() - blocks_.most);
      const BlockId count = n_blocks();
      if (!merge((excess + 1) / 2) && excess == 0) return;
      const BlockId made = count - n_blocks();
      if (made > plan_.hurried_merges && made > 0.9 * plan_.merged_share * count) merge(0);
    }
  }

  void align() {
    if (state_.transitions() == nullptr || !options_.held.empty()) return;
    const std::optional<Partition> aligned = aligned_in_time(state_.counts(), state_.control());
    if (!aligned) return;
    const double score = state_.score();
    Partition before = state_.counts().partition();
    descent_.assign(*aligned);
    if (state_.score() > score && state_.counts().occupied() >= blocks_.least)
      return descent_.settle();
    descent_.assign(std::move(before));
  }

  // One round of splits or merges towards this side's range. Returns whether it needed one.
  bool bring_into_range(int side) {
    const BlockId lacking = blocks_.lacking_on(side, state_.counts());
    const BlockId excess = blocks_.excess_on(side, state_.counts());
    if (lacking <= 0 && excess <= 0) return false;
    MergeQuota quota{(excess + 1) / 2, excess};
    quota.most_on[1 - side] = 0;
    if (lacking > 0 ? descent_.split(plan_.hints, (lacking + 1) / 2, 0, side)
                    : descent_.merge(quota))
      return true;
    throw std::invalid_argument("no partition has that many blocks on each side");
  }

  bool merge(BlockId forced) {
    return descent_.merge(quota(share_of_blocks(plan_.merged_share), forced, 0));
  }
  bool merge_at_a_loss(double slack) {
    return descent_.merge(quota(share_of_blocks(plan_.trial_share), 0, slack));
  }

  BlockId share_of_blocks(double share) const {
    return static_cast<BlockId>(std::ceil(share * n_blocks()));
  }

  MergeQuota quota(BlockId most, BlockId forced, double slack) const {
    const auto spare = [&](int side) { return -blocks_.lacking_on(side, state_.counts()); };
    return {forced, std::min(most, n_blocks() - blocks_.least), {spare(0), spare(1)}, slack};
  }

  State state_;
  const SearchOptions& options_;
  const Plan& plan_;
  BlockRange blocks_;
  Random random_;
  Descent descent_;
  double size_;
  double without_blocks_ = state_.score();
  int annealing_sweeps_ = 0;
  BlockId nested_at_ = 0;
  Found found_;
};

// Without this, a search would wait for ever for a number of blocks that it cannot reach.
void check_held(const Partition& held, BlockRange blocks) {
  if (held.empty()) return;
  Partition groups;
  std::copy_if(held.begin(), held.end(), std::back_inserter(groups),
               [](BlockId group) { return group >= 0; });
  const BlockId n_groups = renumber(groups);
  const auto n_free = static_cast<BlockId>(held.size() - groups.size());
  if (n_groups > blocks.most || n_groups + n_free < blocks.least) {
    throw std::invalid_argument("no partition with that many blocks holds these groups");
  }
}

}  // namespace

void check_block_range(BlockRange blocks, Node n_nodes) {
  if (blocks.least < 1 || blocks.least > blocks.most) {
    throw std::invalid_argument("the range of blocks is empty or starts below 1");
  }
  if (blocks.least > n_nodes) {
    throw std::invalid_argument("cannot make " + std::to_string(blocks.least) + " blocks of " +
                                std::to_string(n_nodes) + " nodes");
  }
}

Found search(const Network& network, const Score& score, const Embedding* embedding,
             const SearchOptions& options, Control& control) {
  const Adjacency& graph = *network.graph;
  check_block_range(options.blocks, graph.n_nodes());
  if (options.blocks.most < network.n_sides()) {
    throw std::invalid_argument("each side needs a block");
  }
  check_held(options.held, options.blocks);
  if (embedding != nullptr &&
      embedding->coordinates.size() != std::size_t{Embedding::width} * graph.n_nodes()) {
    throw std::invalid_argument("the embedding is of another graph");
  }
  return Search(network, score, options, control).run(embedding);
}

}  // namespace sbmkit::blockmodel
