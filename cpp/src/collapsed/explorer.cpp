#include "explorer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "climber.hpp"
#include "splits.hpp"

namespace sbmkit::collapsed {
namespace {

// Each round runs this many walks from the same partition, whatever the number of threads.
constexpr int walks_per_round = 4;
constexpr int most_trials = 4;  // in one walk

class Walker {
 public:
  Walker(const Objective& objective, BlockRange blocks, Random random, Control& control)
      : objective_(objective),
        blocks_(blocks),
        control_(control),
        mover_(objective, blocks.least, control),
        random_(random) {}

  double work() const { return mover_.work() + other_work_; }

  // Keeps the trial unless it loses more than a random share of `tolerance`.
  void try_once(Partition& partition, double tolerance) {
    Partition trial = partition;
    other_work_ += 5.0 * trial.n_nodes() + 20.0 * trial.n_blocks() * trial.n_blocks();
    disturbed_.assign(trial.n_blocks() + 2, 0);
    disturb(trial);
    if (trial.occupied() < blocks_.least || trial.occupied() > blocks_.most) return;
    std::vector<Node> region;
    for (Node node = 0; node < trial.n_nodes(); ++node) {
      if (disturbed_[trial.labels()[node]] + disturbed_[partition.labels()[node]] > 0) {
        region.push_back(node);
      }
    }
    random_.shuffle(region);
    const int sweeps = static_cast<int>(10 * random_.exponential());
    mover_.anneal(trial, region, 0.6 + 1.2 * random_.uniform(), sweeps, random_);

    const double before = objective_.score(partition);
    const double needed = before - tolerance * random_.exponential();
    const double reached = objective_.score(trial);
    // The rest of the graph adapts too, but seldom makes up for much.
    if (reached < needed - 12 || std::abs(reached - before) < least_improvement) return;
    mover_.settle(trial, 2, random_);
    if (objective_.score(trial) > needed) partition = std::move(trial);
  }

  std::vector<Node> doubtful_nodes(const Partition& partition) {
    return mover_.loose_nodes(partition, 4);
  }

