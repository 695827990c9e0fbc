// A partition, and the counts of the first relation's edges, in memory linear in the graph.
#pragma once

#include <algorithm>
#include <any>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sbmkit/blockmodel/network.hpp"
#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/support/simd.hpp"

namespace sbmkit::blockmodel {

/// Wider than a model's `Block`: a fit may have as many blocks as nodes.
using BlockId = std::int32_t;
using Partition = std::vector<BlockId>;
/// The group of each block, then of each of those groups, and so on. No group mixes sides.
using Levels = std::vector<Partition>;

/// Numbers the occupied blocks in the order of their first nodes, and returns how many there are.
BlockId renumber(Partition& partition);

/// The partition without structure, which has a block for each side.
Partition sides_of(const Network& network);

struct Cell {
  BlockId block;
  std::int32_t edges;
};

/// The edges from one block to each other, as a hash table with linear probing. Where a slot for
/// each block costs little more, a block is its own hash, and none collides.
class SparseRow {
 public:
  explicit SparseRow(BlockId n_blocks = 0) { assign({}, n_blocks); }
  void assign(const std::vector<Cell>& cells, BlockId n_blocks);

  SBMKIT_INLINE std::int32_t operator[](BlockId block) const { return slots_[find(block)].edges; }
  SBMKIT_INLINE void add(BlockId block, std::int32_t edges) {
    Cell& slot = slots_[find(block)];
    slot.edges += edges;
    if (slot.block == block) return;
    slot.block = block;
    if (++used_ > most_used_) assign(cells(), n_blocks_);
  }
  /// Appends the cells that hold an edge.
  void append_to(std::vector<Cell>& cells) const;
  std::vector<Cell> cells() const;
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Cell slot : slots_) {
      if (slot.edges > 0) visit(slot);
    }
  }

 private:
  SBMKIT_INLINE std::size_t find(BlockId block) const {
    std::size_t slot = (static_cast<std::uint32_t>(block) * multiplier_) >> shift_;
    while (slots_[slot].block != block && slots_[slot].block >= 0) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slot;
  }

  std::vector<Cell> slots_;
  std::uint32_t used_ = 0;
  std::uint32_t most_used_ = 0;
  std::uint32_t shift_ = 0;
  std::uint32_t multiplier_ = 0;
  BlockId n_blocks_ = 0;
};

/// How many neighbours a node, or a set of nodes, has in each block.
class Neighbourhood {
 public:
  explicit Neighbourhood(BlockId n_blocks = 0) { reserve(n_blocks); }
  void reserve(BlockId n_blocks) {
    if (blocks_.size() > static_cast<std::size_t>(n_blocks)) return;
    counts_.resize(n_blocks + 1, 0);
    blocks_.resize(n_blocks + 1);
  }

  SBMKIT_INLINE void clear() {
    for (const BlockId block : *this) counts_[block] = 0;
    touched_ = 0;
    degree_ = 0;
    ++version_;
  }
  SBMKIT_INLINE void add(const Adjacency& graph, const Partition& partition, Node node) {
    std::size_t touched = touched_;
    std::int32_t* counts = counts_.data();
    BlockId* blocks = blocks_.data();
    const auto count = [&](BlockId block) SBMKIT_LAMBDA {
      const std::int32_t before = counts[block]++;
      blocks[touched] = block;
      touched += static_cast<std::size_t>(before == 0);
    };
    // Labels are loaded ahead of the stores, behind which a processor may make each load wait.
    const Adjacency::Row row = graph.row(node);
    for (const Node neighbour : row) __builtin_prefetch(&partition[neighbour]);
    const Node* at = row.first;
    for (; at + 4 <= row.last; at += 4) {
      const std::array<BlockId, 4> labels{partition[at[0]], partition[at[1]], partition[at[2]],
                                          partition[at[3]]};
      for (const BlockId block : labels) count(block);
    }
    for (; at < row.last; ++at) count(partition[*at]);
    touched_ = touched;
    degree_ += graph.degree(node);
  }
  SBMKIT_INLINE void add(Cell cell) {
    blocks_[touched_] = cell.block;
    touched_ += static_cast<std::size_t>(counts_[cell.block] == 0 && cell.edges > 0);
    counts_[cell.block] += cell.edges;
    degree_ += cell.edges;
  }

