// The steps of a search on one state: settling nodes, merging and splitting blocks.
#pragma once

#include <vector>

#include "../moves/merges.hpp"
#include "../moves/node_moves.hpp"
#include "sbmkit/search/search.hpp"

namespace sbmkit::blockmodel {

/// Keeps track of the nodes that may want to move, so that a step costs what it changes.
class Descent {
 public:
  Descent(State& state, const Plan& plan, const BlockRange& blocks, Random& random)
      : state_(state),
        plan_(plan),
        blocks_(blocks),
        random_(random),
        moves_(state, plan.shortlist, plan.margin),
        leads_(state.graph().n_nodes(), plan.longest_lead),
        due_(state.graph().n_nodes(), 0) {}

  void assign(Partition partition);
  /// Cools from a temperature over so many sweeps, and then moves nodes greedily.
  void settle(int cooling_sweeps = 0, double temperature = 0);
  /// Has the next sweep visit every node.
  void recall_nodes() { due_.assign(due_.size(), 1); }
  /// Makes the merges that are forced, and those that gain. Returns whether any was made.
  bool merge(MergeQuota quota);
  /// Tries the merges of the quota one at a time, and keeps those that raise the whole score.
  void merge_one_by_one(MergeQuota quota);
  /// As `merge`, for splits along these hints, which may also lose up to `slack`. A `side` of -1
  /// stands for both.
  bool split(unsigned hints, BlockId forced, double slack, int side = -1);
  /// Sends the members of a block of misfits to their next best blocks, if there is such a block.
  bool dissolve();
  /// Makes one block of those with up to so many edge ends, if there are several.
  bool pool(Count most_ends);
  /// In time, joins blocks in the snapshots where they are twins, if there are any.
  bool join_twins();

  double active_share() const;

 private:
  Count sweep(double temperature);
  void unsettle_neighbours(Node node, BlockId from, double least_lead);
  Count sweep_tracks(double temperature);

  State& state_;
  const Plan& plan_;
  const BlockRange& blocks_;
  Random& random_;
  NodeMoves moves_;
  /// The nats by which each node's block led the next at its last visit, less what the moves of its
  /// neighbours may have taken since.
  std::vector<float> leads_;
  std::vector<char> due_;
  std::vector<Count> settled_sizes_;
  std::vector<Node> nodes_;
};

}  // namespace sbmkit::blockmodel
