#include "rate_prior.hpp"

#include <cmath>
#include <cstdint>
#include <tuple>

#include "../hyperparameters.hpp"

namespace sbmkit::blockmodel {
namespace {

using Cells = StackDivision::Cells;

// Upper bounds of the two concentrations. Beyond them, no count could show a difference.
constexpr double firmest = 100;
constexpr double most_edges_of_urn = 100;  // for each edge of the stack
constexpr double chance_of_outlier = 0.03;
// A prior is learnt from about this many numbers; more would hardly change it.
constexpr std::size_t most_sampled = 512;

Cells sum_of(Cells first, Cells second, std::vector<SliceCell>& sums) {
  sums.clear();
  while (first.first < first.last || second.first < second.last) {
    const bool takes_first =
        second.first == second.last ||
        (first.first < first.last && first.first->slice <= second.first->slice);
    const SliceCell next = takes_first ? *first.first++ : *second.first++;
    if (sums.empty() || sums.back().slice != next.slice) sums.push_back({next.slice});
    sums.back().count += next.count;
    sums.back().hidden += next.hidden;
  }
  return {sums.data(), sums.data() + sums.size()};
}

bool has_edges(Cells cells) {
  return std::any_of(cells.first, cells.last, [](const SliceCell& cell) { return cell.count > 0; });
}

// Cells are sampled by a hash of their counts, so that renumbering blocks changes no score.
class Sample {
 public:
  Sample(std::size_t n_numbers, std::size_t n_cells)
      : stride(1 + std::min(n_numbers / most_sampled, n_cells / 16)) {}
  bool has(const PooledCell& cell) const {
    const auto mixed = static_cast<std::uint64_t>(4096 * cell.count + 1e4 * cell.exposure);
    return (mixed * 0x9E3779B97F4A7C15U >> 32U) % stride == 0;
  }
  std::size_t stride;
};

// Draws from an urn: its weight is `share` times the number that is learnt.
struct Draws {
  double share;
  double count;
};

// The log of the Gamma-Poisson probability of a count, less its factorial.
double of_count(double count, double mean, double firmness) {
  return log_rising(firmness * mean, count) - count * std::log1p(firmness) -
         firmness * mean * std::log1p(1 / firmness);
}

// The two terms of the mixture for a count inside a block: the learnt Gamma prior, and an
// exponential one for outliers. The second lets one dense block stand among sparse ones. It also
// lets a search make the first merge, where many blocks are equally too fine.
std::array<double, 2> of_inside(double count, double mean, double firmness) {
  return {of_count(count, mean, firmness) + std::log1p(-chance_of_outlier),
          of_count(count, mean, 1 / mean) + std::log(chance_of_outlier)};
}

double log_risings(const std::vector<Draws>& all, double weight) {
  RisingProduct product;
  for (const Draws draws : all) product.times_any(weight * draws.share + 1e-12, draws.count);
  return product.log();
}

// For each slice, the count and the exposure inside blocks.
std::array<std::vector<double>, 2> insides(const std::vector<CellView>& views, int n_slices) {
  std::vector<double> counts(n_slices, 0);
  std::vector<double> exposures(n_slices, 0);
  for (const CellView& view : views) {
    if (!view.inside()) continue;
    for (int slice = 0; slice < n_slices; ++slice)
      exposures[slice] += view.first[slice].exposure(view.first[slice], true);
    for (const SliceCell& own : view.slices) {
      counts[own.slice] += own.count;
      exposures[own.slice] -= own.hidden;
    }
  }
  // Where the only pairs inside blocks are unobserved, rounding may leave less than nothing.
  for (double& exposure : exposures) exposure = std::max(exposure, 0.0);
  return {counts, exposures};
}

}  // namespace

RatePrior::RatePrior(const Stack& stack, int n_blocks)
    : stack_(&stack), contrasts_(stack.n_slices) {
  const double vague = std::min(1.0, n_blocks * (n_blocks + 1.0) / 2 / (stack.count() + 1));
  set_firmness({vague, vague});
  of_slices_.fill(most_edges_of_urn * (stack.count() + 1));
}

void RatePrior::set_firmness(std::array<double, 2> firmness) {
  firmness_ = firmness;
  slope_ = -firmness[0] * std::log1p(1 / firmness[0]);
  per_edge_ = -std::log1p(firmness[0]);
}

RatePrior& RatePrior::with_slices(double edges) {
  of_slices_.fill(edges * stack_->n_slices);
  are_alike_ = false;
  return *this;
}

PooledCell RatePrior::pooled(const CellView& view) const {
  PooledCell cell{view.inside()};
  const auto add_slices = [&](bool inside) SBMKIT_LAMBDA {
    for (int slice = 0; slice < stack_->n_slices; ++slice) {
      const double exposure = view.first[slice].exposure(view.second[slice], inside);
      cell.exposure += exposure;
      cell.mean += mean(slice, inside, exposure, view.first[slice].count);
    }
  };
  cell.inside ? add_slices(true) : add_slices(false);
  for (const SliceCell& own : view.slices) {
    cell.count += own.count;
    cell.exposure -= own.hidden;
    cell.mean -= mean(own.slice, cell.inside, own.hidden, 0);
  }
  cell.exposure = std::max(cell.exposure, 1e-12);
  cell.mean = std::max(cell.mean, 1e-12);
  cell.firmness = firmness_[cell.inside ? 1 : 0];
  if (!cell.inside) return cell;
  const auto [usual, outlying] = of_inside(cell.count, cell.mean, cell.firmness);
  if (outlying > usual) cell.firmness = 1 / cell.mean;
  return cell;
}

std::vector<PooledCell> RatePrior::pooled(const std::vector<CellView>& views) const {
  std::vector<PooledCell> cells;
  cells.reserve(views.size());
  for (const CellView& view : views) cells.push_back(pooled(view));
  return cells;
}

double RatePrior::learn(const std::vector<CellView>& views) {
  cost_ = 0;
  if (stack_->sides.empty()) {
    const auto [counts, exposures] = insides(views, stack_->n_slices);
    learn_contrasts(counts, exposures);
  }
  const std::vector<PooledCell> cells = pooled(views);
  learn_urns(views, cells);
  return value(views, cells);
}

// A contrast is fitted so that the prior means have the observed number of edges inside blocks. It
// costs half the log of its slices' edges. The number of slices with their own has a uniform prior.
void RatePrior::learn_contrasts(const std::vector<double>& counts,
                                const std::vector<double>& exposures) {
  struct Sums {
    double inner = 0.5, inside = 0.5, count = 1, exposure = 1;

    Contrast contrast() const {
      const double between = std::max(count - inner, 0.5) / std::max(exposure - inside, 0.5);
      const double within = std::min(between, inner / inside);
      return {between, within, (inner - within * inside) / count};
    }
    double cost() const { return std::log(count) / 2; }
  };
  const int n_slices = stack_->n_slices;
  const auto add = [&](Sums sums, int slice) {
    return Sums{sums.inner + counts[slice], sums.inside + exposures[slice],
                sums.count + stack_->count(slice), sums.exposure + stack_->exposure(slice)};
  };
  const auto fit = [&](int slice, const Contrast& contrast) {
    const double inside =
        contrast.inside * exposures[slice] + contrast.excess * stack_->count(slice) + 1e-9;
    const double between =
        contrast.between * std::max(stack_->exposure(slice) - exposures[slice], 0.0) + 1e-9;
    return counts[slice] * std::log(inside) +
           (stack_->count(slice) - counts[slice]) * std::log(between) - inside - between;
  };
  std::vector<char> has_own(n_slices, 0);
  double n_own = 0;
  Sums shared;
  const auto share = [&] {
    shared = {};
    for (int slice = 0; slice < n_slices; ++slice)
      shared = has_own[slice] != 0 ? shared : add(shared, slice);
  };
  share();
  // One outlying slice pulls the shared contrast away from all others, which would then seem to
  // need their own. So a round frees only those with over a quarter of the largest gain.
  for (std::vector<double> gains(n_slices); n_own + 1 < n_slices;) {
    const Contrast common = shared.contrast();
    for (int slice = 0; slice < n_slices; ++slice) {
      const Sums own = add({}, slice);
      gains[slice] = has_own[slice] != 0
                         ? 0
                         : fit(slice, own.contrast()) - fit(slice, common) - own.cost() -
                               std::log((n_slices - n_own) / (n_own + 1));
    }
    const double top = *std::max_element(gains.begin(), gains.end());
    if (!(top > 0)) break;
    for (int slice = 0; slice < n_slices; ++slice)
      has_own[slice] = gains[slice] > top / 4 ? char{1} : has_own[slice];
    n_own = static_cast<double>(std::count(has_own.begin(), has_own.end(), 1));
    share();
  }
  // Half of the prior is that all slices share.
  if (n_slices > 1) cost_ += std::log(2);
  if (n_own > 0)
    cost_ += std::log(n_slices) + log_factorial(n_slices) - log_factorial(n_own) -
             log_factorial(n_slices - n_own);
  cost_ += shared.cost();
  for (int slice = 0; slice < n_slices; ++slice) {
    contrasts_[slice] = (has_own[slice] != 0 ? add({}, slice) : shared).contrast();
    cost_ += has_own[slice] != 0 ? add({}, slice).cost() : 0;
  }
}

// Learns the concentrations. With prior 1/2 all are at their upper bounds, so that the contrasts
// alone give the rates.
void RatePrior::learn_urns(const std::vector<CellView>& views,
                           const std::vector<PooledCell>& cells) {
  const double most_of_slices = most_edges_of_urn * (stack_->count() + 1);
  double gain = 0;
  double cost = 0;
  const auto learn_one = [&](double lowest, double highest, double observations, auto of) {
    const Learnt found = learn_on_grid(lowest, highest, observations, of);
    gain += found.log_probability - of(highest);
    cost += found.cost;
    return found.value;
  };
  for (const bool inside : {false, true}) {
    std::size_t n_cells = 0;
    std::size_t n_parts = 0;
    double count = 0;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (cells[at].inside != inside || cells[at].count == 0) continue;
      ++n_cells;
      n_parts += views[at].slices.last - views[at].slices.first;
      count += cells[at].count;
    }
    const Sample of_cells(n_cells, n_cells);
    const Sample of_slices(n_parts, n_cells);
    std::vector<Draws> pooled;
    std::vector<Draws> parts;
    std::vector<Draws> wholes;
    double sampled = 1e-9;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const PooledCell& cell = cells[at];
      if (cell.inside != inside || (cell.count == 0 && !inside)) continue;
      if (of_cells.has(cell)) pooled.push_back({cell.mean, cell.count});
      sampled += of_cells.has(cell) ? cell.count : 0;
      if (!of_slices.has(cell)) continue;
      wholes.push_back({1, cell.count});
      for (const SliceCell& own : views[at].slices) {
        if (own.count > 0) parts.push_back({mean(views[at], own) / cell.mean, own.count});
      }
    }
    // The means of all cells, the empty ones too, add up to the count.
    const double observations = std::min(4.0 * static_cast<double>(n_cells), 64.0);
    firmness_[inside ? 1 : 0] =
        learn_one(0.1 / (stack_->count() + 1), firmest, observations, [&](double tried) {
          if (inside) {
            double total = 0;
            for (const auto [mean, edges] : pooled)
              total += std::apply(log_sum, of_inside(edges, mean, tried));
            return total * static_cast<double>(of_cells.stride);
          }
          return count / sampled * log_risings(pooled, tried) -
                 count * (std::log1p(tried) + tried * std::log1p(1 / tried));
        });
    if (stack_->n_slices == 1) continue;
    of_slices_[inside ? 1 : 0] = learn_one(0.1, most_of_slices, 100, [&](double tried) {
      return static_cast<double>(of_slices.stride) *
             (log_risings(parts, tried) - log_risings(wholes, tried));
    });
  }
  cost_ += std::log(2) - log_sum(0, -std::abs(gain)) + (gain > 0 ? cost : 0);
  set_firmness(gain > 0 ? firmness_ : std::array{firmest, firmest});
  if (gain <= 0) of_slices_.fill(most_of_slices);
  const auto differs = [&](const Contrast& own) { return own.between != contrasts_[0].between; };
  are_alike_ = (stack_->n_slices == 1 || of_slices_[0] > most_of_slices / 30) &&
               std::none_of(contrasts_.begin(), contrasts_.end(), differs);
}

