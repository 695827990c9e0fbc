#include "strengths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// The fit has converged once a sweep's changes to the effects are under this share of the noise, in
// mean square.
constexpr double tolerance = 1e-3;
constexpr int rounds_a_sweep = 4;

// A step of Fisher scoring for the variance of some random effects (Fay and Herriot, 1979).
struct Scoring {
  double score = 0;
  double information = 0;

  // `trust` is the precision of the effect's unshrunk estimate, and `pull` is that estimate's
  // distance from the prior mean, times `trust`.
  void add(double pull, double trust) {
    score += pull * pull - trust;
    information += trust * trust;
  }
  double next(double variance, double least) const {
    const double step = information > 0 ? score / information : 0;
    return std::max(std::clamp(variance + step, variance / 16, variance * 16), least);
  }
};

}  // namespace

Strengths::Strengths(const std::vector<Edge>& arcs, bool directed, const Partition& blocks,
                     const std::vector<std::uint8_t>& sides, bool by_node)
    : by_node_(by_node) {
  const auto n_nodes = static_cast<Node>(blocks.size());
  const auto outside = [&](Edge arc) {
    return std::min(arc.low, arc.high) < 0 || std::max(arc.low, arc.high) >= n_nodes;
  };
  if (sides.size() != blocks.size() || std::any_of(arcs.begin(), arcs.end(), outside)) {
    throw std::invalid_argument("the arcs, blocks and sides are of different graphs");
  }
  if (arcs.size() > std::numeric_limits<std::int32_t>::max() / 2) {
    throw TooLarge("a fit takes at most 1,073,741,823 weights");
  }
  Partition labels = blocks;
  const BlockId n_blocks = renumber(labels);
  for (int way = 0; way <= static_cast<int>(directed); ++way) {
    for (Node node = 0; node < n_nodes; ++node) {
      effects_.push_back(
          {{}, 0, way * n_blocks + labels[node], 2 * way + (sides[node] != 0 ? 1 : 0)});
    }
  }
  group_means_.assign(directed ? 2 * n_blocks : n_blocks, 0);
  std::vector<SparseRow> places(n_blocks, SparseRow(n_blocks));
  arcs_.reserve(arcs.size());
  for (const auto [from, to] : arcs) {
    BlockId r = labels[from];
    BlockId s = labels[to];
    if (!directed && r > s) std::swap(r, s);
    if (places[r][s] == 0) {
      cells_.push_back({{r, directed ? n_blocks + s : s}, r == s});
      places[r].add(s, static_cast<std::int32_t>(cells_.size()));
    }
    arcs_.push_back({{static_cast<std::uint32_t>(from),
                      static_cast<std::uint32_t>(to) + (directed ? n_nodes : 0)},
                     places[r][s] - 1});
  }
}

bool Strengths::fit(const float* values, const float* precisions, double least_noise,
                    int most_sweeps, Control& control) {
  for (std::size_t arc = 0; arc < arcs_.size(); ++arc) {
    arcs_[arc].value = values[arc];
    arcs_[arc].precision = precisions[arc];
  }
  if (noise_ == 0) start_variances(least_noise);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    control.check();
    const double before = noise_;
    noise_ = std::max(sum_residuals(), least_noise);
    if (by_node_) fit_group_means();
    double explained = fit_cells();
    if (by_node_) {
      learn_spreads();
      explained += pass_messages();
    }
    const double allowed = tolerance * noise_;
    if (explained < allowed * static_cast<double>(arcs_.size()) &&
        std::abs(noise_ - before) < 50 * allowed) {
      return true;
    }
  }
  return false;
}

// The noise and the cells' effects each start with the values' whole variance, and the nodes'
// effects with a quarter of it.
void Strengths::start_variances(double least_noise) {
  double total = 1e-30;
  double sum = 0;
  double squares = 0;
  for (const Arc& arc : arcs_) {
    total += arc.precision;
    sum += 1.0 * arc.precision * arc.value;
    squares += 1.0 * arc.precision * arc.value * arc.value;
  }
  const auto count = static_cast<double>(arcs_.size() + 1);
  noise_ = std::max((squares - sum * sum / total) / count, least_noise);
  cell_spread_ = noise_ * count / total;
  spreads_.fill(by_node_ ? static_cast<float>(cell_spread_ / 4) : 0);
  for (Cell& cell : cells_) cell.effect = sum / total;
}

