// A family's factors in belief propagation. The family learns from the expected sums under the
// beliefs, as it would from a partition's sums. Its log marginal for those sums, less their
// expected log likelihood under the factors, is minus the cost of its parameters, as in variational
// Bayes. That is `offset`.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "cell_sums.hpp"
#include "sbmkit/blockmodel/column.hpp"

namespace sbmkit::blockmodel {

template <class F>
class ColumnFactors final : public EdgeFactors {
 public:
  using Values = typename F::Values;
  using Sums = typename F::Sums;

  ColumnFactors(const EdgeValues<F::width>& edges, F family, const BlockCounts& start,
                std::size_t stride, Control& control)
      : edges_(edges),
        family_(std::move(family)),
        start_(start),
        n_blocks_(start.n_blocks()),
        table_size_(n_blocks_ * stride),
        stride_(stride),
        lifts_(F::width * table_size_, 0),
        recent_(lifts_.size(), 0),
        counted_(lifts_.size(), 0),
        cells_(n_blocks_ * n_blocks_) {
    const CellSums<F> sums(edges, start, control);
    const Network& network = start.network();
    const std::size_t n_sides = network.n_sides();
    std::vector<Sums> by_side(n_sides * n_sides);
    for_cells([&](BlockId r, BlockId s) {
      by_side[start.side(r) * n_sides + start.side(s)].add(cell(r, s) = sums(r, s));
    });
    without_blocks_ = learn_from(by_side, {network, sides_of(network), network.n_sides(), control});
    for (const Sums& all : by_side) plain_lifts_.push_back(family_.lift(all, n_sides == 1, false));
    renew();
  }

  bool idle() const override { return idle_; }

  void add_log_factors(Count end, float* table) const override {
    vectorised([&]() SBMKIT_LAMBDA {
      for (int statistic = 0; statistic < F::width; ++statistic) {
        const float value = edges_.values[end].of[statistic];
        const float* lifts = &lifts_[statistic * table_size_];
        for (std::size_t at = 0; at < table_size_; ++at) table[at] += value * lifts[at];
      }
    });
  }

  void count(Count end, const float* joint) override {
    vectorised([&]() SBMKIT_LAMBDA {
      for (int statistic = 0; statistic < F::width; ++statistic) {
        const float value = edges_.values[end].of[statistic];
        float* sums = &recent_[statistic * table_size_];
        for (std::size_t at = 0; at < table_size_; ++at) sums[at] += value * joint[at];
      }
    });
    if (++n_recent_ == most_recent) carry();
  }

  void learn() override {
    carry();
    for_cells([&](BlockId r, BlockId s) {
      Sums forth;
      Sums back;
      for (int statistic = 0; statistic < F::width; ++statistic) {
        forth.of[statistic] = counted_[place(statistic, r, s)];
        back.of[statistic] = counted_[place(statistic, s, r)];
      }
      cell(r, s) = forth.add(F::reversed(back));
    });
    std::fill(counted_.begin(), counted_.end(), 0);
    renew();
  }

  double offset() const override { return offset_; }
  double arcs_an_edge(BlockId r, BlockId s) const override {
    return family_.arcs_an_edge(cells_[r * n_blocks_ + s]);
  }

 private:
  // Floats would lose small terms in a longer sum.
  static constexpr int most_recent = 512;

  template <class Visit>
  void for_cells(Visit visit) const {
    for (BlockId r = 0; r < start_.n_blocks(); ++r) {
      for (BlockId s = 0; s < start_.n_blocks(); ++s) {
        if (start_.may_join(r, s)) visit(r, s);
      }
    }
  }
  Sums& cell(BlockId r, BlockId s) { return cells_[r * n_blocks_ + s]; }
  std::size_t place(int statistic, BlockId near, BlockId far) const {
    return statistic * table_size_ + far * stride_ + near;
  }
  void carry() {
    for (std::size_t at = 0; at < recent_.size(); ++at)
      counted_[at] += std::exchange(recent_[at], 0);
    n_recent_ = 0;
  }

  // Returns the family's value for a full table of cells.
  double learn_from(const std::vector<Sums>& cells, const BlockCounts& counts) {
    const std::size_t count = counts.n_blocks();
    std::vector<typename F::SampledCell> sampled;
    std::vector<Sums> ends(count);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      ends[at / count].add(cells[at]);
      if (at / count <= at % count && cells[at].dot(cells[at]) > 0)
        sampled.push_back({cells[at], at / count == at % count});
    }
    family_.look_over(counts, [&](auto visit) {
      for (std::size_t at = 0; at < cells.size(); ++at) {
        if (at / count <= at % count) visit(at / count, at % count, cells[at]);
      }
    });
    family_.learn(sampled, 1);
    double total = family_.constant();
    for (const auto& [sums, inside] : sampled) total += family_.of_cell(sums, inside, false);
    for (const Sums& sums : ends) total += family_.of_block(sums);
    return total;
  }

  void renew() {
    offset_ = learn_from(cells_, start_) - without_blocks_;
    idle_ = true;
    const int n_sides = start_.network().n_sides();
    for_cells([&](BlockId r, BlockId s) {
      Values lift = family_.lift(cell(r, s), r == s, false);
      lift.add(plain_lifts_[start_.side(r) * n_sides + start_.side(s)], -1);
      if (lift.dot(lift) < 1e-10F) lift = {};
      idle_ &= lift.dot(lift) == 0;
      for (int statistic = 0; statistic < F::width; ++statistic) {
        lifts_[place(statistic, r, s)] = lift.of[statistic];
      }
      offset_ -= cell(r, s).dot(lift) / 2;
    });
  }

  const EdgeValues<F::width>& edges_;
  F family_;
  const BlockCounts& start_;
  std::size_t n_blocks_;
  std::size_t table_size_;
  std::size_t stride_;
  // Each of these has a table for each statistic.
  std::vector<float> lifts_;
  std::vector<float> recent_;
  std::vector<double> counted_;
  std::vector<Sums> cells_;
  std::vector<Values> plain_lifts_;  // for each pair of sides
  double without_blocks_ = 0;
  double offset_ = 0;
  int n_recent_ = 0;
  bool idle_ = true;
};

}  // namespace sbmkit::blockmodel