double RatePrior::value(const std::vector<CellView>& views) const {
  return value(views, pooled(views));
}

double RatePrior::value(const std::vector<CellView>& views,
                        const std::vector<PooledCell>& cells) const {
  double total = -cost_;
  for (std::size_t at = 0; at < cells.size(); ++at) total += of_cell(views[at], cells[at]);
  const std::vector<double> inside = insides(views, stack_->n_slices)[1];
  for (int slice = 0; slice < stack_->n_slices; ++slice) {
    const double exposure = stack_->exposure(slice);
    total += exposure + of_means(slice, exposure - inside[slice]);
  }
  return total;
}

// For a cell between blocks, the term that is linear in its mean is left to `of_means`. An empty
// one then has the value 0, and need not be visited.
double RatePrior::of_cell(const CellView& view, const PooledCell& cell) const {
  double total = cell.inside ? std::apply(log_sum, of_inside(cell.count, cell.mean, firmness_[1]))
                             : per_edge_ * cell.count;
  if (cell.count == 0) return total;
  const double weight = weight_of_slices(cell.inside);
  RisingProduct above;
  RisingProduct below;
  if (!cell.inside) above.times_any(firmness_[0] * cell.mean + 1e-12, cell.count);
  if (are_alike_ && !cell.inside) return total + above.log() - cell.count * std::log(cell.exposure);
  below.times_any(weight, cell.count);
  for (const SliceCell& own : view.slices) {
    if (own.count == 0) continue;
    above.times_any(weight * mean(view, own) / cell.mean + 1e-12, own.count);
    if (own.count == 1) {
      below.times(view.exposure(own), 1);
    } else {
      total -= own.count * std::log(view.exposure(own));
    }
  }
  return total + above.log_over(below);
}

