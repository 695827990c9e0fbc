// A family's sums for each pair of blocks that has an edge, and for each block's edge ends.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "family.hpp"

namespace sbmkit::blockmodel {

/// The sums of some nodes' edges, for each block that they lead to.
template <class F>
class SumsByBlock {
 public:
  using Sums = typename F::Sums;
  struct Entry {
    Sums sums;
    BlockId block;
    std::int32_t edges;
  };

  SBMKIT_INLINE void gather(const EdgeValues<F::width>& edges, const BlockCounts& counts,
                            const Node* first, const Node* last) {
    for (const Entry& entry : *this) places_[entry.block] = 0;
    if (places_.size() < static_cast<std::size_t>(counts.n_blocks())) {
      places_.resize(counts.n_blocks(), 0);
      entries_.resize(counts.n_blocks() + 2);
    }
    const Adjacency& pairs = edges.pairs;
    std::int32_t used = 1;
    entries_[used] = {};
    for (const Node* node = first; node < last; ++node) {
      for (Count at = pairs.offsets[*node]; at < pairs.offsets[*node + 1]; ++at) {
        const BlockId block = counts.partition()[pairs.neighbours[at]];
        // Whether a block is new cannot be predicted, so no branch depends on it.
        const std::int32_t is_new = places_[block] == 0 ? 1 : 0;
        Entry& entry = entries_[places_[block] += is_new * used];
        entry.sums.add(edges.values[at]);
        entry.block = block;
        ++entry.edges;
        entries_[used += is_new] = {};
      }
    }
    used_ = used;
    total_ = {};
    for (const Entry& entry : *this) total_.add(entry.sums);
  }

  const Entry* begin() const { return entries_.data() + 1; }
  const Entry* end() const { return entries_.data() + used_; }
  const Sums& operator[](BlockId block) const { return entries_[places_[block]].sums; }
  const Sums& total() const { return total_; }

 private:
  std::vector<Entry> entries_{2};  // the first stays empty
  std::vector<std::int32_t> places_;
  std::int32_t used_ = 1;
  Sums total_;
};

template <class F>
class CellSums {
 public:
  using Sums = typename F::Sums;

  explicit CellSums(BlockId n_blocks = 0) : rows_(n_blocks, SparseRow(n_blocks)), ends_(n_blocks) {}
  CellSums(const EdgeValues<F::width>& edges, const BlockCounts& counts, Control& control)
      : CellSums(counts.n_blocks()) {
    SumsByBlock<F> around;
    BlockId block = 0;
    for (const std::vector<Node>& nodes : counts.members()) {
      control.check();
      vectorised([&]() SBMKIT_LAMBDA {
        around.gather(edges, counts, nodes.data(), nodes.data() + nodes.size());
      });
      ends_[block] = around.total();
      for (const auto& [sums, other, count] : around) {
        if (other >= block) add(block, other, sums, count, other == block ? 0.5 : 1);
      }
      ++block;
    }
  }

  BlockId n_blocks() const { return static_cast<BlockId>(rows_.size()); }
  /// As seen from r.
  SBMKIT_INLINE Sums operator()(BlockId r, BlockId s) const { return at(r, {s, rows_[r][s]}); }
  const Sums& ends(BlockId block) const { return ends_[block]; }