  // Anneals every node that is in any doubt, which shifts the borders of many blocks at once.
  void melt(Partition& partition, const std::vector<Node>& doubtful, double worthwhile) {
    const double before = objective_.score(partition);
    mover_.anneal(partition, doubtful, 1.4, 40, random_);
    if (partition.n_nodes() > 10'000 && objective_.score(partition) < before + worthwhile) return;
    Climber climber(objective_, blocks_, control_);
    climber.coarsen(partition, random_);
    climber.refine(partition, random_);
    other_work_ += climber.work();
  }

  // Repeats on `partition` the changes that took `base` to `donor`, if that raises its score.
  void graft(Partition& partition, const Partition& base, const Partition& donor) {
    Partition trial = partition;
    Neighbourhood neighbours;
    std::vector<int> renamed(donor.n_blocks(), -1);
    for (Node node = 0; node < base.n_nodes(); ++node) {
      const Block block = donor.labels()[node];
      if (block == base.labels()[node]) continue;
      if (renamed[block] < 0) renamed[block] = block < base.n_blocks() ? block : trial.add_block();
      trial.gather(node, neighbours);
      trial.move(node, static_cast<Block>(renamed[block]), neighbours);
    }
    mover_.settle(trial, 2, random_);
    const bool allowed = trial.occupied() >= blocks_.least && trial.occupied() <= blocks_.most;
    if (allowed && objective_.score(trial) > objective_.score(partition)) {
      partition = std::move(trial);
    }
  }

 private:
  void disturb(Partition& partition) {
    const Block block = any_block(partition, 1);
    const bool may_grow = partition.occupied() < blocks_.most;
    const bool may_shrink = partition.occupied() > blocks_.least;
    const int kind = partition.occupied() == 1 ? 0 : random_.below(6);
    if (kind <= 1) {  // One block more, unless another has to go.
      if (!may_grow) remove(partition, block);
      split(partition, any_block(partition, 2));
    } else if (kind <= 3) {  // One block fewer, unless another has to come.
      remove(partition, block);
      if (!may_shrink) split(partition, any_block(partition, 2));
    } else if (kind == 4) {  // Two similar blocks, cut afresh.
      const Block partner = similar_block(partition, block);
      partition.merge(block, partner);
      split(partition, partner);
    } else {  // A few similar blocks, only annealed.
      similar_block(partition, block);
      similar_block(partition, block);
    }
  }

  // A block of at least this size, if there is one.
  Block any_block(const Partition& partition, Count least_size) {
    std::vector<Block> eligible;
    for (int block = 0; block < partition.n_blocks(); ++block) {
      if (partition.size(block) >= least_size) eligible.push_back(static_cast<Block>(block));
    }
    return eligible.empty() ? partition.labels()[0] : eligible[random_.below(eligible.size())];
  }

  // Usually the block's nearest, sometimes a further one. Marks both as disturbed.
  Block similar_block(const Partition& partition, Block block) {
    const std::vector<Merge> merges = merges_of(partition, objective_, block);
    if (merges.empty()) return block;
    const auto rank = static_cast<std::size_t>(1.5 * random_.exponential()) % merges.size();
    disturbed_[block] = disturbed_[merges[rank].into] = 1;
    return merges[rank].into;
  }

  void remove(Partition& partition, Block block) {
    const Block partner = similar_block(partition, block);
    if (partner == block) return;
    if (random_.below(2) == 0) {
      partition.merge(block, partner);
      return;
    }
    mover_.prepare(partition);
    for (Node node = 0; node < partition.n_nodes(); ++node) {
      if (partition.labels()[node] == block) mover_.evict(partition, node);
    }
  }

  void split(Partition& partition, Block block) {
    if (partition.size(block) < 2) return;
    similar_block(partition, block);
    const std::vector<std::vector<Node>> members = partition.members();
    Splitter splitter(partition, objective_, members[block],
                      places_in_blocks(members, partition.n_nodes()), control_);
    const Hint hint =
        random_.below(3) == 0 ? Hint::neighbourhood : all_hints[random_.below(all_hints.size())];
    const Split cut = splitter.split(hint, random_);
    other_work_ += 200.0 * static_cast<double>(partition.size(block)) +
                   15.0 * static_cast<double>(partition.degree_sum(block));
    const Block fresh = partition.empty_block();
    apply_split(partition, cut.leaving, fresh);
    disturbed_[block] = disturbed_[fresh] = 1;
  }

  const Objective& objective_;
  BlockRange blocks_;
  Control& control_;
  NodeMover mover_;
  Random random_;
  std::vector<char> disturbed_;
  double other_work_ = 0;
};

// The work to spend without a gain before giving up. Where nearly every node stands firm in its
// block, there are few rival optima.
double patience_for(const Partition& partition, const Objective& objective, Control& control) {
  const auto edges = static_cast<double>(partition.graph().n_edges());
  if (edges >= 1e4) return 6e7;
  const auto loose =
      static_cast<double>(NodeMover(objective, 1, control).loose_nodes(partition, 4).size());
  return std::clamp(1e4 * edges * partition.occupied(), 8e6, 3e8) *
         std::min(1.0, 0.25 + 3 * loose / partition.n_nodes());
}

class Exploration {
 public:
  Exploration(Partition& best, const Objective& objective, BlockRange blocks, double effort,
              Random& random, Control& control)
      : best_(best),
        objective_(objective),
        control_(control),
        edges_(static_cast<double>(best.graph().n_edges())),
        budget_(effort * std::max(2e9, 4e3 * edges_)),
        worthwhile_(0.01 + 1e-4 * edges_) {
    walkers_.reserve(walks_per_round);
    for (int walk = 0; walk < walks_per_round; ++walk) {
      walkers_.emplace_back(objective, blocks, Random(random.bits()), control);
    }
  }

