#include "strengths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// The effects are at rest once a sweep explains under this share of the noise.
constexpr double tolerance = 1e-3;
constexpr int shifts_a_sweep = 4;

// A step of Fisher scoring for the variance of some random effects (Fay and Herriot, 1979).
struct Scoring {
  double score = 0;
  double information = 0;

  // `trust` is 1 over the variance of the effect's plain estimate, and `pull` its deviation times
  // that.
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
    : by_node_(by_node), first_receiver_(directed ? blocks.size() : 0) {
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
          {0, 0, way * n_blocks + labels[node], 2 * way + (sides[node] != 0 ? 1 : 0)});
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
    arcs_.push_back({{static_cast<std::uint32_t>(from), first_receiver_ + to}, places[r][s] - 1});
  }
  if (by_node) link_arcs();
}

void Strengths::link_arcs() {
  offsets_.assign(effects_.size() + 1, 0);
  for (const Arc& arc : arcs_) {
    for (const std::uint32_t effect : arc.effects) ++offsets_[effect + 1];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  std::vector<std::uint32_t> next = offsets_;
  ends_.resize(2 * arcs_.size());
  for (std::uint32_t end = 0; end < ends_.size(); ++end) {
    ends_[next[arcs_[end / 2].effects[end % 2]]++] = end;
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
    noise_ = std::max(sweep_arcs(), least_noise);
    double explained = fit_cells();
    if (by_node_) {
      shift_main_effects();
      explained += fit_nodes();
      learn_spreads();
    }
    const double allowed = tolerance * noise_;
    if (explained < allowed * static_cast<double>(arcs_.size()) &&
        std::abs(noise_ - before) < 50 * allowed) {
      return true;
    }
  }
  return false;
}

// At first, each part of the model may be as large as all that there is to explain.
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
  cell_means_.fill(sum / total);
  for (Cell& cell : cells_) cell.effect = sum / total;
}

SBMKIT_INLINE double Strengths::residual(const Arc& arc) const {
  return arc.value - cells_[arc.cell].effect - effects_[arc.effects[0]].value -
         effects_[arc.effects[1]].value;
}

SBMKIT_INLINE float Strengths::cavity_variance(const Arc& arc, int end) const {
  const Effect& effect = effects_[arc.effects[end]];
  const float spread = spreads_[effect.kind];
  return spread / (1 + spread * std::max(0.0F, effect.precision - arc.messages[end]));
}

// Renews the messages and the cells' sums. Returns the variance of the noise: the squared residuals
// over the degrees of freedom that the effects leave.
double Strengths::sweep_arcs() {
  const bool first = cells_.empty() || cells_[0].precision == 0;
  double freedom = 0;
  for (Cell& cell : cells_) {
    if (!first) freedom -= cell_spread_ * trust(cell);
    cell.precision = 1e-30;
    cell.residual = 0;
  }
  double squares = 0;
  for (Arc& arc : arcs_) {
    const float own = static_cast<float>(noise_) / arc.precision;
    const std::array<float, 2> variances{cavity_variance(arc, 0), cavity_variance(arc, 1)};
    for (int end = 0; end < 2; ++end) {
      const float message = 1 / (own + variances[1 - end]);
      effects_[arc.effects[end]].precision += message - std::exchange(arc.messages[end], message);
    }
    freedom += own / (own + variances[0] + variances[1]);
    const double left = residual(arc);
    squares += arc.precision * left * left;
    cells_[arc.cell].precision += arc.precision;
    cells_[arc.cell].residual += arc.precision * left;
  }
  return first ? noise_ : (squares + noise_) / (std::max(freedom, 0.0) + 1);
}

// Returns the sum of squares that it explains, as `fit_nodes` does.
double Strengths::fit_cells() {
  std::array<double, 2> sums{};
  std::array<double, 2> trusts{};
  double precision = 0;
  for (const Cell& cell : cells_) {
    sums[cell.inside ? 1 : 0] += trust(cell) * (cell.effect + cell.residual / cell.precision);
    trusts[cell.inside ? 1 : 0] += trust(cell);
    precision += cell.precision;
  }
  for (int kind = 0; kind < 2; ++kind) {
    if (trusts[kind] > 0) cell_means_[kind] = sums[kind] / trusts[kind];
  }
  Scoring scoring;
  double explained = 0;
  for (Cell& cell : cells_) {
    const double mean = cell_means_[cell.inside ? 1 : 0];
    const double pull = trust(cell) * (cell.effect + cell.residual / cell.precision - mean);
    scoring.add(pull, trust(cell) * (1 - trust(cell) / trusts[cell.inside ? 1 : 0]));
    const double step = mean + cell_spread_ * pull - cell.effect;
    cell.effect += step;
    explained += cell.precision * step * step;
  }
  cell_spread_ = scoring.next(cell_spread_, noise_ / precision);
  return explained;
}

