// Independent edges that expect given degrees and given numbers of edges between blocks.
//
// Nodes i and j of blocks r and s are joined at odds share_i * share_j * rate_rs, and a block's
// shares sum to 1. All simple graphs with those totals then have one probability, so their number
// is the chance of hitting the totals over that probability (Barvinok and Hartigan, 2013). The same
// holds for pairings of edge ends, with Poisson counts in place of edges. The ratio of the two
// numbers is the chance that a pairing is simple.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/term.hpp"

namespace sbmkit::blockmodel {

class EdgeOdds {
 public:
  /// Nodes of a block share their odds while degree / (nodes - degree) is within this ratio. What
  /// they differ by is added to the value afterwards.
  static constexpr double class_ratio = 1.5;

  /// Begins with no blocks, for a graph of so many nodes.
  void clear(Node n_nodes);
  /// Blocks are numbered as they are added. Their degrees must not decrease.
  BlockId add_block(const DegreeCount* first, const DegreeCount* last);
  /// A block that another fit has solved, and whose shares stay as they are.
  BlockId add_held_block(const EdgeOdds& solved, BlockId block);
  /// Each pair of blocks once. One that has a single edge between two blocks may be left out.
  void add_cell(BlockId r, BlockId s, Count edges);

  /// Fits the shares and rates, and returns -log Pr(a pairing is simple). Of that, it leaves out
  /// what belongs to held blocks alone.
  double solve(double tolerance);

  /// A cell in which repeated edges would be common, as seen from one of its blocks.
  struct Link {
    BlockId other;
    double rate;
    /// The log of that over the Poisson rate: what the value gains with each further edge.
    double log_excess;
    /// What the value loses with each further pair of edge ends, one in each block.
    double crowding;
  };
  struct Links {
    const Link* first;
    const Link* last;
    const Link* begin() const { return first; }
    const Link* end() const { return last; }
  };
  /// Prepares `links` and `fit_node`, once the odds are solved.
  void link_cells();
  Links links(BlockId block) const {
    return {links_.data() + blocks_[block].first_link,
            links_.data() + blocks_[block + 1].first_link};
  }

  /// The edges in a block's cells that a pairing would be expected to repeat, at the fitted odds.
  double repeats(BlockId block) const { return blocks_[block].repeats; }
  /// The variance of a block's degrees at the fitted odds, over their mean. It is 1 for Poisson
  /// counts, and 1 - p where all pairs have the probability p.
  double dispersion(BlockId block) const;

  struct NodeFit {
    double share;
    double value;  ///< what the node adds in this block, beside `log_excess` for each edge
  };
  /// For one node, with all others as they are. `own_degree` is its degree if it was counted in the
  /// block, and otherwise 0.
  NodeFit fit_node(BlockId block, double degree, Node own_degree) const;

 private:
  struct Block {
    std::uint32_t first_class = 0;
    std::uint32_t n_classes = 0;
    std::uint32_t first_degree = 0;
    std::uint32_t first_link = 0;
    double ends = 0;
    double sparse_ends = 0;    ///< in cells that are taken as Poisson
    double share_sum = 1;      ///< drifts from 1 while solving
    double largest_share = 0;  ///< of the ends, that one node has
    double collision = 0;      ///< the chance that two sparse ends are of one node
    double collision_by_degree = 0;
    double repeats = 0;
    double inner_variance = 0;  ///< of the degrees, from the edges inside the block
    bool held = false;
    bool moving = true;
  };
  struct Cell {
    BlockId r;
    BlockId s;
    double edges;
    double rate;
    double log_excess = 0;
    double crowding = 0;
    int large_steps = 0;
  };

  void pad_classes();
  bool fit_rate(Cell& cell);
  bool fit_shares(Block& block, double tolerance);
  void normalise();
  double value_of_cell(Cell& cell);
  double value_of_block(Block& block);

  double n_nodes_ = 0;
  std::vector<Block> blocks_;
  std::vector<Cell> cells_;
  std::vector<Cell> sparse_cells_;
  std::vector<Link> links_;
  std::vector<DegreeCount> degrees_;
  // Of each class of degrees. A block's classes are padded to whole vector registers.
  std::vector<double> nodes_;
  std::vector<double> mean_degrees_;
  std::vector<Node> top_degrees_;
  std::vector<double> shares_;
  /// The first three cumulants of a member's degree.
  std::vector<double> means_;
  std::vector<double> variances_;
  std::vector<double> skews_;
};

}  // namespace sbmkit::blockmodel