  /// Calls `visit(other, sums)` for each cell of a block that has an edge, its own included.
  template <class Visit>
  void for_row(BlockId block, Visit visit) const {
    rows_[block].for_each([&](Cell cell) { visit(cell.block, at(block, cell)); });
  }
  /// Calls `visit(r's sums, s's sums)` for each other block that both have edges to.
  template <class Visit>
  void for_shared(BlockId r, BlockId s, Visit visit) const {
    rows_[r].for_each([&](Cell cell) {
      const Cell other{cell.block, rows_[s][cell.block]};
      if (other.edges > 0 && cell.block != r && cell.block != s) visit(at(r, cell), at(s, other));
    });
  }
  /// Calls `visit(r, s, sums, edge ends)` for each cell with r <= s that has an edge.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Stored& cell : pool_) {
      if (cell.ends > 0) visit(cell.r, cell.s, cell.sums, cell.ends);
    }
  }

  /// Adds a node's edges to a block, or takes them out if `sign` is -1.
  SBMKIT_INLINE void add_node(BlockId block, const SumsByBlock<F>& around, double sign) {
    ends_[block].add(around.total(), sign);
    for (const auto& [sums, other, count] : around) add(block, other, sums, count, sign);
  }
  void add_block() {
    rows_.emplace_back(n_blocks() + 1);
    ends_.emplace_back();
  }
  CellSums merged(const std::vector<BlockId>& names, BlockId count) const {
    CellSums result(count);
    for (BlockId block = 0; block < n_blocks(); ++block)
      result.ends_[names[block]].add(ends_[block]);
    for_each([&](BlockId r, BlockId s, const Sums& sums, std::int32_t ends) {
      result.add(names[r], names[s], sums, ends, r == s ? 0.5 : 1);
    });
    return result;
  }

 private:
  struct Stored {
    Sums sums;
    BlockId r = 0;
    BlockId s = 0;
    std::int32_t ends = 0;
  };

  SBMKIT_INLINE Sums at(BlockId from, Cell cell) const {
    const Sums& sums = pool_[cell.edges].sums;
    return from <= cell.block ? sums : F::reversed(sums);
  }

  // Adds edges that are seen from r, at both of their ends. A cell that empties gives up its place.
  SBMKIT_INLINE void add(BlockId r, BlockId s, const Sums& sums, std::int32_t edges, double times) {
    std::int32_t place = rows_[r][s];
    if (place == 0) link(r, s, place = new_place(std::min(r, s), std::max(r, s)));
    Stored& cell = pool_[place];
    if (r <= s) cell.sums.add(sums, times);
    if (r >= s) cell.sums.add(F::reversed(sums), times);
    cell.ends += static_cast<std::int32_t>((r == s ? 2 : 1) * times * edges);
    if (cell.ends > 0) return;
    link(r, s, -place);
    free_.push_back(place);
  }
  void link(BlockId r, BlockId s, std::int32_t change) {
    rows_[r].add(s, change);
    if (r != s) rows_[s].add(r, change);
  }
  std::int32_t new_place(BlockId r, BlockId s) {
    if (free_.empty()) {
      pool_.push_back({{}, r, s});
      return static_cast<std::int32_t>(pool_.size()) - 1;
    }
    const std::int32_t place = free_.back();
    free_.pop_back();
    pool_[place] = {{}, r, s};
    return place;
  }

  std::vector<SparseRow> rows_;  // hold each cell's index in `pool_`, and not a count of edges
  std::vector<Stored> pool_{1};  // the first stays empty
  std::vector<std::int32_t> free_;
  std::vector<Sums> ends_;
};

/// The change in a family's value as two groups come apart. `for_outer(visit)` must call
/// `visit(first's sums, second's sums)` for each other block that both have edges to.
template <class F, class ForOuter>
double separation_of(const F& family, const std::array<typename F::Sums, 2>& inner,
                     const typename F::Sums& between, const std::array<typename F::Sums, 2>& ends,
                     bool vague, ForOuter for_outer) {
  using Sums = typename F::Sums;
  const Sums whole = Sums(inner[0]).add(inner[1]).add(between).add(F::reversed(between));
  double gain = family.of_cell(inner[0], true, vague) + family.of_cell(inner[1], true, vague) +
                family.of_cell(between, false, vague) - family.of_cell(whole, true, vague);
  for_outer([&](const Sums& first, const Sums& second) {
    gain += family.of_cell(first, false, vague) + family.of_cell(second, false, vague) -
            family.of_cell(Sums(first).add(second), false, vague);
  });
  const auto of_block = [&](const Sums& sums) {
    return family.of_block(sums) + (vague ? family.of_vague_block(sums) : 0);
  };
  return gain + of_block(ends[0]) + of_block(ends[1]) - of_block(Sums(ends[0]).add(ends[1]));
}

}  // namespace sbmkit::blockmodel
