#include "observed_odds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../log_gamma.hpp"
#include "../mean_field.hpp"
#include "hit_chances.hpp"
#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr std::uint32_t lanes = sizeof(Doubles) / sizeof(double);
constexpr int most_steps = 100;
constexpr double tolerance_of_a_prediction = 0.003;

// Up to these odds, the quartic is within 0.01% of log(1 + odds). It has the same first two
// derivatives at 0, and the same value and slope at the end.
constexpr double low_odds = 1.0 / 3;
constexpr double cubic = 0.31966382479234;
constexpr double quartic = -0.15674360578276;
constexpr Doubles to_log_norm{1, -0.5, cubic, quartic};
constexpr Doubles to_mean{1, -1, 3 * cubic, 4 * quartic};
constexpr Doubles to_variance{1, -2, 9 * cubic, 16 * quartic};

SBMKIT_INLINE Doubles pack_at(const std::vector<double>& values, std::uint32_t first) {
  return load_pack<Doubles>(&values[first]);
}

SBMKIT_INLINE void add_at(std::vector<double>& values, std::uint32_t first, const Doubles& pack) {
  store_pack(&values[first], pack_at(values, first) + pack);
}

SBMKIT_INLINE Doubles powers_of(double x) {
  const double square = x * x;
  return Doubles{x, square, square * x, square * square};
}

SBMKIT_INLINE Doubles polynomial(const Doubles& coefficients, const Doubles& x) {
  return x *
         (coefficients[0] + x * (coefficients[1] + x * (coefficients[2] + x * coefficients[3])));
}

}  // namespace

// Of counts of edges. The lanes are pairs, or parts of a sum.
struct ObservedOdds::Moments {
  Doubles mean{};
  Doubles variance{};
  Doubles log_norm{};

  template <bool with_logs>
  SBMKIT_INLINE static Moments of_pairs(const Doubles& odds) {
    const Doubles absent = 1 / (1 + odds);
    const auto low = odds <= low_odds;
    Moments pairs{low ? polynomial(to_mean, odds) : odds * absent,
                  low ? polynomial(to_variance, odds) : odds * absent * absent};
    if constexpr (with_logs)
      pairs.log_norm = low ? polynomial(to_log_norm, odds) : log_one_plus(odds);
    return pairs;
  }
  /// From the sums of the first four powers of odds that are all low.
  SBMKIT_INLINE static Moments of_powers(const Doubles& sums) {
    return {to_mean * sums, to_variance * sums, to_log_norm * sums};
  }

  template <class Times>
  SBMKIT_INLINE void add(const Moments& other, const Times& times) {
    mean += times * other.mean;
    variance += times * other.variance;
    log_norm += times * other.log_norm;
  }
  SBMKIT_INLINE void add_to(Cell& cell, double times) const {
    cell.mean += times * sum_of(mean);
    cell.variance += times * sum_of(variance);
    cell.log_norm += times * sum_of(log_norm);
  }
};

void ObservedOdds::clear(const Adjacency& graph, const Unobserved& mask,
                         const ObservedOdds* solved) {
  graph_ = &graph;
  mask_ = &mask;
  solved_ = solved;
  for (const Node node : members_) places_[node] = {};
  places_.resize(graph.n_nodes());
  held_as_.assign(solved == nullptr ? 0 : solved->blocks_.size(), -1);
  members_.clear();
  blocks_.clear();
  tiers_.clear();
  cells_.clear();
  resize_units(0);
}

void ObservedOdds::resize_units(std::size_t size) {
  for (auto* values : {&nodes_, &degrees_, &shares_}) values->resize(size, 0);
}

