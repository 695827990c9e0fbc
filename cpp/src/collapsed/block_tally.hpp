// Summed block probabilities of each node, in memory that does not grow with nodes times blocks.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "sbmkit/collapsed/posterior.hpp"

namespace sbmkit::collapsed {

/// Keeps every block while that is small. Otherwise each node has a few slots, and a new block
/// takes the slot that holds the least, if it brings more.
class BlockTally {
 public:
  static constexpr int slots = 8;

  BlockTally(Node n_nodes, int n_blocks)
      : whole_(n_blocks <= 2 * slots || Count{n_nodes} * n_blocks <= 2'000'000),
        width_(whole_ ? n_blocks : slots),
        sums_(n_nodes * width_, 0),
        blocks_(whole_ ? 0 : sums_.size(), 0) {}

  SBMKIT_INLINE void add(Node node, Block block, float amount) {
    float* sums = &sums_[node * width_];
    if (whole_) {
      sums[block] += amount;
      return;
    }
    Block* blocks = &blocks_[node * width_];
    int slot = 0;
    while (slot < slots && sums[slot] > 0 && blocks[slot] != block) ++slot;
    if (slot == slots) {
      slot = static_cast<int>(std::min_element(sums, sums + slots) - sums);
      if (sums[slot] >= amount) return;
      // The mass that leaves the slot stays with it, so that the leading block gains no certainty.
    }
    blocks[slot] = block;
    sums[slot] += amount;
  }

  /// Adds another tally's row for this node to ours, then scales it to sum to 1 and orders it.
  void finish(Node node, const BlockTally& other) {
    const std::size_t first = node * width_;
    for (std::size_t at = first; at < first + width_; ++at) {
      if (other.sums_[at] == 0) continue;
      add(node, whole_ ? static_cast<Block>(at - first) : other.blocks_[at], other.sums_[at]);
    }
    float* sums = &sums_[first];
    const float total = std::accumulate(sums, sums + width_, 0.0F);
    for (std::size_t slot = 0; slot < width_; ++slot) sums[slot] /= total;
    if (whole_) return;
    Block* blocks = &blocks_[first];
    for (int slot = 1; slot < slots && sums[slot] > 0; ++slot) {
      for (int at = slot; at > 0 && blocks[at] < blocks[at - 1]; --at) {
        std::swap(blocks[at], blocks[at - 1]);
        std::swap(sums[at], sums[at - 1]);
      }
    }
  }

  void release_into(Posterior& posterior) {
    posterior.width = static_cast<int>(width_);
    posterior.probabilities = std::move(sums_);
    posterior.blocks = std::move(blocks_);
  }

 private:
  bool whole_;
  std::size_t width_;
  std::vector<float> sums_;
  std::vector<Block> blocks_;
};

}  // namespace sbmkit::collapsed
