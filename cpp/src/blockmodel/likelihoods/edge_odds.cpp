#include "edge_odds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "../mean_field.hpp"
#include "hit_chances.hpp"
#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr std::uint32_t lanes = sizeof(Doubles) / sizeof(double);
// A cell is taken as Poisson, with its expected repeats added, if that errs by under these nats.
constexpr double sparse_error = 0.02;
constexpr int most_steps = 100;
// Enough classes for any degree below 2^31.
constexpr std::uint32_t most_classes = 108;

SBMKIT_INLINE Doubles pack_at(const std::vector<double>& values, std::uint32_t first) {
  return load_pack<Doubles>(&values[first]);
}

SBMKIT_INLINE void add_at(std::vector<double>& values, std::uint32_t first, const Doubles& pack) {
  store_pack(&values[first], pack_at(values, first) + pack);
}

// Of counts of edges.
struct Moments {
  Doubles mean;
  Doubles variance;

  template <class Times>
  SBMKIT_INLINE void add(const Moments& other, const Times& times) {
    mean += times * other.mean;
    variance += times * other.variance;
  }
};

// A class's nodes as the partners of one node, which is not its own partner.
SBMKIT_INLINE Doubles partners(const std::vector<double>& nodes, std::uint32_t first, double own) {
  const Doubles places = Doubles{0, 1, 2, 3} + static_cast<double>(first);
  return pack_at(nodes, first) - (places == own ? Doubles{} + 1 : Doubles{});
}

}  // namespace

void EdgeOdds::clear(Node n_nodes) {
  n_nodes_ = n_nodes;
  blocks_.clear();
  cells_.clear();
  sparse_cells_.clear();
  degrees_.clear();
  nodes_.clear();
  mean_degrees_.clear();
  top_degrees_.clear();
  shares_.clear();
  variances_.clear();
}

void EdgeOdds::pad_classes() {
  const std::size_t padded = (nodes_.size() + lanes - 1) / lanes * lanes;
  for (auto* values : {&nodes_, &mean_degrees_, &shares_, &variances_}) values->resize(padded, 0);
  top_degrees_.resize(padded, 0);
}

BlockId EdgeOdds::add_block(const DegreeCount* first, const DegreeCount* last) {
  Block& block = blocks_.emplace_back();
  block.first_class = nodes_.size();
  block.first_degree = degrees_.size();
  double bound = 0;
  for (; first < last; ++first) {
    if (first->degree == 0) continue;
    if (bound > 0 && degrees_.back().degree == first->degree) {
      degrees_.back().nodes += first->nodes;
    } else {
      degrees_.push_back(*first);
    }
    if (first->degree > bound) {
      bound = class_ratio * first->degree / (1 + (class_ratio - 1) * first->degree / n_nodes_);
      nodes_.push_back(0);
      mean_degrees_.push_back(0);
      top_degrees_.push_back(0);
    }
    const double ends = 1.0 * first->degree * first->nodes;
    nodes_.back() += first->nodes;
    mean_degrees_.back() += ends;
    top_degrees_.back() = first->degree;
    block.ends += ends;
    block.collision_by_degree += ends * first->degree;
  }
  block.n_classes = nodes_.size() - block.first_class;
  block.sparse_ends = block.ends;
  block.moving = block.n_classes > 1;
  for (std::size_t at = block.first_class; at < nodes_.size(); ++at) {
    mean_degrees_[at] /= nodes_[at];
    shares_.push_back(mean_degrees_[at] / block.ends);
  }
  if (block.n_classes > 0) {
    block.largest_share = top_degrees_.back() / block.ends;
    block.collision_by_degree /= block.ends * block.ends;
  }
  pad_classes();
  return static_cast<BlockId>(blocks_.size() - 1);
}

BlockId EdgeOdds::add_held_block(const EdgeOdds& solved, BlockId block) {
  const Block& source = solved.blocks_[block];
  Block& copy = blocks_.emplace_back(source);
  copy.first_class = nodes_.size();
  copy.first_degree = degrees_.size();
  copy.held = true;
  copy.moving = false;
  const std::uint32_t last = solved.blocks_[block + 1].first_class;
  for (const auto values :
       {&EdgeOdds::nodes_, &EdgeOdds::mean_degrees_, &EdgeOdds::shares_, &EdgeOdds::variances_}) {
    const double* from = (solved.*values).data();
    (this->*values).insert((this->*values).end(), from + source.first_class, from + last);
  }
  top_degrees_.resize(nodes_.size());
  return static_cast<BlockId>(blocks_.size() - 1);
}

