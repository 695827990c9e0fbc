// The contract of a likelihood and of a prior: each is one term of a partition's score.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// A node that is lifted out of its block, and the blocks into which it might be put. None of
/// them is left empty.
struct Placement {
  const BlockCounts& counts;
  const Neighbourhood& neighbours;
  Node node;
  BlockId own;
  const BlockId* candidates;
  int n_candidates;

  /// A block's totals without the node.
  SBMKIT_INLINE Group group(BlockId block) const {
    const Group& whole = counts.group(block);
    if (block != own) return whole;
    return {whole.size - 1, whole.degree_sum - neighbours.degree(),
            whole.inner_edges - neighbours[own]};
  }
  /// The edges between two different blocks without the node.
  SBMKIT_INLINE Count edges(BlockId r, BlockId s) const {
    return counts.row(r)[s] - (r == own ? neighbours[s] : 0) - (s == own ? neighbours[r] : 0);
  }
};

struct DegreeCount {
  Node degree;
  Node nodes;
};

/// The part of each member of a block: 0 or 1.
using Halves = std::vector<unsigned char>;

/// Two groups that are now two blocks, or the two parts of one.
struct Division {
  struct Cells {
    BlockId block;
    Count first;
    Count second;
  };

  BlockId first_block = 0;
  BlockId second_block = 0;
  Group first;
  Group second;
  Count between = 0;
  std::vector<Cells> outer;  ///< the edges of each group to the other blocks that either meets
  std::vector<Cell> scratch{};
  /// Of a split, for `Term::refinement`: the degrees of each part's nodes, in increasing order.
  std::array<std::vector<DegreeCount>, 2> degrees{};
  /// Of a split: the block's nodes, the part of each, and what its `CutGuide`s say that it gains.
  const std::vector<Node>* nodes = nullptr;
  const Halves* parts = nullptr;
  double guided_gain = 0;

  bool is_split() const { return first_block == second_block; }
  Group whole() const { return first.joined(second, between); }
  BlockId occupied_apart(const BlockCounts& counts) const {
    return counts.occupied() + (is_split() ? 1 : 0);
  }
};

/// To first order, the log weight of a block for a node of degree k with c_t neighbours in each
/// block t is constant + k * per_end + the sum of c_t * lift_t, where an empty cell has no lift.
struct LinearTerms {
  double constant = 0;
  double per_end = 0;
  std::vector<Cell> cells;  ///< the block's row, and last the block itself
  std::vector<float> lifts;
};

/// How a node's block follows from its block at its last appearance: with the hazard of the
/// snapshot it is drawn again by the shares, and otherwise it is kept.
struct Transitions {
  /// Fills the logarithms.
  void tabulate();

  std::vector<double> hazards;
  std::vector<double> upheavals;  ///< each snapshot's chance of having a hazard of its own
  std::vector<double> shares;
  std::vector<float> log_hazards;
  std::vector<float> log_shares;
  std::vector<float> log_stays;  ///< a row of blocks for each snapshot
};

/// Values are log probabilities, in nats.
class Term {
 public:
  /// A term with a side is about the blocks of that side alone, and is not asked about others.
  explicit Term(int side = -1) : side_(side) {}
  virtual ~Term() = default;

  bool covers(int side) const { return side_ < 0 || side_ == side; }

  /// With the hyperparameters held, and their cost included.
  virtual double value(const BlockCounts& counts) const = 0;
  /// Chooses the term's hyperparameters for these counts, and returns its value.
  virtual double learn(const BlockCounts& counts) { return value(counts); }
  /// Searches afresh for levels above the blocks, once it has learnt. Returns the change in value.
  virtual double nest(const BlockCounts& /*counts*/, Control& /*control*/) { return 0; }
  virtual Levels levels() const { return {}; }
  /// Adds the value with the node in each candidate, up to a constant, hyperparameters held.
  virtual void weigh(const Placement& placement, double* weights) const = 0;
  /// The value with the groups apart, less that with them together.
  virtual double separation(const BlockCounts& counts, const Division& division) const = 0;
  /// A further part of that, which takes too long to be computed for each candidate. The term must
  /// have learnt from these counts.
  virtual double refinement(const BlockCounts& /*counts*/, const Division& /*division*/) const {
    return 0;
  }
  /// How much of the value a block holds that only `refinement` sees. A merge or split of it will
  /// hardly change by more.
  virtual double leeway(BlockId /*block*/) const { return 0; }
  virtual void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const = 0;

  /// That an edge between two nodes has an arc from the first to the second.
  virtual double arc_chance(const BlockCounts& /*counts*/, Node /*from*/, Node /*to*/) const {
    return 1;
  }
  /// The odds of an edge are the product of its nodes' propensities and their blocks' rate.
  virtual void scale_propensities(const BlockCounts& /*counts*/,
                                  std::vector<double>& /*propensities*/) const {}
  virtual double rate(const BlockCounts& /*counts*/, BlockId /*r*/, BlockId /*s*/) const {
    return 1;
  }
  /// The same in one slice of a stack, relative to the rate without blocks.
  virtual double rate_in_slice(const BlockCounts& /*counts*/, BlockId /*r*/, BlockId /*s*/,
                               int /*slice*/) const {
    return 1;
  }
  /// Of a prior on labels in time, which leaves it to the moves to add those to `weigh`.
  virtual const Transitions* transitions() const { return nullptr; }
  /// The weight that a prior's rate gives to the cell's own edges, against those of other cells.
  virtual double trust(const BlockCounts& /*counts*/, BlockId /*r*/, BlockId /*s*/) const {
    return 1;
  }

  /// How tightly a block fixes its nodes' degrees: the shape of their Gamma propensities.
  virtual double degree_shape() const { return std::numeric_limits<double>::infinity(); }
  /// The change in value if `total` blocks are on offer and `occupied` of them are used.
  virtual double with_empty_blocks(BlockId /*occupied*/, BlockId /*total*/) const { return 0; }
  /// Past this many blocks the term is too slow to evaluate, and could not support them anyway.
  virtual BlockId most_useful_blocks() const { return std::numeric_limits<BlockId>::max(); }

 protected:
  int side_;
};

}  // namespace sbmkit::blockmodel
