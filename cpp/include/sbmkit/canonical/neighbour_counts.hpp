// Three ways to know how many neighbours a node has in each block. Each offers:
//   row(node)               the counts, readable to a whole pack and good until the next call
//   excess(node, to, from)  the count in one block less that in another
//   move(node, from, to)    called when the node changes block
//   prefetch(node)          a hint that the node is about to be visited
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sbmkit/canonical/posterior.hpp"
#include "sbmkit/packs.hpp"

namespace sbmkit::canonical {

/// Intersects a row of bits with each block's members. Moves are free: best when many succeed.
class BitCounts {
 public:
  BitCounts(const Posterior& posterior, const Labels& labels);

  SBMKIT_INLINE const std::uint16_t* row(Node node) {
    using Four = std::uint64_t __attribute__((vector_size(32)));
    using Narrow = std::uint16_t __attribute__((vector_size(8)));
    for (int block = 0; block < n_blocks_; block += 4) {
      const Pair low = count(node, block, block + 1);
      const Pair high = block + 2 < n_blocks_ ? count(node, block + 2, block + 3) : Pair{};
      // One store, since a wide load cannot be forwarded from several narrow ones.
      const Four four{low.first, low.second, high.first, high.second};
      store_pack(&row_[block], __builtin_convertvector(four, Narrow));
    }
    return row_.data();
  }
  SBMKIT_INLINE int excess(Node node, int to, int from) const {
    const Pair counts = count(node, to, from);
    return static_cast<int>(counts.first) - static_cast<int>(counts.second);
  }
  SBMKIT_INLINE void move(Node node, int from, int to) {
    toggle(node, from);
    toggle(node, to);
  }
  SBMKIT_INLINE void prefetch(Node node) const { __builtin_prefetch(matrix_->row(node)); }

 private:
  struct Pair {
    std::uint64_t first;
    std::uint64_t second;
  };

  SBMKIT_INLINE Pair count(Node node, std::size_t first, std::size_t second) const {
    const std::size_t words = matrix_->words;
    const std::uint64_t* row = matrix_->row(node);
    const std::uint64_t* a = &members_[first * words];
    const std::uint64_t* b = &members_[second * words];
    Pair counts{};
    std::size_t at = 0;
    do {
      counts.first +=
          __builtin_popcountll(row[at] & a[at]) + __builtin_popcountll(row[at + 1] & a[at + 1]);
      counts.second +=
          __builtin_popcountll(row[at] & b[at]) + __builtin_popcountll(row[at + 1] & b[at + 1]);
      at += 2;
    } while (at < words);
    return counts;
  }
  SBMKIT_INLINE void toggle(std::size_t node, std::size_t block) {
    members_[block * matrix_->words + node / 64] ^= std::uint64_t{1} << (node % 64);
  }

  const BitMatrix* matrix_;
  int n_blocks_;
  Buffer<std::uint64_t> members_;
  std::vector<std::uint16_t> row_;
};

/// Keeps every count. A move visits the node's neighbours: best when few moves succeed.
class CachedCounts {
 public:
  /// Whether every degree fits a count, and the table is not far larger than the graph.
  static bool suits(const Posterior& posterior);
  CachedCounts(const Posterior& posterior, const Labels& labels, Control& control);

  SBMKIT_INLINE const std::uint16_t* row(Node node) const { return &counts_[node * stride_]; }
  SBMKIT_INLINE int excess(Node node, int to, int from) const {
    return row(node)[to] - row(node)[from];
  }
  SBMKIT_INLINE void move(Node node, int from, int to) {
    for (const Node neighbour : adjacency_->row(node)) {
      std::uint16_t* counts = &counts_[neighbour * stride_];
      --counts[from];
      ++counts[to];
    }
  }
  SBMKIT_INLINE void prefetch(Node node) const {
    __builtin_prefetch(row(node));
    __builtin_prefetch(row(node) + stride_ - 1);
  }

 private:
  const Adjacency* adjacency_;
  std::size_t stride_;
  Buffer<std::uint16_t> counts_;
};

/// Looks at the neighbours' labels each time. It takes no memory, so it suits any graph.
class FreshCounts {
 public:
  /// Follows `labels`, whose elements must stay where they are.
  FreshCounts(const Posterior& posterior, const Labels& labels)
      : adjacency_(&posterior.adjacency), labels_(labels.data()), row_(posterior.terms.stride()) {}

  SBMKIT_INLINE const Node* row(Node node) {
    std::fill(row_.begin(), row_.end(), 0);
    for (const Node neighbour : adjacency_->row(node)) ++row_[labels_[neighbour]];
    return row_.data();
  }
  SBMKIT_INLINE int excess(Node node, int to, int from) const {
    int total = 0;
    for (const Node neighbour : adjacency_->row(node)) {
      total +=
          static_cast<int>(labels_[neighbour] == to) - static_cast<int>(labels_[neighbour] == from);
    }
    return total;
  }
  SBMKIT_INLINE void move(Node /*node*/, int /*from*/, int /*to*/) {}
  SBMKIT_INLINE void prefetch(Node node) const { __builtin_prefetch(adjacency_->row(node).first); }

 private:
  const Adjacency* adjacency_;
  const Block* labels_;
  std::vector<Node> row_;
};

/// Four neighbouring counts of a row.
template <class Integer>
SBMKIT_INLINE Doubles load_counts(const Integer* first) {
  using Wide = std::int32_t __attribute__((vector_size(16)));
  const Wide counts{first[0], first[1], first[2], first[3]};
  return Doubles{static_cast<double>(counts[0]), static_cast<double>(counts[1]),
                 static_cast<double>(counts[2]), static_cast<double>(counts[3])};
}

}  // namespace sbmkit::canonical
