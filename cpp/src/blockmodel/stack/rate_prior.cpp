#include "rate_prior.hpp"

#include <cmath>
#include <cstdint>
#include <iterator>

#include "../hyperparameters.hpp"

namespace sbmkit::blockmodel {
namespace {

using Cells = StackDivision::Cells;

// Past these, cells and slices differ by less than any count could show.
constexpr double firmest = 100;
constexpr double most_edges_of_urn = 100;  // for each edge of the stack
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

// Cells are chosen by their counts, so that the names of the blocks do not change the score.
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

double log_risings(const std::vector<Draws>& all, double weight) {
  double total = 0;
  for (const Draws draws : all) total += log_rising(weight * draws.share + 1e-12, draws.count);
  return total;
}

}  // namespace

PooledCell CellView::pooled(int n_slices) const {
  PooledCell cell{inside()};
  for (int slice = 0; slice < n_slices; ++slice) {
    cell.exposure += first[slice].exposure(second[slice], cell.inside);
    cell.ends += first[slice].count;
  }
  for (const SliceCell& own : slices) {
    cell.count += own.count;
    cell.exposure -= own.hidden;
  }
  cell.exposure = std::max(cell.exposure, 1e-12);
  return cell;
}

RatePrior::RatePrior(const Stack& stack, int n_blocks) : stack_(&stack) {
  firmness_.fill(std::min(1.0, n_blocks * (n_blocks + 1.0) / 2 / (stack.count() + 1)));
  of_slices_.fill(most_edges_of_urn * (stack.count() + 1));
}

RatePrior& RatePrior::with_slices(double edges) {
  of_slices_.fill(edges * stack_->n_slices);
  return *this;
}

// So that the means have as many edges inside blocks as there are.
void RatePrior::set_contrast(const std::vector<PooledCell>& cells) {
  double count = 0.5;
  double exposure = 0.5;
  for (const PooledCell& cell : cells) {
    count += cell.inside ? cell.count : 0;
    exposure += cell.inside ? cell.exposure : 0;
  }
  scales_[0] =
      std::max(stack_->count() + 1 - count, 0.5) / std::max(stack_->exposure() + 1 - exposure, 0.5);
  scales_[1] = std::min(scales_[0], count / exposure);
  excess_ = (count - scales_[1] * exposure) / (stack_->count() + 1);
}

double RatePrior::learn(const std::vector<CellView>& views) {
  std::vector<PooledCell> cells;
  std::array<std::size_t, 2> n_cells{};
  std::array<std::size_t, 2> n_slices{};
  for (const CellView& view : views) {
    cells.push_back(view.pooled(stack_->n_slices));
    if (cells.back().count == 0) continue;
    ++n_cells[view.inside() ? 1 : 0];
    n_slices[view.inside() ? 1 : 0] += view.slices.last - view.slices.first;
  }
  set_contrast(cells);
  cost_ = 0;
  for (const int kind : {0, 1}) {
    const Sample of_cells(n_cells[kind], n_cells[kind]);
    const Sample of_slices(n_slices[kind], n_cells[kind]);
    std::vector<Draws> pooled;
    std::vector<Draws> parts;
    std::vector<Draws> wholes;
    double means = 0;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const PooledCell& cell = cells[at];
      if (cell.inside != (kind == 1) || cell.count == 0) continue;
      means += cell.count;
      if (of_cells.has(cell)) pooled.push_back({mean(cell), cell.count});
      if (!of_slices.has(cell)) continue;
      wholes.push_back({1, cell.count});
      for (const SliceCell& own : views[at].slices) {
        if (own.count > 0) parts.push_back({views[at].exposure(own) / cell.exposure, own.count});
      }
    }
    // What the sample's own edges are of all, which stands for the empty cells too.
    double sampled = 1e-9;
    for (const Draws draws : pooled) sampled += draws.count;
    const double points = std::min<double>(4.0 * static_cast<double>(n_cells[kind]), 64);
    const Learnt firmness =
        learn_on_grid(0.1 / (stack_->count() + 1), firmest, points, [&](double tried) {
          return means / sampled * log_risings(pooled, tried) -
                 means * (std::log1p(tried) + tried * std::log1p(1 / tried));
        });
    firmness_[kind] = firmness.value;
    cost_ += firmness.cost;
    if (stack_->n_slices == 1) continue;
    const Learnt slices =
        learn_on_grid(0.1, most_edges_of_urn * (stack_->count() + 1), 100, [&](double tried) {
          return static_cast<double>(of_slices.stride) *
                 (log_risings(parts, tried) - log_risings(wholes, tried));
        });
    of_slices_[kind] = slices.value;
    cost_ += slices.cost;
  }
  // The contrast is stated as precisely as the firmer urn can tell it.
  const double firm = std::max(firmness_[0], firmness_[1]);
  if (stack_->sides.empty()) cost_ += std::log1p(stack_->count() * firm / (1 + firm)) / 2;
  return value(views, cells);
}

