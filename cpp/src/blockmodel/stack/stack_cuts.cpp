#include "stack_cuts.hpp"

#include <array>
#include <cmath>

#include "spectral/stack_walks.hpp"

namespace sbmkit::blockmodel {
namespace {

// Under vague priors, the weight for each slice of the urn that deals a cell's edges to slices.
constexpr double vague_slices = 4;

class StackOfBlock final : public BlockData {
 public:
  // In the copy, an end's `site` is its index among the members, or for another block -1 less that
  // block's index in `others_`.
  StackOfBlock(const SliceCounts& cells, const RatePrior& prior, const BlockCounts& counts,
               const Membership& members, std::vector<BlockId>& cell_of)
      : cells_(cells), prior_(prior), stack_(cells.stack()) {
    const auto copy = [&](Range<const SliceEdges::End> ends, std::vector<SliceEdges::End>& into) {
      for (const auto [site, count] : ends) {
        const BlockId block = counts.partition()[site];
        if (members.has(block)) {
          into.push_back({members.places[site], count});
          continue;
        }
        // `cell_of` is not cleared between calls, so an entry is valid only if `others_` confirms
        // it.
        const std::size_t cell = cell_of[block];
        if (cell >= others_.size() || others_[cell] != block) {
          cell_of[block] = static_cast<BlockId>(others_.size());
          others_.push_back(block);
        }
        into.push_back({-1 - cell_of[block], count});
      }
    };
    const auto open = [&](SliceEdges::Member member) {
      member.first_end = static_cast<std::uint32_t>(own_.ends.size());
      member.first_hidden = static_cast<std::uint32_t>(own_.hidden.size());
      own_.members.push_back(member);
    };
    own_.n_slices = stack_.n_slices;
    for (std::size_t place = 0; place < members.nodes.size(); ++place) {
      const Node site = members.nodes[place];
      for (const auto& member : stack_.members_of(site)) {
        open(member);
        copy(stack_.ends_of(member), own_.ends);
        copy(stack_.hidden_of(member), own_.hidden);
      }
      own_.first_member.push_back(static_cast<std::uint32_t>(own_.members.size()));
      if (stack_.in_time()) own_.follows.push_back(members.continues(stack_, place) ? 1 : 0);
    }
    open({});
    n_blocks_ = static_cast<int>(others_.size()) + 2;
  }

  std::unique_ptr<CutGuide> guide(const Halves& parts, bool vague_priors) const override {
    return std::make_unique<Guide>(*this, parts, vague_priors);
  }

  std::vector<std::vector<float>> axes(Random& random) const override {
    if (!stack_.sides.empty()) return {};
    return {leading_pattern(own_, random)};
  }

 private:
  // Its tables have a row for each part, then for each of the two parts and the other blocks, and
  // in that an entry for each slice. The cell between the parts is in the first part's row.
  class Guide final : public CutGuide {
   public:
    Guide(const StackOfBlock& data, const Halves& parts, bool vague)
        : data_(data),
          edges_(data.own_),
          parts_(parts),
          vague_(RatePrior(data.stack_, data.n_blocks_).with_slices(vague_slices)),
          is_vague_(vague),
          n_slices_(edges_.n_slices),
          table_(2 * n_slices_ * data.n_blocks_),
          lifts_(table_.size()),
          totals_(2 * n_slices_),
          fields_(2 * n_slices_) {
      for (std::size_t at = 0; at < table_.size(); ++at)
        table_[at].slice = static_cast<int>(at % n_slices_);
      for (Node site = 0; site < edges_.n_sites(); ++site) count(site, parts[site], 1, 0.5);
    }

    // Each log rate is also kept with one edge taken out of its cell. A member's own part gets that
    // one, or its own edges would keep it there.
    void refresh() override {
      const RatePrior& prior = is_vague_ ? vague_ : data_.prior_;
      const double unit = 1 / data_.stack_.dispersion();
      std::fill(fields_.begin(), fields_.end(), 0);
      for (const int part : {0, 1}) {
        for (int other = data_.stack_.sides.empty() ? 0 : 2; other < data_.n_blocks_; ++other) {
          const CellView cell = view(part, other);
          const PooledCell pooled = prior.pooled(cell);
          for (const SliceCell& own : cell.slices) {
            const double rate = std::min(prior.rate(cell, pooled, own), 1e6);
            fields_[part * n_slices_ + own.slice] += rate * cell.second[own.slice].propensity;
            if (own.count == 0 && table_[place(1 - part, other) + own.slice].count == 0) continue;
            lifts_[lift_place(part, other) + own.slice] = {
                bounded_log(rate),
                bounded_log(prior.rate(cell, fewer(pooled, unit), fewer(own, unit)))};
          }
        }
      }
    }

