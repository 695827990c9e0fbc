// The Pólya urn that draws the edges between blocks, and how its weights are learnt.
//
// The pair r, s starts with a weight in proportion to w_r w_s. The reach w_r is one more than the
// number of edges that leave r, which the degrees and the inner edges have already told. Without
// it, merging small blocks would pay merely by making all blocks alike in size. Where the draws are
// independent, they can also be conditioned on those known numbers, which spares stating them
// twice.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "../block_matrix.hpp"
#include "../hyperparameters.hpp"

namespace sbmkit::blockmodel {

/// The sum of the reaches on each side, and that of their products over the pairs that may join.
struct Reaches {
  bool bipartite = false;
  std::array<double, 2> sums{};
  double pairs = 0;

  /// If every block has a reach of 1.
  static Reaches of_ones(const BlockCounts& counts) {
    const std::array<double, 2> sums{1.0 * counts.occupied(0), 1.0 * counts.occupied(1)};
    return {counts.bipartite(), sums, sums[0] * (counts.bipartite() ? sums[1] : (sums[0] - 1) / 2)};
  }
  Reaches with(double reach, int side) const {
    Reaches more = *this;
    more.pairs += reach * partners(side);
    more.sums[side] += reach;
    return more;
  }
  Reaches without(double reach, int side) const {
    Reaches fewer = *this;
    fewer.sums[side] -= reach;
    fewer.pairs = std::max(0.0, pairs - reach * fewer.partners(side));
    return fewer;
  }
  double partners(int side) const { return sums[bipartite ? 1 - side : 0]; }
};

struct OuterUrn {
  /// Reaches are rounded to so many grades for each factor of e, so that cells can be tallied.
  static constexpr double resolution = 12;
  static int grade_of(Count outer_ends) {
    return static_cast<int>(std::lround(resolution * quick_log(outer_ends + 1)));
  }
  /// Also the product of two reaches, by the sum of their grades.
  static double reach_at(std::size_t grade);
  static double reach_of(Count outer_ends) { return reach_at(grade_of(outer_ends)); }

  double reach(BlockId block) const { return reaches[block]; }
  /// About minus the log chance that the draws hit a block's number of outer ends.
  static double cost_of_ends(double ends, double edges) {
    return std::log1p(6.283185307179586 * ends * (1 - ends / (edges + 1e-9))) / 2;
  }
  double whole_weight() const { return scale * total.pairs; }

  std::vector<double> reaches;
  std::vector<int> grades;
  Reaches total;
  double scale = 1;  ///< from a product of reaches to a starting weight
  /// Whether the draws are independent, and conditioned on the outer ends of every block.
  bool given_ends = false;
  double cost_of_scale = 0;
  /// Of the edges in some order, and of the scale.
  double log_probability = 0;
};

/// The urn with the shortest code for these counts.
OuterUrn learn_outer_urn(const BlockMatrix& matrix);

/// The concentration of an urn with one colour for each block, which has drawn so many edges.
Learnt learn_inner_urn(const std::vector<Count>& edges);

/// Cells with the same sum of grades start with the same weight, so each sum needs only a histogram
/// of edges. The first few edges of all its cells then cost one logarithm each.
class CellTally {
 public:
  explicit CellTally(const OuterUrn& urn);

  SBMKIT_INLINE void add(BlockId r, BlockId s, std::int32_t edges) {
    const int sum = urn_.grades[r] + urn_.grades[s];
    if (edges > few) {
      many_.emplace_back(OuterUrn::reach_at(sum), edges);
    } else {
      ++exactly_[sum - least_sum_][edges - 1];
    }
  }

  /// Cells that are drawn from one urn: the sum of their products of reaches, and their edges.
  struct Draws {
    double pairs;
    double edges;
  };
  /// The best scale for urns that hold the added cells. All cells of their kind, empty or not,
  /// number `n_cells` and have products that sum to `pairs`.
  Learnt learn_scale(const std::vector<Draws>& urns, double n_cells, double pairs) const;

 private:
  static constexpr int few = 16;

  const OuterUrn& urn_;
  int least_sum_;
  std::vector<std::array<std::int32_t, few>> exactly_;
  /// The product of reaches, and the edges, of each cell that has more.
  std::vector<std::pair<double, double>> many_;
};

}  // namespace sbmkit::blockmodel
