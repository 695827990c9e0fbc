// The edges of a pair of blocks in all slices, and their log probability over that without blocks.
//
// A cell's exposure is the count that its pairs would have without blocks, and its rate multiplies
// that. The rate over all slices is Gamma, about a mean with one contrast between the insides of
// blocks and the rest. Its edges then fall into slices by a Pólya urn, about their exposures. Both
// are integrated out, and how firm they are is learnt. So slices that are alike share one block
// matrix at no further cost, and slices that differ each pay for their own.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/support/simd.hpp"

namespace sbmkit::blockmodel {

/// Of a block's members in one slice.
struct SliceTotals {
  double count = 0;
  double propensity = 0;
  double silent = 0;   ///< the propensity of the nonrespondents
  double squares = 0;  ///< of the others' propensities

  SBMKIT_INLINE SliceTotals& add(const SliceEdges::Member& member, double share) {
    const double own = member.propensity;
    count += share * member.count;
    propensity += share * own;
    silent += member.silent ? share * own : 0;
    squares += member.silent ? 0 : share * share * own * own * (share < 0 ? -1 : 1);
    return *this;
  }
  SliceTotals& add(const SliceTotals& other) {
    return *this = {count + other.count, propensity + other.propensity, silent + other.silent,
                    squares + other.squares};
  }
  /// With the listed unobserved pairs still in it.
  SBMKIT_INLINE double exposure(const SliceTotals& other, bool inside) const {
    const double all = propensity * other.propensity - silent * other.silent;
    return inside ? (all - squares) / 2 : all;
  }
};

/// A pair of blocks in one slice.
struct SliceCell {
  std::int32_t slice = 0;
  double count = 0;
  double hidden = 0;  ///< the exposure of its listed unobserved pairs
};

/// A pair of blocks in all slices together.
struct PooledCell {
  bool inside = false;
  double count = 0;
  double exposure = 0;
  double ends = 0;  ///< the count of the first block's members
};

/// A slice that is not listed has no edge in the cell. The totals have an entry for every slice.
struct CellView {
  Range<const SliceCell> slices;
  const SliceTotals* first;
  const SliceTotals* second;

  bool inside() const { return first == second; }
  double exposure(const SliceCell& cell) const {
    return std::max(first[cell.slice].exposure(second[cell.slice], inside()) - cell.hidden, 1e-12);
  }
  PooledCell pooled(int n_slices) const;
};

/// Two groups that are two blocks, or the two parts of one. `outer` has their cells with each
/// other block, and the totals of that block.
struct StackDivision {
  using Cells = Range<const SliceCell>;
  struct Outer {
    std::array<Cells, 2> cells;
    const SliceTotals* totals;
  };

  std::array<const SliceTotals*, 2> totals;
  std::array<Cells, 2> inner;
  Cells between;
  std::vector<Outer> outer{};
};

class RatePrior {
 public:
  /// Of so many blocks, of which nothing has been learnt.
  RatePrior(const Stack& stack, int n_blocks);

  /// The same, but with slices whose shares of a cell are as firm as so many edges each.
  RatePrior& with_slices(double edges);

  /// From each cell that has an edge or lies inside a block. Returns the log probability of all
  /// edges over that without blocks, less the cost of what was learnt.
  double learn(const std::vector<CellView>& cells);
  /// The same, with what was learnt held.
  double value(const std::vector<CellView>& cells) const;
  /// The value with the groups apart, less that with them together.
  double separation(const StackDivision& division) const;

  /// The urns: of a cell's edges against all others, and of a slice's share of those.
  SBMKIT_INLINE double weight_of_cell(const PooledCell& cell) const {
    return firmness(cell.inside) * mean(cell) + 1e-12;
  }
  SBMKIT_INLINE double firmness(bool inside) const { return firmness_[inside ? 1 : 0]; }
  SBMKIT_INLINE double weight_of_slices(bool inside) const { return of_slices_[inside ? 1 : 0]; }

  /// Posterior means: over all slices, and that of one slice relative to it.
  SBMKIT_INLINE double rate(const PooledCell& cell) const {
    return (weight_of_cell(cell) + cell.count) / ((firmness(cell.inside) + 1) * cell.exposure);
  }
  SBMKIT_INLINE double deviation(const PooledCell& cell, double count, double exposure) const {
    const double weight = weight_of_slices(cell.inside);
    return (weight + count * cell.exposure / exposure) / (weight + cell.count);
  }

 private:
  SBMKIT_INLINE double mean(const PooledCell& cell) const {
    return cell.inside ? scales_[1] * cell.exposure + excess_ * cell.ends / 2
                       : scales_[0] * cell.exposure;
  }
  void set_contrast(const std::vector<PooledCell>& cells);
  double of_cell(const CellView& view, const PooledCell& cell) const;
  double of_means(double between, double inside, double ends) const;
  double value(const std::vector<CellView>& views, const std::vector<PooledCell>& cells) const;

  const Stack* stack_;
  // Each has one number for the cells between blocks, and one for those inside.
  std::array<double, 2> firmness_{};
  std::array<double, 2> of_slices_{};
  std::array<double, 2> scales_{1, 1};
  // The share of the ends that stay in their block, whatever its size.
  double excess_ = 0;
  double cost_ = 0;
};

}  // namespace sbmkit::blockmodel
