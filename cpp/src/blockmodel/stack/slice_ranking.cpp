#include "slice_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace sbmkit::blockmodel {
namespace {

// Slices times blocks squared.
constexpr double largest_table = 2e6;
// In nats an edge. Less changes no ranking.
constexpr float least_swing = 0.1F;

double count_of_a_pair(const Stack& stack, const BlockCounts& counts) {
  return stack.count() / static_cast<double>(counts.graph().n_edges() + 1);
}

float lift(double rate, const RatePrior& prior, const BlockCounts& counts) {
  const double between = 1 - static_cast<double>(counts.inner_edges()) /
                                 static_cast<double>(counts.graph().n_edges() + 1);
  return std::log(static_cast<float>(
      std::clamp(rate / prior.rate({false, 0, 1, between, prior.firmness()}), 1e-4, 1e12)));
}

class SliceRanking final : public Ranking {
 public:
  SliceRanking(const SliceCounts& cells, const RatePrior& prior, const BlockCounts& counts)
      : cells_(cells),
        stack_(cells.stack()),
        counts_(counts),
        n_blocks_(cells.n_blocks()),
        lifts_(place(stack_.n_slices + 1, 0), 0) {
    const double unit = count_of_a_pair(stack_, counts);
    // The spread of the number of slices that join a pair, relative to its mean.
    const double repeats =
        std::clamp(static_cast<double>(stack_.ends.size()) /
                           static_cast<double>(2 * counts.graph().n_edges() + 1) -
                       1,
                   0.0, 1.0);
    double squares = 0;
    for (BlockId r = 0; r < cells.n_blocks(); ++r) {
      cells.for_row(r, [&](BlockId s, const SliceCounts::Pair& pair) {
        if (s < r || pair.count == 0) return;
        const auto set = [&](int slice, float value) {
          return lifts_[place(slice, r) + s] = lifts_[place(slice, s) + r] = value;
        };
        const PooledCell pooled = cells.held(r, s, prior);
        const double usual = set(stack_.n_slices, pooled_lift(cells, prior, counts, r, s)) / unit;
        squares += repeats * pair.count * std::pow(std::log(prior.rate(pooled)), 2);
        for (int slice = 0; slice < stack_.n_slices; ++slice) {
          const SliceCell own = pair.in(slice);
          const float value =
              set(slice, lift(prior.rate(cells.view(r, s), pooled, own), prior, counts));
          squares += own.count * (value - usual) * (value - usual);
        }
      });
    }
    swing_ = static_cast<float>(2 * unit * std::sqrt(squares / (stack_.count() + 1)));
  }

  float swing() const override { return swing_; }

  void add_node(const BlockCounts& counts, Node site, const Neighbourhood& neighbours,
                Ranked* first, Ranked* last) const override {
    for (const BlockId other : neighbours)
      add(stack_.n_slices, other, -neighbours[other], first, last);
    for (const auto& member : stack_.members_of(site)) {
      for (const auto [other, count] : stack_.ends_of(member))
        add(member.slice, counts.partition()[other], count, first, last);
    }
  }

  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    cells_.for_row(block, [&](BlockId other, const SliceCounts::Pair& pair) {
      const double ends = other == block ? 2 : 1;
      add(stack_.n_slices, other, -ends * static_cast<double>(counts_.edges(block, other)), first,
          last);
      for (const SliceCell& own : pair.slices) add(own.slice, other, ends * own.count, first, last);
    });
  }

 private:
  std::size_t place(int slice, BlockId block) const {
    return (slice * n_blocks_ + block) * n_blocks_;
  }
  SBMKIT_INLINE void add(int slice, BlockId other, double count, Ranked* first,
                         Ranked* last) const {
    const float* lifts = &lifts_[place(slice, other)];
    for (; first < last; ++first) first->score += static_cast<float>(count) * lifts[first->block];
  }

  const SliceCounts& cells_;
  const Stack& stack_;
  const BlockCounts& counts_;
  std::size_t n_blocks_;
  std::vector<float> lifts_;  // a table for each slice, and last that of `pooled_lift`
  float swing_ = 0;
};

}  // namespace

float pooled_lift(const SliceCounts& cells, const RatePrior& prior, const BlockCounts& counts,
                  BlockId r, BlockId s) {
  return static_cast<float>(count_of_a_pair(cells.stack(), counts)) *
         lift(prior.rate(cells.held(r, s, prior)), prior, counts);
}

std::unique_ptr<Ranking> slice_ranking(const SliceCounts& cells, const RatePrior& prior,
                                       const BlockCounts& counts) {
  const Stack& stack = cells.stack();
  const bool recurs =
      static_cast<double>(stack.ends.size()) > 2.02 * static_cast<double>(counts.graph().n_edges());
  if ((prior.are_alike() && !recurs) ||
      std::pow(counts.n_blocks(), 2) * stack.n_slices > largest_table)
    return nullptr;
  auto ranking = std::make_unique<SliceRanking>(cells, prior, counts);
  return ranking->swing() < least_swing ? nullptr : std::move(ranking);
}

}  // namespace sbmkit::blockmodel
