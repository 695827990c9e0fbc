// The relabellings of blocks that keep a model, which are those that alignment may undo.
#pragma once

#include <cstddef>
#include <vector>

#include "sbmkit/canonical/prior.hpp"
#include "sbmkit/model.hpp"

namespace sbmkit::canonical {

/// The new name of each block.
using Renaming = std::vector<int>;

Renaming same_names(int n_blocks);
Labels renamed(Labels labels, const Renaming& names);

/// Twins are blocks that can trade names; whole classes of twins may trade places too, as in a
/// ring or a hierarchy.
///
/// Blocks so alike that a graph cannot tell which is which, such as those of sizes 33, 33 and 34,
/// count as twins: their exact marginals are all near 1/q, however plain the partition is.
class Symmetry {
 public:
  Symmetry(const Model& model, Prior prior);

  int n_blocks() const { return static_cast<int>(class_of_.size()); }
  bool trivial() const { return classes_.size() == class_of_.size() && shuffles_.size() == 1; }
  bool all_twins() const { return classes_.size() == 1; }
  bool twins(int r, int s) const { return class_of_[r] == class_of_[s]; }

  /// The relabelling that keeps the model and has the largest sum of `agreement[r * q + name[r]]`.
  /// `current`, which must keep the model too, wins a tie.
  Renaming best(const std::vector<double>& agreement, const Renaming& current) const;

  /// The same for the agreement of `labels` with a table.
  Renaming match(const Labels& labels, const double* table, const Renaming& current) const {
    return best(agreement(labels, table, n_blocks()), current);
  }

  /// For each block, the sum of its members' rows in a row-major table of nodes by q blocks.
  template <class Number>
  static std::vector<double> agreement(const Labels& labels, const Number* table, std::size_t q) {
    // Neighbouring nodes often share a block; two sums halve the wait for the previous addition.
    std::vector<Number> sums(2 * q * q, 0);
    for (std::size_t node = 0; node < labels.size(); ++node) {
      Number* sum = &sums[(node % 2 * q + labels[node]) * q];
      for (std::size_t s = 0; s < q; ++s) sum[s] += table[node * q + s];
    }
    std::vector<double> total(q * q);
    for (std::size_t at = 0; at < q * q; ++at)
      total[at] = static_cast<double>(sums[at] + sums[q * q + at]);
    return total;
  }

 private:
  std::vector<int> class_of_;
  std::vector<std::vector<int>> classes_;
  std::vector<Renaming> shuffles_;  // of classes
};

}  // namespace sbmkit::canonical
