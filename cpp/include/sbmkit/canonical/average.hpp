// Marginals as the running mean of a chain's sweeps.
#pragma once

#include <algorithm>
#include <cstddef>

#include "sbmkit/canonical/chain.hpp"

namespace sbmkit::canonical {

/// The column of the largest entry in each row of a row-major table; the first, on a tie.
template <class Table>
Labels row_maxima(const Table& table, std::size_t n_blocks) {
  Labels labels(table.size() / n_blocks);
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const auto* row = &table[node * n_blocks];
    labels[node] = static_cast<Block>(std::max_element(row, row + n_blocks) - row);
  }
  return labels;
}

/// Sums conditional distributions rather than draws from them, which lowers the noise.
class Average {
 public:
  Average(const Posterior& posterior, bool align)
      : aligns_(align && !posterior.symmetry.trivial()),
        columns_(same_names(posterior.n_blocks())),
        table_(posterior.n_nodes() * columns_.size(), 0.0) {}

  /// Matches the chain's state to the sum so far, and adds one more sweep.
  void add_sweep(Chain& chain) {
    if (aligns_) {
      columns_ = chain.posterior().symmetry.match(chain.labels(), table_.data(), columns_);
    }
    chain.sweep({table_.data(), columns_.data()});
  }

  /// Nodes by blocks; each row sums to the number of sweeps.
  Buffer<double>& table() { return table_; }

 private:
  bool aligns_;
  Renaming columns_;
  Buffer<double> table_;
};

}  // namespace sbmkit::canonical