BlockId ObservedOdds::add_block(const std::vector<Node>& nodes) {
  const Node* first = nodes.data();
  const Node* last = first + nodes.size();
  const auto name = static_cast<BlockId>(blocks_.size());
  Block& block = blocks_.emplace_back();
  block.first_tier = tiers_.size();
  members_.insert(members_.end(), first, last);
  block.last_member = members_.size();
  const std::vector<double>& propensities = mask_->propensities();
  double total = 1e-300;
  for (const Node* at = first; at < last; ++at) total += propensities[*at];
  while (first < last) {
    Tier tier{mask_->cohort(*first), static_cast<std::uint32_t>(nodes_.size()), 0};
    for (bool open = false; first < last && mask_->cohort(*first) == tier.cohort; ++first) {
      const double degree = graph_->degree(*first);
      const bool plain = mask_->listed(*first).empty();
      if (!(open && plain && degrees_.back() == degree)) {
        nodes_.push_back(0);
        degrees_.push_back(degree);
        shares_.push_back(propensities[*first] / total);
      }
      open = plain;
      ++nodes_.back();
      block.ends += degree;
      places_[*first] = {name, static_cast<std::uint32_t>(nodes_.size() - 1)};
    }
    tier.last = (nodes_.size() + lanes - 1) / lanes * lanes;
    resize_units(tier.last + lanes);
    tiers_.push_back(tier);
  }
  block.last_tier = tiers_.size();
  return name;
}

BlockId ObservedOdds::add_held_block(BlockId block) {
  blocks_.emplace_back(solved_->blocks_[block]).held = true;
  return held_as_[block] = static_cast<BlockId>(blocks_.size() - 1);
}

void ObservedOdds::add_cell(BlockId r, BlockId s, Count edges) {
  if (edges == 0) return;
  Cell& cell = cells_.emplace_back(Cell{r, s, static_cast<double>(edges), 0});
  cell.rate = cell.plain_rate();
}

void ObservedOdds::group_cells() {
  first_cells_.assign(blocks_.size() + 1, 0);
  for (const Cell& cell : cells_) {
    ++first_cells_[cell.r];
    if (cell.s != cell.r) ++first_cells_[cell.s];
  }
  std::partial_sum(first_cells_.begin(), first_cells_.end(), first_cells_.begin());
  cells_by_block_.resize(first_cells_.back());
  for (std::uint32_t at = 0; at < cells_.size(); ++at) {
    cells_by_block_[--first_cells_[cells_[at].r]] = at;
    if (cells_[at].s != cells_[at].r) cells_by_block_[--first_cells_[cells_[at].s]] = at;
  }
}

// Pairs in cells without edges are left out. A partner in a held block gets a unit of no nodes.
void ObservedOdds::list_pairs() {
  listed_.clear();
  if (!mask_->has_listed()) return;
  cell_with_.assign(blocks_.size() + 1, -1);
  std::uint32_t member = 0;
  for (BlockId r = 0; r < static_cast<BlockId>(blocks_.size()) && !blocks_[r].held; ++r) {
    const auto mark = [&](bool on) {
      for (std::uint32_t at = first_cells_[r]; at < first_cells_[r + 1]; ++at) {
        const Cell& cell = cells_[cells_by_block_[at]];
        cell_with_[cell.r + cell.s - r + 1] =
            on ? static_cast<std::int32_t>(cells_by_block_[at]) : -1;
      }
    };
    mark(true);
    for (; member < blocks_[r].last_member; ++member) {
      const Node node = members_[member];
      for (const auto [other, part] : mask_->listed(node)) {
        if (other > node && solved_ == nullptr) break;
        Place far = places_[other];
        const bool held = far.block < 0;
        if (held) far.block = held_as_[solved_->block(other)];
        const std::int32_t cell = cell_with_[far.block + 1];
        if (cell < 0 || (other > node && !held)) continue;
        if (held) {
          far.unit = shares_.size();
          shares_.push_back(solved_->share(other));
        }
        listed_.push_back({unit(node), far.unit, static_cast<std::uint32_t>(cell), part});
      }
    }
    mark(false);
  }
  while (listed_.size() % lanes != 0) listed_.push_back({0, 0, 0, 0});
}

SBMKIT_INLINE void ObservedOdds::sum_tails() {
  for (const Tier& tier : tiers_) {
    Doubles tail{};
    double top = 0;
    for (std::uint32_t at = tier.last; at > tier.first;) {
      at -= lanes;
      const Doubles x = pack_at(shares_, at);
      const Doubles once = pack_at(nodes_, at) * x;
      const Doubles twice = once * x;
      tail += Doubles{sum_of(once), sum_of(twice), sum_of(twice * x), sum_of(twice * x * x)};
      store_pack(&tails_[at], tail);
      tops_[at / lanes] = top = larger(larger(larger(x[0], x[1]), larger(x[2], x[3])), top);
    }
  }
}

