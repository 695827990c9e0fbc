// The model of edge_odds.hpp on the observed pairs alone.
//
// Nodes of one degree may now miss different partners, so each has its own share, and there are no
// classes. Instead log(1 + odds) is a quartic at low odds, which sums over a cell through the first
// four moments of its blocks' shares. The pairs at higher odds are at most about four times the
// edges. They are taken one by one, and so are the listed pairs, which are subtracted.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::blockmodel {

class ObservedOdds {
 public:
  /// Begins with no blocks. `solved` is the fit that held blocks come from. All must outlive it.
  void clear(const Adjacency& graph, const Unobserved& mask, const ObservedOdds* solved = nullptr);
  /// Blocks are numbered as they are added. The nodes are in the order of `Unobserved::order`.
  BlockId add_block(const std::vector<Node>& nodes);
  /// A block whose shares stay as they are. These come after the others.
  BlockId add_held_block(BlockId block);
  /// Each pair of blocks once, and a held block second.
  void add_cell(BlockId r, BlockId s, Count edges);

  /// Fits the shares and rates, and returns -log Pr(a pairing is simple and avoids the unobserved
  /// pairs). Of that, it leaves out what belongs to held blocks alone.
  double solve(double tolerance);
  /// Then fits the rates again, with equal shares for the nodes of a block, but for the part of
  /// each node's edges that shows. That must be the same throughout a block's cohort.
  void even_shares(const std::vector<double>& shown);
  /// What that part makes of a node's odds.
  double visibility(Node node) const;
  /// Then fits both again, with a Gamma prior on the shares that has a shape for each block.
  void shrink_shares(const std::vector<double>& shapes);

  struct Cell {
    BlockId r;
    BlockId s;
    double edges;
    double rate;
    /// Of the edges, at the present odds.
    double mean = 0;
    double variance = 0;
    double log_norm = 0;  ///< the sum of log(1 + odds)

    /// The rate of Poisson counts on all pairs.
    double plain_rate() const { return r == s ? 2 * edges : edges; }
  };
  std::vector<Cell>& cells() { return cells_; }
  const std::vector<Cell>& cells() const { return cells_; }

  /// Prepares `find` and `fit_node` for the present rates.
  void index_cells();
  /// The place among `cells()`, or -1 if the two blocks have no edge.
  std::int32_t find(BlockId r, BlockId s) const { return places_of_cells_[r][s] - 1; }

  /// Nodes of one block that have one share for certain are one unit.
  std::uint32_t unit(Node node) const { return places_[node].unit; }
  BlockId block(Node node) const { return places_[node].block; }
  /// A block's shares sum to 1.
  double share(Node node) const { return shares_[unit(node)]; }
  /// The variance of a block's degrees over their mean.
  double dispersion(BlockId block) const;
  /// After `even_shares`: the log quasi-likelihood of a block's degrees, if its nodes' odds have
  /// Gamma factors of this shape, and this is the dispersion that they would have without those.
  double of_degrees(BlockId block, double shape, double dispersion) const;

  /// What a node adds to the value in this block, with all others as they are, beside the log of
  /// rate / plain rate for each of its edges. It is not for use by several threads.
  double fit_node(Node node, BlockId block) const;

 private:
  /// One number for each of the powers 1 to 4.
  using Powers = std::array<double, 4>;

  /// The units of one cohort in one block, padded to whole packs, and then an empty pack.
  struct Tier {
    int cohort;
    std::uint32_t first;
    std::uint32_t last;
    double visibility = 1;
  };
  struct Block {
    std::uint32_t first_tier = 0;
    std::uint32_t last_tier = 0;
    std::uint32_t last_member = 0;
    double ends = 0;
    bool held = false;
    double variance = 0;
    /// The ends that the rates' last step added, and how many of them moved by large steps.
    double gained = 0;
    double unsettled = 0;
    /// The highest odds outside `dense_cells_` for a node of share 1.
    double sparse_odds = 0;
  };
  struct Place {
    BlockId block = -1;
    std::uint32_t unit = 0;
  };
  struct ListedPair {
    std::uint32_t first;
    std::uint32_t second;
    std::uint32_t cell;
    float share;
  };
  /// The listed partners of one node in one block.
  struct ListedSums {
    Powers moments{};
    double top = 0;
  };
  struct Moments;

  const ObservedOdds& owner(const Block& block) const { return block.held ? *solved_ : *this; }
  std::uint32_t tier_of(Node node) const;
  void resize_units(std::size_t size);
  void group_cells();
  void list_pairs();
  void sum_tails();
  template <bool with_logs>
  void add_tiers(Cell& cell, const Tier& rows, const Tier& columns);
  template <bool with_logs>
  void remove_loops(Cell& cell, const Tier& tier);
  template <bool with_logs>
  void remove_listed_pairs();
  template <bool with_logs>
  void expect();
  double fit_rates();
  double fit_shares(Block& block, double shape);
  void iterate(double tolerance, const std::vector<double>* shapes);
  void normalise();
  double value() const;
  void gather_listed(Node node) const;
  Moments expect_node(Node node, BlockId block, double share) const;

  const Adjacency* graph_ = nullptr;
  const Unobserved* mask_ = nullptr;
  const ObservedOdds* solved_ = nullptr;
  std::vector<Block> blocks_;
  std::vector<Tier> tiers_;
  std::vector<Cell> cells_;
  std::vector<Node> members_;
  std::vector<Place> places_;
  /// For each block of `solved_`, its number here or -1.
  std::vector<BlockId> held_as_;
  /// The places of each block's cells. After `index_cells` the dense ones come first.
  std::vector<std::uint32_t> first_cells_;
  std::vector<std::uint32_t> cells_by_block_;
  std::vector<std::uint32_t> dense_cells_;
  std::vector<ListedPair> listed_;
  std::vector<std::int32_t> cell_with_;

  // Of each unit.
  std::vector<double> nodes_;
  std::vector<double> degrees_;
  std::vector<double> shares_;
  std::vector<double> means_;
  std::vector<double> variances_;
  // For each pack of units, of those from there to the end of the tier: the moments of their
  // shares, the largest share, and moments of partners' odds that all of them have.
  std::vector<double> tails_;
  std::vector<double> tops_;
  std::vector<double> partners_;

  std::vector<SparseRow> places_of_cells_;
  /// For each block and cohort, the moments of the odds in the sparse cells for a share of 1.
  std::vector<Powers> sparse_moments_;
  // Of the node that was fitted last.
  mutable Node gathered_ = -1;
  mutable std::vector<ListedSums> listed_sums_;
  mutable std::vector<BlockId> listed_blocks_;
};

}  // namespace sbmkit::blockmodel
