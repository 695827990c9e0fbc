// A column's statistics on the edges of one block, as the cuts of that block see them.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "axes.hpp"
#include "cell_sums.hpp"

namespace sbmkit::blockmodel {

template <class F>
Signal signal_of(const std::vector<typename F::Values>& edges,
                 const typename F::Contrast& contrast) {
  Signal signal{std::vector<float>(edges.size()), contrast.parity};
  std::transform(edges.begin(), edges.end(), signal.values.begin(),
                 [&](const auto& edge) { return edge.dot(contrast.coefficients); });
  return signal;
}

template <class F>
class ColumnOfBlock final : public BlockData {
 public:
  using Values = typename F::Values;
  using Sums = typename F::Sums;

  ColumnOfBlock(const EdgeValues<F::width>& edges, const F& family, const BlockCounts& counts,
                const Membership& members, std::vector<BlockId>& cell_of)
      : family_(family) {
    const Adjacency& pairs = edges.pairs;
    std::vector<BlockId> blocks;
    for (const Node node : members.nodes) {
      for (Count at = pairs.offsets[node]; at < pairs.offsets[node + 1]; ++at) {
        const Node neighbour = pairs.neighbours[at];
        const BlockId block = counts.partition()[neighbour];
        if (members.has(block)) {
          inner_.targets.push_back(members.places[neighbour]);
          inner_values_.push_back(edges.values[at]);
          continue;
        }
        // `cell_of` is not cleared between calls, so an entry is valid only if `blocks` confirms
        // it.
        const std::size_t cell = cell_of[block];
        if (cell >= blocks.size() || blocks[cell] != block) {
          cell_of[block] = static_cast<BlockId>(blocks.size());
          blocks.push_back(block);
        }
        outer_.targets.push_back(cell_of[block]);
        outer_values_.push_back(edges.values[at]);
      }
      inner_.offsets.push_back(inner_.targets.size());
      outer_.offsets.push_back(outer_.targets.size());
    }
    n_cells_ = blocks.size();
  }

  std::unique_ptr<CutGuide> guide(const Halves& parts, bool vague_priors) const override {
    if (family_.idle() && !vague_priors) return nullptr;
    return std::make_unique<Guide>(*this, parts, vague_priors);
  }

  std::vector<std::vector<float>> axes(Random& random) const override {
    const auto contrasts = F::contrasts();
    const auto any_signal = [&](const std::vector<Values>& edges) {
      return signal_of<F>(edges, contrasts[random.below(contrasts.size())]);
    };
    std::vector<std::vector<float>> found;
    if (!inner_values_.empty()) {
      found.push_back(inner_signal_axis(inner_, any_signal(inner_values_), random));
    }
    if (!outer_values_.empty()) {
      found.push_back(outer_signal_axis(outer_, any_signal(outer_values_), n_cells_, random));
    }
    return found;
  }

 private:
  class Guide final : public CutGuide {
   public:
    Guide(const ColumnOfBlock& data, const Halves& parts, bool vague)
        : data_(data),
          parts_(parts),
          vague_(vague),
          outer_(data.n_cells_),
          outer_odds_(data.n_cells_) {
      vectorised([&]() SBMKIT_LAMBDA {
        for (std::size_t member = 0; member < parts.size(); ++member) {
          count_inner(parts[member], inner_sums(member), 0.5);  // Each edge is met from both ends.
          count_outer(member, parts[member], 1);
        }
      });
    }

    void refresh() override {
      const F& family = data_.family_;
      const auto lift = [&](const Sums& cell, bool inside) {
        return family.lift(cell, inside, vague_);
      };
      Values of_blocks;
      if (!vague_) {
        const std::array<Sums, 2> both = ends();
        of_blocks = family.lift_of_block(both[1]).add(family.lift_of_block(both[0]), -1);
      }
      const Values outwards = lift(between_, false);
      inner_odds_[0] = F::reversed(outwards).add(lift(inner_[0], true), -1).add(of_blocks);
      inner_odds_[1] = lift(inner_[1], true).add(outwards, -1).add(of_blocks);
      for (std::size_t cell = 0; cell < outer_.size(); ++cell) {
        const auto& [sums, edges] = outer_[cell];
        if (edges[0] + edges[1] < fewest_edges) continue;
        outer_odds_[cell] = lift(sums[1], false).add(lift(sums[0], false), -1).add(of_blocks);
      }
    }