    double log_odds_of_second(std::size_t site) const override {
      const std::size_t second = lift_place(1, 0);
      const int part = parts_[site];
      double odds = 0;
      for (const auto& member : edges_.members_of(static_cast<Node>(site))) {
        odds += member.propensity * (fields_[member.slice] - fields_[n_slices_ + member.slice]);
        for (const auto [target, count] : edges_.ends_of(member)) {
          const std::size_t at = lift_place(0, column(target)) + member.slice;
          odds += count * (lifts_[second + at][part] - lifts_[at][1 - part]);
        }
      }
      return odds;
    }

    void flipped(std::size_t site) override {
      count(static_cast<Node>(site), 1 - parts_[site], -1, 1);
      count(static_cast<Node>(site), parts_[site], 1, 1);
    }

    // A prior that was learnt from similar blocks is narrow, and would reject a split into parts
    // that differ. So the vague one is tried too.
    double separation() const override {
      StackDivision division{
          {totals(0), totals(1)}, {view(0, 0).slices, view(1, 1).slices}, view(0, 1).slices};
      for (int other = 2; other < data_.n_blocks_; ++other) {
        division.outer.push_back({{view(0, other).slices, view(1, other).slices}, totals(other)});
      }
      const double learnt = data_.prior_.separation(division);
      return is_vague_ ? std::max(learnt, vague_.separation(division)) : learnt;
    }

   private:
    static float bounded_log(double rate) {
      return std::log(static_cast<float>(std::clamp(rate, 1e-6, 1e6)));
    }
    template <class Cell>
    static Cell fewer(Cell cell, double count) {
      cell.count = std::max(cell.count - count, 0.0);
      return cell;
    }

    int column(Node target) const { return target < 0 ? 1 - target : parts_[target]; }
    std::size_t lift_place(int part, int other) const {
      return (part * data_.n_blocks_ + other) * n_slices_;
    }
    std::size_t place(int part, int other) const {
      return part == 1 && other == 0 ? lift_place(0, 1) : lift_place(part, other);
    }
    const SliceTotals* totals(int block) const {
      return block < 2 ? &totals_[block * n_slices_]
                       : data_.cells_.totals(data_.others_[block - 2]);
    }
    CellView view(int part, int other) const {
      const SliceCell* first = &table_[place(part, other)];
      return {{first, first + n_slices_}, totals(part), totals(other)};
    }

    // `inner` is the share of an edge between two members that this end brings.
    void count(Node site, int part, double sign, double inner) {
      for (const auto& member : edges_.members_of(site)) {
        totals_[part * n_slices_ + member.slice].add(member, sign);
        const auto cell = [&](Node target) -> SliceCell& {
          return table_[place(part, column(target)) + member.slice];
        };
        for (const auto [target, count] : edges_.ends_of(member)) {
          cell(target).count += sign * count * (target < 0 ? 1 : inner);
        }
        for (const auto [target, rate] : edges_.hidden_of(member)) {
          cell(target).hidden += sign * rate * (target < 0 ? 1 : inner);
        }
      }
    }

    const StackOfBlock& data_;
    const SliceEdges& edges_;
    const Halves& parts_;
    RatePrior vague_;
    bool is_vague_;
    std::size_t n_slices_;
    std::vector<SliceCell> table_;
    std::vector<std::array<float, 2>> lifts_;
    std::vector<SliceTotals> totals_;
    std::vector<double> fields_;  // the count that a member of propensity 1 expects
  };

  const SliceCounts& cells_;
  const RatePrior& prior_;
  const Stack& stack_;
  SliceEdges own_;
  std::vector<BlockId> others_;
  int n_blocks_ = 2;
};

}  // namespace

std::unique_ptr<BlockData> stack_block_data(const SliceCounts& cells, const RatePrior& prior,
                                            const BlockCounts& counts, const Membership& members,
                                            std::vector<BlockId>& cell_of) {
  return std::make_unique<StackOfBlock>(cells, prior, counts, members, cell_of);
}

}  // namespace sbmkit::blockmodel
