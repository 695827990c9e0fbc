#include "linear_score.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr float least_lift = 0.25F;  // nats an edge, below which a lift does not change a ranking
constexpr float never = -1e30F;
constexpr int lanes = sizeof(Floats) / sizeof(float);

std::size_t padded(std::size_t length) {
  return (length + lanes - 1) / lanes * lanes;
}

}  // namespace

void LinearScore::refresh(const State& state) {
  const BlockCounts& counts = state.counts();
  const BlockId n_blocks = counts.n_blocks();
  n_blocks_ = n_blocks;
  for (auto* values : {&constants_, &per_end_, &self_influence_})
    values->assign(padded(n_blocks), 0);
  for (auto& bars : barred_) bars.assign(padded(n_blocks), never);
  const std::size_t stride = n_blocks <= most_dense ? padded(n_blocks) : 0;
  dense_.assign(stride * n_blocks, 0);
  std::vector<std::vector<Ranked>> rows(stride == 0 ? n_blocks : 0);
  LinearTerms terms;
  for (BlockId block = 0; block < n_blocks; ++block) {
    if (block % 64 == 63) state.control().check();
    state.linearise(block, terms);
    float pulls = 0;
    if (stride == 0) rows[block].resize(terms.cells.size());
    for (std::size_t at = 0; at < terms.cells.size(); ++at) {
      const Cell cell = terms.cells[at];
      pulls += std::min(terms.lifts[at], 2.0F);
      if (stride == 0) {
        rows[block][at] = {cell.block, terms.lifts[at]};
      } else {
        dense_[stride * block + cell.block] = terms.lifts[at];
      }
    }
    barred_[counts.side(block)][block] = 0;
    constants_[block] = static_cast<float>(terms.constant);
    per_end_[block] = static_cast<float>(terms.per_end);
    self_influence_[block] =
        std::max(pulls, 0.0F) / static_cast<float>(counts.group(block).degree_sum + 1) +
        2 / static_cast<float>(counts.size(block));
  }
  if (stride == 0) thin_out(rows);
  rankings_ = state.rankings();
  swing_ = swing_of_node_ = 0;
  for (const auto& ranking : rankings_) {
    swing_ = std::hypot(swing_, ranking->swing());
    swing_of_node_ += ranking->swing_of_node();
  }
}

// Most lifts are near a background, which is a sum of one number for each of the two blocks. That
// of the neighbour's block cancels in a ranking, and the other joins `per_end`. Of the lifts that
// stand out from it, the highest are kept.
void LinearScore::thin_out(std::vector<std::vector<Ranked>>& rows) {
  const auto n_blocks = static_cast<float>(rows.size());
  std::vector<float> background;
  for (const auto& row : rows) {
    float sum = 0;
    for (std::size_t at = 0; at + 1 < row.size(); ++at) sum += row[at].score;
    background.push_back(sum / n_blocks);
  }
  const float mean = std::accumulate(background.begin(), background.end(), 0.0F) / n_blocks;
  for (std::size_t block = 0; block < rows.size(); ++block) {
    per_end_[block] += background[block] -= mean / 2;
  }
  const auto rate = [&](const Ranked& lift) { return lift.score + per_end_[lift.block]; };
  std::vector<float> rates;
  sparse_.clear();
  offsets_.assign(1, 0);
  for (std::size_t block = 0; block < rows.size(); ++block) {
    std::vector<Ranked>& row = rows[block];
    for (Ranked& lift : row) lift.score -= background[block] + background[lift.block];
    auto last = std::remove_if(row.begin(), row.end(),
                               [](const Ranked& lift) { return lift.score < least_lift; });
    if (last - row.begin() > most_lifts) {
      // The cut is by value, so that no standard library's order shows in the result.
      rates.resize(last - row.begin());
      std::transform(row.begin(), last, rates.begin(), rate);
      std::nth_element(rates.begin(), rates.begin() + most_lifts - 1, rates.end(),
                       std::greater<>());
      const float least = rates[most_lifts - 1];
      last =
          std::remove_if(row.begin(), last, [&](const Ranked& lift) { return rate(lift) < least; });
      last = row.begin() + std::min<Count>(last - row.begin(), Count{2} * most_lifts);
    }
    sparse_.insert(sparse_.end(), row.begin(), last);
    offsets_.push_back(sparse_.size());
  }
  best_without_edges_ = {-1, -1};
  for (BlockId block = 0; block < static_cast<BlockId>(rows.size()); ++block) {
    BlockId& best = best_without_edges_[barred_[0][block] == 0 ? 0 : 1];
    if (best < 0 || constants_[block] > constants_[best]) best = block;
  }
}