// The pairs at high odds are a staircase in the corner of the largest shares.
template <bool with_logs>
SBMKIT_INLINE void ObservedOdds::add_tiers(Cell& cell, const Tier& rows, const Tier& columns) {
  const ObservedOdds& far = owner(blocks_[cell.s]);
  const bool both = &far == this;
  const double times = &rows == &columns ? 0.5 : 1;
  const Doubles rates = times * powers_of(cell.rate);
  const auto high = [&](std::uint32_t row, std::uint32_t column) SBMKIT_LAMBDA {
    return cell.rate * tops_[row / lanes] * far.tops_[column / lanes] > low_odds;
  };
  std::uint32_t row = rows.first;
  std::uint32_t cut = columns.first;
  while (high(row, cut)) cut += lanes;
  Doubles powers{};
  if (cut > columns.first) {
    Moments whole;
    while (cut > columns.first) {
      const Doubles scales = cell.rate * pack_at(shares_, row);
      const Doubles nodes = pack_at(nodes_, row);
      Moments own;
      for (std::uint32_t column = columns.first; column < cut; ++column) {
        if (far.nodes_[column] == 0) break;
        const Moments pairs = Moments::of_pairs<with_logs>(scales * far.shares_[column]);
        own.add(pairs, times * far.nodes_[column]);
        if (!both) continue;
        means_[column] += times * sum_of(nodes * pairs.mean);
        variances_[column] += times * sum_of(nodes * pairs.variance);
      }
      add_at(means_, row, own.mean);
      add_at(variances_, row, own.variance);
      whole.add(own, nodes);
      const Doubles near = pack_at(tails_, row) - pack_at(tails_, row + lanes);
      const Doubles rest = rates * pack_at(far.tails_, cut);
      powers += near * rest;
      add_at(partners_, row, rest);
      add_at(partners_, row + lanes, -rest);
      if (both) add_at(partners_, cut, rates * near);
      row += lanes;
      while (cut > columns.first && !high(row, cut - lanes)) cut -= lanes;
    }
    whole.add_to(cell, 1);
  }
  const Doubles all = rates * pack_at(far.tails_, columns.first);
  add_at(partners_, row, all);
  if (both) add_at(partners_, columns.first, rates * pack_at(tails_, row));
  Moments::of_powers(powers + all * pack_at(tails_, row)).add_to(cell, 1);
}

template <bool with_logs>
SBMKIT_INLINE void ObservedOdds::remove_loops(Cell& cell, const Tier& tier) {
  Moments whole;
  for (std::uint32_t at = tier.first; at < tier.last; at += lanes) {
    const Doubles x = pack_at(shares_, at);
    const Moments loops = Moments::of_pairs<with_logs>(cell.rate * x * x);
    add_at(means_, at, -loops.mean);
    add_at(variances_, at, -loops.variance);
    whole.add(loops, pack_at(nodes_, at));
  }
  whole.add_to(cell, -0.5);
}

template <bool with_logs>
SBMKIT_INLINE void ObservedOdds::remove_listed_pairs() {
  for (std::size_t first = 0; first < listed_.size(); first += lanes) {
    const ListedPair* pairs = &listed_[first];
    const auto odds = [&](int lane) SBMKIT_LAMBDA {
      return shares_[pairs[lane].first] * shares_[pairs[lane].second] *
             cells_[pairs[lane].cell].rate;
    };
    Moments hidden;
    hidden.add(Moments::of_pairs<with_logs>(Doubles{odds(0), odds(1), odds(2), odds(3)}),
               Doubles{pairs[0].share, pairs[1].share, pairs[2].share, pairs[3].share});
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
      Cell& cell = cells_[pairs[lane].cell];
      cell.mean -= hidden.mean[lane];
      cell.variance -= hidden.variance[lane];
      if constexpr (with_logs) cell.log_norm -= hidden.log_norm[lane];
      for (const std::uint32_t end : {pairs[lane].first, pairs[lane].second}) {
        means_[end] -= hidden.mean[lane];
        variances_[end] -= hidden.variance[lane];
      }
    }
  }
}

