#include "merges.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

namespace sbmkit::blockmodel {
namespace {

// A block whose first partner loses this many nats will not gain with a later one.
constexpr double hopeless_loss = 15;
// One whose best merge loses this many is passed over until its size changes.
constexpr double settled_loss = 3;

struct Merge {
  BlockId from;
  BlockId into;
  double gain;
};

// With few blocks every partner is tried. Otherwise the block is ranked as if it were one node.
// A random partner is added, since a block without edges has no ranking.
std::vector<BlockId> likely_partners(const BlockCounts& counts, const LinearScore& linear,
                                     BlockId block, int most, Neighbourhood& neighbours,
                                     LinearScore::Scratch& scratch, Random& random) {
  std::vector<BlockId> partners;
  if (counts.n_blocks() <= 3 * most) {
    partners.resize(counts.n_blocks());
    std::iota(partners.begin(), partners.end(), 0);
    return partners;
  }
  linear.rank_block(counts, block, neighbours, most + 1, scratch);
  for (const Ranked& entry : scratch.ranked) partners.push_back(entry.block);
  partners.push_back((block + 1 + random.below(counts.n_blocks() - 1)) % counts.n_blocks());
  return partners;
}

double leeway(const State& state, const Merge& merge) {
  return std::min(state.leeway(merge.from), state.leeway(merge.into));
}

bool gains_more(const Merge& a, const Merge& b) {
  return a.gain > b.gain;
}

// Two blocks often choose each other, so what a pair gains is kept.
class Gains {
 public:
  explicit Gains(const State& state) : state_(state) {}

  double quick(BlockId from, BlockId into) { return known(from, into).quick; }
  double refined(BlockId from, BlockId into) {
    Known& pair = known(from, into);
    if (!pair.refined) pair.refined = pair.quick - state_.refinement(describe(from, into));
    return *pair.refined;
  }

 private:
  struct Known {
    double quick;
    std::optional<double> refined;
  };

  Known& known(BlockId from, BlockId into) {
    const auto [entry, is_new] = known_.try_emplace(
        Count{std::min(from, into)} * state_.counts().n_blocks() + std::max(from, into));
    if (is_new) entry->second.quick = -state_.separation(describe(from, into));
    return entry->second;
  }
  const Division& describe(BlockId from, BlockId into) {
    describe_merge(state_.counts(), std::min(from, into), std::max(from, into), division_);
    return division_;
  }

