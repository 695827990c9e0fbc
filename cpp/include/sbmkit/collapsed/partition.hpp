// The state of a fit with unknown parameters: labels, and the counts that scores depend on.
#pragma once

#include <cstddef>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/simd.hpp"
#include "sbmkit/types.hpp"

namespace sbmkit::collapsed {

/// Block counts are dense matrices, so a fit takes fewer blocks than a model does.
inline constexpr int max_fitted_blocks = 2000;

/// How many neighbours one node has in each block.
class Neighbourhood {
 public:
  SBMKIT_INLINE void gather(const Adjacency& graph, const Labels& labels, Node node) {
    for (const Block block : *this) counts_[block] = 0;
    int touched = 0;
    for (const Node neighbour : graph.row(node)) {
      const Block block = labels[neighbour];
      blocks_[touched] = block;
      touched += static_cast<int>(counts_[block]++ == 0);
    }
    touched_ = touched;
    degree_ = graph.degree(node);
  }

  Node degree() const { return degree_; }
  Node operator[](int block) const { return counts_[block]; }
  /// The blocks that hold a neighbour.
  const Block* begin() const { return blocks_.data(); }
  const Block* end() const { return blocks_.data() + touched_; }

 private:
  // A search may hold twice the limit between splitting every block and merging again.
  static constexpr std::size_t room = 2 * max_fitted_blocks + 64;
  std::vector<Node> counts_ = std::vector<Node>(room, 0);
  std::vector<Block> blocks_ = std::vector<Block>(room, 0);
  int touched_ = 0;
  Node degree_ = 0;
};

/// What a score knows of one block, or of one part of a block.
struct Group {
  Count size;
  Count degree_sum;
  Count inner_edges;
  const Count* edges;  ///< to each block
};

/// Blocks may be empty. The graph must outlive the partition.
class Partition {
 public:
  Partition(const Adjacency& graph, Labels labels, int n_blocks, Control& control);

  const Adjacency& graph() const { return *graph_; }
  const Labels& labels() const { return labels_; }
  Node n_nodes() const { return static_cast<Node>(labels_.size()); }
  int n_blocks() const { return static_cast<int>(sizes_.size()); }
  int occupied() const { return occupied_; }
  const std::vector<Count>& sizes() const { return sizes_; }
  Count size(int block) const { return sizes_[block]; }
  Count degree_sum(int block) const { return degree_sums_[block]; }
  /// Edges from a block to each block; those inside it count once.
  const Count* edges(int block) const { return &edges_[block * sizes_.size()]; }
  Group group(int block) const {
    return {size(block), degree_sum(block), edges(block)[block], edges(block)};
  }
  std::vector<std::vector<Node>> members() const;

  SBMKIT_INLINE void gather(Node node, Neighbourhood& neighbours) const {
    neighbours.gather(*graph_, labels_, node);
  }
  /// `neighbours` must be the node's present neighbourhood.
  void move(Node node, Block to, const Neighbourhood& neighbours);
  void merge(Block from, Block into);
  /// An empty block, which is added if there is none.
  Block empty_block();
  Block add_block();
  /// Drops the empty blocks and numbers the others in the order of their first nodes.
  void compact();

 private:
  void add_edges(std::size_t r, std::size_t s, Count change);
  /// Makes new block b of old block `kept[b]`, or an empty one where that is negative.
  void rearrange(const std::vector<int>& kept);

  const Adjacency* graph_;
  Labels labels_;
  std::vector<Count> sizes_;
  std::vector<Count> degree_sums_;
  std::vector<Count> edges_;
  int occupied_ = 0;
};

/// Nodes in one piece of a parallel pass over a graph.
inline constexpr Count nodes_per_piece = 2048;

}  // namespace sbmkit::collapsed
