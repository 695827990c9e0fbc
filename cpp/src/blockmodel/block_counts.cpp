#include "sbmkit/blockmodel/block_counts.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace sbmkit::blockmodel {

BlockId renumber(Partition& partition) {
  if (partition.empty()) return 0;
  const auto [lowest, highest] = std::minmax_element(partition.begin(), partition.end());
  if (*lowest < 0) throw std::invalid_argument("a label is negative");
  std::vector<BlockId> names(static_cast<std::size_t>(*highest) + 1, -1);
  BlockId count = 0;
  for (BlockId& block : partition) {
    if (names[block] < 0) names[block] = count++;
    block = names[block];
  }
  return count;
}

Partition sides_of(const Network& network) {
  Partition sides(network.graph->n_nodes());
  for (Node node = 0; node < network.graph->n_nodes(); ++node) sides[node] = network.side(node);
  return sides;
}

void SparseRow::assign(const std::vector<Cell>& cells, BlockId n_blocks) {
  n_blocks_ = n_blocks;
  const std::size_t hashed = 2 * cells.size() + 2;
  const bool direct = static_cast<std::size_t>(n_blocks) <= 2 * hashed + 30;
  const std::size_t wanted =
      direct ? std::max<std::size_t>(n_blocks, cells.size() + 1) + 1 : hashed;
  shift_ = 30;
  while ((std::size_t{1} << (32 - shift_)) < wanted) --shift_;
  slots_.assign(std::size_t{1} << (32 - shift_), {-1, 0});
  multiplier_ = direct ? 1U << shift_ : 2654435769U;
  most_used_ = direct ? slots_.size() - 1 : 2 * slots_.size() / 3;
  used_ = cells.size();
  for (const Cell cell : cells) slots_[find(cell.block)] = cell;
}

void SparseRow::append_to(std::vector<Cell>& cells) const {
  std::size_t filled = cells.size();
  cells.resize(filled + used_ + 1);
  for (const Cell slot : slots_) {
    cells[filled] = slot;
    filled += static_cast<std::size_t>(slot.edges > 0);
  }
  cells.resize(filled);
}

std::vector<Cell> SparseRow::cells() const {
  std::vector<Cell> held;
  append_to(held);
  return held;
}

BlockCounts::BlockCounts(const Network& network, Partition partition, BlockId n_blocks,
                         Control& control)
    : network_(network),
      bipartite_(network.bipartite()),
      partition_(std::move(partition)),
      groups_(n_blocks),
      rows_(n_blocks) {
  const Adjacency& graph = *network.graph;
  if (2 * graph.n_edges() > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge("a fit takes at most 1,073,741,823 edges");
  }
  const auto outside = [&](BlockId block) { return block < 0 || block >= n_blocks; };
  if (n_nodes() != graph.n_nodes() || std::any_of(partition_.begin(), partition_.end(), outside)) {
    throw std::invalid_argument("each node needs a label below the number of blocks");
  }
  for (const BlockId block : partition_) ++groups_[block].size;
  find_sides();
  if (n_blocks == 1) {
    groups_[0] = {n_nodes(), 2 * graph.n_edges(), graph.n_edges()};
    add_up();
    return;
  }
  const std::vector<std::vector<Node>> nodes = members();
  // Starting a thread costs as much as counting some thousands of edges.
  const Count piece = graph.n_edges() < 20'000 ? n_blocks : blocks_per_piece(n_blocks);
  control.for_ranges(n_blocks, piece, [&](Count begin, Count end) {
    Neighbourhood neighbours(n_blocks);
    std::vector<Cell> cells;
    for (auto block = static_cast<BlockId>(begin); block < end; ++block) {
      neighbours.clear();
      for (std::size_t at = 0; at < nodes[block].size(); ++at) {
        graph.prefetch_rows(nodes[block], at);
        neighbours.add(graph, partition_, nodes[block][at]);
      }
      set_block(block, neighbours, cells);
    }
  });
  add_up();
}

