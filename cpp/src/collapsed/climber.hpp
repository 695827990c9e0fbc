// Greedy search: node moves, merges and splits, until none of them raises the score.
#pragma once

#include "merges.hpp"
#include "node_moves.hpp"

namespace sbmkit::collapsed {

/// Score differences below this are rounding.
inline constexpr double least_improvement = 1e-5;

/// Whether the graph can afford the steps that are slow and seldom gain.
inline bool is_small(const Adjacency& graph) {
  return graph.n_edges() + graph.n_nodes() < 30'000;
}

class Climber {
 public:
  Climber(const Objective& objective, BlockRange blocks, Control& control)
      : objective_(objective),
        blocks_(blocks),
        control_(control),
        mover_(objective, blocks.least, control) {}

  /// Turns rough labels, with any number of blocks, into a local optimum within the range.
  Partition climb_from(const Adjacency& graph, Labels labels, int n_blocks, Random& random);
  /// Merges or splits, at any cost, until the number of blocks is within the range.
  void enter_range(Partition& partition, Random& random);
  /// Alternates node moves and merges. Leaves the partition compact.
  void coarsen(Partition& partition, Random& random);
  /// Splits and coarsens for as long as that raises the score.
  void refine(Partition& partition, Random& random);
  /// Makes the last single moves that raise the score. Leaves the partition compact.
  void finish(Partition& partition, Random& random);

  double work() const { return mover_.work() + split_work_; }

 private:
  void reassign_in_bulk(Partition& partition);
  /// Makes each split that raises the score, and the `forced` best ones in any case.
  bool split_blocks(Partition& partition, int forced, Random& random);

  const Objective& objective_;
  BlockRange blocks_;
  Control& control_;
  NodeMover mover_;
  double split_work_ = 0;
};

}  // namespace sbmkit::collapsed
