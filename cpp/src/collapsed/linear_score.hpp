// An objective with its parameters held fixed, which weighs all blocks for a node at once.
#pragma once

#include <vector>

#include "../padded.hpp"
#include "sbmkit/collapsed/objective.hpp"

namespace sbmkit::collapsed {

class LinearScore {
 public:
  explicit LinearScore(const Objective& objective)
      : objective_(objective), degree_corrected_(objective.degree_corrected()) {}

  /// Fixes the parameters at their posterior means, and bars the empty blocks. Given `random`, it
  /// draws them from their posterior instead, and `weigh` is then an exact Gibbs conditional.
  void refresh(const Partition& partition, Random* random = nullptr);
  /// Call it after each move of a node.
  void note_move(const Partition& partition, Block from, Block to);

  int length() const { return length_; }

  /// Writes `length()` log weights for a node that is now in block `own`.
  SBMKIT_INLINE void weigh(const Partition& partition, Block own, const Neighbourhood& neighbours,
                           float* weights) const {
    const std::size_t length = length_;
    for (std::size_t first = 0; first < length; first += padded::lanes) {
      Floats sum = padded::at(&base_[first]) - padded::at(&per_pair_[own * length + first]);
      for (const Block block : neighbours) {
        sum +=
            static_cast<float>(neighbours[block]) * padded::at(&per_edge_[block * length + first]);
      }
      store_pack(weights + first, sum);
    }
    if (degree_corrected_) {
      add_degree_terms(partition, own, neighbours.degree(), weights);
    } else {
      weights[own] += staying_[own] - joining_[own];
    }
  }

 private:
  void update_size_terms(const Partition& partition, Block block);
  void update_base(const Partition& partition);
  void add_degree_terms(const Partition& partition, Block own, Count degree, float* weights) const;

  const Objective& objective_;
  bool degree_corrected_;
  bool bars_empty_ = true;
  int length_ = 0;
  std::vector<float> per_edge_;
  std::vector<float> per_pair_;
  // The counts behind the rates, so that a refresh takes logarithms only where they changed.
  std::vector<Count> counted_edges_;
  std::vector<Count> counted_sizes_;
  std::vector<double> field_;   // what a node without edges gets from its pairs with all nodes
  std::vector<float> joining_;  // the block's own term, for a node that comes from elsewhere
  std::vector<float> staying_;  // the same for one of its members
  std::vector<float> base_;     // field_ + joining_
};

}  // namespace sbmkit::collapsed
