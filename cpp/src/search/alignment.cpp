#include "alignment.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/metrics.hpp"

namespace sbmkit::blockmodel {
namespace {

// Of a step's nodes, the share whose changes an exchange must spare.
constexpr double least_spared = 0.1;

}  // namespace

std::optional<Partition> aligned_in_time(const BlockCounts& counts, Control& control) {
  const Stack& stack = *counts.network().stack();
  std::vector<std::vector<Node>> sites(stack.n_slices);
  for (Node site = 0; site < stack.n_sites(); ++site) sites[stack.snapshot(site)].push_back(site);
  Partition aligned = counts.partition();
  std::vector<BlockId> names(counts.n_blocks());
  std::iota(names.begin(), names.end(), 0);
  for (const std::vector<Node>& own : sites) {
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
