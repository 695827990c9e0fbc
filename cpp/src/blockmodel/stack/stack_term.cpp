// The edges of all slices as one term. Its value is their log probability over that without blocks.
#include <cmath>
#include <memory>
#include <utility>

#include "../log_gamma.hpp"
#include "../terms.hpp"
#include "slice_ranking.hpp"
#include "stack_cuts.hpp"

namespace sbmkit::blockmodel {
namespace {

// Blocks times slices.
constexpr double most_totals = 2e6;

// (w (w + 1) ... (w + count - 1))^(1 / count) for the weight w of a Pólya urn, to about 1e-3.
SBMKIT_INLINE double mean_weight(double weight, double count) {
  if (count == 1 || weight > 4 * std::max(count, 1.0)) return weight + (count - 1) / 2;
  return std::exp(log_rising(weight, count) / count);
}
SBMKIT_INLINE double ends_on_propensity(const SliceTotals& totals) {
  return totals.count > 0 ? totals.count * std::log(totals.propensity) : 0;
}

class StackTerm final : public CountingTerm {
 public:
  explicit StackTerm(const Stack& stack) : stack_(stack), cells_(stack, 0), prior_(stack, 2) {}

  void recount(const BlockCounts& counts, Control& control) override {
    cells_ = SliceCounts(stack_, counts, control);
  }
  void move(const BlockCounts& counts, Node site, BlockId to,
            const Neighbourhood& neighbours) override {
    const SiteEdges& edges = edges_of(counts, site, neighbours);
    cells_.add_site(site, counts.partition()[site], edges, -1);
    cells_.add_site(site, to, edges, 1);
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    cells_ = cells_.merged(names, n_blocks);
  }
  void add_block() override { cells_.add_block(); }

  double value(const BlockCounts& counts) const override {
    return has_blocks(counts) ? prior_.value(cells_.views()) : 0;
  }

  double learn(const BlockCounts& counts) override {
    prior_ = RatePrior(stack_, counts.occupied() + 1);
    const double value = has_blocks(counts) ? prior_.learn(cells_.views()) : 0;
    cells_.hold(prior_);
    return value;
  }

  void weigh(const Placement& placement, double* weights) const override {
    const SiteEdges& edges = edges_of(placement.counts, placement.node, placement.neighbours);
    for (int index = 0; index < placement.n_candidates; ++index) {
      const Move move{edges, placement.own, placement.candidates[index]};
      for (const SiteEdges::ToBlock& list : edges) {
        if (list.count > 0) weights[index] += of_edges(move, list);
      }
      for (const auto& member : stack_.members_of(placement.node)) {
        const SliceTotals without = lifted(move, move.to, member);
        weights[index] +=
            ends_on_propensity(without) - ends_on_propensity(SliceTotals(without).add(member, 1));
        if (stack_.is_masked(member.slice)) weights[index] += of_unobserved(move, member);
      }
    }
  }

  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    if (division.is_split()) return 0;
    return prior_.separation(cells_.division(division.first_block, division.second_block));
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    for (std::size_t at = 0; at < terms.cells.size(); ++at) {
      const BlockId other = terms.cells[at].block;
      if (counts.may_join(block, other))
        terms.lifts[at] += pooled_lift(cells_, prior_, counts, block, other);
    }
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& counts) const override {
    return slice_ranking(cells_, prior_, counts);
  }

  std::unique_ptr<BlockData> block_data(const BlockCounts& counts, const Membership& members,
                                        std::vector<BlockId>& scratch) const override {
    return stack_block_data(cells_, prior_, counts, members, scratch);
  }

  double rate_in_slice(const BlockCounts& counts, BlockId r, BlockId s, int slice) const override {
    if (!has_blocks(counts)) return 1;
    return prior_.rate(cells_.view(r, s), cells_.held(r, s, prior_), cells_(r, s).in(slice));
  }

  BlockId most_useful_blocks() const override {
    return static_cast<BlockId>(std::max(most_totals / stack_.n_slices, 64.0));
  }

 private:
  struct Move {
    const SiteEdges& edges;
    BlockId own;
    BlockId to;
  };

  static bool has_blocks(const BlockCounts& counts) {
    return counts.occupied() > counts.network().n_sides();
  }

