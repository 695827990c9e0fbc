// The two kinds of Gibbs chain over a partition, for the heat-bath driver.
#pragma once

#include <utility>

#include "linear_score.hpp"

namespace sbmkit::collapsed {

/// Weighs the blocks by the objective's own terms.
class CollapsedChain {
 public:
  CollapsedChain(Partition partition, const Objective& objective)
      : partition_(std::move(partition)), objective_(objective) {}

  Partition& partition() { return partition_; }
  int n_blocks() const { return partition_.n_blocks(); }
  void begin_sweep(Random& /*random*/) {}

  double* weigh(Node node) {
    partition_.gather(node, neighbours_);
    weights_.resize(n_blocks());
    objective_.move_gains(partition_, partition_.labels()[node], neighbours_, weights_.data());
    return weights_.data();
  }
  void place(Node node, Block block) {
    if (block != partition_.labels()[node]) partition_.move(node, block, neighbours_);
  }

 private:
  Partition partition_;
  const Objective& objective_;
  Neighbourhood neighbours_;
  std::vector<double> weights_;
};

/// Draws the parameters given the labels, then each label given the parameters.
class BlockedChain {
 public:
  BlockedChain(Partition partition, const Objective& objective)
      : partition_(std::move(partition)), linear_(objective) {}

  Partition& partition() { return partition_; }
  int n_blocks() const { return partition_.n_blocks(); }
  void begin_sweep(Random& random) {
    linear_.refresh(partition_, &random);
    weights_.resize(linear_.length());
  }

  SBMKIT_INLINE float* weigh(Node node) {
    partition_.gather(node, neighbours_);
    linear_.weigh(partition_, partition_.labels()[node], neighbours_, weights_.data());
    return weights_.data();
  }
  SBMKIT_INLINE void place(Node node, Block block) {
    const Block own = partition_.labels()[node];
    if (block == own) return;
    partition_.move(node, block, neighbours_);
    linear_.note_move(partition_, own, block);
  }

 private:
  Partition partition_;
  LinearScore linear_;
  Neighbourhood neighbours_;
  std::vector<float> weights_;
};

}  // namespace sbmkit::collapsed