double RatePrior::value(const std::vector<CellView>& views) const {
  std::vector<PooledCell> cells;
  cells.reserve(views.size());
  for (const CellView& view : views) cells.push_back(view.pooled(stack_->n_slices));
  return value(views, cells);
}

double RatePrior::value(const std::vector<CellView>& views,
                        const std::vector<PooledCell>& cells) const {
  double total = stack_->exposure() - cost_;
  double inside = 0;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    total += of_cell(views[at], cells[at]);
    inside += cells[at].inside ? cells[at].exposure : 0;
  }
  const double ends = stack_->sides.empty() ? 2 * stack_->count() : 0;
  return total + of_means(stack_->exposure() - inside, inside, ends);
}

// Without the part that is linear in its mean, so that an empty cell has nothing.
double RatePrior::of_cell(const CellView& view, const PooledCell& cell) const {
  if (cell.count == 0) return 0;
  const double weight = weight_of_slices(cell.inside);
  double total = log_rising(weight_of_cell(cell), cell.count) - log_rising(weight, cell.count) -
                 cell.count * std::log1p(firmness(cell.inside));
  for (const SliceCell& own : view.slices) {
    if (own.count == 0) continue;
    const double exposure = view.exposure(own);
    total +=
        log_rising(weight * exposure / cell.exposure, own.count) - own.count * std::log(exposure);
  }
  return total;
}

// That linear part, for cells with these exposures in all.
double RatePrior::of_means(double between, double inside, double ends) const {
  const auto slope = [&](bool kind) { return -firmness(kind) * std::log1p(1 / firmness(kind)); };
  return slope(false) * mean({false, 0, between}) + slope(true) * mean({true, 0, inside, ends});
}

double RatePrior::separation(const StackDivision& division) const {
  const int n_slices = stack_->n_slices;
  const auto [first, second] = division.totals;
  std::vector<SliceTotals> whole(first, first + n_slices);
  for (int slice = 0; slice < n_slices; ++slice) whole[slice].add(second[slice]);
  const auto of = [&](const CellView& view) {
    return has_edges(view.slices) ? of_cell(view, view.pooled(n_slices)) : 0;
  };
  std::vector<SliceCell> sums;
  std::vector<SliceCell> both;
  double gain = 0;
  for (const auto& [cells, totals] : division.outer) {
    gain += of({cells[0], first, totals}) + of({cells[1], second, totals}) -
            of({sum_of(cells[0], cells[1], sums), whole.data(), totals});
  }
  if (!stack_->sides.empty()) return gain;
  const Cells inner =
      sum_of(sum_of(division.inner[0], division.inner[1], both), division.between, sums);
  const CellView between{division.between, first, second};
  const double exposure = between.pooled(n_slices).exposure;
  return gain + of({division.inner[0], first, first}) + of({division.inner[1], second, second}) +
         of(between) - of({inner, whole.data(), whole.data()}) + of_means(exposure, -exposure, 0);
}

}  // namespace sbmkit::blockmodel
