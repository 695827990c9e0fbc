#include "outer_urn.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace {

// An urn that starts with this many times its draws and cells is not moved by them.
constexpr double unmoved = 1e4;

// A normal approximation, which errs low. The ends of each side have a fixed sum.
double cost_of_all_ends(const BlockMatrix& matrix) {
  const auto edges = static_cast<double>(matrix.outer_edges);
  double total = 0;
  std::array<double, 2> variances{};
  for (BlockId block = 0; block < matrix.size(); ++block) {
    const auto ends = static_cast<double>(matrix.outer_ends[block]);
    total += OuterUrn::cost_of_ends(ends, edges);
    variances[matrix.sides[block]] += ends * (1 - ends / (edges + 1e-9));
  }
  for (const double variance : variances)
    total -= OuterUrn::cost_of_ends(variance, std::numeric_limits<double>::infinity());
  return std::max(total, 0.0);
}

}  // namespace

double OuterUrn::reach_at(std::size_t grade) {
  // Enough for the product of two reaches of 2^31.
  static const auto table = [] {
    std::array<double, static_cast<std::size_t>(44 * resolution)> reaches{};
    for (std::size_t at = 0; at < reaches.size(); ++at) reaches[at] = std::exp(at / resolution);
    return reaches;
  }();
  return table[grade];
}

CellTally::CellTally(const OuterUrn& urn)
    : urn_(urn),
      least_sum_(2 * *std::min_element(urn.grades.begin(), urn.grades.end())),
      exactly_(2 * *std::max_element(urn.grades.begin(), urn.grades.end()) - least_sum_ + 1) {}

Learnt CellTally::learn_scale(const std::vector<Draws>& urns, double n_cells, double pairs) const {
  // A cell's first edge has the weight scale * product, and each later one that plus its place.
  double occupied = 0;
  double of_products = 0;
  std::vector<double> products;
  std::vector<double> places;
  std::vector<double> times;
  for (auto* values : {&products, &places, &times}) values->reserve(4 * exactly_.size() + few);
  for (std::size_t sum = 0; sum < exactly_.size(); ++sum) {
    std::int32_t at_least = 0;
    for (int edge = few - 1; edge > 0; --edge) {
      at_least += exactly_[sum][edge];
      if (at_least == 0) continue;
      products.push_back(OuterUrn::reach_at(sum + least_sum_));
      places.push_back(edge - 1);
      times.push_back(at_least);
    }
    at_least += exactly_[sum][0];
    occupied += at_least;
    of_products += at_least * static_cast<double>(sum + least_sum_) / OuterUrn::resolution;
  }
  constexpr std::size_t lanes = sizeof(Doubles) / sizeof(double);
  for (auto* values : {&products, &places, &times}) values->resize(values->size() + lanes, 0);
  const auto log_probability = [&](double whole_weight) {
    const double scale = whole_weight / pairs;
    double total = occupied * std::log(scale) + of_products + vectorised([&]() SBMKIT_LAMBDA {
                     Doubles sum{};
                     for (std::size_t at = 0; at + lanes <= times.size(); at += lanes) {
                       sum += load_pack<Doubles>(&times[at]) *
                              log_one_plus(scale * load_pack<Doubles>(&products[at]) +
                                           load_pack<Doubles>(&places[at]));
                     }
                     return sum_of(sum);
                   });
    for (const auto& [product, edges] : many_) total += log_rising(scale * product, edges);
    for (const Draws& urn : urns) total -= log_rising(scale * urn.pairs, urn.edges);
    return total;
  };
  double edges = 0;
  for (const Draws& urn : urns) edges += urn.edges;
  // The grid is of the whole starting weight, and ends where the draws cannot change it.
  Learnt learnt =
      learn_on_grid(1e-3 * std::min(n_cells, edges + 1), 100 * std::max(n_cells, edges + 1),
                    std::min(n_cells, edges), log_probability);
  learnt.value /= pairs;
  return learnt;
}

OuterUrn learn_outer_urn(const BlockMatrix& matrix) {
  OuterUrn urn;
  urn.total = {matrix.bipartite};
  Reaches cells{matrix.bipartite};
  for (BlockId block = 0; block < matrix.size(); ++block) {
    urn.grades.push_back(OuterUrn::grade_of(matrix.outer_ends[block]));
    urn.reaches.push_back(OuterUrn::reach_at(urn.grades.back()));
    urn.total = urn.total.with(urn.reach(block), matrix.sides[block]);
    cells = cells.with(1, matrix.sides[block]);
  }
  if (matrix.size() < 3) {  // One colour leaves nothing to learn.
    urn.scale = 1 / std::max(urn.total.pairs, 1.0);
    return urn;
  }
  CellTally tally(urn);
  matrix.for_each([&](BlockId r, BlockId s, std::int32_t edges) { tally.add(r, s, edges); });
  const Learnt scale = tally.learn_scale(
      {{urn.total.pairs, static_cast<double>(matrix.outer_edges)}}, cells.pairs, urn.total.pairs);
  const auto edges = static_cast<double>(matrix.outer_edges);
  double independent = -edges * std::log(urn.total.pairs);
  for (BlockId block = 0; block < matrix.size(); ++block) {
    independent += matrix.outer_ends[block] * (urn.grades[block] / OuterUrn::resolution);
  }
  const double conditioned = independent + cost_of_all_ends(matrix);
  urn.given_ends = conditioned > scale.log_probability;
  urn.log_probability = log_sum(conditioned, scale.log_probability) - std::log(2);
  urn.scale = urn.given_ends ? unmoved * (edges + cells.pairs) / urn.total.pairs : scale.value;
  urn.cost_of_scale =
      (urn.given_ends ? independent : scale.log_probability + scale.cost) - urn.log_probability;
  return urn;
}

Learnt learn_inner_urn(const std::vector<Count>& edges) {
  const auto n_blocks = static_cast<double>(edges.size());
  const auto in_all = static_cast<double>(std::accumulate(edges.begin(), edges.end(), Count{0}));
  return learn_on_grid(0.03, 100, n_blocks, [&](double weight) {
    double total = -log_rising(n_blocks * weight, in_all);
    const double origin = log_gamma(weight);
    for (const Count count : edges)
      total += log_gamma(weight + static_cast<double>(count)) - origin;
    return total;
  });
}

}  // namespace sbmkit::blockmodel
