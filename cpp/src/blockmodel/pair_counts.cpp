#include "pair_counts.hpp"

#include <numeric>
#include <utility>

#include "split_pairs.hpp"

namespace sbmkit::blockmodel {

double PairCounts::across(const ByCohort& first, const ByCohort& second) const {
  const ByCohort seen = mask_.seen(second);
  return std::inner_product(first.begin(), first.begin() + mask_.n_cohorts(), seen.begin(), 0.0);
}

double PairCounts::within(const ByCohort& group) const {
  double ordered = across(group, group);
  for (int cohort = 0; cohort < mask_.n_cohorts(); ++cohort) {
    if (!mask_.hidden(cohort, cohort)) ordered -= group[cohort] * mask_.visibility(cohort);
  }
  return ordered / 2;
}

void PairCounts::add(BlockId r, BlockId s, double pairs) {
  pairs_[s][r] = pairs_[r][s] += pairs;
}

void PairCounts::recount(const BlockCounts& counts, Control& control) {
  const BlockId n_blocks = counts.n_blocks();
  require_memory(8.0 * n_blocks * n_blocks, "the observed pairs of so many blocks");
  const Partition& blocks = counts.partition();
  nodes_.assign(n_blocks, {});
  for (Node node = 0; node < counts.n_nodes(); ++node)
    nodes_[blocks[node]][mask_.cohort(node)] += weight(node);
  pairs_.assign(n_blocks, std::vector<double>(n_blocks, 0));
  for (BlockId r = 0; r < n_blocks; ++r) {
    control.check();
    add(r, r, within(nodes_[r]));
    for (BlockId s = 0; s < r; ++s) add(r, s, across(nodes_[r], nodes_[s]));
  }
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    for (const auto [other, share] : mask_.listed(node)) {
      if (other > node) break;
      add(blocks[node], blocks[other], -share * weight(node) * weight(other));
    }
  }
}

const std::vector<double>& PairCounts::partners(const BlockCounts& counts, Node node) const {
  const int own = mask_.cohort(node);
  partners_.assign(nodes_.size(), 0);
  for (int cohort = 0; cohort < mask_.n_cohorts(); ++cohort) {
    if (mask_.hidden(own, cohort)) continue;
    for (std::size_t block = 0; block < nodes_.size(); ++block)
      partners_[block] += nodes_[block][cohort];
  }
  if (!mask_.hidden(own, own)) partners_[counts.partition()[node]] -= weight(node);
  for (const auto [other, share] : mask_.listed(node))
    partners_[counts.partition()[other]] -= share * weight(other);
  for (double& pairs : partners_) pairs *= weight(node);
  return partners_;
}

void PairCounts::move(const BlockCounts& counts, Node node, BlockId to) {
  const BlockId from = counts.partition()[node];
  const std::vector<double>& own = partners(counts, node);
  for (BlockId block = 0; block < counts.n_blocks(); ++block) {
    add(from, block, -own[block]);
    add(to, block, own[block]);
  }
  nodes_[from][mask_.cohort(node)] -= weight(node);
  nodes_[to][mask_.cohort(node)] += weight(node);
}

void PairCounts::merge(const std::vector<BlockId>& names, BlockId n_blocks) {
  const auto nodes = std::exchange(nodes_, std::vector<ByCohort>(n_blocks));
  const auto pairs = std::exchange(pairs_, {});
  pairs_.assign(n_blocks, std::vector<double>(n_blocks, 0));
  for (std::size_t r = 0; r < names.size(); ++r) {
    for (int cohort = 0; cohort < mask_.n_cohorts(); ++cohort)
      nodes_[names[r]][cohort] += nodes[r][cohort];
    for (std::size_t s = 0; s <= r; ++s) add(names[r], names[s], pairs[r][s]);
  }
}

void PairCounts::add_block() {
  nodes_.emplace_back();
  pairs_.emplace_back();
  for (std::vector<double>& row : pairs_) row.resize(nodes_.size(), 0);
}

std::vector<std::array<double, 2>> PairCounts::of_groups(const BlockCounts& counts,
                                                         const Division& division) const {
  const std::array<BlockId, 2> blocks{division.first_block, division.second_block};
  std::vector<std::array<double, 2>> found(2 + nodes_.size());
  if (!division.is_split()) {
    for (BlockId far = 0; far < 2 + counts.n_blocks(); ++far) {
      const std::vector<double>& row = pairs_[far < 2 ? blocks[far] : far - 2];
      found[far] = {row[blocks[0]], row[blocks[1]]};
    }
    return found;
  }
  std::array<ByCohort, 2> parts{};
  for (std::size_t member = 0; member < division.nodes->size(); ++member) {
    const Node node = (*division.nodes)[member];
    parts[(*division.parts)[member]][mask_.cohort(node)] += weight(node);
  }
  for (BlockId far = 0; far < 2 + counts.n_blocks(); ++far) {
    for (int part = 0; part < 2; ++part) {
      found[far][part] = far == part ? within(parts[part])
                                     : across(parts[part], far < 2 ? parts[far] : nodes_[far - 2]);
    }
  }
  for_listed_pairs(
      counts, mask_, division, [&](int part, BlockId far, Node node, Unobserved::Partner partner) {
        found[far][part] -=
            (far == part ? 0.5 : 1) * partner.share * weight(node) * weight(partner.node);
      });
  return found;
}

}  // namespace sbmkit::blockmodel