  const State& state_;
  Division division_;
  std::unordered_map<Count, Known> known_;
};

// Of the first `most` by their quick gains. A gain is refined only where its sign is in doubt.
Merge best_refined(const State& state, std::vector<Merge>& tried, int most, Gains& gains) {
  std::stable_sort(tried.begin(), tried.end(), gains_more);
  tried.resize(std::min<std::size_t>(tried.size(), most));
  for (Merge& merge : tried) {
    if (std::abs(merge.gain) > leeway(state, merge)) continue;
    merge.gain += gains.refined(merge.from, merge.into) - gains.quick(merge.from, merge.into);
    if (merge.gain > 0) return merge;
  }
  return *std::min_element(tried.begin(), tried.end(), gains_more);
}

}  // namespace

void describe_merge(const BlockCounts& counts, BlockId first, BlockId second, Division& division) {
  division.first_block = first;
  division.second_block = second;
  division.first = counts.group(first);
  division.second = counts.group(second);
  division.between = counts.edges(first, second);
  const SparseRow& of_first = counts.row(first);
  const SparseRow& of_second = counts.row(second);
  std::vector<Cell>& cells = division.scratch;
  cells.clear();
  of_first.append_to(cells);
  const std::size_t n_first = cells.size();
  of_second.append_to(cells);
  division.outer.resize(cells.size());
  std::size_t filled = 0;
  for (std::size_t at = 0; at < n_first; ++at) {
    division.outer[filled] = {cells[at].block, cells[at].edges, of_second[cells[at].block]};
    filled += static_cast<std::size_t>(cells[at].block != second);
  }
  for (std::size_t at = n_first; at < cells.size(); ++at) {
    division.outer[filled] = {cells[at].block, 0, cells[at].edges};
    filled += static_cast<std::size_t>(cells[at].block != first && of_first[cells[at].block] == 0);
  }
  division.outer.resize(filled);
}

std::optional<std::vector<BlockId>> find_merges(const State& state, const LinearScore& linear,
                                                int partners, MergeQuota quota,
                                                std::vector<Count>& settled_sizes, Random& random) {
  if (quota.most <= 0) return std::nullopt;
  const BlockCounts& counts = state.counts();
  const BlockId n_blocks = counts.n_blocks();
  std::vector<Merge> merges(n_blocks);
  std::vector<bool> held(n_blocks, false);
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    if (state.holds(node)) held[counts.partition()[node]] = true;
  }
  const bool ranked = n_blocks > 3 * partners;
  const bool may_pass_over = quota.forced == 0 && quota.slack <= settled_loss;
  const std::uint64_t seed = random.bits();
  // Gains are kept within a piece, so a small graph has just one.
  const Count piece = std::max<Count>(512, blocks_per_piece(n_blocks));
  state.control().for_ranges(n_blocks, piece, [&](Count begin, Count end) {
    Neighbourhood neighbours(n_blocks);
    LinearScore::Scratch scratch;
    Gains gains(state);
    std::vector<Merge> tried;
    for (auto block = static_cast<BlockId>(begin); block < end; ++block) {
      merges[block] = {block, block, -std::numeric_limits<double>::infinity()};
      if (quota.most_on[counts.side(block)] <= 0) continue;
      const Count change = std::abs(counts.size(block) - settled_sizes[block]);
      if (may_pass_over && 8 * change < settled_sizes[block]) continue;
      Random stream(seed, block);
      tried.clear();
      double top = -std::numeric_limits<double>::infinity();
      for (const BlockId partner :
           likely_partners(counts, linear, block, partners, neighbours, scratch, stream)) {
        if (partner == block || (held[block] && held[partner])) continue;
        if (counts.side(partner) != counts.side(block)) continue;
        // Without the noise, equal gains would go the same way in every run.
        tried.push_back({block, partner, gains.quick(block, partner) - 1e-6 * stream.uniform()});
        top = std::max(top, tried.back().gain + leeway(state, tried.back()));
        if (ranked && quota.forced == 0 && top < -hopeless_loss) break;
      }
      if (tried.empty()) continue;
      merges[block] = best_refined(state, tried, ranked ? 1 : partners, gains);
      if (ranked && merges[block].gain < -settled_loss) settled_sizes[block] = counts.size(block);
    }
  });
  std::stable_sort(merges.begin(), merges.end(), gains_more);

  // Each gain takes the other blocks as they are. So a block that has grown may take in more only
  // while it stays much the same, and may not itself move.
  std::vector<BlockId> names(n_blocks);
  std::iota(names.begin(), names.end(), 0);
  std::vector<Count> taken_in(n_blocks, 0);
  const auto bulk = [&](BlockId block) {
    return counts.size(block) + counts.group(block).degree_sum;
  };
  BlockId made = 0;
  for (auto [from, into, gain] : merges) {
    if (made >= quota.most || (gain <= -quota.slack && made >= quota.forced)) break;
    if (bulk(from) > bulk(into)) std::swap(from, into);
    const bool free = names[from] == from && names[into] == into && taken_in[from] == 0 &&
                      from != into && quota.most_on[counts.side(from)] > 0 &&
                      !(held[from] && held[into]) &&
                      (taken_in[into] == 0 || 2 * (taken_in[into] + bulk(from)) <= bulk(into));
    // A forced merge waits for the next round, sooner than give its turn to a worse one.
    if (!free && gain <= 0) --quota.forced;
    if (!free) continue;
    names[from] = into;
    held[into] = held[into] || held[from];
    taken_in[into] += bulk(from);
    --quota.most_on[counts.side(from)];
    ++made;
  }
  if (made == 0) return std::nullopt;
  return names;
}

}  // namespace sbmkit::blockmodel
