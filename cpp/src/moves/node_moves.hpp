// Moving one node at a time: the heat bath that search and sampling share.
#pragma once

#include <memory>
#include <vector>

#include "linear_score.hpp"
#include "sbmkit/random.hpp"
#include "track_moves.hpp"

namespace sbmkit::blockmodel {

/// No move empties a block; merges do that. In time, a node is the first site of a track, and all
/// of that moves with it.
class NodeMoves {
 public:
  NodeMoves(State& state, int shortlist, double margin)
      : state_(state), shortlist_(shortlist), margin_(static_cast<float>(margin)) {
    if (state.transitions() != nullptr)
      tracks_ = std::make_unique<TrackMoves>(state, linear_, shortlist, margin_);
  }

  /// Renews the ranking of blocks from the state.
  void refresh() { linear_.refresh(state_); }
  const LinearScore& linear() const { return linear_; }

  /// Null unless the network is in time. Its `improve` then takes the place of the one here.
  TrackMoves* tracks() { return tracks_.get(); }

  /// Clears the marks of the nodes whose shortlist is just their own block.
  void keep_contested(std::vector<char>& marks) const;

  /// By the linear score, of the blocks that the node is not in.
  BlockId next_best(Node node);

  /// Redraws a node's block at a temperature, among its own and its shortlist.
  /// Returns the chosen block's lead over the next, in nats.
  double improve(Node node, double temperature, Random& random);

  /// Redraws a node's block so that the posterior stays exact: one block outside the shortlist,
  /// the node's own or a random one, stands for all of those. Leaves the chances in `chances`.
  /// A `frozen` node whose own block has no rival is left where it is.
  void sample(Node node, bool frozen, Random& random);
  const std::vector<BlockId>& candidates() const {
    return tracks_ ? tracks_->paths().blocks : candidates_;
  }
  /// A row for each site that was redrawn.
  const std::vector<double>& chances() const {
    return tracks_ ? tracks_->paths().weights : weights_;
  }

  /// From now on, `sample` only proposes, until `accept_or_undo`. The state must have learnt from
  /// its counts. Held weights can overstate what leaving a tiny clique costs, so a `broad` proposal
  /// also tries unlikely blocks now and then; its `chances` are no longer the posterior's.
  void begin_proposal(bool broad);
  /// Weights hold what the state last learnt. This learns again, and keeps the moves with the
  /// chance of Metropolis and Hastings, so that the chain samples the score itself. The nodes must
  /// have been as likely to come in the opposite order.
  void accept_or_undo(Random& random);

 private:
  /// One node's turn in a proposal.
  struct Draw {
    Node node;
    BlockId from;
    BlockId to;
    BlockId n_outside;
    std::size_t first_candidate;
  };

  /// From the weights. The last candidate stands for `n_outside` blocks.
  void to_chances(BlockId n_outside);
  /// Returns the log of the chance of a block, less the weight of any others that it stands for.
  double log_chance(BlockId block, BlockId n_outside) const;
  /// Returns whether the node's own block is on the list.
  bool make_shortlist(Node node);
  void weigh(Node node);

  State& state_;
  int shortlist_;
  float margin_;
  LinearScore linear_;
  std::unique_ptr<TrackMoves> tracks_;
  LinearScore::Scratch scratch_;
  Neighbourhood neighbours_;
  std::vector<BlockId> candidates_;
  std::vector<double> weights_;
  bool proposing_ = false;
  bool broad_ = false;
  double log_forth_ = 0;
  std::vector<Draw> draws_;
  std::vector<BlockId> drawn_candidates_;
};

}  // namespace sbmkit::blockmodel
