#include "grouping.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// Rounding must not make two groups trade a member for ever.
constexpr int most_sweeps = 20;

// Moves each member to the group that it gains most from, which may be an empty one.
void settle(const std::vector<float>& gains, Partition& groups, Random& random, Control& control) {
  const std::size_t size = groups.size();
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::vector<float> pulls(size);
  bool moved = true;
  for (int sweep = 0; moved && sweep < most_sweeps; ++sweep) {
    control.check();
    random.shuffle(order);
    moved = false;
    for (const std::size_t member : order) {
      std::fill(pulls.begin(), pulls.end(), 0);
      const float* row = &gains[member * size];
      for (std::size_t other = 0; other < size; ++other) {
        if (other != member) pulls[groups[other]] += row[other];
      }
      const auto best = std::max_element(pulls.begin(), pulls.end());
      if (*best <= pulls[groups[member]]) continue;
      groups[member] = static_cast<BlockId>(best - pulls.begin());
      moved = true;
    }
  }
}

// Settles the members, groups their groups in turn, and settles the members again.
Partition climb(const std::vector<float>& gains, std::size_t size, Random& random,
                Control& control) {
  Partition groups(size);
  std::iota(groups.begin(), groups.end(), 0);
  settle(gains, groups, random, control);
  const std::size_t count = renumber(groups);
  if (count == size) return groups;
  std::vector<float> sums(count * count, 0);
  for (std::size_t member = 0; member < size; ++member) {
    float* row = &sums[groups[member] * count];
    for (std::size_t other = 0; other < size; ++other)
      row[groups[other]] += gains[member * size + other];
  }
  const Partition above = climb(sums, count, random, control);
  for (BlockId& group : groups) group = above[group];
  settle(gains, groups, random, control);
  return groups;
}

double total_gain(const std::vector<float>& gains, const Partition& groups) {
  double total = 0;
  for (std::size_t member = 0; member < groups.size(); ++member) {
    for (std::size_t other = 0; other < member; ++other) {
      total += groups[other] == groups[member] ? gains[member * groups.size() + other] : 0;
    }
  }
  return total;
}

}  // namespace

Partition group_by_gains(const std::vector<float>& gains, BlockId size, int restarts,
                         Random& random, Control& control) {
  Partition best;
  double top = -std::numeric_limits<double>::infinity();
  for (int start = 0; start < restarts; ++start) {
    Partition groups = climb(gains, size, random, control);
    const double total = total_gain(gains, groups);
    if (total <= top) continue;
    top = total;
    best = std::move(groups);
  }
  renumber(best);
  return best;
}

}  // namespace sbmkit::blockmodel