int LinearScore::all_blocks(int side, float nodes, Scratch& scratch) const {
  int count = 0;
  for (BlockId block = 0; block < static_cast<BlockId>(n_blocks_); ++block) {
    if (barred_[side][block] == 0) scratch.touched[count++] = {block, nodes * constants_[block]};
  }
  return count;
}

int LinearScore::dense_contenders(const Neighbourhood& neighbours, int side, float nodes,
                                  float margin, Scratch& scratch) const {
  return vectorised([&]() SBMKIT_LAMBDA {
    const std::size_t stride = constants_.size();
    const auto degree = static_cast<float>(neighbours.degree());
    std::array<float, most_dense> scores;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (std::size_t at = 0; at < stride; at += lanes) {
      store_pack(&scores[at], nodes * load_pack<Floats>(&constants_[at]) +
                                  degree * load_pack<Floats>(&per_end_[at]) +
                                  load_pack<Floats>(&barred_[side][at]));
    }
    for (const BlockId other : neighbours) {
      const auto edges = static_cast<float>(neighbours[other]);
      const float* lifts = &dense_[stride * other];
      for (std::size_t at = 0; at < stride; at += lanes) {
        store_pack(&scores[at],
                   load_pack<Floats>(&scores[at]) + edges * load_pack<Floats>(lifts + at));
      }
    }
    Floats tops = Floats{} + never;
    for (std::size_t at = 0; at < stride; at += lanes) {
      tops = larger(
          tops, load_pack<Floats>(&scores[at]) - degree * load_pack<Floats>(&self_influence_[at]));
    }
    const float top = larger(larger(larger(tops[0], tops[4]), larger(tops[1], tops[5])),
                             larger(larger(tops[2], tops[6]), larger(tops[3], tops[7])));
    const float bar = larger(top - margin, never / 2);
    Ranked* touched = scratch.touched.data();
    int count = 0;
    for (std::size_t first = 0; first < stride; first += 64) {
      std::uint64_t passed = 0;
      for (std::size_t at = first; at < std::min(stride, first + 64); at += lanes) {
        passed |= std::uint64_t{lanes_set(load_pack<Floats>(&scores[at]) >= bar)} << (at - first);
      }
      for (; passed != 0; passed &= passed - 1) {
        const std::size_t block = first + __builtin_ctzll(passed);
        touched[count++] = {static_cast<BlockId>(block), scores[block]};
      }
    }
    return count;
  });
}

// Every kept lift is positive, so a sum of 0 marks a block as untouched.
int LinearScore::sparse_contenders(const Neighbourhood& neighbours, int side, float nodes,
                                   float margin, Scratch& scratch) const {
  float* sums = scratch.sums.data();
  Ranked* touched = scratch.touched.data();
  int n_touched = 1;
  touched[0].block = best_without_edges_[side];
  sums[best_without_edges_[side]] = 1e-6F;
  for (const BlockId other : neighbours) {
    const auto edges = static_cast<float>(neighbours[other]);
    for (std::uint32_t at = offsets_[other], last = offsets_[other + 1]; at < last; ++at) {
      const Ranked lift = sparse_[at];
      const float before = sums[lift.block];
      sums[lift.block] = before + edges * lift.score;
      touched[n_touched].block = lift.block;
      n_touched += static_cast<int>(before == 0);
    }
  }
  const auto degree = static_cast<float>(neighbours.degree());
  const float* barred = barred_[side].data();
  float top = never;
  for (int at = 0; at < n_touched; ++at) {
    const BlockId block = touched[at].block;
    const float score = std::exchange(sums[block], 0) + nodes * constants_[block] +
                        degree * per_end_[block] + barred[block];
    touched[at].score = score;
    top = larger(top, score - degree * self_influence_[block]);
  }
  const float bar = larger(top - margin, never / 2);
  int count = 0;
  for (int at = 0; at < n_touched; ++at) {
    touched[count] = touched[at];
    count += static_cast<int>(touched[at].score >= bar);
  }
  return count;
}

