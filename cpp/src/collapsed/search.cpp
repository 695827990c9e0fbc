#include "sbmkit/collapsed/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "climber.hpp"
#include "explorer.hpp"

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
    Partition partition = best_;
    improve(partition, options_.blocks, options_.effort);
    score_other_counts();
    best_.compact();
    return {best_.labels(), best_score_, std::move(scores_)};
  }

 private:
  bool small() const { return graph_.n_edges() + graph_.n_nodes() < 30'000; }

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
    if (scores_.empty() || small()) record(climber.climb_from(graph_, one_block, 1, random_));
    if (options_.blocks.least == 1) record(Partition(graph_, one_block, 1, control_));
  }

  void improve(Partition& partition, BlockRange blocks, double effort) {
    if (blocks.most > 1 && blocks.least < graph_.n_nodes()) {
      explore(partition, objective_, blocks, effort, random_, control_);
      NodeMover mover(objective_, blocks.least, control_);
      mover.settle(partition, 20, random_);
      if (graph_.n_nodes() * std::pow(partition.occupied(), 2) < 3e6 && small()) {
        mover.polish(partition);
      }
      partition.compact();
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
      const double effort = options_.effort * (options_.every_count ? 1.0 / counts
                                               : rival              ? 0.3
                                                                    : 0);
      if (effort > 0) climber.refine(partition, random_);
      if (effort > 0) improve(partition, {count, count}, effort);
      record(partition);
    };
    // Unasked, a large graph gets merges alone, and only a few where each costs much.
    const bool thorough = options_.every_count || small();
    const int reach = options_.every_count ? counts : 1 + 4000 / start.occupied();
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