void EdgeOdds::add_cell(BlockId r, BlockId s, Count edges) {
  if (edges < (r == s ? 1 : 2)) return;
  Block& first = blocks_[r];
  Block& second = blocks_[s];
  const auto count = static_cast<double>(edges);
  const double repeats =
      count * (count - 1) / 2 * first.collision_by_degree * second.collision_by_degree;
  const double crowding = (count - 1) * first.largest_share * second.largest_share;
  if (r != s && repeats * crowding / 3 < sparse_error) {
    sparse_cells_.push_back({r, s, count, count});
    return;
  }
  cells_.push_back({r, s, count, r == s ? 2 * count : count});
  first.sparse_ends -= count;
  second.sparse_ends -= count;
}

// One step in the cell's rate. If the step is small, it also adds the cell's part of the mean and
// variance of each moving degree, as the step leaves them to first order, and returns true.
SBMKIT_INLINE bool EdgeOdds::fit_rate(Cell& cell) {
  const Block& rows = blocks_[cell.r];
  const Block& columns = blocks_[cell.s];
  const std::uint32_t n_packs = (columns.n_classes + lanes - 1) / lanes;
  std::array<Moments, most_classes> by_row;
  std::array<Moments, most_classes / lanes> by_column;
  std::fill_n(by_column.begin(), n_packs, Moments{});
  Moments whole{};
  for (std::uint32_t index = 0; index < rows.n_classes; ++index) {
    const std::uint32_t row = rows.first_class + index;
    const double scale = cell.rate * shares_[row];
    Moments own{};
    for (std::uint32_t pack = 0, at = columns.first_class; pack < n_packs; ++pack, at += lanes) {
      const Doubles odds = scale * pack_at(shares_, at);
      const Doubles absent = 1 / (1 + odds);
      const Moments pair{odds * absent, odds * absent * absent};
      own.add(pair, partners(nodes_, at, row));
      by_column[pack].add(pair, nodes_[row]);
    }
    by_row[index] = own;
    whole.add(own, nodes_[row]);
  }
  const double half = cell.r == cell.s ? 0.5 : 1;
  const double mean = half * sum_of(whole.mean);
  const double variance = half * sum_of(whole.variance);
  const double gap =
      std::abs(cell.edges - mean) < near_target ? 0 : cell.edges - near_target / 2 - mean;
  const double factor = odds_factor(mean + gap, mean, variance);
  cell.rate *= factor;
  if (std::abs(factor - 1) > small_step && ++cell.large_steps < most_steps) return false;
  const double shift = gap / (variance + 1e-12);
  for (std::uint32_t index = 0; rows.moving && index < rows.n_classes; ++index) {
    const double own = sum_of(by_row[index].variance);
    means_[rows.first_class + index] += sum_of(by_row[index].mean) + shift * own;
    variances_[rows.first_class + index] += own;
  }
  for (std::uint32_t pack = 0; columns.moving && cell.r != cell.s && pack < n_packs; ++pack) {
    const std::uint32_t at = columns.first_class + pack * lanes;
    add_at(means_, at, by_column[pack].mean + shift * by_column[pack].variance);
    add_at(variances_, at, by_column[pack].variance);
  }
  return true;
}

// Returns whether the step gained more than the tolerance.
SBMKIT_INLINE bool EdgeOdds::fit_shares(Block& block, double tolerance) {
  double gain = 0;
  double sum = 0;
  for (std::uint32_t at = block.first_class; at < block.first_class + block.n_classes; ++at) {
    const double sparse = block.sparse_ends * shares_[at] / block.share_sum;
    const double mean = std::exchange(means_[at], 0) + sparse;
    const double variance = std::exchange(variances_[at], 0) + sparse;
    const double gap = nodes_[at] * (mean_degrees_[at] - mean);
    if (std::abs(gap) >= near_target) {
      const double factor = odds_factor(mean_degrees_[at], mean, variance);
      // Both ends of an edge move at once, so a whole step would overshoot.
      shares_[at] *= (1 + 7 * factor) / (7 + factor);
      gain += gap * (factor - 1) / (factor + 1);
    }
    sum += nodes_[at] * shares_[at];
  }
  block.share_sum = sum;
  return gain > tolerance;
}

void EdgeOdds::normalise() {
  for (Cell& cell : cells_) cell.rate *= blocks_[cell.r].share_sum * blocks_[cell.s].share_sum;
  for (Block& block : blocks_) {
    for (std::uint32_t at = block.first_class; at < block.first_class + block.n_classes; ++at) {
      shares_[at] /= block.share_sum;
    }
    block.share_sum = 1;
  }
}

