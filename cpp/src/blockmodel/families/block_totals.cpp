#include "block_totals.hpp"

#include <algorithm>
#include <cmath>

namespace sbmkit::blockmodel {
namespace {

// A few steps suffice, unless the blocks form a strict order, whose odds have no bound.
constexpr int most_steps = 200;
constexpr double tolerance = 0.01;  // nats for each block

double gain_of_additive_odds(const std::vector<MarkedCell>& cells, BlockId n_blocks, double share,
                             bool opposite) {
  std::vector<double> factors(n_blocks, 1);
  const auto over_plain = [&](const MarkedCell& cell) {
    return opposite ? factors[cell.r] / factors[cell.s] : factors[cell.r] * factors[cell.s];
  };
  std::vector<double> excess(n_blocks);
  std::vector<double> variances(n_blocks);
  for (int step = 0; step < most_steps; ++step) {
    std::fill(excess.begin(), excess.end(), 0);
    std::fill(variances.begin(), variances.end(), 0.05);
    for (const MarkedCell& cell : cells) {
      if (opposite && cell.r == cell.s) continue;
      const double odds = share * over_plain(cell);
      const double chance = odds / (odds + 1 - share);
      excess[cell.r] += cell.yes - cell.all * chance;
      excess[cell.s] += (opposite ? -1 : 1) * (cell.yes - cell.all * chance);
      for (const BlockId block : {cell.r, cell.s})
        variances[block] += cell.all * chance * (1 - chance);
    }
    // Half a Newton step: all blocks move at once, so that their order does not matter, and both
    // blocks of a cell would correct the same error.
    double in_reach = 0;
    for (BlockId block = 0; block < n_blocks; ++block) {
      const double whole = std::clamp(excess[block] / variances[block], -2.0, 2.0);
      factors[block] *= std::exp(whole / 2);
      in_reach += whole * excess[block] / 2;
    }
    if (in_reach < tolerance * n_blocks) break;
  }
  double gain = 0;
  for (const MarkedCell& cell : cells) {
    if (opposite && cell.r == cell.s) continue;
    const double ratio = over_plain(cell);
    gain += cell.yes * std::log(ratio) - cell.all * std::log(1 - share + share * ratio);
  }
  return gain;
}

}  // namespace

BlockTotals::BlockTotals(const std::vector<MarkedCell>& cells, BlockId n_blocks, double share,
                         bool opposite)
    : of_cells(gain_of_additive_odds(cells, n_blocks, share, opposite)) {
  struct Ends {
    double yes = 0;
    double all = 0;
  };
  std::vector<Ends> blocks(n_blocks);
  for (const auto [r, s, yes, all] : cells) {
    for (const auto& [block, own] : {std::pair(r, yes), {s, opposite ? all - yes : yes}}) {
      blocks[block].yes += own;
      blocks[block].all += all;
    }
  }
  for (const auto [yes, all] : blocks) {
    if (yes > 0) of_ends += yes * std::log(yes / all / share);
    if (yes < all) of_ends += (all - yes) * std::log((all - yes) / all / (1 - share));
  }
}

}  // namespace sbmkit::blockmodel
