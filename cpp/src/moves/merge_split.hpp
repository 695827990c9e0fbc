// The reversible merge or split of Jain and Neal (2004), by which a chain changes its block count.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// The state must have learnt from its counts, and does so again after each attempt. No block may
/// be empty or hold a node.
class MergeSplit {
 public:
  /// The chain's target is the state's score plus `log_weight` of the number of blocks.
  /// If `numbered`, that counts the ways to number them.
  MergeSplit(State& state, bool numbered, std::function<double(BlockId)> log_weight)
      : state_(state), numbered_(numbered), log_weight_(std::move(log_weight)) {}

  /// Proposes one change and accepts or undoes it.
  void attempt(Random& random);

 private:
  void try_merge(std::array<Node, 2> anchors, std::array<BlockId, 2> sides, Random& random);
  void try_split(std::array<Node, 2> anchors, Random& random);
  double log_chance_of_trying(std::array<BlockId, 2> sides);
  double log_weight_of_split(BlockId block) const;
  double scan(std::array<Node, 2> anchors, std::array<BlockId, 2> sides, bool undoing,
              Random& random);
  void move(Node node, BlockId block);
  void join(std::array<BlockId, 2> sides);

  State& state_;
  bool numbered_;
  std::function<double(BlockId)> log_weight_;
  Neighbourhood neighbours_;
  Division division_;
  std::vector<Node> nodes_;
};

}  // namespace sbmkit::blockmodel
