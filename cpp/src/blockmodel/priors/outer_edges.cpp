// The prior on the edges between blocks, with the factorials that the pairing leaves to it. They
// are drawn from a Pólya urn over the pairs of blocks that may join, whose concentration is learnt.
// An empty cell adds nothing, so there is no resolution limit. Levels of groups take the place of
// that urn where they give a shorter code. Up to three blocks there is nothing to draw, since the
// edges that leave each block determine every cell.
#include <algorithm>
#include <optional>
#include <utility>

#include "../hyperparameters.hpp"
#include "../terms.hpp"
#include "nesting.hpp"

namespace sbmkit::blockmodel {
namespace {

class OuterEdges final : public Term {
 public:
  explicit OuterEdges(bool nested) : nested_(nested) {}

  double value(const BlockCounts& counts) const override {
    if (determined(counts.occupied())) return orders(counts);
    double total = log_factorial(outer_edges(counts));
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      for (const Cell cell : counts.row(block).cells()) {
        if (cell.block > block) continue;
        total += log_rising(start(block, cell.block), cell.edges);
        if (nesting_) total += cell.edges * nesting_->log_rate(block, cell.block);
      }
    }
    if (nesting_) return total;  // up to a constant of the levels
    return total - log_rising(urn_.whole_weight(), outer_edges(counts)) - urn_.cost_of_scale -
           cost_of_last_level();
  }

  double learn(const BlockCounts& counts) override {
    const BlockMatrix matrix(counts);
    urn_ = learn_outer_urn(matrix);
    const double drawn =
        with_levels(counts, inherit_levels(matrix, urn_, inherited_groups(counts)));
    if (!determined(counts.occupied())) return drawn;
    nesting_.reset();
    return orders(counts);
  }

  double nest(const BlockCounts& counts, Control& control) override {
    const double before = nesting_ ? nesting_->log_probability() : urn_.log_probability;
    if (!nested_ || determined(counts.occupied())) return 0;
    with_levels(counts, find_levels(BlockMatrix(counts), urn_, nullptr, control));
    found_ = levels();
    if (!nesting_) return urn_.log_probability - before;
    found_[0] = counts.partition();
    for (BlockId& block : found_[0]) block = nesting_->group(block);
    return nesting_->log_probability() - before;
  }

  Levels levels() const override { return nesting_ ? groups_of(nesting_->levels()) : Levels(); }

  void weigh(const Placement& placement, double* weights) const override {
    const Neighbourhood& neighbours = placement.neighbours;
    const BlockCounts& counts = placement.counts;
    const double most_outer = outer_edges(counts) + neighbours[placement.own];
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      RisingProduct above;
      RisingProduct below;
      const SparseRow& row = counts.row(block);
      const double reach = urn_.reach(block);
      const std::int32_t lifted = block == placement.own ? 1 : 0;
      const auto each_cell = [&](auto start_of) SBMKIT_LAMBDA {
        for (const BlockId other : neighbours) {
          const std::int32_t edges = other == block ? 0 : neighbours[other];
          const std::int32_t own =
              lifted * edges + (other == placement.own ? neighbours[block] : 0);
          above.times(start_of(other, edges) + std::max(row[other] - own, 0), edges);
        }
      };
      if (determined(counts.occupied())) {
        each_cell([&](BlockId, std::int32_t) SBMKIT_LAMBDA { return 1.0; });
        weights[index] += above.log();
        continue;
      }
      if (nesting_) {
        double rates = 0;
        each_cell([&](BlockId other, std::int32_t edges) SBMKIT_LAMBDA {
          rates += edges * nesting_->log_rate(block, other);
          return nesting_->scale(block, other) * reach * urn_.reach(other);
        });
        weights[index] += rates;
      } else {
        each_cell([&](BlockId other, std::int32_t)
                      SBMKIT_LAMBDA { return urn_.scale * reach * urn_.reach(other); });
      }
      // The urn has fewer draws for the edges that lie inside the block.
      const std::int32_t within = neighbours[block];
      if (!nesting_) above.times(urn_.whole_weight() + most_outer - within, within);
      below.times(most_outer - within + 1, within);
      weights[index] += above.log_over(below);
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    double gain = nesting_ ? separation_in_group(counts, division, *nesting_)
                           : separation_with(counts, division, urn_.scale);
    if (urn_.given_ends && !nesting_ && !determined(division.occupied_apart(counts) - 1)) {
      const double edges = outer_together(counts, division) + static_cast<double>(division.between);
      const auto spared = [&](const Group& group) {
        return OuterUrn::cost_of_ends(group.outer_ends(), edges);
      };
      gain += spared(division.first) + spared(division.second) - spared(division.whole());
    }
    // An urn that was learnt from regular blocks would bar the first irregular one. So a split may
    // count on a weight of 1 for each cell; whether that pays shows when the state learns again.
    const double vague = (Reaches::of_ones(counts).pairs + 1) / (urn_.total.pairs + 1);
    if (!division.is_split() || urn_.scale <= vague) return gain;
    return std::max(gain, separation_with(counts, division, vague));
  }