// The mean and the variance of each cell's edges and each unit's degree.
template <bool with_logs>
void ObservedOdds::expect() {
  for (auto* values : {&means_, &variances_}) values->assign(shares_.size(), 0);
  partners_.assign(nodes_.size(), 0);
  vectorised([&]() SBMKIT_LAMBDA {
    sum_tails();
    for (Cell& cell : cells_) {
      cell.mean = cell.variance = cell.log_norm = 0;
      const Block& columns = blocks_[cell.s];
      const std::vector<Tier>& theirs = owner(columns).tiers_;
      for (std::uint32_t a = blocks_[cell.r].first_tier; a < blocks_[cell.r].last_tier; ++a) {
        for (std::uint32_t b = cell.r == cell.s ? a : columns.first_tier; b < columns.last_tier;
             ++b) {
          if (mask_->hidden(tiers_[a].cohort, theirs[b].cohort)) continue;
          add_tiers<with_logs>(cell, tiers_[a], theirs[b]);
          if (&tiers_[a] == &theirs[b]) remove_loops<with_logs>(cell, tiers_[a]);
        }
      }
    }
    remove_listed_pairs<with_logs>();
    for (Cell& cell : cells_) {
      cell.mean = larger(cell.mean, 1e-12);
      cell.variance = larger(cell.variance, 0.0);
    }
    for (Block& block : blocks_) {
      if (block.held) break;
      Doubles total{};
      for (std::uint32_t tier = block.first_tier; tier < block.last_tier; ++tier) {
        Doubles powers{};
        for (std::uint32_t at = tiers_[tier].first; at < tiers_[tier].last; at += lanes) {
          powers += pack_at(partners_, at);
          const Doubles x = pack_at(shares_, at);
          const Doubles variances =
              larger(pack_at(variances_, at) + polynomial(to_variance * powers, x), Doubles{});
          store_pack(&means_[at],
                     larger(pack_at(means_, at) + polynomial(to_mean * powers, x), Doubles{}));
          store_pack(&variances_[at], variances);
          total += pack_at(nodes_, at) * variances;
        }
      }
      block.variance = sum_of(total);
    }
  });
}

// Each of these takes one step, and returns its gain to second order.
double ObservedOdds::fit_rates() {
  for (Block& block : blocks_) block.gained = block.unsettled = 0;
  double gain = 0;
  for (Cell& cell : cells_) {
    if (std::abs(cell.edges - cell.mean) < near_target) continue;
    const double gap = cell.edges - near_target / 2 - cell.mean;
    const double factor = odds_factor(cell.mean + gap, cell.mean, cell.variance);
    cell.rate *= factor;
    gain += gap * (factor - 1) / (factor + 1);
    for (const BlockId block : {cell.r, cell.s}) {
      blocks_[block].gained += gap;
      if (std::abs(factor - 1) > small_step) blocks_[block].unsettled += std::abs(gap);
    }
  }
  return gain;
}

// The rates have just moved, which shifts each degree by its part of the block's variance. A Gamma
// prior counts as `shape` more edges, of which a node expects more as its share grows.
double ObservedOdds::fit_shares(Block& block, double shape) {
  if (block.ends == 0 || block.unsettled > small_step * block.variance) return 0;
  const double shift = block.gained / (block.variance + 1e-12);
  double nodes = 0;
  double sum = 0;
  for (std::uint32_t tier = block.first_tier; shape > 0 && tier < block.last_tier; ++tier) {
    for (std::uint32_t at = tiers_[tier].first; at < tiers_[tier].last; ++at) nodes += nodes_[at];
    sum += tails_[tiers_[tier].first] / tiers_[tier].visibility;
  }
  double gain = 0;
  for (std::uint32_t index = block.first_tier; index < block.last_tier; ++index) {
    const Tier& tier = tiers_[index];
    const double prior = shape > 0 ? shape * nodes / (sum * tier.visibility) : 0;
    for (std::uint32_t at = tier.first; at < tier.last; ++at) {
      if (shares_[at] == 0) continue;
      const double target = degrees_[at] + shape;
      const double mean =
          std::max(means_[at] + shift * variances_[at], means_[at] / 2) + prior * shares_[at];
      const double gap = nodes_[at] * (target - mean);
      if (std::abs(gap) < near_target) continue;
      const double factor = odds_factor(target, mean + 1e-12, variances_[at] + prior * shares_[at]);
      // Both ends of an edge move at once, so a whole step would overshoot.
      shares_[at] *= (1 + 7 * factor) / (7 + factor);
      gain += gap * (factor - 1) / (factor + 1);
    }
  }
  return gain;
}

