#include "merge_split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "merges.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int scans = 3;
// A merge is always tried if its quick gain is within these nats of 0.
constexpr double margin = 3;

}  // namespace

// Two nodes anchor two blocks, and Gibbs scans between those propose the rest.
void MergeSplit::attempt(Random& random) {
  const BlockCounts& counts = state_.counts();
  const std::array<Node, 2> anchors{random.below(counts.n_nodes()), random.below(counts.n_nodes())};
  const std::array<BlockId, 2> sides{counts.partition()[anchors[0]],
                                     counts.partition()[anchors[1]]};
  if (anchors[0] == anchors[1] || counts.side(sides[0]) != counts.side(sides[1])) return;
  if (sides[0] != sides[1]) {
    try_merge(anchors, sides, random);
  } else if (!std::isinf(log_weight_(counts.occupied() + 1))) {
    try_split(anchors, random);
  }
}

void MergeSplit::try_merge(std::array<Node, 2> anchors, std::array<BlockId, 2> sides,
                           Random& random) {
  const double of_count = log_weight_of_split(sides[0]);
  if (std::isinf(of_count)) return;
  const double log_forth = log_chance_of_trying(sides);
  if (-random.exponential() > log_forth) return;
  const double apart = state_.score() + of_count;
  Partition before = state_.counts().partition();
  const double log_back = scan(anchors, sides, true, random);
  const double threshold = log_forth - log_back - random.exponential();
  join(sides);
  if (!(state_.score() - apart > threshold)) state_.assign(std::move(before));
}

void MergeSplit::try_split(std::array<Node, 2> anchors, Random& random) {
  BlockCounts& counts = state_.counts();
  const double together = state_.score();
  const BlockId block = counts.partition()[anchors[0]];
  const std::array<BlockId, 2> sides{block, counts.add_block(counts.side(block))};
  const double log_forth = scan(anchors, sides, false, random);
  state_.learn();
  const double apart = state_.score() + log_weight_of_split(block);
  const double threshold = log_forth - log_chance_of_trying(sides) - random.exponential();
  if (!(apart - together > threshold)) join(sides);
}

// Most merges are hopeless, and a quick gain shows that. So a merge is proposed only with this
// chance, which the acceptance of both directions allows for.
double MergeSplit::log_chance_of_trying(std::array<BlockId, 2> sides) {
  describe_merge(state_.counts(), sides[0], sides[1], division_);
  const double loss = state_.separation(division_) + log_weight_of_split(sides[0]);
  return std::min(0.0, margin - loss);
}

// With the two blocks apart. The weights count the ways to name all blocks, but names are only
// exchanged within a side.
double MergeSplit::log_weight_of_split(BlockId block) const {
  const BlockId apart = state_.counts().occupied();
  const double on_side = state_.counts().occupied(state_.counts().side(block));
  return log_weight_(apart) - log_weight_(apart - 1) + (numbered_ ? std::log(on_side / apart) : 0);
}

// Scans from a random start, and returns the log probability of the last scan's outcome.
// If `undoing`, that outcome is forced to be the present partition.
double MergeSplit::scan(std::array<Node, 2> anchors, std::array<BlockId, 2> sides, bool undoing,
                        Random& random) {
  BlockCounts& counts = state_.counts();
  const Partition before = counts.partition();
  nodes_.clear();
  move(anchors[1], sides[1]);
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    const bool inside = before[node] == sides[0] || before[node] == sides[1];
    if (!inside || node == anchors[0] || node == anchors[1]) continue;
    nodes_.push_back(node);
    move(node, sides[random.below(2)]);
  }
  state_.learn();
  double log_chance = 0;
  for (int pass = 1; pass <= scans; ++pass) {
    state_.control().check();
    for (const Node node : nodes_) {
      std::array<double, 2> weights{};
      counts.gather(node, neighbours_);
      state_.weigh(node, neighbours_, sides.data(), 2, weights.data());
      const double gap = weights[1] - weights[0];
      const double second = 1 / (1 + std::exp(-gap));
      const bool forced = undoing && pass == scans;
      const int side = (forced ? before[node] == sides[1] : random.uniform() < second) ? 1 : 0;
      if (pass == scans) {
        const double against = side == 1 ? -gap : gap;
        log_chance -= std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against)));
      }
      counts.move(node, sides[side], neighbours_);
    }
  }
  return log_chance;
}

void MergeSplit::move(Node node, BlockId block) {
  if (state_.counts().partition()[node] == block) return;
  state_.counts().gather(node, neighbours_);
  state_.counts().move(node, block, neighbours_);
}

void MergeSplit::join(std::array<BlockId, 2> sides) {
  std::vector<BlockId> names(state_.counts().n_blocks());
  std::iota(names.begin(), names.end(), 0);
  names[sides[1]] = sides[0];
  state_.counts().merge(std::move(names));
  state_.learn();
}

}  // namespace sbmkit::blockmodel
