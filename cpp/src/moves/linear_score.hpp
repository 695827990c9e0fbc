// A quick ranking of the blocks for a node, from which the exact weights need only a shortlist.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sbmkit/blockmodel/state.hpp"

namespace sbmkit::blockmodel {

/// The state's `LinearTerms`, with a few lifts kept for each block, so that a ranking takes time
/// in the node's degree. It does not follow moves.
class LinearScore {
 public:
  /// Each thread needs its own.
  struct Scratch {
    std::vector<float> sums;
    std::vector<Ranked> touched;
    std::vector<Ranked> ranked;
  };

  void refresh(const State& state);

  /// Leaves in `scratch.ranked` the first `most` blocks for a node, best first, less those that
  /// surely trail by `margin`. It gathers the node's neighbours.
  void rank(const BlockCounts& counts, Node node, Neighbourhood& neighbours, int most, float margin,
            Scratch& scratch) const;
  /// The same, without a margin, for the nodes of a block together.
  void rank_block(const BlockCounts& counts, BlockId block, Neighbourhood& neighbours, int most,
                  Scratch& scratch) const;

 private:
  static constexpr int most_dense = 192;
  static constexpr int most_lifts = 16;
  /// The terms' own rankings reorder this many of the blocks that the edges alone rank first.
  static constexpr int most_reordered = 40;

  void thin_out(std::vector<std::vector<Ranked>>& rows);
  /// Each leaves in `scratch.touched` the blocks that the edges alone do not rule out.
  int contenders(const Neighbourhood& neighbours, int side, Count size, float margin,
                 Scratch& scratch) const;
  int all_blocks(int side, float nodes, Scratch& scratch) const;
  int dense_contenders(const Neighbourhood& neighbours, int side, float nodes, float margin,
                       Scratch& scratch) const;
  int sparse_contenders(const Neighbourhood& neighbours, int side, float nodes, float margin,
                        Scratch& scratch) const;
  /// `add(ranking, first, last)` adds one of the terms' rankings to the contenders.
  template <class Add>
  void shortlist(Count degree, int n_touched, int most, float margin, Scratch& scratch,
                 Add add) const;

  std::size_t n_blocks_ = 0;
  /// These are padded to whole vector registers. For each side, 0 or what bars a block from it.
  std::array<std::vector<float>, 2> barred_;
  std::vector<float> constants_;
  std::vector<float> per_end_;
  /// By how much an edge may flatter the block that holds its node, through the counts.
  std::vector<float> self_influence_;
  /// With few blocks, all lifts, in rows of whole vector registers.
  std::vector<float> dense_;
  std::vector<Ranked> sparse_;
  std::vector<std::uint32_t> offsets_;
  std::array<BlockId, 2> best_without_edges_{};
  std::vector<std::unique_ptr<Ranking>> rankings_;
  float swing_ = 0;
  float swing_of_node_ = 0;
};

}  // namespace sbmkit::blockmodel