double RatePrior::separation(const StackDivision& division) const {
  const int n_slices = stack_->n_slices;
  const auto [first, second] = division.totals;
  std::vector<SliceTotals> whole(first, first + n_slices);
  for (int slice = 0; slice < n_slices; ++slice) whole[slice].add(second[slice]);
  const auto of = [&](const CellView& view) {
    return view.inside() || has_edges(view.slices) ? of_cell(view, pooled(view)) : 0;
  };
  std::vector<SliceCell> sums;
  std::vector<SliceCell> both;
  double gain = 0;
  for (const auto& [cells, totals] : division.outer) {
    const std::array<CellView, 2> views{{{cells[0], first, totals}, {cells[1], second, totals}}};
    const std::array<PooledCell, 2> own{pooled(views[0]), pooled(views[1])};
    const PooledCell joined{false, own[0].count + own[1].count, own[0].exposure + own[1].exposure,
                            own[0].mean + own[1].mean};
    const Cells slices = are_alike_ ? Cells() : sum_of(cells[0], cells[1], sums);
    gain += of_cell(views[0], own[0]) + of_cell(views[1], own[1]) -
            of_cell({slices, whole.data(), totals}, joined);
  }
  if (!stack_->sides.empty()) return gain;
  const Cells inner =
      sum_of(sum_of(division.inner[0], division.inner[1], both), division.between, sums);
  const CellView between{division.between, first, second};
  for (int slice = 0; slice < n_slices; ++slice)
    gain += of_means(slice, first[slice].exposure(second[slice], false));
  for (const SliceCell& own : division.between) gain -= of_means(own.slice, own.hidden);
  return gain + of({division.inner[0], first, first}) + of({division.inner[1], second, second}) +
         of(between) - of({inner, whole.data(), whole.data()});
}

}  // namespace sbmkit::blockmodel
