#include "merge_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "moves/merges.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int partners = 8;
// A round makes one merge for so many groups, and so each of the last few on its own.
constexpr BlockId groups_a_merge = 10;

// `second` goes behind `first`, with a border of this rank.
void append(Tree& first, const Tree& second, BlockId rank) {
  first.row.insert(first.row.end(), second.row.begin(), second.row.end());
  first.ranks.push_back(rank);
  first.ranks.insert(first.ranks.end(), second.ranks.begin(), second.ranks.end());
}

}  // namespace

Tree merge_tree(const Network& network, Score score, Partition partition, Random& random,
                Control& control) {
  score.nested = false;
  State state(network, score, control);
  state.assign(std::move(partition));
  std::vector<Tree> groups(state.counts().n_blocks());
  for (BlockId block = 0; block < state.counts().n_blocks(); ++block) groups[block].row = {block};
  LinearScore linear;
  for (BlockId count = state.counts().n_blocks(); count > 1;) {
    const BlockId most = std::max(1, count / groups_a_merge);
    std::vector<Count> unused(count, 0);
    linear.refresh(state);
    // The two sides are joined last.
    std::optional<Partition> names =
        count == network.n_sides()
            ? Partition(count, 0)
            : find_merges(state, linear, partners, {most, most}, unused, random);
    if (!names) continue;
    std::vector<Tree> merged(renumber(*names));
    for (std::size_t group = 0; group < groups.size(); ++group) {
      Tree& home = merged[(*names)[group]];
      if (home.row.empty()) {
        home = std::move(groups[group]);
      } else {
        append(home, groups[group], --count - 1);
      }
    }
    groups = std::move(merged);
    if (count == 1) break;
    state.merge(std::move(*names));
    state.learn();
  }
  return std::move(groups.front());
}

}  // namespace sbmkit::blockmodel