void BlockCounts::find_sides() {
  if (!bipartite_) return;
  sides_.assign(groups_.size(), 0);
  for (Node node = 0; node < n_nodes(); ++node) sides_[partition_[node]] = network_.side(node);
  for (Node node = 0; node < n_nodes(); ++node) {
    if (side(partition_[node]) != network_.side(node)) {
      throw std::invalid_argument("a block has nodes of both sides");
    }
  }
}

void BlockCounts::set_block(BlockId block, const Neighbourhood& neighbours,
                            std::vector<Cell>& cells) {
  cells.clear();
  for (const BlockId other : neighbours) {
    if (other != block) cells.push_back({other, neighbours[other]});
  }
  rows_[block].assign(cells, n_blocks());
  groups_[block].degree_sum = neighbours.degree();
  groups_[block].inner_edges = neighbours[block] / 2;
}

void BlockCounts::add_up() {
  occupied_ = 0;
  inner_edges_ = 0;
  for (const Group& group : groups_) {
    occupied_ += static_cast<BlockId>(group.size > 0);
    inner_edges_ += group.inner_edges;
  }
  on_second_ = 0;
  for (std::size_t block = 0; block < sides_.size(); ++block) {
    if (groups_[block].size > 0) on_second_ += sides_[block];
  }
}

void BlockCounts::merge(std::vector<BlockId> names) {
  const BlockId count = renumber(names);
  for (BlockId& block : partition_) block = names[block];
  std::vector<std::vector<BlockId>> parts(count);
  for (BlockId block = 0; block < n_blocks(); ++block) parts[names[block]].push_back(block);
  const std::vector<Group> groups = std::exchange(groups_, std::vector<Group>(count));
  Neighbourhood neighbours(count);
  std::vector<Cell> cells;
  // No block is named after a later one, so each row is read before it is written.
  for (BlockId block = 0; block < count; ++block) {
    neighbours.clear();
    cells.clear();
    for (const BlockId part : parts[block]) {
      groups_[block].size += groups[part].size;
      cells.push_back({part, static_cast<std::int32_t>(2 * groups[part].inner_edges)});
      rows_[part].append_to(cells);
    }
    for (Cell& cell : cells) cell.block = names[cell.block];
    for (const Cell cell : cells) neighbours.add(cell);
    set_block(block, neighbours, cells);
  }
  rows_.resize(count);
  find_sides();
  add_up();
}

std::vector<std::vector<Node>> BlockCounts::members() const {
  std::vector<std::vector<Node>> nodes(groups_.size());
  for (BlockId block = 0; block < n_blocks(); ++block) nodes[block].reserve(size(block));
  for (Node node = 0; node < n_nodes(); ++node) nodes[partition_[node]].push_back(node);
  return nodes;
}

void BlockCounts::add_node(BlockId block, const Neighbourhood& neighbours, int sign) {
  Group& group = groups_[block];
  const int filled = static_cast<int>(group.size + sign > 0) - static_cast<int>(group.size > 0);
  group.size += sign;
  occupied_ += filled;
  on_second_ += filled * side(block);
  group.degree_sum += sign * neighbours.degree();
  group.inner_edges += Count{sign} * neighbours[block];
  inner_edges_ += Count{sign} * neighbours[block];
  for (const BlockId other : neighbours) {
    if (other == block) continue;
    rows_[block].add(other, sign * neighbours[other]);
    rows_[other].add(block, sign * neighbours[other]);
  }
}

void BlockCounts::move(Node node, BlockId to, const Neighbourhood& neighbours) {
  if (to == partition_[node]) return;
  add_node(partition_[node], neighbours, -1);
  add_node(to, neighbours, 1);
  partition_[node] = to;
}

BlockId BlockCounts::add_block(int side) {
  if (bipartite_) sides_.push_back(side);
  groups_.emplace_back();
  rows_.emplace_back(n_blocks());
  return n_blocks() - 1;
}

}  // namespace sbmkit::blockmodel