  void run(double patience) {
    melt_while_it_pays();
    const double trial_cost = (30.0 / best_.occupied() + 1) * (50.0 * best_.n_nodes() + 6 * edges_);
    const int trials = static_cast<int>(
        std::min<double>(most_trials, allowance(patience) / (walks_per_round * trial_cost)));
    Partition present = best_;
    while (trials > 0 && spent() < allowance(patience)) walk(present, trials);
  }

  void run_briefly() {
    melt_while_it_pays();
    Partition present = best_;
    walk(present, most_trials);
  }

 private:
  double spent() const {
    double total = 0;
    for (const Walker& walker : walkers_) total += walker.work();
    return total;
  }
  // The longer gains have kept coming, the longer it is worth waiting for another.
  double allowance(double patience) const {
    return std::min(budget_, patience + 4 * spent_at_gain_);
  }

  // Returns whether the gain was worthwhile.
  bool offer(const Partition& partition) {
    control_.report(std::min(1.0, spent() / budget_));
    const double gain = objective_.score(partition) - objective_.score(best_);
    if (gain > least_improvement) best_ = partition;
    if (gain > worthwhile_) spent_at_gain_ = spent();
    return gain > worthwhile_;
  }

  // On a graph with large blocks that all stand firm, one melt is all that is spent.
  void melt_while_it_pays() {
    while (melt() && spent() < (edges_ < 1e5 ? 0.2 : 0.7) * budget_) {
    }
  }

  bool melt() {
    const std::vector<Node> doubtful = walkers_[0].doubtful_nodes(best_);
    std::vector<Partition> ends(2, best_);
    control_.for_each(2,
                      [&](Count walk) { walkers_[walk].melt(ends[walk], doubtful, worthwhile_); });
    Partition& better = ends[objective_.score(ends[1]) > objective_.score(ends[0]) ? 1 : 0];
    better.compact();
    return offer(better);
  }

  // Takes the best of several walks from `present`, and adds what the others gained elsewhere.
  void walk(Partition& present, int trials) {
    const double tolerance = 1.5 * (1 - spent() / budget_);
    std::vector<Partition> ends(walks_per_round, present);
    control_.for_each(walks_per_round, [&](Count walk) {
      for (int trial = 0; trial < trials; ++trial) walkers_[walk].try_once(ends[walk], tolerance);
    });
    const double base = objective_.score(present);
    std::vector<std::pair<double, int>> losses;
    for (int walk = 0; walk < walks_per_round; ++walk) {
      if (ends[walk].labels() == present.labels()) continue;
      losses.emplace_back(base - objective_.score(ends[walk]), walk);
    }
    if (losses.empty()) return;
    std::sort(losses.begin(), losses.end());
    Partition next = std::move(ends[losses[0].second]);
    for (std::size_t rank = 1; rank < losses.size() && losses[rank].first < 0; ++rank) {
      walkers_[0].graft(next, present, ends[losses[rank].second]);
    }
    present = std::move(next);
    present.compact();
    offer(present);
  }

  Partition& best_;
  const Objective& objective_;
  Control& control_;
  double edges_;
  // In the units of NodeMover::work.
  double budget_;
  double spent_at_gain_ = 0;
  double worthwhile_;
  std::vector<Walker> walkers_;
};

}  // namespace

bool explore(Partition& best, const Objective& objective, BlockRange blocks, double effort,
             Random& random, Control& control) {
  if (effort <= 0) return false;
  const double before = objective.score(best);
  const double patience = effort * patience_for(best, objective, control);
  Exploration(best, objective, blocks, effort, random, control).run(patience);
  return objective.score(best) > before;
}

void explore_briefly(Partition& best, const Objective& objective, BlockRange blocks, Random& random,
                     Control& control) {
  Exploration(best, objective, blocks, 1, random, control).run_briefly();
}

}  // namespace sbmkit::collapsed
