#include "sbmkit/collapsed/partition.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace sbmkit::collapsed {

Partition::Partition(const Adjacency& graph, Labels labels, int n_blocks, Control& control)
    : graph_(&graph), labels_(std::move(labels)) {
  if (n_blocks > 2 * max_fitted_blocks) {
    throw TooLarge("a fit has at most " + std::to_string(max_fitted_blocks) + " blocks");
  }
  check_labels(labels_, graph.n_nodes(), n_blocks);
  const std::size_t stride = n_blocks;
  sizes_.assign(stride, 0);
  degree_sums_.assign(stride, 0);
  edges_.assign(stride * stride, 0);
  for (const Block block : labels_) ++sizes_[block];
  occupied_ = n_blocks - static_cast<int>(std::count(sizes_.begin(), sizes_.end(), 0));

  // Integer sums come out the same however the nodes are shared among the threads.
  const Count edges_per_share = 100'000 + 16 * static_cast<Count>(edges_.size());
  const Count shares = std::clamp<Count>(graph.n_edges() / edges_per_share, 1, control.threads());
  std::vector<std::vector<Count>> counted(shares, edges_);
  control.for_each(shares, [&](Count share) {
    const Count end = n_nodes() * (share + 1) / shares;
    for (auto node = static_cast<Node>(n_nodes() * share / shares); node < end; ++node) {
      if (node % nodes_per_piece == 0) control.check();
      Count* row = &counted[share][labels_[node] * stride];
      for (const Node neighbour : graph.row(node)) ++row[labels_[neighbour]];
    }
  });
  for (const auto& share : counted) {
    std::transform(share.begin(), share.end(), edges_.begin(), edges_.begin(), std::plus<>());
  }
  for (int block = 0; block < n_blocks; ++block) {
    degree_sums_[block] = std::accumulate(edges(block), edges(block) + stride, Count{0});
    edges_[block * stride + block] /= 2;
  }
}

std::vector<std::vector<Node>> Partition::members() const {
  std::vector<std::vector<Node>> lists(n_blocks());
  for (int block = 0; block < n_blocks(); ++block) lists[block].reserve(sizes_[block]);
  for (Node node = 0; node < n_nodes(); ++node) lists[labels_[node]].push_back(node);
  return lists;
}

void Partition::add_edges(std::size_t r, std::size_t s, Count change) {
  edges_[s * sizes_.size() + r] = edges_[r * sizes_.size() + s] += change;
}

void Partition::move(Node node, Block to, const Neighbourhood& neighbours) {
  const Block from = std::exchange(labels_[node], to);
  for (const Block block : neighbours) {
    add_edges(from, block, -neighbours[block]);
    add_edges(to, block, neighbours[block]);
  }
  degree_sums_[from] -= neighbours.degree();
  degree_sums_[to] += neighbours.degree();
  occupied_ -= static_cast<int>(--sizes_[from] == 0);
  occupied_ += static_cast<int>(sizes_[to]++ == 0);
}

void Partition::merge(Block from, Block into) {
  occupied_ -= static_cast<int>(sizes_[from] > 0 && sizes_[into] > 0);
  for (int block = 0; block < n_blocks(); ++block) {
    const Count moved = edges(from)[block];
    add_edges(from, block, -moved);
    add_edges(into, block == from ? into : block, moved);
  }
  sizes_[into] += std::exchange(sizes_[from], 0);
  degree_sums_[into] += std::exchange(degree_sums_[from], 0);
  for (Block& label : labels_) label = label == from ? into : label;
}

Block Partition::empty_block() {
  const auto empty = std::find(sizes_.begin(), sizes_.end(), 0);
  return empty == sizes_.end() ? add_block() : static_cast<Block>(empty - sizes_.begin());
}

Block Partition::add_block() {
  std::vector<int> kept(n_blocks());
  std::iota(kept.begin(), kept.end(), 0);
  kept.push_back(-1);
  rearrange(kept);
  return static_cast<Block>(n_blocks() - 1);
}

void Partition::compact() {
  std::vector<int> kept;
  std::vector<int> renamed(n_blocks(), -1);
  for (Block& label : labels_) {
    if (renamed[label] < 0) {
      renamed[label] = static_cast<int>(kept.size());
      kept.push_back(label);
    }
    label = static_cast<Block>(renamed[label]);
  }
  rearrange(kept);
}

void Partition::rearrange(const std::vector<int>& kept) {
  const std::size_t count = kept.size();
  std::vector<Count> sizes(count, 0);
  std::vector<Count> degree_sums(count, 0);
  std::vector<Count> matrix(count * count, 0);
  for (std::size_t r = 0; r < count; ++r) {
    if (kept[r] < 0) continue;
    sizes[r] = sizes_[kept[r]];
    degree_sums[r] = degree_sums_[kept[r]];
    for (std::size_t s = 0; s < count; ++s) {
      if (kept[s] >= 0) matrix[r * count + s] = edges(kept[r])[kept[s]];
    }
  }
  sizes_ = std::move(sizes);
  degree_sums_ = std::move(degree_sums);
  edges_ = std::move(matrix);
}

}  // namespace sbmkit::collapsed