void EdgeOdds::link_cells() {
  for (Block& block : blocks_) block.first_link = 0;
  for (const Cell& cell : cells_) {
    ++blocks_[cell.r].first_link;
    if (cell.s != cell.r) ++blocks_[cell.s].first_link;
  }
  std::uint32_t total = 0;
  for (Block& block : blocks_) block.first_link = total += block.first_link;
  links_.resize(total);
  for (const Cell& cell : cells_) {
    links_[--blocks_[cell.r].first_link] = {cell.s, cell.rate, cell.log_excess, cell.crowding};
    if (cell.s != cell.r)
      links_[--blocks_[cell.s].first_link] = {cell.r, cell.rate, cell.log_excess, cell.crowding};
  }
}

// Also adds the cell's part of the cumulants of each degree.
SBMKIT_INLINE double EdgeOdds::value_of_cell(Cell& cell) {
  const Block& rows = blocks_[cell.r];
  const Block& columns = blocks_[cell.s];
  const bool both = cell.r != cell.s && !columns.held;
  double log_norm = 0;
  double cell_variance = 0;
  Doubles of_held{};
  for (std::uint32_t row = rows.first_class; row < rows.first_class + rows.n_classes; ++row) {
    const double scale = cell.rate * shares_[row];
    std::array<Doubles, 4> sums{};
    for (std::uint32_t at = columns.first_class; at < columns.first_class + columns.n_classes;
         at += lanes) {
      const Doubles odds = scale * pack_at(shares_, at);
      const Doubles absent = 1 / (1 + odds);
      const Doubles present = odds * absent;
      const std::array<Doubles, 4> pair{present, present * absent,
                                        present * absent * (absent - present), log_one_plus(odds)};
      const Doubles times = partners(nodes_, at, row);
      for (int kind = 0; kind < 4; ++kind) sums[kind] += times * pair[kind];
      if (both) {
        add_at(means_, at, nodes_[row] * pair[0]);
        add_at(variances_, at, nodes_[row] * pair[1]);
        add_at(skews_, at, nodes_[row] * pair[2]);
      } else if (columns.held) {
        // To first order, `log_miss_ratio` of degrees whose variance is p^2 less for each pair.
        of_held +=
            nodes_[row] * times * present * present / (2 / two_pi + 2 * pack_at(variances_, at));
      }
    }
    means_[row] += sum_of(sums[0]);
    variances_[row] += sum_of(sums[1]);
    skews_[row] += sum_of(sums[2]);
    cell_variance += nodes_[row] * sum_of(sums[1]);
    log_norm += nodes_[row] * sum_of(sums[3]);
  }
  const double half = cell.r == cell.s ? 0.5 : 1;
  if (cell.r == cell.s) blocks_[cell.r].inner_variance = cell_variance;
  const double repeats = (cell.edges - half * cell_variance) / 2;
  blocks_[cell.r].repeats += repeats;
  if (both) blocks_[cell.s].repeats += repeats;
  const double log_excess = quick_log(half * cell.rate / cell.edges);
  const double value = cell.edges * (log_excess + 1) - half * log_norm - sum_of(of_held) +
                       log_miss_ratio(half * cell_variance, cell.edges);
  cell.log_excess = eased(log_excess, half * cell_variance);
  if (cell.log_excess != log_excess) cell.rate *= std::exp(cell.log_excess - log_excess);
  cell.crowding = std::max(0.0, log_norm + (cell.log_excess - log_excess - 1) * cell.edges / half) /
                  (rows.ends * columns.ends);
  return value;
}

// A degree is taken as a constant plus one Poisson count less another, which has the class's three
// cumulants, and gives the likelihood of the other degrees in the class in closed form.
double EdgeOdds::value_of_block(Block& block) {
  if (block.held || block.n_classes == 0) return 0;
  double total = 0;
  double block_variance = 0;
  block.collision = 0;
  std::uint32_t next = block.first_degree;
  for (std::uint32_t at = block.first_class; at < block.first_class + block.n_classes; ++at) {
    const double sparse = block.sparse_ends * shares_[at];
    const double variance = variances_[at] += sparse;
    const double up = (variance + skews_[at] + sparse) / 2 + 1e-9;
    const double down = std::max(variance - skews_[at] - sparse, 0.0) / 2 + 1e-9;
    const double mean = means_[at] + sparse;
    for (bool more = true; more; ++next) {
      const double degree = degrees_[next].degree;
      const Node nodes = degrees_[next].nodes;
      more = degrees_[next].degree < top_degrees_[at];
      const double net = degree - mean + up - down;
      const double spread = std::sqrt(net * net + 4 * up * down);
      const double tilt = net > 0 ? (net + spread) / (2 * up) : 2 * down / (spread - net);
      total += nodes * (net * quick_log(tilt) - spread + up + down +
                        degree * quick_log(shares_[at] * block.ends / degree) +
                        log_miss_ratio(spread, degree));
      block_variance += nodes * spread;
      const double share = shares_[at] * std::min(tilt, degree / mean_degrees_[at] * class_ratio);
      block.collision += nodes * share * share * std::max(0.0, 1 - 1 / spread);
    }
  }
  return with_dependent_degrees(total, block_variance, block.inner_variance, block.ends);
}

