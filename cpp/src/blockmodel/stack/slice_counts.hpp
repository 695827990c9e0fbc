// The edges of a stack between each two blocks, slice by slice, for the cells that have any.
#pragma once

#include <vector>

#include "rate_prior.hpp"
#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// A site's edges and listed pairs, by the block that they lead to and then by slice.
class SiteEdges {
 public:
  struct Part : SliceCell {
    const SliceEdges::Member* member;
    std::int32_t next;  ///< 0 after the block's last
  };
  struct ToBlock {
    BlockId block;
    double count;
    std::int32_t first;
    std::int32_t last;
  };

  void gather(const Stack& stack, const BlockCounts& counts, Node site);

  const ToBlock* begin() const { return blocks_.data() + 1; }
  const ToBlock* end() const { return blocks_.data() + blocks_.size(); }
  const ToBlock& to(BlockId block) const { return blocks_[places_[block]]; }
  const Part& part(std::int32_t index) const { return parts_[index]; }
  /// Empty if the site has nothing there.
  SBMKIT_INLINE const Part& part(BlockId block, int slice) const {
    std::int32_t at = to(block).first;
    while (at != 0 && parts_[at].slice != slice) at = parts_[at].next;
    return parts_[at];
  }

 private:
  Part& part_for(BlockId block, const SliceEdges::Member& member);

  // The first of each stays empty.
  std::vector<ToBlock> blocks_{1};
  std::vector<Part> parts_{1};
  std::vector<std::int32_t> places_;
};

class SliceCounts {
 public:
  struct Pair {
    BlockId r = 0;
    BlockId s = 0;
    double count = 0;
    PooledCell held{};  ///< from the last `hold`; empty if the cell is newer
    std::vector<SliceCell> slices{};

    SBMKIT_INLINE const SliceCell* lower_bound(int slice) const {
      if (static_cast<std::size_t>(slice) < slices.size() && slices[slice].slice == slice)
        return &slices[slice];
      return std::partition_point(slices.data(), slices.data() + slices.size(),
                                  [&](const SliceCell& cell) { return cell.slice < slice; });
    }
    SBMKIT_INLINE SliceCell in(int slice) const {
      const SliceCell* found = lower_bound(slice);
      return found < slices.data() + slices.size() && found->slice == slice ? *found
                                                                            : SliceCell{slice};
    }
    Range<const SliceCell> range() const { return {slices.data(), slices.data() + slices.size()}; }
  };

  SliceCounts(const Stack& stack, BlockId n_blocks);
  SliceCounts(const Stack& stack, const BlockCounts& counts, Control& control);

  const Stack& stack() const { return *stack_; }
  BlockId n_blocks() const { return static_cast<BlockId>(rows_.size()); }
  /// For each slice.
  const SliceTotals* totals(BlockId block) const { return &totals_[place(block)]; }
  SBMKIT_INLINE const Pair& operator()(BlockId r, BlockId s) const { return pairs_[rows_[r][s]]; }
  CellView view(BlockId r, BlockId s) const {
    return {(*this)(r, s).range(), totals(r), totals(s)};
  }
  /// Each cell that has an edge, or lies inside a block and could have one.
  std::vector<CellView> views() const;
  /// Calls `visit(other, pair)` for each cell of a block that has had an edge, its own included.
  template <class Visit>
  void for_row(BlockId block, Visit visit) const {
    rows_[block].for_each([&](Cell cell) { visit(cell.block, pairs_[cell.edges]); });
  }
  StackDivision division(BlockId r, BlockId s) const;

  /// Stores the present propensities, exposures and means. Moves use those until the next call.
  void hold(const RatePrior& prior);
  double held_propensity(BlockId block, int slice) const { return held_[place(block) + slice]; }
  /// With the present count.
  SBMKIT_INLINE PooledCell held(BlockId r, BlockId s, const RatePrior& prior) const {
    const Pair& pair = (*this)(r, s);
    if (pair.held.mean == 0) return prior.pooled(view(r, s));
    return {r == s, pair.count, pair.held.exposure, pair.held.mean, pair.held.firmness};
  }

  /// Adds a site to a block, or takes it out if `sign` is -1.
  void add_site(Node site, BlockId block, const SiteEdges& edges, double sign);
  void add_block();
  SliceCounts merged(const std::vector<BlockId>& names, BlockId count) const;

 private:
  std::size_t place(BlockId block) const {
    return static_cast<std::size_t>(block) * stack_->n_slices;
  }
  void add(BlockId r, BlockId s, const SliceCell& more, double sign);

  const Stack* stack_;
  std::vector<SparseRow> rows_;  // hold each cell's index in `pairs_`, and not a count of edges
  std::vector<Pair> pairs_{1};   // the first stays empty
  std::vector<SliceTotals> totals_;
  std::vector<double> held_;
};

}  // namespace sbmkit::blockmodel
