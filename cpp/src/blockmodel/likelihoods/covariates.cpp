// The directions and weights of the edges, given which pairs are joined. Each part is a sum over
// the pairs of blocks that have an edge, and over the blocks.
#include <optional>

#include "marks.hpp"
#include "weight_scores.hpp"

namespace sbmkit::blockmodel {
namespace {

// Priors are learnt from about this many cells; more would hardly change them.
constexpr Count most_sampled = 256;

class EdgeCovariates final : public Term {
 public:
  EdgeCovariates(const Network& network, bool propensities) {
    if (network.kinds->directed) {
      marks_.emplace_back(network, Mark::Kind::two_way, propensities);
      marks_.emplace_back(network, Mark::Kind::outward, propensities);
    }
    if (network.kinds->weighted) weights_.emplace(network);
  }

  double value(const BlockCounts& counts) const override {
    double total = marks_.empty() ? 0 : -std::log(3);  // whether all, none or some go both ways
    each_part(*this, [&](const auto& part) { total += part.constant(); });
    counts.cell_sums().for_each(
        [&](BlockId r, BlockId s, const Sums& cell) { total += of_cell(cell, r == s, false); });
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      total += of_block(counts.ends(block));
    }
    return total;
  }

  double learn(const BlockCounts& counts) override {
    Count n_cells = 0;
    counts.cell_sums().for_each([&](BlockId, BlockId, const Sums&) { ++n_cells; });
    const Count stride = 1 + n_cells / most_sampled;
    std::vector<SampledCell> cells;
    // Chosen by their contents, so that the names of the blocks do not change the score.
    counts.cell_sums().for_each([&](BlockId r, BlockId s, const Sums& cell) {
      const auto mixed = static_cast<std::uint64_t>(
          (counts.group(r).degree_sum + 1) * (counts.group(s).degree_sum + 1) + counts.size(r) +
          counts.size(s) + static_cast<Count>(cell.of[Sums::edges]));
      if ((mixed * 0x9E3779B97F4A7C15U >> 32U) % stride == 0) cells.push_back({&cell, r == s});
    });
    each_part(*this, [&](auto& part) { part.learn(counts, cells, static_cast<double>(stride)); });
    return value(counts);
  }

  void weigh(const Placement& placement, double* weights) const override {
    vectorised([&]() SBMKIT_LAMBDA {
      const Neighbourhood& neighbours = placement.neighbours;
      const BlockId own = placement.own;
      for (int index = 0; index < placement.n_candidates; ++index) {
        const BlockId block = placement.candidates[index];
        double gain = 0;
        RisingProduct above;
        RisingProduct below;
        for (const BlockId other : neighbours) {
          const bool inside = other == block;
          Sums cell = placement.counts.sums(block, other);
          if (block == own) cell.add(neighbours.sums(other), -1);
          if (other == own && neighbours[block] > 0)
            cell.add(neighbours.sums(block).reversed(), -1);
          Sums grown = cell;
          grown.add(neighbours.sums(other));
          if (inside) grown.add(neighbours.sums(other).reversed());
          each_part(*this, [&](const auto& part) SBMKIT_LAMBDA {
            gain += part.joining(cell, grown, inside, above, below);
          });
        }
        Sums ends = placement.counts.ends(block);
        if (block == own) ends.add(neighbours.ends(), -1);
        gain -= of_block(ends);
        weights[index] += gain + above.log_over(below) + of_block(ends.add(neighbours.ends()));
      }
    });
  }

  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    const double gain = separation_with(division, false);
    // Priors that were learnt from blocks that are all alike would bar the first that is not.
    bool tight = false;
    each_part(*this, [&](const auto& part) { tight |= part.tight(); });
    return division.is_split() && tight ? std::max(gain, separation_with(division, true)) : gain;
  }

  void linearise(const BlockCounts&, BlockId, LinearTerms&) const override {}

  void lift(const Sums& cell, const Sums& ends, bool inside, bool loose,
            Values& lifts) const override {
    each_part(*this, [&](const auto& part) { part.lift(cell, ends, inside, loose, lifts); });
  }

  double arc_chance(const BlockCounts& counts, Node from, Node to) const override {
    if (marks_.empty()) return 1;
    const double two_way = marks_[0].chance(counts, from, to);
    return two_way + (1 - two_way) * marks_[1].chance(counts, from, to);
  }

 private:
  template <class Self, class Visit>
  SBMKIT_INLINE static void each_part(Self& self, Visit visit) {
    for (auto& mark : self.marks_) {
      if (mark.varies()) visit(mark);
    }
    if (self.weights_) visit(*self.weights_);
  }

  SBMKIT_INLINE double of_cell(const Sums& cell, bool inside, bool loose) const {
    double total = 0;
    if (cell.of[Sums::edges] == 0) return total;
    each_part(*this,
              [&](const auto& part) SBMKIT_LAMBDA { total += part.of_cell(cell, inside, loose); });
    return total;
  }
  double of_block(const Sums& ends) const {
    double total = 0;
    each_part(*this, [&](const auto& part) { total += part.of_block(ends); });
    return total;
  }

  double separation_with(const Division& division, bool loose) const {
    const Division::Parts& parts = division.sums;
    std::array<Sums, 2> ends = parts.inner;
    ends[0].add(parts.between);
    ends[1].add(parts.between.reversed());
    double gain = of_cell(parts.inner[0], true, loose) + of_cell(parts.inner[1], true, loose) +
                  of_cell(parts.between, false, loose) -
                  of_cell(Sums(ends[0]).add(ends[1]), true, loose);
    for (const auto& [first, second] : parts.outer) {
      ends[0].add(first);
      ends[1].add(second);
      if (first.of[Sums::edges] == 0 || second.of[Sums::edges] == 0) continue;
      gain += of_cell(first, false, loose) + of_cell(second, false, loose) -
              of_cell(Sums(first).add(second), false, loose);
    }
    return gain + of_block(ends[0]) + of_block(ends[1]) - of_block(Sums(ends[0]).add(ends[1]));
  }

  std::vector<Mark> marks_;
  std::optional<WeightScores> weights_;
};

}  // namespace

std::unique_ptr<Term> covariate_likelihood(const Network& network, bool propensities) {
  return std::make_unique<EdgeCovariates>(network, propensities);
}

}  // namespace sbmkit::blockmodel