double EdgeOdds::solve(double tolerance) {
  // A last block marks where the others end.
  add_block(nullptr, nullptr);
  for (auto* values : {&means_, &skews_}) values->assign(nodes_.size(), 0);
  return vectorised([&]() SBMKIT_LAMBDA {
    for (int step = 0, moving = 1; step < most_steps && moving > 0; ++step) {
      for (Cell& cell : cells_) {
        if (step > 0 && !blocks_[cell.r].moving && !blocks_[cell.s].moving) continue;
        while (!fit_rate(cell)) continue;
      }
      moving = 0;
      for (Block& block : blocks_) {
        if (block.moving) block.moving = fit_shares(block, tolerance);
        moving += static_cast<int>(block.moving);
      }
    }
    for (Block& block : blocks_) block.moving = false;
    normalise();
    double total = 0;
    for (Cell& cell : cells_) {
      if (blocks_[cell.r].n_classes + blocks_[cell.s].n_classes > 2) fit_rate(cell);
      total += value_of_cell(cell);
    }
    for (Block& block : blocks_) total += value_of_block(block);
    for (const Cell& cell : sparse_cells_) {
      total +=
          cell.edges * (cell.edges - 1) / 2 * blocks_[cell.r].collision * blocks_[cell.s].collision;
    }
    return total;
  });
}

double EdgeOdds::dispersion(BlockId block) const {
  const Block& home = blocks_[block];
  double variance = near_target;
  for (std::uint32_t at = home.first_class; at < home.first_class + home.n_classes; ++at) {
    variance += nodes_[at] * variances_[at];
  }
  return variance / (home.ends + near_target);
}

EdgeOdds::NodeFit EdgeOdds::fit_node(BlockId block, double degree, Node own_degree) const {
  const Block& home = blocks_[block];
  if (degree == 0 || home.n_classes == 0) return {1, 0};
  std::uint32_t nearest = home.first_class;
  const double sought = own_degree > 0 ? own_degree : degree;
  while (nearest + 1 < home.first_class + home.n_classes && top_degrees_[nearest] < sought) {
    ++nearest;
  }
  const double own = own_degree > 0 ? nearest : -1.0;
  return vectorised([&]() SBMKIT_LAMBDA {
    // No share is above 1, which also bounds it where the block has too few partners to offer.
    double share = std::min(1.0, shares_[nearest] * degree / mean_degrees_[nearest]);
    for (int step = 0;; ++step) {
      Moments edges{};
      Doubles log_norm{};
      for (const Link& link : links(block)) {
        const Block& other = blocks_[link.other];
        for (std::uint32_t at = other.first_class; at < other.first_class + other.n_classes;
             at += lanes) {
          const Doubles times = partners(nodes_, at, own);
          const Doubles odds = share * link.rate * pack_at(shares_, at);
          const Doubles absent = 1 / (1 + odds);
          edges.add({odds * absent, odds * absent * absent}, times);
          log_norm += times * log_one_plus(odds);
        }
      }
      const double sparse = home.sparse_ends * share;
      const double mean = sum_of(edges.mean) + sparse;
      const double variance = sum_of(edges.variance) + sparse;
      const double gap = std::abs(degree - mean) < near_target ? 0 : degree - mean;
      const double factor = std::min(odds_factor(mean + gap, mean, variance), 1 / share);
      if (std::abs(factor - 1) < small_step || step == most_steps) {
        // What the last step would gain, to second order.
        const double of_edges = degree * (quick_log(share * home.ends / degree) + 1) -
                                sum_of(log_norm) - sparse + gap * (factor - 1) / (factor + 1);
        return NodeFit{
            share * factor,
            of_edges + log_miss_ratio(variance + gap * variance / (mean + 1e-9), degree)};
      }
      share *= factor;
    }
  });
}

}  // namespace sbmkit::blockmodel