int LinearScore::contenders(const Neighbourhood& neighbours, int side, Count size, float margin,
                            Scratch& scratch) const {
  if (scratch.sums.size() < n_blocks_) {
    scratch.sums.resize(n_blocks_, 0);
    scratch.touched.resize(n_blocks_ + 1);
  }
  margin += swing_ * static_cast<float>(neighbours.degree()) + swing_of_node_;
  const auto nodes = static_cast<float>(size);
  if (neighbours.degree() == 0 && swing_of_node_ > 0) return all_blocks(side, nodes, scratch);
  return dense_.empty() ? sparse_contenders(neighbours, side, nodes, margin, scratch)
                        : dense_contenders(neighbours, side, nodes, margin, scratch);
}

void LinearScore::rank(const BlockCounts& counts, Node node, Neighbourhood& neighbours, int most,
                       float margin, Scratch& scratch) const {
  counts.gather(node, neighbours);
  const int count = contenders(neighbours, counts.network().side(node), 1, margin, scratch);
  shortlist(neighbours.degree(), count, most, margin, scratch,
            [&](const Ranking& ranking, Ranked* first, Ranked* last) {
              ranking.add_node(counts, node, neighbours, first, last);
            });
}

void LinearScore::rank_block(const BlockCounts& counts, BlockId block, Neighbourhood& neighbours,
                             int most, Scratch& scratch) const {
  constexpr float margin = std::numeric_limits<float>::infinity();
  neighbours.clear();
  counts.row(block).for_each([&](Cell cell) { neighbours.add(cell); });
  neighbours.add({block, static_cast<std::int32_t>(2 * counts.group(block).inner_edges)});
  const int count = contenders(neighbours, counts.side(block), counts.size(block), margin, scratch);
  shortlist(neighbours.degree(), count, most, margin, scratch,
            [&](const Ranking& ranking, Ranked* first, Ranked* last) {
              ranking.add_block(block, first, last);
            });
}

template <class Add>
void LinearScore::shortlist(Count degree, int n_touched, int most, float margin, Scratch& scratch,
                            Add add) const {
  Ranked* touched = scratch.touched.data();
  float bar = never;
  if (n_touched > 1 && !rankings_.empty()) {
    if (n_touched > most_reordered && degree > 0) {
      std::partial_sort(touched, touched + most_reordered, touched + n_touched,
                        [](const Ranked& a, const Ranked& b) {
                          return a.score > b.score || (a.score == b.score && a.block < b.block);
                        });
      n_touched = most_reordered;
    }
    for (const auto& ranking : rankings_) add(*ranking, touched, touched + n_touched);
    for (int at = 0; at < n_touched; ++at) {
      const float flattery = static_cast<float>(degree) * self_influence_[touched[at].block];
      bar = std::max(bar, touched[at].score - flattery - margin);
    }
  }
  std::vector<Ranked>& ranked = scratch.ranked;
  ranked.clear();
  for (int at = 0; at < n_touched; ++at) {
    const Ranked entry = touched[at];
    if (entry.score < bar) continue;
    if (static_cast<int>(ranked.size()) < most) ranked.emplace_back();
    auto place = ranked.end() - 1;
    for (; place != ranked.begin() && place[-1].score < entry.score; --place) *place = place[-1];
    *place = entry;
    if (static_cast<int>(ranked.size()) == most) bar = ranked.back().score;
  }
}

}  // namespace sbmkit::blockmodel
