// A copy of the edges of one block, or of two as if merged, on which cuts are tried without
// touching the state.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/random.hpp"
#include "splits.hpp"

namespace sbmkit::blockmodel {

/// One list for each member of the block.
template <class Item>
struct Lists {
  struct Span {
    const Item* first;
    const Item* last;
    const Item* begin() const { return first; }
    const Item* end() const { return last; }
  };

  std::vector<Item> items;
  std::vector<std::uint32_t> offsets{0};

  Span operator[](std::size_t member) const {
    return {items.data() + offsets[member], items.data() + offsets[member + 1]};
  }
  std::int32_t size(std::size_t member) const { return offsets[member + 1] - offsets[member]; }
};

/// Members are known by their places in the block, and other blocks by theirs in `cells`.
struct BlockGraph {
  /// `cell_of` is scratch space for each block. The members' nodes must outlive the graph.
  BlockGraph(const State& state, const Membership& membership, std::vector<BlockId>& cell_of);

  std::size_t size() const { return inner.offsets.size() - 1; }
  std::int32_t degree(std::size_t member) const { return inner.size(member) + outer.size(member); }
  /// A number for each member, such that those above the mean might form a block.
  std::vector<float> coordinates(Hint hint, Random& random) const;

  const std::vector<Node>& nodes;
  std::vector<Cell> cells;
  Lists<Node> inner;
  Lists<BlockId> outer;
  /// Of a stack, whose guides alone know where a member's edges go; otherwise empty. For each
  /// member, the hazard that its block is drawn anew, which is 1 unless it continues the one
  /// before.
  std::vector<float> hazards;
  /// Of the whole network.
  Node n_nodes;
  /// Of the terms that count for themselves.
  std::vector<std::unique_ptr<BlockData>> data;
};

}  // namespace sbmkit::blockmodel