  /// What a term has gathered for the same node. `fill` renews it once after each `clear`.
  template <class Gathered, class Fill>
  SBMKIT_INLINE const Gathered& kept(const void* owner, Fill fill) const {
    auto entry = std::find_if(kept_.begin(), kept_.end(),
                              [&](const Kept& each) { return each.owner == owner; });
    if (entry == kept_.end()) entry = kept_.insert(entry, {owner, version_ - 1, Gathered()});
    auto& gathered = std::any_cast<Gathered&>(entry->value);
    if (std::exchange(entry->version, version_) != version_) fill(gathered);
    return gathered;
  }

  Count degree() const { return degree_; }
  std::int32_t operator[](BlockId block) const { return counts_[block]; }
  /// The blocks that hold a neighbour.
  const BlockId* begin() const { return blocks_.data(); }
  const BlockId* end() const { return blocks_.data() + touched_; }

 private:
  struct Kept {
    const void* owner;
    std::uint64_t version;
    std::any value;
  };

  std::vector<std::int32_t> counts_;
  std::vector<BlockId> blocks_;
  std::size_t touched_ = 0;
  Count degree_ = 0;
  std::uint64_t version_ = 0;
  mutable std::vector<Kept> kept_;
};

/// The totals of one block, or of one part of a block.
struct Group {
  Count size = 0;
  Count degree_sum = 0;
  Count inner_edges = 0;

  Count outer_ends() const { return degree_sum - 2 * inner_edges; }
  /// With another group's nodes, and the edges between the two.
  Group joined(const Group& other, Count between) const {
    return {size + other.size, degree_sum + other.degree_sum,
            inner_edges + other.inner_edges + between};
  }
};

/// Blocks may be empty. The graph must outlive the counts.
class BlockCounts {
 public:
  /// Throws std::invalid_argument unless there is a label below `n_blocks` for each node,
  /// or if a block mixes sides.
  BlockCounts(const Network& network, Partition partition, BlockId n_blocks, Control& control);

  const Network& network() const { return network_; }
  const Adjacency& graph() const { return *network_.graph; }
  const Partition& partition() const { return partition_; }
  Node n_nodes() const { return static_cast<Node>(partition_.size()); }
  BlockId n_blocks() const { return static_cast<BlockId>(groups_.size()); }
  BlockId occupied() const { return occupied_; }
  BlockId occupied(int side) const { return side == 0 ? occupied_ - on_second_ : on_second_; }
  bool bipartite() const { return bipartite_; }
  /// 0 for every block, unless the network is bipartite.
  int side(BlockId block) const { return bipartite_ ? sides_[block] : 0; }
  bool may_join(BlockId r, BlockId s) const { return !bipartite_ || sides_[r] != sides_[s]; }
  Count inner_edges() const { return inner_edges_; }
  const Group& group(BlockId block) const { return groups_[block]; }
  Count size(BlockId block) const { return groups_[block].size; }
  /// To the other blocks.
  const SparseRow& row(BlockId block) const { return rows_[block]; }
  Count edges(BlockId r, BlockId s) const { return r == s ? groups_[r].inner_edges : rows_[r][s]; }
  std::vector<std::vector<Node>> members() const;

  SBMKIT_INLINE void gather(Node node, Neighbourhood& neighbours) const {
    neighbours.reserve(n_blocks());
    neighbours.clear();
    neighbours.add(graph(), partition_, node);
  }
  /// `neighbours` must be the node's present neighbourhood.
  void move(Node node, BlockId to, const Neighbourhood& neighbours);
  /// Moves each block r into `names[r]`, and drops those left empty, without a look at the graph.
  void merge(std::vector<BlockId> names);
  /// Adds an empty block.
  BlockId add_block(int side);

 private:
  void set_block(BlockId block, const Neighbourhood& neighbours, std::vector<Cell>& cells);
  void add_up();
  void find_sides();
  void add_node(BlockId block, const Neighbourhood& neighbours, int sign);

  Network network_;
  bool bipartite_;
  Partition partition_;
  std::vector<Group> groups_;
  std::vector<SparseRow> rows_;
  std::vector<std::uint8_t> sides_;
  BlockId occupied_ = 0;
  BlockId on_second_ = 0;
  Count inner_edges_ = 0;
};

/// The length of the pieces of a parallel pass over blocks, each of which needs scratch space.
inline Count blocks_per_piece(BlockId n_blocks) {
  return 1 + n_blocks / 32;
}

}  // namespace sbmkit::blockmodel
