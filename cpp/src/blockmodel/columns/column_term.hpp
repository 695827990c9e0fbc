// A family as a term of the score, and its ranking of blocks.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "cell_sums.hpp"
#include "column_cuts.hpp"
#include "sbmkit/blockmodel/counting_term.hpp"

namespace sbmkit::blockmodel {

/// A node's sums, gathered once for its ranking, its weights and its move.
template <class F>
SBMKIT_INLINE const SumsByBlock<F>& sums_around(const EdgeValues<F::width>& edges,
                                                const BlockCounts& counts, Node node,
                                                const Neighbourhood& neighbours) {
  return neighbours.kept<SumsByBlock<F>>(&edges, [&](SumsByBlock<F>& around) SBMKIT_LAMBDA {
    around.gather(edges, counts, &node, &node + 1);
  });
}

template <class F>
class ColumnRanking final : public Ranking {
 public:
  using Values = typename F::Values;
  using Sums = typename F::Sums;

  ColumnRanking(const EdgeValues<F::width>& edges, const F& family, const CellSums<F>& cells)
      : edges_(edges), cells_(cells), n_blocks_(cells.n_blocks()) {
    const Values if_empty = family.lift({}, false, false);
    std::vector<Values> of_blocks;
    lifts_.reserve(n_blocks_ * n_blocks_);
    for (BlockId block = 0; block < cells.n_blocks(); ++block) {
      of_blocks.push_back(family.lift_of_block(cells.ends(block)));
      lifts_.insert(lifts_.end(), n_blocks_, Values(if_empty).add(of_blocks.back()));
    }
    cells.for_each([&](BlockId r, BlockId s, const Sums& cell, std::int32_t) {
      const Values lift = family.lift(cell, r == s, false);
      lifts_[s * n_blocks_ + r] = F::reversed(lift).add(of_blocks[s]);
      lifts_[r * n_blocks_ + s] = Values(lift).add(of_blocks[r]);
    });
  }

  // Twice the standard deviation, over blocks, of an edge's log predictive. It is estimated from a
  // few evenly spaced edges.
  float swing() const override {
    constexpr std::size_t probes = 8;
    const std::size_t step = std::min(probes, 1 + n_blocks_ / 16);
    const auto count = static_cast<double>(n_blocks_);
    double variance = 0;
    for (std::size_t other = 0; other < n_blocks_; ++other) {
      for (std::size_t probe = 0; probe < probes; probe += step) {
        const Values& edge =
            edges_.values[(probe + other * probes) * edges_.values.size() / (probes * n_blocks_)];
        double sum = 0;
        double squares = 0;
        for (std::size_t block = 0; block < n_blocks_; ++block) {
          const double lift = lifts_[block * n_blocks_ + other].dot(edge);
          sum += lift / count;
          squares += lift * lift / count;
        }
        variance += (squares - sum * sum) * static_cast<double>(step);
      }
    }
    return static_cast<float>(2 * std::sqrt(std::max(0.0, variance / (probes * count))));
  }

  void add_node(const BlockCounts& counts, Node node, const Neighbourhood& neighbours,
                Ranked* first, Ranked* last) const override {
    vectorised([&]() SBMKIT_LAMBDA {
      for (const auto& entry : sums_around<F>(edges_, counts, node, neighbours)) {
        add(entry.block, entry.sums, first, last);
      }
    });
  }

  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    cells_.for_row(block, [&](BlockId other, const Sums& sums) { add(other, sums, first, last); });
  }

 private:
  SBMKIT_INLINE void add(BlockId other, const Sums& sums, Ranked* first, Ranked* last) const {
    const Values edges = Values().add(sums);
    for (; first < last; ++first)
      first->score += lifts_[first->block * n_blocks_ + other].dot(edges);
  }

  const EdgeValues<F::width>& edges_;
  const CellSums<F>& cells_;
  std::size_t n_blocks_;
  std::vector<Values> lifts_;
};

template <class F>
class ColumnTerm final : public CountingTerm {
 public:
  using Sums = typename F::Sums;

  ColumnTerm(const EdgeValues<F::width>& edges, F family)
      : edges_(edges), family_(std::move(family)) {}

  void recount(const BlockCounts& counts, Control& control) override {
    cells_ = CellSums<F>(edges_, counts, control);
  }
  void move(const BlockCounts& counts, Node node, BlockId to,
            const Neighbourhood& neighbours) override {
    vectorised([&]() SBMKIT_LAMBDA {
      const SumsByBlock<F>& around = sums_around<F>(edges_, counts, node, neighbours);
      cells_.add_node(counts.partition()[node], around, -1);
      cells_.add_node(to, around, 1);
    });
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    cells_ = cells_.merged(names, n_blocks);
  }
  void add_block() override { cells_.add_block(); }