  // An empty cell has no lift, so a ranking takes its rate from the one urn, without the levels.
  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    terms.per_end += std::log(urn_.reach(block));
    const double unit = urn_.scale * urn_.reach(block);
    for (std::size_t at = 0; at + 1 < terms.cells.size(); ++at) {
      const Cell cell = terms.cells[at];
      terms.lifts[at] +=
          std::log(static_cast<float>(1 + cell.edges / (unit * urn_.reach(cell.block))));
    }
    if (counts.bipartite()) return;
    terms.lifts.back() -= static_cast<float>(std::log(unit * urn_.reach(block) * draws(counts)));
  }

  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    if (r == s) return 1;
    return (start(r, s) + static_cast<double>(counts.edges(r, s))) * per_edge(counts, r, s);
  }
  double trust(const BlockCounts& counts, BlockId r, BlockId s) const override {
    // The urn's one further draw may take the slope past 1.
    return r == s ? 1 : std::min(per_edge(counts, r, s), 1 - 1 / (outer_edges(counts) + 2));
  }

 private:
  static double outer_edges(const BlockCounts& counts) {
    return static_cast<double>(counts.graph().n_edges() - counts.inner_edges());
  }
  static double reach(const Group& group) { return OuterUrn::reach_of(group.outer_ends()); }
  SBMKIT_INLINE double start(BlockId r, BlockId s) const {
    return (nesting_ ? nesting_->scale(r, s) : urn_.scale) * urn_.reach(r) * urn_.reach(s);
  }
  // The edges that the urn expects to draw for each unit of weight.
  double draws(const BlockCounts& counts) const {
    return (outer_edges(counts) + 1) / (urn_.whole_weight() + outer_edges(counts) + 1e-9);
  }
  double per_edge(const BlockCounts& counts, BlockId r, BlockId s) const {
    return nesting_ ? (outer_edges(counts) + 1) * std::exp(nesting_->log_rate(r, s))
                    : draws(counts);
  }
  // Of saying that no further level follows.
  double cost_of_last_level() const { return nested_ ? -std::log1p(-chance_of_a_level) : 0; }

  static bool determined(BlockId n_blocks) { return n_blocks <= 3; }
  static double orders(const BlockCounts& counts) {
    double total = 0;
    for (BlockId r = 0; r < counts.n_blocks(); ++r) {
      for (BlockId s = 0; s < r; ++s) total += log_factorial(counts.edges(r, s));
    }
    return total;
  }
  // What the urn would spend on the determined cells of three groups.
  static double needless_code(const std::array<Group, 3>& groups, const Reaches& reaches,
                              double scale) {
    Count edges = 0;
    for (const Group& group : groups) edges += group.outer_ends();
    edges /= 2;
    double total = log_rising(scale * reaches.pairs, edges) - log_factorial(edges);
    for (int third = 0; third < 3; ++third) {
      const auto cell = static_cast<double>(edges - groups[third].outer_ends());
      const double pair = reach(groups[(third + 1) % 3]) * reach(groups[(third + 2) % 3]);
      total += log_factorial(cell) - log_rising(scale * pair, cell);
    }
    return total;
  }

  // Returns the term's value.
  double with_levels(const BlockCounts& counts, std::vector<Level> levels) {
    const double known = log_factorial(outer_edges(counts)) - cost_of_last_level();
    nesting_.reset();
    if (levels.empty()) return known + urn_.log_probability;
    return known + nesting_.emplace(std::move(levels)).log_probability();
  }

  // Each block stays in the group that most of its nodes were in, by Boyer and Moore's vote.
  Levels inherited_groups(const BlockCounts& counts) const {
    if (found_.empty()) return {};
    Levels groups{Partition(counts.n_blocks())};
    std::vector<Node> leads(counts.n_blocks(), 0);
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      const BlockId block = counts.partition()[node];
      if (leads[block] == 0) groups[0][block] = found_[0][node];
      leads[block] += groups[0][block] == found_[0][node] ? 1 : -1;
    }
    groups.insert(groups.end(), found_.begin() + 1, found_.end());
    return groups;
  }

  static double outer_together(const BlockCounts& counts, const Division& division) {
    return outer_edges(counts) - (division.is_split() ? 0 : static_cast<double>(division.between));
  }

  // The gain in the cells alone. `scale_to(block)` is that of the cells with a block.
  template <class Scale>
  double separation_of_cells(const BlockCounts& counts, const Division& division,
                             Scale scale_to) const {
    const double first = reach(division.first);
    const double second = reach(division.second);
    const double both = reach(division.whole());
    RisingProduct apart;
    RisingProduct together;
    for (const Division::Cells& cells : division.outer) {
      const double weight = scale_to(cells.block) * urn_.reach(cells.block);
      apart.times(weight * first, cells.first);
      apart.times(weight * second, cells.second);
      together.times(weight * both, cells.first + cells.second);
    }
    apart.times(scale_to(division.first_block) * first * second, division.between);
    apart.times(outer_together(counts, division) + 1, division.between);
    return apart.log_over(together);
  }

  double separation_with(const BlockCounts& counts, const Division& division, double scale) const {
    const int side = counts.side(division.first_block);
    Reaches others = urn_.total.without(urn_.reach(division.first_block), side);
    if (!division.is_split()) others = others.without(urn_.reach(division.second_block), side);
    const Reaches apart =
        others.with(reach(division.first), side).with(reach(division.second), side);
    const Reaches together = others.with(reach(division.whole()), side);
    const double outer = outer_together(counts, division);
    const double gain =
        separation_of_cells(counts, division, [&](BlockId) { return scale; }) -
        log_rising(scale * apart.pairs, outer + static_cast<double>(division.between)) +
        log_rising(scale * together.pairs, outer);
    const BlockId n_apart = division.occupied_apart(counts);
    if (!determined(n_apart - 1) || n_apart == 2) return gain;
    std::array<Group, 3> three{n_apart == 3 ? division.first : division.whole(), division.second};
    for (BlockId block = 0, place = 2; block < counts.n_blocks(); ++block) {
      const bool other = block != division.first_block && block != division.second_block;
      if (other && counts.size(block) > 0) three[place--] = counts.group(block);
    }
    return n_apart == 3 ? gain + needless_code(three, apart, scale)
                        : gain - needless_code(three, together, scale);
  }

  // Blocks of two groups are taken to be in the first, which flatters their merge.
  double separation_in_group(const BlockCounts& counts, const Division& division,
                             const Nesting& nesting) const {
    const BlockId block = division.first_block;
    const double first = reach(division.first);
    const double second = reach(division.second);
    const double own =
        urn_.reach(block) + (division.is_split() ? 0 : urn_.reach(division.second_block));
    const auto scale_to = [&](BlockId other) { return nesting.scale(block, other); };
    return separation_of_cells(counts, division, scale_to) +
           nesting.separation({block, division.is_split(), first + second - reach(division.whole()),
                               first * second, own, static_cast<double>(division.between)});
  }

  bool nested_;
  OuterUrn urn_;
  /// From the last search for levels. The first has the group of each node, since blocks change.
  Levels found_;
  std::optional<Nesting> nesting_;
};

}  // namespace

std::unique_ptr<Term> outer_edge_prior(bool nested) {
  return std::make_unique<OuterEdges>(nested);
}

}  // namespace sbmkit::blockmodel
