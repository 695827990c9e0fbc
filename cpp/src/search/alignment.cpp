#include "alignment.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/metrics.hpp"

namespace sbmkit::blockmodel {
namespace {

// Of a step's nodes, the share whose changes an exchange must spare.
constexpr double least_spared = 0.1;
// The mean nats by which a block's sites prefer it to a twin, from noise alone; and the most that
// one site adds to that mean.
constexpr double lead_of_a_twin = 2;
constexpr float most_lead = 8;

std::vector<std::vector<Node>> by_snapshot(const Stack& stack) {
  std::vector<std::vector<Node>> sites(stack.n_slices);
  for (Node site = 0; site < stack.n_sites(); ++site) sites[stack.snapshot(site)].push_back(site);
  return sites;
}

}  // namespace

std::optional<Partition> without_twins(const BlockCounts& counts, const LinearScore& linear,
                                       Control& control) {
  struct Rival {
    BlockId block = -1;
    int votes = 0;  // of Boyer and Moore's
    double excess = 0;
  };
  Partition joined = counts.partition();
  Neighbourhood neighbours;
  LinearScore::Scratch scratch;
  for (const std::vector<Node>& own : by_snapshot(*counts.network().stack())) {
    control.check();
    std::vector<Rival> rivals(counts.n_blocks());
    for (const Node site : own) {
      if (counts.graph().degree(site) == 0) continue;
      linear.rank(counts, site, neighbours, 3, most_lead, scratch);
      const auto is_own = [&](const Ranked& entry) { return entry.block == joined[site]; };
      const auto mine = std::find_if(scratch.ranked.begin(), scratch.ranked.end(), is_own);
      const auto next = std::find_if_not(scratch.ranked.begin(), scratch.ranked.end(), is_own);
      Rival& rival = rivals[joined[site]];
      const bool is_alone = next == scratch.ranked.end();
      rival.excess +=
          (is_alone                       ? most_lead
           : mine == scratch.ranked.end() ? 0
                                          : std::min(mine->score - next->score, most_lead)) -
          lead_of_a_twin;
      if (is_alone) continue;
      if (rival.votes == 0) rival.block = next->block;
      rival.votes += rival.block == next->block ? 1 : -1;
    }
    const auto rank = [&](BlockId block) { return std::pair(counts.size(block), block); };
    for (const Node site : own) {
      for (BlockId& block = joined[site];
           rivals[block].excess < 0 && rank(block) < rank(rivals[block].block);)
        block = rivals[block].block;
    }
  }
  return joined == counts.partition() ? std::nullopt : std::optional(joined);
}

std::optional<Partition> aligned_in_time(const BlockCounts& counts, Control& control) {
  const Stack& stack = *counts.network().stack();
  Partition aligned = counts.partition();
  std::vector<BlockId> names(counts.n_blocks());
  std::iota(names.begin(), names.end(), 0);
  for (const std::vector<Node>& own : by_snapshot(stack)) {
    Partition now;
    Partition before;
    for (const Node site : own) {
      if (!stack.continues(site)) continue;
      now.push_back(aligned[site]);
      before.push_back(aligned[site - 1]);
    }
    const auto share_kept = [&](const std::vector<BlockId>& under) {
      double kept = 0;
      for (std::size_t at = 0; at < now.size(); ++at) kept += under[now[at]] == before[at] ? 1 : 0;
      return kept / static_cast<double>(now.size());
    };
    if (!now.empty() && share_kept(names) < 1 - least_spared) {
      std::vector<BlockId> exchanged = names;
      const std::vector<BlockId> matches = best_matching(now, before, control);
      for (std::size_t block = 0; block < matches.size(); ++block) {
        if (matches[block] < 0 ||
            counts.side(matches[block]) != counts.side(static_cast<BlockId>(block)))
          continue;
        std::swap(exchanged[block], *std::find(exchanged.begin(), exchanged.end(), matches[block]));
      }
      if (share_kept(exchanged) > share_kept(names) + least_spared) names = exchanged;
    }
    for (const Node site : own) aligned[site] = names[aligned[site]];
  }
  return aligned == counts.partition() ? std::nullopt : std::optional(aligned);
}

}  // namespace sbmkit::blockmodel
