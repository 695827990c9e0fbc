#include "sbmkit/collapsed/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "climber.hpp"
#include "explorer.hpp"
#include "restarts.hpp"

namespace sbmkit::collapsed {
namespace {

class Search {
 public:
  Search(const Adjacency& graph, const Objective& objective, const SearchOptions& options,
         Control& control)
      : graph_(graph),
        objective_(objective),
        options_(options),
        control_(control),
        random_(options.seed),
        best_(graph, Labels(graph.n_nodes(), 0), 1, control) {}

  Found run(const Embedding& embedding) {
    climb_from_starts(embedding);
    const bool confirmed = restart(embedding);
    Partition partition = best_;
    improve(partition, options_.blocks, confirmed ? 0 : options_.effort);
    score_other_counts();
    best_.compact();
    return {best_.labels(), best_score_, std::move(scores_)};
  }

 private:
  void record(const Partition& partition) {
    const double score = objective_.score(partition);
    double& kept = scores_.try_emplace(partition.occupied(), score).first->second;
    kept = std::max(kept, score);
    if (score <= best_score_) return;
    best_ = partition;
    best_score_ = score;
  }

  void climb_from_starts(const Embedding& embedding) {
    Climber climber(objective_, options_.blocks, control_);
    const int found = embedding.informative;
    if (found > 0 && options_.blocks.most > 1) {
      // Merging undoes a cluster too many at little cost, and a split may not find one too few.
      const int clusters = found == Embedding::width ? 64 : 2 * (found + 1);
      record(climber.climb_from(graph_, cluster(embedding, found, clusters, 2, random_, control_),
                                clusters, random_));
    }
    const Labels one_block(graph_.n_nodes(), 0);
    if (scores_.empty() || is_small(graph_)) {
      record(climber.climb_from(graph_, one_block, 1, random_));
    }
    if (options_.blocks.least == 1) record(Partition(graph_, one_block, 1, control_));
  }

  bool has_choice(BlockRange blocks) const {
    return blocks.most > 1 && blocks.least < graph_.n_nodes();
  }

  // Returns whether the restarts, which only a tiny graph gets, leave no need to explore.
  bool restart(const Embedding& embedding) {
    const bool tiny =
        graph_.n_nodes() <= 600 && graph_.n_edges() < 10'000 && best_.occupied() <= 32;
    if (!tiny || !has_choice(options_.blocks) || options_.effort == 0) return false;
    return restart_repeatedly(graph_, objective_, embedding, options_, random_, control_,
                              [this](const Partition& optimum) { record(optimum); });
  }

  void improve(Partition& partition, BlockRange blocks, double effort) {
    if (has_choice(blocks)) {
      const bool changed = explore(partition, objective_, blocks, effort, random_, control_);
      // Where annealing gained nothing, another pass over a large graph would not either.
      if (changed || effort == 0 || is_small(graph_)) {
        Climber(objective_, blocks, control_).finish(partition, random_);
      }
    }
    record(partition);
  }

  // Walks from the best partition to fewer and to more blocks, one block at a time.
  void score_other_counts() {
    const BlockRange blocks = options_.blocks;
    const Partition start = best_;
    const int counts = blocks.most - blocks.least + 1;
    const auto step_to = [&](Partition& partition, int count) {
      Climber climber(objective_, {count, count}, control_);
      climber.enter_range(partition, random_);
      // In a small graph the optimum for one block more or fewer may still come out on top.
      const bool rival = graph_.n_edges() < 2000 && std::abs(count - start.occupied()) == 1 &&
                         objective_.score(partition) > objective_.score(start) - 6;
      if (options_.effort > 0 && (options_.every_count || rival)) {
        climber.refine(partition, random_);
        if (rival) explore_briefly(partition, objective_, {count, count}, random_, control_);
        improve(partition, {count, count}, options_.every_count ? options_.effort / counts : 0);
      }
      record(partition);
    };
    // Unasked, a large graph gets merges alone, and only a few where each costs much.
    const bool thorough = options_.every_count || is_small(graph_);
    const int reach =
        options_.every_count ? counts : 2 + 80'000 / (start.occupied() * start.occupied());
    const int lowest = std::max(blocks.least, start.occupied() - reach);
    Partition partition = start;
    for (int count = start.occupied() - 1; count >= lowest; --count) {
      if (thorough) {
        step_to(partition, count);
      } else {
        merge_greedily(partition, objective_, {count, count}, control_);
        record(partition);
      }
    }
    if (!thorough) return;
    const int highest =
        std::min(blocks.most, start.occupied() + (options_.every_count ? counts : 2));
    partition = start;
    for (int count = start.occupied() + 1; count <= highest; ++count) step_to(partition, count);
  }

  const Adjacency& graph_;
  const Objective& objective_;
  SearchOptions options_;
  Control& control_;
  Random random_;
  Partition best_;
  double best_score_ = -std::numeric_limits<double>::infinity();
  std::map<int, double> scores_;
};

}  // namespace

void check_block_range(BlockRange blocks, Node n_nodes) {
  if (blocks.least < 1 || blocks.least > blocks.most) {
    throw std::invalid_argument("the range of blocks is empty or starts below 1");
  }
  if (blocks.most > max_fitted_blocks) {
    throw TooLarge("a fit has at most " + std::to_string(max_fitted_blocks) + " blocks");
  }
  if (blocks.least > n_nodes) {
    throw std::invalid_argument("cannot make " + std::to_string(blocks.least) + " blocks of " +
                                std::to_string(n_nodes) + " nodes");
  }
}

Found search(const Adjacency& graph, const Objective& objective, const Embedding& embedding,
             const SearchOptions& options, Control& control) {
  check_block_range(options.blocks, graph.n_nodes());
  if (embedding.coordinates.size() != std::size_t{Embedding::width} * graph.n_nodes()) {
    throw std::invalid_argument("the embedding is of another graph");
  }
  SearchOptions bounded = options;
  bounded.blocks.most = std::min(options.blocks.most, graph.n_nodes());
  return Search(graph, objective, bounded, control).run(embedding);
}

}  // namespace sbmkit::collapsed
