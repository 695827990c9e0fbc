// The column of any family.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "column_factors.hpp"
#include "column_term.hpp"

namespace sbmkit::blockmodel {

template <class F>
class FamilyColumn final : public Column {
 public:
  template <class... Arguments>
  explicit FamilyColumn(EdgeValues<F::width> edges, const Arguments&... arguments)
      : edges_(std::move(edges)),
        families_{F(edges_, false, arguments...), F(edges_, true, arguments...)} {}

  const Adjacency& pairs() const override { return edges_.pairs; }

  std::unique_ptr<CountingTerm> term(bool degree_corrected) const override {
    return std::make_unique<ColumnTerm<F>>(edges_, family(degree_corrected));
  }

  std::unique_ptr<EdgeFactors> factors(const BlockCounts& start, bool degree_corrected,
                                       std::size_t stride, Control& control) const override {
    if constexpr (F::has_edge_factors) {
      return std::make_unique<ColumnFactors<F>>(edges_, family(degree_corrected), start, stride,
                                                control);
    } else {
      return nullptr;
    }
  }
  bool has_edge_factors() const override { return F::has_edge_factors; }

  std::vector<Signal> signals() const override {
    std::vector<Signal> found;
    for (const auto& contrast : F::contrasts())
      found.push_back(signal_of<F>(edges_.values, contrast));
    return found;
  }

  std::function<double(BlockId, BlockId)> flows(const BlockCounts& counts,
                                                Control& control) const override {
    return [this, cells = CellSums<F>(edges_, counts, control)](BlockId r, BlockId s) {
      return family(true).flow(cells(r, s));
    };
  }

 private:
  const F& family(bool degree_corrected) const { return families_[degree_corrected ? 1 : 0]; }

  EdgeValues<F::width> edges_;
  std::array<F, 2> families_;
};

/// The family is made from (edges, degree_corrected, arguments...).
template <class F, class... Arguments>
std::shared_ptr<const Column> make_column(EdgeValues<F::width> edges,
                                          const Arguments&... arguments) {
  return std::make_shared<FamilyColumn<F>>(std::move(edges), arguments...);
}

}  // namespace sbmkit::blockmodel