    double log_odds_of_second(std::size_t member) const override {
      Values sums;
      const auto add = [&](const Values& edge, const Values& odds) SBMKIT_LAMBDA {
        for (int at = 0; at < F::width; ++at) sums.of[at] += edge.of[at] * odds.of[at];
      };
      const MemberEdges& inner = data_.inner_;
      for (auto at = inner.offsets[member]; at < inner.offsets[member + 1]; ++at) {
        add(data_.inner_values_[at], inner_odds_[parts_[inner.targets[at]]]);
      }
      const MemberEdges& outer = data_.outer_;
      for (auto at = outer.offsets[member]; at < outer.offsets[member + 1]; ++at) {
        add(data_.outer_values_[at], outer_odds_[outer.targets[at]]);
      }
      return std::accumulate(sums.of.begin(), sums.of.end(), 0.0F);
    }

    void flipped(std::size_t member) override {
      vectorised([&]() SBMKIT_LAMBDA {
        const int to = parts_[member];
        const std::array<Sums, 2> towards = inner_sums(member);
        count_inner(1 - to, towards, -1);
        count_inner(to, towards, 1);
        count_outer(member, 1 - to, -1);
        count_outer(member, to, 1);
      });
    }

    double separation() const override {
      const F& family = data_.family_;
      const std::array<Sums, 2> both = ends();
      const auto gain = [&](bool vague) {
        return separation_of(family, inner_, between_, both, vague, [&](auto visit) {
          for (const auto& [sums, edges] : outer_) {
            if (edges[0] > 0 && edges[1] > 0) visit(sums[0], sums[1]);
          }
        });
      };
      const double learnt = family.idle() ? 0 : gain(false);
      return vague_ && family.tight() ? std::max(learnt, gain(true)) : learnt;
    }

   private:
    // A cell with fewer edges guides no cut: a member's own edges would dominate its estimate, and
    // so keep the member where it is.
    static constexpr int fewest_edges = 8;

    struct OuterCell {
      std::array<Sums, 2> sums{};
      std::array<std::int32_t, 2> edges{};
    };

    SBMKIT_INLINE std::array<Sums, 2> inner_sums(std::size_t member) const {
      std::array<Sums, 2> towards{};
      const MemberEdges& inner = data_.inner_;
      for (auto at = inner.offsets[member]; at < inner.offsets[member + 1]; ++at) {
        towards[parts_[inner.targets[at]]].add(data_.inner_values_[at]);
      }
      return towards;
    }
    SBMKIT_INLINE void count_inner(int part, const std::array<Sums, 2>& towards, double times) {
      inner_[part].add(towards[part], times).add(F::reversed(towards[part]), times);
      between_.add(part == 0 ? towards[1] : F::reversed(towards[0]), times);
    }
    SBMKIT_INLINE void count_outer(std::size_t member, int part, int sign) {
      const MemberEdges& outer = data_.outer_;
      for (auto at = outer.offsets[member]; at < outer.offsets[member + 1]; ++at) {
        OuterCell& cell = outer_[outer.targets[at]];
        cell.sums[part].add(data_.outer_values_[at], sign);
        cell.edges[part] += sign;
      }
    }
    std::array<Sums, 2> ends() const {
      std::array<Sums, 2> both = inner_;
      both[0].add(between_);
      both[1].add(F::reversed(between_));
      for (const OuterCell& cell : outer_) {
        for (int part = 0; part < 2; ++part) both[part].add(cell.sums[part]);
      }
      return both;
    }

    const ColumnOfBlock& data_;
    const Halves& parts_;
    bool vague_;
    std::array<Sums, 2> inner_{};
    Sums between_;  // from the first part
    std::vector<OuterCell> outer_;
    std::array<Values, 2> inner_odds_{};
    std::vector<Values> outer_odds_;
  };

  const F& family_;
  MemberEdges inner_;
  MemberEdges outer_;
  std::vector<Values> inner_values_;
  std::vector<Values> outer_values_;
  std::size_t n_cells_ = 0;
};

}  // namespace sbmkit::blockmodel