  double value(const BlockCounts& counts) const override {
    double total = family_.constant();
    cells_.for_each([&](BlockId r, BlockId s, const Sums& cell, std::int32_t) {
      total += family_.of_cell(cell, r == s, false);
    });
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      total += family_.of_block(cells_.ends(block));
    }
    return total;
  }

  double learn(const BlockCounts& counts) override {
    Count n_cells = 0;
    cells_.for_each([&](BlockId, BlockId, const Sums&, std::int32_t) { ++n_cells; });
    const Count stride = 1 + n_cells / most_sampled;
    std::vector<typename F::SampledCell> sampled;
    // Cells are sampled by a hash of their counts, so that renumbering blocks changes no score.
    cells_.for_each([&](BlockId r, BlockId s, const Sums& cell, std::int32_t ends) {
      const auto mixed = static_cast<std::uint64_t>((counts.group(r).degree_sum + 1) *
                                                        (counts.group(s).degree_sum + 1) +
                                                    counts.size(r) + counts.size(s) + ends);
      if ((mixed * 0x9E3779B97F4A7C15U >> 32U) % stride == 0) sampled.push_back({cell, r == s});
    });
    family_.look_over(counts, [&](auto visit) {
      cells_.for_each(
          [&](BlockId r, BlockId s, const Sums& cell, std::int32_t) { visit(r, s, cell); });
    });
    family_.learn(sampled, static_cast<double>(stride));
    return value(counts);
  }

  void weigh(const Placement& placement, double* weights) const override {
    if (family_.idle()) return;
    vectorised([&]() SBMKIT_LAMBDA {
      const SumsByBlock<F>& around =
          sums_around<F>(edges_, placement.counts, placement.node, placement.neighbours);
      for (int index = 0; index < placement.n_candidates; ++index) {
        weights[index] += joining(around, placement.own, placement.candidates[index]);
      }
    });
  }

  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    if (division.is_split() || family_.idle()) return 0;
    const BlockId r = division.first_block;
    const BlockId s = division.second_block;
    return separation_of(family_, {cells_(r, r), cells_(s, s)}, cells_(r, s),
                         {cells_.ends(r), cells_.ends(s)}, false,
                         [&](auto visit) { cells_.for_shared(r, s, visit); });
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& counts) const override {
    if (family_.idle() || counts.n_blocks() > most_ranked || edges_.values.empty()) return nullptr;
    return std::make_unique<ColumnRanking<F>>(edges_, family_, cells_);
  }

  std::unique_ptr<BlockData> block_data(const BlockCounts& counts, const Membership& members,
                                        std::vector<BlockId>& scratch) const override {
    return std::make_unique<ColumnOfBlock<F>>(edges_, family_, counts, members, scratch);
  }

  double arc_chance(const BlockCounts& counts, Node from, Node to) const override {
    const BlockId r = counts.partition()[from];
    const BlockId s = counts.partition()[to];
    return family_.arc_chance({from, to}, cells_(r, s), r == s, {cells_.ends(r), cells_.ends(s)});
  }

 private:
  // Priors are learnt from about this many cells; more would hardly change them.
  static constexpr Count most_sampled = 256;
  // Among more blocks the edges alone make the ranking, and a column counts only in the weights.
  static constexpr BlockId most_ranked = 256;

  // The family's value with the node in `block`, less its value with the node in no block.
  SBMKIT_INLINE double joining(const SumsByBlock<F>& around, BlockId own, BlockId block) const {
    LogSum gain;
    for (const auto& [sums, other, count] : around) {
      const bool inside = other == block;
      Sums before = cells_(block, other);
      if (block == own) before.add(sums, -1);
      if (other == own) before.add(F::reversed(around[block]), -1);
      Sums after = Sums(before).add(sums);
      if (inside) after.add(F::reversed(sums));
      if constexpr (F::has_grow) {
        family_.grow(before, after, inside, gain);
      } else {
        gain.sum += family_.of_cell(after, inside, false) - family_.of_cell(before, inside, false);
      }
    }
    Sums ends = cells_.ends(block);
    if (block == own) ends.add(around.total(), -1);
    gain.sum -= family_.of_block(ends);
    return gain.value() + family_.of_block(ends.add(around.total()));
  }

  const EdgeValues<F::width>& edges_;
  F family_;
  CellSums<F> cells_;
};

}  // namespace sbmkit::blockmodel