SBMKIT_INLINE Strengths::Normal Strengths::without(const Arc& arc, int end) const {
  const Effect& effect = effects_[arc.effects[end]];
  const auto precision =
      static_cast<float>(effect.evidence.precision - arc.messages[end].precision);
  const float variance =
      spreads_[effect.kind] / (1 + spreads_[effect.kind] * std::max(precision, 0.0F));
  return {variance * static_cast<float>(effect.evidence.pull - arc.messages[end].pull), variance};
}

// Returns the variance of the noise: the squared residuals over the degrees of freedom that the
// effects leave.
double Strengths::sum_residuals() {
  const bool first = cells_.empty() || cells_[0].precision == 0;
  double freedom = by_node_ ? freedom_ : static_cast<double>(arcs_.size());
  for (Cell& cell : cells_) {
    if (!first) freedom -= cell_spread_ * trust(cell);
    cell.precision = 1e-30;
    cell.residual = 0;
  }
  double squares = 0;
  for (const Arc& arc : arcs_) {
    Cell& cell = cells_[arc.cell];
    const double left =
        arc.value - cell.effect - effects_[arc.effects[0]].mean - effects_[arc.effects[1]].mean;
    squares += arc.precision * left * left;
    cell.precision += arc.precision;
    cell.residual += arc.precision * left;
  }
  return first ? noise_ : (squares + noise_) / (std::max(freedom, 0.0) + 1);
}

// Moves what all cells of a block have in common into the mean effect of its nodes. A cell is
// weighted by the product of its blocks' total precisions, so that cutting a block in two leaves
// both parts with the same mean.
void Strengths::fit_group_means() {
  std::vector<double> sizes(group_means_.size(), 0);
  for (const Cell& cell : cells_) {
    for (const BlockId group : cell.groups) sizes[group] += cell.precision;
  }
  for (int round = 0; round < rounds_a_sweep; ++round) {
    std::vector<double> sums(sizes.size(), 0);
    std::vector<double> trusts(sizes.size(), 1e-30);
    for (const Cell& cell : cells_) {
      const auto [r, s] = cell.groups;
      const double share = trust(cell) * sizes[r] * sizes[s] / (r == s ? 2 : 1);
      for (const BlockId group : cell.groups) {
        sums[group] += share * (cell.effect + cell.residual / cell.precision - of_groups(cell));
        trusts[group] += share;
      }
    }
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) /
                        std::accumulate(trusts.begin(), trusts.end(), 0.0);
    // All groups move at once and share their cells, so a whole step would overshoot.
    for (std::size_t group = 0; group < sums.size(); ++group) {
      group_means_[group] += (sums[group] / trusts[group] - mean) / 1.5 + mean / 2;
    }
  }
}

// Returns the sum of squares that it explains, as `pass_messages` does.
double Strengths::fit_cells() {
  const auto plain = [&](const Cell& cell) {
    return cell.effect + cell.residual / cell.precision - of_groups(cell);
  };
  std::array<double, 2> sums{};
  std::array<double, 2> trusts{};
  double precision = 0;
  for (const Cell& cell : cells_) {
    sums[cell.inside ? 1 : 0] += trust(cell) * plain(cell);
    trusts[cell.inside ? 1 : 0] += trust(cell);
    precision += cell.precision;
  }
  Scoring scoring;
  double explained = 0;
  for (Cell& cell : cells_) {
    const int kind = cell.inside ? 1 : 0;
    const double mean = sums[kind] / trusts[kind];
    const double pull = trust(cell) * (plain(cell) - mean);
    scoring.add(pull, trust(cell) * (1 - trust(cell) / trusts[kind]));
    const double step = of_groups(cell) + mean + cell_spread_ * pull - cell.effect;
    cell.effect += step;
    explained += cell.precision * step * step;
  }
  cell_spread_ = scoring.next(cell_spread_, noise_ / precision);
  return explained;
}