  const SiteEdges& edges_of(const BlockCounts& counts, Node site,
                            const Neighbourhood& neighbours) const {
    return neighbours.kept<SiteEdges>(
        &stack_, [&](SiteEdges& edges) { edges.gather(stack_, counts, site); });
  }

  SBMKIT_INLINE SliceTotals lifted(const Move& move, BlockId block,
                                   const SliceEdges::Member& member) const {
    SliceTotals totals = cells_.totals(block)[member.slice];
    return block == move.own ? totals.add(member, -1) : totals;
  }

  // The log predictive of a site's edges to one block, as further draws from the cell's urns.
  // Propensities are those of the last `hold`, but kept within a factor of 1.5 of the present ones.
  SBMKIT_INLINE double of_edges(const Move& move, const SiteEdges::ToBlock& list) const {
    const BlockId other = list.block;
    const bool inside = other == move.to;
    // The block in which the site now has the edges that lie in this cell, if it has any.
    const BlockId far = move.to == move.own ? other : other == move.own ? move.to : -1;
    const SliceCounts::Pair& pair = cells_(move.to, other);
    PooledCell pooled = cells_.held(move.to, other, prior_);
    const double before = pair.count - (far < 0 ? 0 : move.edges.to(far).count);
    const double weight = prior_.weight_of_slices(inside);
    // With a single slice, all factors share one logarithm.
    const bool is_single = list.first == list.last;
    double gain = 0;
    double factor = 1;
    for (auto at = list.first; at != 0; at = move.edges.part(at).next) {
      const SiteEdges::Part& part = move.edges.part(at);
      if (part.count == 0) continue;
      const SliceTotals near = lifted(move, move.to, *part.member).add(*part.member, 1);
      const SliceTotals others = inside ? near : lifted(move, other, *part.member);
      const auto held = [&](BlockId block, double now) SBMKIT_LAMBDA {
        return std::clamp(cells_.held_propensity(block, part.slice), now / 1.5, now * 1.5);
      };
      const SliceCell own = pair.in(part.slice);
      const double visible = std::max(
          (near.exposure(others, inside) - own.hidden) / (near.propensity * others.propensity),
          1e-3);
      const double reach = held(move.to, near.propensity);
      const double mean =
          prior_.mean(part.slice, inside, visible * reach * held(other, others.propensity),
                      near.count * reach / near.propensity);
      pooled.mean = std::max(pooled.mean, mean);
      const double had = own.count - (far < 0 ? 0 : move.edges.part(far, part.slice).count);
      const double of_slice = mean_weight(weight * mean / pooled.mean + had, part.count) / visible;
      if (is_single) {
        factor = of_slice;
      } else {
        gain += part.count * std::log(static_cast<float>(of_slice));
      }
    }
    factor *= mean_weight(pooled.firmness * pooled.mean + before, list.count) /
              (mean_weight(weight + before, list.count) * (1 + pooled.firmness));
    return gain + list.count * std::log(static_cast<float>(factor) + 1e-37F);
  }

  // `weigh` assumes that a member is observed with each block as much as the others of its block
  // are. This corrects for its own unobserved pairs.
  double of_unobserved(const Move& move, const SliceEdges::Member& member) const {
    const SliceTotals& near = cells_.totals(move.to)[member.slice];
    if (near.propensity == 0) return 0;
    double gain = 0;
    cells_.for_row(move.to, [&](BlockId other, const SliceCounts::Pair& pair) {
      if (pair.count == 0) return;
      const SliceTotals far = lifted(move, other, member);
      const SliceCell own = pair.in(member.slice);
      const PooledCell pooled = cells_.held(move.to, other, prior_);
      const CellView view = cells_.view(move.to, other);
      const double typical = view.exposure(own) * (pooled.inside ? 2 : 1) / near.propensity;
      const double seen = member.propensity * (far.propensity - (member.silent ? far.silent : 0)) -
                          move.edges.part(other, member.slice).hidden;
      gain += std::min(prior_.rate(view, pooled, own), 1e4) * (member.propensity * typical - seen);
    });
    return gain;
  }

  const Stack& stack_;
  SliceCounts cells_;
  RatePrior prior_;
};

}  // namespace

std::unique_ptr<CountingTerm> stack_likelihood(const Stack& stack) {
  return std::make_unique<StackTerm>(stack);
}

}  // namespace sbmkit::blockmodel
