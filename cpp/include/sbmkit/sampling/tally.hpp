// Each node's probability of each block, in memory that does not grow with nodes times blocks.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// Keeps every block while that is small. Otherwise each node has a few slots, and a new block
/// takes the slot that holds the least, if it brings more.
///
/// A row may sum to less than 1. The rest fell on blocks that have no name, or no slot.
struct Tally {
  static constexpr int slots = 8;

  Tally(Node n_nodes, BlockId n_blocks)
      : width(n_blocks <= 2 * slots || Count{n_nodes} * n_blocks <= 200'000 ? n_blocks : slots),
        sums(n_nodes * width, 0),
        blocks(static_cast<BlockId>(width) == n_blocks ? 0 : sums.size(), 0) {}

  SBMKIT_INLINE void add(Node node, BlockId block, float amount) {
    float* row = &sums[node * width];
    if (blocks.empty()) {
      row[block] += amount;
      return;
    }
    BlockId* names = &blocks[node * width];
    int slot = 0;
    while (slot < slots && row[slot] > 0 && names[slot] != block) ++slot;
    if (slot == slots) {
      slot = static_cast<int>(std::min_element(row, row + slots) - row);
      if (row[slot] >= amount) return;
      row[slot] = 0;
    }
    names[slot] = block;
    row[slot] += amount;
  }

  /// Adds a share of another tally of the same nodes and blocks.
  void add(const Tally& other, float share) {
    for (std::size_t at = 0; at < sums.size(); ++at) {
      if (other.sums[at] == 0) continue;
      const auto block = blocks.empty() ? static_cast<BlockId>(at % width) : other.blocks[at];
      add(static_cast<Node>(at / width), block, share * other.sums[at]);
    }
  }

  /// The tally of these nodes alone, in this order.
  Tally rows(const std::vector<Node>& nodes) const {
    Tally chosen(0, 1);
    chosen.width = width;
    for (const Node node : nodes) {
      chosen.sums.insert(chosen.sums.end(), &sums[node * width], &sums[node * width] + width);
      if (blocks.empty()) continue;
      chosen.blocks.insert(chosen.blocks.end(), &blocks[node * width],
                           &blocks[node * width] + width);
    }
    return chosen;
  }

  /// The squared distance from `scale` times another tally of the same nodes and blocks. What a row
  /// lacks counts as one more block.
  double distance(const Tally& other, double scale = 1) const {
    double total = 0;
    std::vector<double> gaps(2 * width);
    for (std::size_t row = 0; row < sums.size(); row += width) {
      std::fill(std::copy_n(&sums[row], width, gaps.begin()), gaps.end(), 0);
      for (std::size_t slot = 0; slot < width; ++slot) {
        if (other.sums[row + slot] == 0) continue;
        std::size_t place = slot;
        if (!blocks.empty()) {
          place = std::find(&blocks[row], &blocks[row] + width, other.blocks[row + slot]) -
                  &blocks[row];
        }
        gaps[place < width ? place : width + slot] -= scale * other.sums[row + slot];
      }
      const double lacking = std::accumulate(gaps.begin(), gaps.end(), 0.0);
      total += std::inner_product(gaps.begin(), gaps.end(), gaps.begin(), lacking * lacking);
    }
    return total;
  }

  std::size_t width;
  std::vector<float> sums;
  /// The block of each sum; empty when column r is block r.
  std::vector<BlockId> blocks;
};

}  // namespace sbmkit::blockmodel
