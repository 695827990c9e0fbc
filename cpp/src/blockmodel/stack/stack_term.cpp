// The edges of all slices as one term. Its value is their log probability over that without blocks.
#include <cmath>
#include <memory>
#include <utility>

#include "../log_gamma.hpp"
#include "../terms.hpp"
#include "stack_cuts.hpp"

namespace sbmkit::blockmodel {
namespace {

// Blocks times slices, for the totals; and times blocks again, for a ranking.
constexpr double most_totals = 2e6;
constexpr double most_ranked = 2e6;
// In nats an edge, below which slices differ too little to change a ranking.
constexpr float least_swing = 0.1F;

// log_rising, to about 1e-3 for each edge, with one logarithm where the urn is well filled.
SBMKIT_INLINE double quick_rising(double weight, double count) {
  if (weight < 4 * std::max(count, 1.0)) return log_rising(weight, count);
  return count * std::log(static_cast<float>(weight + (count - 1) / 2));
}

SBMKIT_INLINE double ends_on_propensity(const SliceTotals& totals) {
  return totals.count > 0 ? totals.count * std::log(totals.propensity) : 0;
}

// How each slice's rates differ from those of all together, which the linear score has.
class SliceRanking final : public Ranking {
 public:
  SliceRanking(const SliceCounts& cells, const RatePrior& prior)
      : cells_(cells),
        n_blocks_(cells.n_blocks()),
        lifts_(n_blocks_ * n_blocks_ * cells.stack().n_slices, 0) {
    double squares = 0;
    for (BlockId r = 0; r < cells.n_blocks(); ++r) {
      cells.for_row(r, [&](BlockId s, const SliceCounts::Pair& pair) {
        if (s < r || pair.count == 0) return;
        const PooledCell pooled = cells.held(r, s);
        const CellView view = cells.view(r, s);
        const auto set = [&](int slice, float lift) {
          lifts_[place(slice, r) + s] = lifts_[place(slice, s) + r] = lift;
        };
        const float if_empty = std::log(static_cast<float>(prior.deviation(pooled, 0, 1)));
        for (int slice = 0; slice < cells.stack().n_slices; ++slice) set(slice, if_empty);
        for (const SliceCell& own : pair.slices) {
          const float lift =
              std::log(static_cast<float>(prior.deviation(pooled, own.count, view.exposure(own))));
          set(own.slice, lift);
          squares += own.count * lift * lift;
        }
      });
    }
    swing_ = static_cast<float>(2 * std::sqrt(squares / (cells.stack().count() + 1)));
  }

  float swing() const override { return swing_; }

  void add_node(const BlockCounts& counts, Node site, const Neighbourhood& /*neighbours*/,
                Ranked* first, Ranked* last) const override {
    const Stack& stack = cells_.stack();
    for (const auto& member : stack.members_of(site)) {
      for (const auto [other, count] : stack.ends_of(member)) {
        add(member.slice, counts.partition()[other], count, first, last);
      }
    }
  }

  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    cells_.for_row(block, [&](BlockId other, const SliceCounts::Pair& pair) {
      for (const SliceCell& own : pair.slices) {
        add(own.slice, other, static_cast<float>(own.count * (other == block ? 2 : 1)), first,
            last);
      }
    });
  }

 private:
  std::size_t place(int slice, BlockId block) const {
    return (slice * n_blocks_ + block) * n_blocks_;
  }
  SBMKIT_INLINE void add(int slice, BlockId other, float count, Ranked* first, Ranked* last) const {
    const float* lifts = &lifts_[place(slice, other)];
    for (; first < last; ++first) first->score += count * lifts[first->block];
  }

  const SliceCounts& cells_;
  std::size_t n_blocks_;
  std::vector<float> lifts_;
  float swing_ = 0;
};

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
    cells_.hold();
    prior_ = RatePrior(stack_, counts.occupied() + 1);
    return has_blocks(counts) ? prior_.learn(cells_.views()) : 0;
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

