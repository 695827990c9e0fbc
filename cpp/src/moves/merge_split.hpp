// The reversible merge or split of Jain and Neal (2004), by which a chain changes its block count.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "cut.hpp"
#include "sbmkit/search/search.hpp"

namespace sbmkit::blockmodel {

/// A proposal is drawn on a copy of its blocks' edges and screened by a quick gain, so that only a
/// promising one costs as much as learning the whole state again (Christen and Fox, 2005).
class MergeSplit {
 public:
  /// The chain's target is the state's score plus `log_weight` of the number of blocks.
  /// If `numbered`, that counts the ways to number them.
  MergeSplit(State& state, BlockRange range, bool numbered,
             std::function<double(BlockId)> log_weight);

  /// Proposes so many changes, and accepts or undoes each. The state must have learnt from its
  /// counts, and has again afterwards. No block may be empty.
  void attempt(Count times, Random& random);

 private:
  std::array<Node, 2> draw_anchors(Random& random) const;
  void try_merge(std::array<Node, 2> anchors, Random& random);
  void try_split(std::array<Node, 2> anchors, Random& random);
  BlockGraph gather(std::array<Node, 2> anchors);
  Cut launch(const BlockGraph& graph, std::array<Node, 2> anchors, Random& random) const;
  double redraw(Cut& cut, const Halves* outcome, Random& random) const;
  double log_weight_of_split(int side, BlockId more) const;
  double leeway(const Division& division) const;
  double quick_gain(const Division& division, double offset) const;
  double log_chance_of_merge(std::array<Node, 2> anchors, double offset);
  double log_chance_of_split(const BlockGraph& graph, Cut& cut, double offset) const;
  void join(std::array<Node, 2> anchors);
  void divide(const Halves& halves);
  void learn();
  BlockId block_of(Node node) const { return state_.counts().partition()[node]; }

  State& state_;
  BlockRange range_;
  bool numbered_;
  std::function<double(BlockId)> log_weight_;
  /// Of each side, from the chain's start: a proposal must not depend on the state it leaves.
  std::array<double, 2> degree_shapes_{};
  std::vector<std::vector<Node>> members_;
  /// The members at the first attempt, from which anchors are drawn ever after.
  std::vector<std::vector<Node>> origins_;
  /// The members of the anchors' blocks in increasing order, and those that may not change half.
  std::vector<Node> nodes_;
  std::vector<char> pinned_;
  std::vector<Node> places_;
  std::vector<BlockId> cell_of_;
  Division division_;
};

}  // namespace sbmkit::blockmodel
