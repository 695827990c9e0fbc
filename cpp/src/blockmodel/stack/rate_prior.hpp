// The edges of a pair of blocks in all slices, and their log probability over that without blocks.
//
// A cell is a pair of blocks. Its exposure is the count of edges that it would have without blocks,
// and its rate multiplies that. Its prior mean follows from a contrast between the insides of
// blocks and the rest. Slices share one contrast, but for those that gain more than their own
// costs. Its count over all slices is Gamma-Poisson about that mean, and its edges fall into slices
// by a Pólya urn. The concentrations of both, called firmness, are learnt. So slices that are alike
// share one block matrix, and slices that differ each pay for their own.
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
  double mean = 0;
  double firmness = 0;  ///< the shape of its Gamma prior, over its mean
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
  /// A vague prior for so many blocks.
  RatePrior(const Stack& stack, int n_blocks);

  /// Sets the weight of the urn that deals a cell's edges to slices to `edges` for each slice.
  RatePrior& with_slices(double edges);

  /// From each cell that has an edge or lies inside a block. Returns the log probability of all
  /// edges over that without blocks, less the cost of what was learnt.
  double learn(const std::vector<CellView>& cells);
  /// The same, with what was learnt held.
  double value(const std::vector<CellView>& cells) const;
  /// The value with the groups apart, less that with them together.
  double separation(const StackDivision& division) const;

  PooledCell pooled(const CellView& view) const;
  /// Of a cell in a slice. `ends` is the count of its first block's members there.
  SBMKIT_INLINE double mean(int slice, bool inside, double exposure, double ends) const {
    const Contrast& own = contrasts_[slice];
    return inside ? own.inside * exposure + own.excess * ends / 2 : own.between * exposure;
  }
  double mean(const CellView& view, const SliceCell& own) const {
    return mean(own.slice, view.inside(), view.exposure(own), view.first[own.slice].count);
  }

  /// Whether the slices have one contrast, and the same rates between blocks.
  bool are_alike() const { return are_alike_; }
  /// Between blocks, as in `PooledCell`.
  double firmness() const { return firmness_[0]; }
  SBMKIT_INLINE double weight_of_slices(bool inside) const { return of_slices_[inside ? 1 : 0]; }

  /// Posterior means of the rate: over all slices, and in one.
  SBMKIT_INLINE double rate(const PooledCell& cell) const {
    return (cell.firmness * cell.mean + cell.count) / ((cell.firmness + 1) * cell.exposure);
  }
  SBMKIT_INLINE double rate(const CellView& view, const PooledCell& cell,
                            const SliceCell& own) const {
    const double weight = weight_of_slices(cell.inside);
    const double share = (weight * mean(view, own) / cell.mean + own.count) / (weight + cell.count);
    return rate(cell) * share * cell.exposure / view.exposure(own);
  }

 private:
  // Prior mean rates between and inside blocks. `excess` is a further share of a block's edge ends
  // that stay inside it, whatever its size.
  struct Contrast {
    double between = 1;
    double inside = 1;
    double excess = 0;
  };

  void set_firmness(std::array<double, 2> firmness);
  void learn_contrasts(const std::vector<double>& counts, const std::vector<double>& exposures);
  void learn_urns(const std::vector<CellView>& views, const std::vector<PooledCell>& cells);
  double of_cell(const CellView& view, const PooledCell& cell) const;
  double of_means(int slice, double exposure) const {
    return slope_ * contrasts_[slice].between * exposure;
  }
  std::vector<PooledCell> pooled(const std::vector<CellView>& views) const;
  double value(const std::vector<CellView>& views, const std::vector<PooledCell>& cells) const;

  const Stack* stack_;
  // Each has one number for the cells between blocks, and one for those inside.
  std::array<double, 2> firmness_{};
  std::array<double, 2> of_slices_{};
  std::vector<Contrast> contrasts_;  // for each slice
  double slope_ = 0;                 // of the value in the mean of a cell between blocks
  double per_edge_ = 0;              // and in its count, beside the urn
  bool are_alike_ = false;
  double cost_ = 0;
};

}  // namespace sbmkit::blockmodel
