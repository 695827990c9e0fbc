#include "merges.hpp"

#include <algorithm>
#include <cmath>

#include "../padded.hpp"

namespace sbmkit::collapsed {
namespace {

void sort_best_first(std::vector<Merge>& merges) {
  std::stable_sort(merges.begin(), merges.end(),
                   [](const Merge& a, const Merge& b) { return a.gain > b.gain; });
}

// The best partner of each block. Scoring all pairs would cost K^3, so the blocks are first
// compared by the distance between the square roots of their densities, which is cheap.
std::vector<Merge> likely_merges(const Partition& partition, const Objective& objective,
                                 Control& control) {
  constexpr int shortlist = 6;
  const int n_blocks = partition.n_blocks();
  const int length = padded::length_for(n_blocks);
  const auto volume = [&](int block) {
    const Count extra = objective.degree_corrected() ? partition.degree_sum(block) : 0;
    return static_cast<float>(partition.size(block) + extra);
  };
  // profile[l][r] is the root of the edges from block r to block l, for each unit of r's volume.
  std::vector<float> profile(static_cast<std::size_t>(n_blocks) * length, 0);
  std::vector<float> norms(length, 0);
  for (int l = 0; l < n_blocks; ++l) {
    for (int r = 0; r < n_blocks; ++r) {
      const auto ends = static_cast<float>(partition.edges(l)[r] * (l == r ? 2 : 1));
      if (ends == 0) continue;
      profile[static_cast<std::size_t>(l) * length + r] = std::sqrt(ends / volume(r));
      norms[r] += ends / volume(r);
    }
  }

  std::vector<Merge> merges(n_blocks, Merge{0, 0, 0});
  control.for_ranges(n_blocks, 64, [&](Count begin, Count end) {
    std::vector<float> nearness(length);
    for (Count block = begin; block < end; ++block) {
      const auto r = static_cast<Block>(block);
      if (partition.size(r) == 0) continue;
      std::fill(nearness.begin(), nearness.end(), 0);
      for (int l = 0; l < n_blocks; ++l) {
        const float* row = &profile[static_cast<std::size_t>(l) * length];
        if (row[r] > 0) padded::add(nearness.data(), row, 2 * row[r], length);
      }
      for (int s = 0; s < length; ++s) {
        const bool usable = s < n_blocks && s != r && partition.size(s) > 0;
        nearness[s] =
            usable ? (nearness[s] - norms[r] - norms[s]) * volume(s) / (volume(r) + volume(s))
                   : padded::never;
      }
      for (int tried = 0; tried < std::min(shortlist, partition.occupied() - 1); ++tried) {
        const auto s = static_cast<Block>(padded::index_of_largest(nearness.data(), length));
        nearness[s] = padded::never;
        const double gain = merge_gain(partition, objective, r, s);
        if (tried == 0 || gain > merges[r].gain) merges[r] = {r, s, gain};
      }
    }
  });
  const auto unused = [](const Merge& merge) { return merge.from == merge.into; };
  merges.erase(std::remove_if(merges.begin(), merges.end(), unused), merges.end());
  sort_best_first(merges);
  return merges;
}

}  // namespace

double merge_gain(const Partition& partition, const Objective& objective, Block r, Block s) {
  const int occupied = partition.occupied();
  return objective.constant(occupied - 1) - objective.constant(occupied) -
         objective.separation(partition, r, s, partition.group(r), partition.group(s),
                              partition.edges(r)[s]);
}

std::vector<Merge> merges_of(const Partition& partition, const Objective& objective, Block block) {
  std::vector<Merge> merges;
  for (int other = 0; other < partition.n_blocks(); ++other) {
    if (other == block || partition.size(other) == 0) continue;
    const auto into = static_cast<Block>(other);
    merges.push_back({block, into, merge_gain(partition, objective, block, into)});
  }
  sort_best_first(merges);
  return merges;
}

bool merge_greedily(Partition& partition, const Objective& objective, BlockRange blocks,
                    Control& control) {
  const int at_first = partition.occupied();
  while (partition.occupied() > blocks.least) {
    const int before = partition.occupied();
    // Forced merges go a few at a time, since each changes which is cheapest next.
    const int forced_down_to = std::max(blocks.most, before - 1 - (before - blocks.most) / 4);
    std::vector<char> touched(partition.n_blocks(), 0);
    for (const Merge& merge : likely_merges(partition, objective, control)) {
      if (partition.occupied() <= blocks.least) break;
      if (touched[merge.from] != 0 || touched[merge.into] != 0) continue;
      const bool forced = partition.occupied() > forced_down_to;
      if (!forced && merge.gain <= 0) break;
      if (!forced && merge_gain(partition, objective, merge.from, merge.into) <= 0) continue;
      control.check();
      partition.merge(merge.from, merge.into);
      touched[merge.from] = touched[merge.into] = 1;
    }
    if (partition.occupied() == before) break;
  }
  return partition.occupied() < at_first;
}

}  // namespace sbmkit::collapsed
