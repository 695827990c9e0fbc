#include "slice_counts.hpp"

#include <numeric>

namespace sbmkit::blockmodel {

SBMKIT_INLINE SiteEdges::Part& SiteEdges::part_for(BlockId block,
                                                   const SliceEdges::Member& member) {
  if (places_[block] == 0) {
    places_[block] = static_cast<std::int32_t>(blocks_.size());
    blocks_.push_back({block, 0, 0, 0});
  }
  ToBlock& list = blocks_[places_[block]];
  if (parts_[list.last].member != &member) {
    const auto fresh = static_cast<std::int32_t>(parts_.size());
    parts_.push_back({{member.slice}, &member, 0});
    (list.last == 0 ? list.first : parts_[list.last].next) = fresh;
    list.last = fresh;
  }
  return parts_[list.last];
}

void SiteEdges::gather(const Stack& stack, const BlockCounts& counts, Node site) {
  for (const ToBlock& list : *this) places_[list.block] = 0;
  places_.resize(std::max<std::size_t>(places_.size(), counts.n_blocks()), 0);
  blocks_.resize(1);
  parts_.resize(1);
  const Partition& partition = counts.partition();
  for (const auto& member : stack.members_of(site)) {
    for (const auto [other, count] : stack.ends_of(member)) {
      part_for(partition[other], member).count += count;
      blocks_[places_[partition[other]]].count += count;
    }
    for (const auto [other, rate] : stack.hidden_of(member)) {
      part_for(partition[other], member).hidden += rate;
    }
  }
}

SliceCounts::SliceCounts(const Stack& stack, BlockId n_blocks)
    : stack_(&stack), rows_(n_blocks, SparseRow(n_blocks)) {
  require_memory(40.0 * static_cast<double>(place(n_blocks)), "the totals of so many blocks");
  totals_.resize(place(n_blocks));
  held_.resize(totals_.size(), 0);
}

SliceCounts::SliceCounts(const Stack& stack, const BlockCounts& counts, Control& control)
    : SliceCounts(stack, counts.n_blocks()) {
  const Partition& partition = counts.partition();
  SiteEdges edges;
  for (Node site = 0; site < stack.n_sites(); ++site) {
    if (site % 4096 == 0) control.check();
    const BlockId block = partition[site];
    for (const auto& member : stack.members_of(site))
      totals_[place(block) + member.slice].add(member, 1);
    edges.gather(stack, counts, site);
    for (const SiteEdges::ToBlock& list : edges) {
      if (list.block < block) continue;
      for (auto at = list.first; at != 0; at = edges.part(at).next) {
        add(block, list.block, edges.part(at), list.block == block ? 0.5 : 1);
      }
    }
  }
}

void SliceCounts::add(BlockId r, BlockId s, const SliceCell& more, double sign) {
  std::int32_t index = rows_[r][s];
  if (index == 0) {
    index = static_cast<std::int32_t>(pairs_.size());
    pairs_.push_back({r, s});
    rows_[r].add(s, index);
    if (r != s) rows_[s].add(r, index);
  }
  Pair& pair = pairs_[index];
  auto cell = pair.slices.begin() + (pair.lower_bound(more.slice) - pair.slices.data());
  if (cell == pair.slices.end() || cell->slice != more.slice)
    cell = pair.slices.insert(cell, {more.slice});
  cell->count += sign * more.count;
  cell->hidden += sign * more.hidden;
  pair.count += sign * more.count;
}

void SliceCounts::add_site(Node site, BlockId block, const SiteEdges& edges, double sign) {
  for (const auto& member : stack_->members_of(site))
    totals_[place(block) + member.slice].add(member, sign);
  for (const SiteEdges::ToBlock& list : edges) {
    for (auto at = list.first; at != 0; at = edges.part(at).next)
      add(block, list.block, edges.part(at), sign);
  }
}

void SliceCounts::add_block() {
  rows_.emplace_back(n_blocks() + 1);
  totals_.resize(place(n_blocks()));
  held_.resize(totals_.size(), 0);
}

SliceCounts SliceCounts::merged(const std::vector<BlockId>& names, BlockId count) const {
  SliceCounts result(*stack_, count);
  for (BlockId block = 0; block < n_blocks(); ++block) {
    for (int slice = 0; slice < stack_->n_slices; ++slice) {
      result.totals_[place(names[block]) + slice].add(totals(block)[slice]);
    }
  }
  for (const Pair& pair : pairs_) {
    for (const SliceCell& cell : pair.slices) {
      if (cell.count > 0 || cell.hidden > 0) result.add(names[pair.r], names[pair.s], cell, 1);
    }
  }
  return result;
}

std::vector<CellView> SliceCounts::views() const {
  std::vector<CellView> found;
  for (BlockId block = 0; block < n_blocks() && stack_->sides.empty(); ++block) {
    found.push_back(view(block, block));
  }
  for (const Pair& pair : pairs_) {
    if (pair.r != pair.s && pair.count > 0)
      found.push_back({pair.range(), totals(pair.r), totals(pair.s)});
  }
  return found;
}

StackDivision SliceCounts::division(BlockId r, BlockId s) const {
  const SliceCounts& self = *this;
  StackDivision found{
      {totals(r), totals(s)}, {self(r, r).range(), self(s, s).range()}, self(r, s).range()};
  for (const BlockId block : {r, s}) {
    for_row(block, [&](BlockId other, const Pair& pair) {
      if (other == r || other == s || pair.count == 0 || (block == s && self(r, other).count > 0))
        return;
      found.outer.push_back({{self(r, other).range(), self(s, other).range()}, totals(other)});
    });
  }
  return found;
}

void SliceCounts::hold(const RatePrior& prior) {
  for (std::size_t at = 0; at < totals_.size(); ++at) held_[at] = totals_[at].propensity;
  for (Pair& pair : pairs_)
    pair.held = pair.count > 0 ? prior.pooled(view(pair.r, pair.s)) : PooledCell();
}

}  // namespace sbmkit::blockmodel
