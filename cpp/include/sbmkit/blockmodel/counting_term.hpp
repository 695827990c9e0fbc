// A term about data that `BlockCounts` does not hold. It follows each change of the partition, and
// may guide the proposals, so that moves, search and chains need not know what the data are.
#pragma once

#include <memory>
#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/blockmodel/term.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

struct Ranked {
  BlockId block;
  float score;
};

/// A term's linear approximation at one moment. Threads may share it.
class Ranking {
 public:
  virtual ~Ranking() = default;

  /// By how many nats, for each of a node's edges, it may favour one block over another.
  virtual float swing() const = 0;
  /// And by how many for the node itself, whatever its edges.
  virtual float swing_of_node() const { return 0; }
  /// Adds to each score the log weight of its block, for a node that `neighbours` has gathered.
  virtual void add_node(const BlockCounts& counts, Node node, const Neighbourhood& neighbours,
                        Ranked* first, Ranked* last) const = 0;
  /// The same for all nodes of a block together.
  virtual void add_block(BlockId block, Ranked* first, Ranked* last) const = 0;
};

/// A term's counts for a block in two parts.
class CutGuide {
 public:
  virtual ~CutGuide() = default;

  /// Renews the odds from the present counts. They do not follow flips.
  virtual void refresh() = 0;
  virtual double log_odds_of_second(std::size_t member) const = 0;
  /// To be called once the member's part has changed.
  virtual void flipped(std::size_t member) = 0;
  /// Takes the place of the term's own `separation`, which must be 0 for a split.
  virtual double separation() const = 0;
};

/// A term's data on the members of a block, from which its cuts are guided.
class BlockData {
 public:
  virtual ~BlockData() = default;

  /// `parts` must outlive the guide. With `vague_priors`, nothing that was learnt bears on its
  /// odds. Null if the term has no bearing on this cut.
  virtual std::unique_ptr<CutGuide> guide(const Halves& parts, bool vague_priors) const = 0;
  /// Each has a number for each member, such that those above the mean might form a block.
  virtual std::vector<std::vector<float>> axes(Random& random) const = 0;
};

/// One block, or two as if merged. `places` has each member's place among the `nodes`.
struct Membership {
  std::array<BlockId, 2> blocks;
  const std::vector<Node>& nodes;
  const std::vector<Node>& places;

  bool has(BlockId block) const { return block == blocks[0] || block == blocks[1]; }
  /// Whether the member at this place is the node of the one before it, at its next appearance.
  bool continues(const SliceEdges& stack, std::size_t place) const {
    return place > 0 && stack.continues(nodes[place]) && nodes[place - 1] + 1 == nodes[place];
  }
};

class CountingTerm : public Term {
 public:
  virtual void recount(const BlockCounts& counts, Control& control) = 0;
  /// Called before the counts change. `neighbours` has gathered the node.
  virtual void move(const BlockCounts& counts, Node node, BlockId to,
                    const Neighbourhood& neighbours) = 0;
  /// Each block r becomes `names[r]`, of so many.
  virtual void merge(const std::vector<BlockId>& names, BlockId n_blocks) = 0;
  virtual void add_block() = 0;

  /// Each may be null. `scratch` has room for a number for each block.
  virtual std::unique_ptr<Ranking> ranking(const BlockCounts& /*counts*/) const { return nullptr; }
  virtual std::unique_ptr<BlockData> block_data(const BlockCounts& /*counts*/,
                                                const Membership& /*members*/,
                                                std::vector<BlockId>& /*scratch*/) const {
    return nullptr;
  }

  /// Such a term ranks blocks through `ranking`.
  void linearise(const BlockCounts&, BlockId, LinearTerms&) const override {}
};

}  // namespace sbmkit::blockmodel