// No shapes stand for shares without a prior, and an empty list for shares that stay as they are.
void ObservedOdds::iterate(double tolerance, const std::vector<double>* shapes) {
  const std::size_t n_free =
      std::count_if(blocks_.begin(), blocks_.end(), [](const Block& block) { return !block.held; });
  for (int step = 0; step < most_steps; ++step) {
    expect<false>();
    double gain = fit_rates();
    for (std::size_t at = 0; at < (shapes == nullptr ? n_free : shapes->size()); ++at) {
      gain += fit_shares(blocks_[at], shapes == nullptr ? 0 : (*shapes)[at]);
    }
    if (gain < tolerance * static_cast<double>(n_free)) break;
  }
  normalise();
  expect<true>();
}

void ObservedOdds::normalise() {
  std::vector<double> sums(blocks_.size(), 1);
  for (std::size_t name = 0; name < blocks_.size(); ++name) {
    const Block& block = blocks_[name];
    if (block.held || block.first_tier == block.last_tier) continue;
    const std::uint32_t first = tiers_[block.first_tier].first;
    const std::uint32_t last = tiers_[block.last_tier - 1].last;
    sums[name] = std::inner_product(&nodes_[first], &nodes_[last], &shares_[first], 1e-300);
    for (std::uint32_t at = first; at < last; ++at) shares_[at] /= sums[name];
  }
  for (Cell& cell : cells_) cell.rate *= sums[cell.r] * sums[cell.s];
}

double ObservedOdds::value() const {
  double total = 0;
  std::vector<double> inner_variances(blocks_.size(), 0);
  for (const Cell& cell : cells_) {
    total += cell.edges * (std::log(cell.rate / cell.plain_rate()) + 1) - cell.log_norm +
             log_miss_ratio(cell.variance, cell.edges);
    if (cell.r == cell.s) inner_variances[cell.r] = 2 * cell.variance;
  }
  for (std::size_t name = 0; name < blocks_.size(); ++name) {
    const Block& block = blocks_[name];
    if (block.held || block.ends == 0) continue;
    const std::uint32_t last = tiers_[block.last_tier - 1].last;
    for (std::uint32_t at = tiers_[block.first_tier].first; at < last; ++at) {
      const double degree = degrees_[at];
      if (degree == 0) continue;
      total += nodes_[at] * (degree * std::log(shares_[at] * block.ends / degree) +
                             log_miss_ratio(variances_[at], degree));
    }
    total = with_dependent_degrees(total, block.variance, inner_variances[name], block.ends);
  }
  return total;
}

double ObservedOdds::solve(double tolerance) {
  group_cells();
  list_pairs();
  tails_.assign(nodes_.size(), 0);
  tops_.assign(nodes_.size() / lanes, 0);
  iterate(tolerance, nullptr);
  return value();
}

std::uint32_t ObservedOdds::tier_of(Node node) const {
  std::uint32_t tier = blocks_[block(node)].first_tier;
  while (tiers_[tier].cohort != mask_->cohort(node)) ++tier;
  return tier;
}

double ObservedOdds::visibility(Node node) const {
  return tiers_[tier_of(node)].visibility;
}

// A part v of the edges shows. If those have the chance q, their odds are (v - q) / (1 - q) of the
// whole. A cell cannot be known to be full from a part of its edges, so that stays above v / 4.
void ObservedOdds::even_shares(const std::vector<double>& shown) {
  for (const Node node : members_) tiers_[tier_of(node)].visibility = shown[node];
  for (Tier& tier : tiers_) {
    double ends = near_target;
    double variance = near_target;
    for (std::uint32_t at = tier.first; at < tier.last; ++at) {
      ends += nodes_[at] * degrees_[at];
      variance += nodes_[at] * variances_[at];
    }
    tier.visibility = std::max(1 - (1 - tier.visibility) * ends / variance, tier.visibility / 4);
    for (std::uint32_t at = tier.first; at < tier.last; ++at)
      shares_[at] = nodes_[at] > 0 ? tier.visibility : 0;
  }
  normalise();
  for (Cell& cell : cells_) cell.rate = cell.plain_rate();
  const std::vector<double> none;
  iterate(tolerance_of_a_prediction, &none);
}