double Strengths::pass_messages() {
  freedom_ = 0;
  const auto noise = static_cast<float>(noise_);
  for (Arc& arc : arcs_) {
    const float own = noise / arc.precision;
    const auto value = static_cast<float>(arc.value - cells_[arc.cell].effect);
    const std::array<Normal, 2> ends{without(arc, 0), without(arc, 1)};
    for (int end = 0; end < 2; ++end) {
      const float precision = 1 / (own + ends[1 - end].variance);
      const float pull = precision * (value - ends[1 - end].mean);
      Evidence<double>& all = effects_[arc.effects[end]].evidence;
      all.precision += 1.0 * precision - std::exchange(arc.messages[end].precision, precision);
      all.pull += 1.0 * pull - std::exchange(arc.messages[end].pull, pull);
    }
    freedom_ += own / (own + ends[0].variance + ends[1].variance);
  }
  double explained = 0;
  for (Effect& effect : effects_) {
    const auto [precision, pull] = effect.evidence;
    const auto mean = static_cast<float>(pull / (1 / spreads_[effect.kind] + precision));
    explained += noise_ * precision * std::pow(mean - std::exchange(effect.mean, mean), 2);
  }
  return explained;
}

void Strengths::learn_spreads() {
  const auto shrinkage = [&](const Effect& effect) {
    return 1 / (1 + spreads_[effect.kind] * effect.evidence.precision);
  };
  std::vector<Evidence<double>> groups(group_means_.size());
  std::array<double, 4> precisions{};
  for (const Effect& effect : effects_) {
    groups[effect.group].precision += shrinkage(effect) * effect.evidence.precision;
    groups[effect.group].pull += shrinkage(effect) * effect.evidence.pull;
    precisions[effect.kind] += effect.evidence.precision;
  }
  std::array<Scoring, 4> scorings;
  for (const Effect& effect : effects_) {
    if (effect.evidence.precision <= 0) continue;
    const double own = shrinkage(effect) * effect.evidence.precision;
    const double share = own / groups[effect.group].precision;
    scorings[effect.kind].add(
        shrinkage(effect) * effect.evidence.pull - share * groups[effect.group].pull,
        own * (1 - share));
  }
  for (int kind = 0; kind < 4; ++kind) {
    if (precisions[kind] <= 0) continue;
    spreads_[kind] = static_cast<float>(scorings[kind].next(spreads_[kind], 1 / precisions[kind]));
  }
}

double Strengths::cost() const {
  double total = 0;
  for (const Effect& effect : effects_) {
    if (effect.evidence.precision <= 0) continue;
    const double spread = spreads_[effect.kind];
    total += effect.mean * effect.mean / spread + std::log1p(spread * effect.evidence.precision);
  }
  return total / 2;
}

std::vector<float> Strengths::predictions() const {
  const std::size_t count = arcs_.size();
  std::vector<float> rows(4 * count);
  for (std::size_t index = 0; index < count; ++index) {
    const Arc& arc = arcs_[index];
    const Cell& cell = cells_[arc.cell];
    const std::array<Normal, 2> ends{without(arc, 0), without(arc, 1)};
    const auto effect = static_cast<float>(cell.effect);
    rows[index] = effect + effects_[arc.effects[0]].mean + effects_[arc.effects[1]].mean;
    rows[count + index] = static_cast<float>(cell.effect - of_groups(cell));
    rows[2 * count + index] = effect + ends[0].mean + ends[1].mean;
    rows[3 * count + index] = ends[0].variance + ends[1].variance;
  }
  return rows;
}

std::vector<float> Strengths::effects() const {
  std::vector<float> values;
  values.reserve(effects_.size());
  for (const Effect& effect : effects_) {
    values.push_back(effect.mean + static_cast<float>(group_means_[effect.group]));
  }
  return values;
}

}  // namespace sbmkit::blockmodel