  // The counts' edges are the pairs that any slice joins, so each stands for their mean count.
  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    const double unit = stack_.count() / static_cast<double>(counts.graph().n_edges() + 1);
    const double if_empty = prior_.rate({false, 0, 1});
    for (std::size_t at = 0; at < terms.cells.size(); ++at) {
      if (!counts.may_join(block, terms.cells[at].block)) continue;
      const double rate = prior_.rate(cells_.held(block, terms.cells[at].block));
      terms.lifts[at] += static_cast<float>(unit * std::log(std::min(rate, 1e9) / if_empty));
    }
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& counts) const override {
    if (std::pow(counts.n_blocks(), 2) * stack_.n_slices > most_ranked) return nullptr;
    auto ranking = std::make_unique<SliceRanking>(cells_, prior_);
    return ranking->swing() < least_swing ? nullptr : std::move(ranking);
  }

  std::unique_ptr<BlockData> block_data(const BlockCounts& counts, const Membership& members,
                                        std::vector<BlockId>& scratch) const override {
    return stack_block_data(cells_, prior_, counts, members, scratch);
  }

  double rate_in_slice(const BlockCounts& counts, BlockId r, BlockId s, int slice) const override {
    if (!has_blocks(counts)) return 1;
    const PooledCell pooled = cells_.held(r, s);
    const SliceCell own = cells_(r, s).in(slice);
    return prior_.rate(pooled) *
           prior_.deviation(pooled, own.count, cells_.view(r, s).exposure(own));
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

  // The draws from the urns that a site's edges to one block would be. The urns' weights are held,
  // as long as they stay near the present ones.
  SBMKIT_INLINE double of_edges(const Move& move, const SiteEdges::ToBlock& list) const {
    const BlockId other = list.block;
    const bool inside = other == move.to;
    // The block in which the site now has the edges that lie in this cell, if it has any.
    const BlockId far = move.to == move.own ? other : other == move.own ? move.to : -1;
    const SliceCounts::Pair& pair = cells_(move.to, other);
    PooledCell pooled = cells_.held(move.to, other);
    const double before = pair.count - (far < 0 ? 0 : move.edges.to(far).count);
    const double weight = prior_.weight_of_slices(inside);
    double gain = 0;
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
      const double exposure =
          visible * held(move.to, near.propensity) * held(other, others.propensity);
      pooled.exposure = std::max(pooled.exposure, exposure);
      const double had = own.count - (far < 0 ? 0 : move.edges.part(far, part.slice).count);
      gain += quick_rising(weight * exposure / pooled.exposure + had, part.count);
      if (visible != 1) gain -= part.count * std::log(static_cast<float>(visible));
    }
    return gain + quick_rising(prior_.weight_of_cell(pooled) + before, list.count) -
           quick_rising(weight + before, list.count) -
           list.count * std::log(static_cast<float>(1 + prior_.firmness(inside)));
  }

  // The weights take a member to be observed with as much of each block as its block's others are.
  double of_unobserved(const Move& move, const SliceEdges::Member& member) const {
    const SliceTotals& near = cells_.totals(move.to)[member.slice];
    if (near.propensity == 0) return 0;
    double gain = 0;
    cells_.for_row(move.to, [&](BlockId other, const SliceCounts::Pair& pair) {
      if (pair.count == 0) return;
      const SliceTotals far = lifted(move, other, member);
      const SliceCell own = pair.in(member.slice);
      const PooledCell pooled = cells_.held(move.to, other);
      const double exposure = cells_.view(move.to, other).exposure(own);
      const double typical = exposure * (pooled.inside ? 2 : 1) / near.propensity;
      const double seen = member.propensity * (far.propensity - (member.silent ? far.silent : 0)) -
                          move.edges.part(other, member.slice).hidden;
      gain += prior_.rate(pooled) * prior_.deviation(pooled, own.count, exposure) *
              (member.propensity * typical - seen);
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