void ObservedOdds::shrink_shares(const std::vector<double>& shapes) {
  iterate(tolerance_of_a_prediction, &shapes);
}

// A degree over the dispersion is negative binomial. The block's mean was fitted to the same
// degrees, which Cox and Reid (1987) allow for by half the log of its information.
double ObservedOdds::of_degrees(BlockId name, double shape, double dispersion) const {
  const Block& block = blocks_[name];
  if (block.ends == 0) return 0;
  shape /= dispersion * dispersion;
  double total = 0;
  double information = 0;
  const std::uint32_t last = tiers_[block.last_tier - 1].last;
  for (std::uint32_t at = tiers_[block.first_tier].first; at < last; ++at) {
    if (nodes_[at] == 0) continue;
    const double degree = degrees_[at] / dispersion;
    const double mean = means_[at] / dispersion;
    total += nodes_[at] * (log_rising(shape, degree) - degree * std::log(shape + mean) -
                           shape * std::log1p(mean / shape));
    information += nodes_[at] * mean * shape / (shape + mean);
  }
  return total - std::log(information) / 2;
}

double ObservedOdds::dispersion(BlockId block) const {
  return (blocks_[block].variance + near_target) / (blocks_[block].ends + near_target);
}

// A cell is dense for a block if a node with a few times its largest share would have high odds.
void ObservedOdds::index_cells() {
  constexpr double headroom = 3;
  const auto top = [&](BlockId block) {
    double most = 0;
    for (std::uint32_t at = blocks_[block].first_tier; at < blocks_[block].last_tier; ++at)
      most = std::max(most, tops_[tiers_[at].first / lanes]);
    return most;
  };
  const int n_cohorts = mask_->n_cohorts();
  places_of_cells_.resize(blocks_.size());
  dense_cells_.resize(blocks_.size());
  sparse_moments_.assign(blocks_.size() * n_cohorts, {});
  std::vector<blockmodel::Cell> row;
  for (BlockId r = 0; r < static_cast<BlockId>(blocks_.size()); ++r) {
    row.clear();
    dense_cells_[r] = first_cells_[r];
    blocks_[r].sparse_odds = 0;
    const double own_top = headroom * top(r);
    for (std::uint32_t at = first_cells_[r]; at < first_cells_[r + 1]; ++at) {
      const Cell& cell = cells_[cells_by_block_[at]];
      const BlockId s = cell.r + cell.s - r;
      row.push_back({s, static_cast<std::int32_t>(cells_by_block_[at] + 1)});
      const double odds = cell.rate * top(s);
      if (odds * own_top > low_odds) {
        std::swap(cells_by_block_[at], cells_by_block_[dense_cells_[r]++]);
        continue;
      }
      blocks_[r].sparse_odds = std::max(blocks_[r].sparse_odds, odds);
      for (std::uint32_t tier = blocks_[s].first_tier; tier < blocks_[s].last_tier; ++tier) {
        const Doubles powers = powers_of(cell.rate) * pack_at(tails_, tiers_[tier].first);
        for (int cohort = 0; cohort < n_cohorts; ++cohort) {
          if (mask_->hidden(cohort, tiers_[tier].cohort)) continue;
          double* sums = sparse_moments_[r * n_cohorts + cohort].data();
          store_pack(sums, load_pack<Doubles>(sums) + powers);
        }
      }
    }
    places_of_cells_[r].assign(row, static_cast<BlockId>(blocks_.size()));
  }
  gathered_ = -1;
  listed_sums_.assign(blocks_.size(), {});
  listed_blocks_.clear();
}

SBMKIT_INLINE void ObservedOdds::gather_listed(Node node) const {
  if (gathered_ == node) return;
  gathered_ = node;
  for (const BlockId other : listed_blocks_) listed_sums_[other] = {};
  listed_blocks_.clear();
  for (const auto [other, part] : mask_->listed(node)) {
    const double x = share(other);
    ListedSums& sums = listed_sums_[block(other)];
    if (sums.top == 0 && x > 0) listed_blocks_.push_back(block(other));
    sums.top = larger(sums.top, x);
    store_pack(sums.moments.data(),
               load_pack<Doubles>(sums.moments.data()) + double{part} * powers_of(x));
  }
}