// A block whose cells are all high has strong nodes. Left to the sweeps, that would take long to
// show. Cells count by their blocks' sizes, not their own, so that two parts of one block come out alike.
void Strengths::shift_main_effects() {
  std::vector<double> shifts(group_means_.size(), 0);
  std::vector<double> sizes(shifts.size(), 0);
  for (const Cell& cell : cells_) {
    for (const BlockId group : cell.groups) sizes[group] += cell.precision;
  }
  for (int round = 0; round < shifts_a_sweep; ++round) {
    std::vector<double> sums(shifts.size(), 0);
    std::vector<double> trusts(shifts.size(), 1e-30);
    for (const Cell& cell : cells_) {
      const auto [r, s] = cell.groups;
      const double share = trust(cell) * sizes[r] * sizes[s] / (r == s ? 2 : 1);
      for (const BlockId group : cell.groups) {
        sums[group] += share * cell.effect;
        trusts[group] += share;
      }
    }
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) /
                        std::accumulate(trusts.begin(), trusts.end(), 0.0);
    for (std::size_t group = 0; group < sums.size(); ++group) {
      shifts[group] += sums[group] = (sums[group] / trusts[group] - mean) / 1.5;
    }
    for (Cell& cell : cells_) cell.effect -= sums[cell.groups[0]] + sums[cell.groups[1]];
  }
  for (Effect& effect : effects_) effect.value += static_cast<float>(shifts[effect.group]);
  for (std::size_t group = 0; group < shifts.size(); ++group) group_means_[group] += shifts[group];
}

double Strengths::fit_nodes() {
  double explained = 0;
  for (std::size_t index = 0; index < effects_.size(); ++index) {
    Effect& effect = effects_[index];
    double precision = 0;
    double sum = 0;
    for (std::uint32_t at = offsets_[index]; at < offsets_[index + 1]; ++at) {
      if (at + 16 < ends_.size()) __builtin_prefetch(&arcs_[ends_[at + 16] / 2]);
      const Arc& arc = arcs_[ends_[at] / 2];
      precision += arc.precision;
      sum += arc.precision * residual(arc);
    }
    const double prior = noise_ / spreads_[effect.kind];
    const double step =
        (sum + prior * (group_means_[effect.group] - effect.value)) / (precision + prior);
    effect.value += static_cast<float>(step);
    explained += precision * step * step;
  }
  return explained;
}

void Strengths::learn_spreads() {
  const auto trust_of = [&](const Effect& effect) {
    const double precision = std::max(effect.precision, 0.0F);
    return precision / (1 + spreads_[effect.kind] * precision);
  };
  std::vector<double> sums(group_means_.size(), 0);
  std::vector<double> trusts(sums.size(), 1e-30);
  std::vector<double> sizes(sums.size(), 1e-30);
  std::array<double, 4> precisions{};
  for (const Effect& effect : effects_) {
    if (effect.precision <= 0) continue;
    sums[effect.group] += effect.value;
    sizes[effect.group] += 1;
    trusts[effect.group] += trust_of(effect);
    precisions[effect.kind] += effect.precision;
  }
  for (std::size_t group = 0; group < sums.size(); ++group) {
    group_means_[group] = sums[group] / sizes[group];
  }
  std::array<Scoring, 4> scorings;
  for (const Effect& effect : effects_) {
    if (effect.precision <= 0) continue;
    const double own = trust_of(effect);
    scorings[effect.kind].add((effect.value - group_means_[effect.group]) / spreads_[effect.kind],
                              own * (1 - own / trusts[effect.group]));
  }
  for (int kind = 0; kind < 4; ++kind) {
    if (precisions[kind] == 0) continue;
    spreads_[kind] = static_cast<float>(scorings[kind].next(spreads_[kind], 1 / precisions[kind]));
  }
}

double Strengths::cost() const {
  double total = 0;
  for (const Effect& effect : effects_) {
    if (!by_node_ || effect.precision <= 0) continue;
    const double spread = spreads_[effect.kind];
    total += std::pow(effect.value - group_means_[effect.group], 2) / spread +
             std::log1p(spread * effect.precision);
  }
  return total / 2;
}

std::vector<float> Strengths::predictions() const {
  const std::size_t count = arcs_.size();
  std::vector<float> rows(4 * count);
  for (std::size_t index = 0; index < count; ++index) {
    const Arc& arc = arcs_[index];
    const float variance = cavity_variance(arc, 0) + cavity_variance(arc, 1);
    const double left = residual(arc);
    const double fitted = arc.value - left;
    rows[index] = static_cast<float>(fitted);
    rows[count + index] = static_cast<float>(cells_[arc.cell].effect);
    rows[2 * count + index] = static_cast<float>(fitted - left * variance * arc.precision / noise_);
    rows[3 * count + index] = variance;
  }
  return rows;
}

std::vector<float> Strengths::effects() const {
  std::vector<float> values;
  values.reserve(effects_.size());
  for (const Effect& effect : effects_) values.push_back(effect.value);
  return values;
}

}  // namespace sbmkit::blockmodel