// Of the edges of a node that has this share in this block.
SBMKIT_INLINE ObservedOdds::Moments ObservedOdds::expect_node(Node node, BlockId name,
                                                              double own) const {
  const int cohort = mask_->cohort(node);
  const bool pooled = own * blocks_[name].sparse_odds <= low_odds;
  Doubles powers{};
  if (pooled) {
    powers = powers_of(own) *
             load_pack<Doubles>(sparse_moments_[name * mask_->n_cohorts() + cohort].data());
  }
  Moments edges;
  const std::uint32_t last = pooled ? dense_cells_[name] : first_cells_[name + 1];
  for (std::uint32_t index = first_cells_[name]; index < last; ++index) {
    const Cell& cell = cells_[cells_by_block_[index]];
    const Block& other = blocks_[cell.r + cell.s - name];
    const double scale = own * cell.rate;
    for (std::uint32_t tier = other.first_tier; tier < other.last_tier; ++tier) {
      if (mask_->hidden(cohort, tiers_[tier].cohort)) continue;
      std::uint32_t at = tiers_[tier].first;
      for (; scale * tops_[at / lanes] > low_odds; at += lanes)
        edges.add(Moments::of_pairs<true>(scale * pack_at(shares_, at)), pack_at(nodes_, at));
      powers += powers_of(scale) * pack_at(tails_, at);
    }
  }

  // The node itself and its listed partners are taken off, four at a time.
  Doubles odds{};
  Doubles parts{};
  std::uint32_t filled = 0;
  const auto scale_to = [&](BlockId other) SBMKIT_LAMBDA {
    const std::int32_t cell = find(name, other);
    return cell < 0 ? 0 : own * cells_[cell].rate;
  };
  const auto remove = [&](double pair_odds, double part) SBMKIT_LAMBDA {
    odds[filled] = pair_odds;
    parts[filled] = -part;
    if (++filled < lanes) return;
    edges.add(Moments::of_pairs<true>(odds), parts);
    parts = Doubles{};
    filled = 0;
  };
  if (!mask_->hidden(cohort, cohort)) remove(scale_to(block(node)) * share(node), 1);
  bool any_high = false;
  for (const BlockId other : listed_blocks_) {
    const double scale = scale_to(other);
    if (scale * listed_sums_[other].top > low_odds) {
      any_high = true;
    } else {
      powers -= powers_of(scale) * load_pack<Doubles>(listed_sums_[other].moments.data());
    }
  }
  for (const auto [other, part] : any_high ? mask_->listed(node) : Unobserved::Partners{}) {
    const double scale = scale_to(block(other));
    if (scale * listed_sums_[block(other)].top > low_odds) remove(scale * share(other), part);
  }
  if (filled > 0) edges.add(Moments::of_pairs<true>(odds), parts);
  edges.add(Moments::of_powers(powers), 1.0);
  return edges;
}

double ObservedOdds::fit_node(Node node, BlockId name) const {
  const double degree = graph_->degree(node);
  const double ends = blocks_[name].ends;
  if (degree == 0 || ends == 0) return 0;
  return vectorised([&]() SBMKIT_LAMBDA {
    gather_listed(node);
    // No share is above 1, which also bounds it where the block has too few partners to offer.
    double own = std::min(1.0, share(node) * blocks_[block(node)].ends / ends);
    for (int step = 0;; ++step) {
      const Moments edges = expect_node(node, name, own);
      const double mean = std::max(sum_of(edges.mean), 1e-9);
      const double variance = std::max(sum_of(edges.variance), 0.0);
      const double gap = std::abs(degree - mean) < near_target ? 0 : degree - mean;
      const double factor = std::min(odds_factor(mean + gap, mean, variance), 1 / own);
      if (std::abs(factor - 1) < small_step || step == most_steps) {
        // What the last step would gain, to second order.
        return degree * (std::log(own * ends / degree) + 1) - sum_of(edges.log_norm) +
               gap * (factor - 1) / (factor + 1) +
               log_miss_ratio(variance + gap * variance / mean, degree);
      }
      own *= factor;
    }
  });
}

}  // namespace sbmkit::blockmodel
