#include "block_totals.hpp"

#include <algorithm>
#include <cmath>

namespace sbmkit::blockmodel {
namespace {

// The gain is a lower bound after any number of steps, and near its top after these.
constexpr int steps = 6;

}  // namespace

double gain_of_block_totals(const std::vector<MarkedCell>& cells, BlockId n_blocks, double share,
                            bool opposite) {
  std::vector<double> factors(n_blocks, 1);
  const double sign = opposite ? -1 : 1;
  const auto over_plain = [&](const MarkedCell& cell) {
    return opposite ? factors[cell.r] / factors[cell.s] : factors[cell.r] * factors[cell.s];
  };
  std::vector<double> excess(n_blocks);
  std::vector<double> variances(n_blocks);
  for (int step = 0; step < steps; ++step) {
    std::fill(excess.begin(), excess.end(), 0);
    std::fill(variances.begin(), variances.end(), 0.25);
    for (const MarkedCell& cell : cells) {
      if (opposite && cell.r == cell.s) continue;
      const double odds = share * over_plain(cell);
      const double chance = odds / (odds + 1 - share);
      excess[cell.r] += cell.yes - cell.all * chance;
      excess[cell.s] += sign * (cell.yes - cell.all * chance);
      for (const BlockId block : {cell.r, cell.s})
        variances[block] += cell.all * chance * (1 - chance);
    }
    // All blocks step at once, so that their names do not matter, and so each goes half the way.
    for (BlockId block = 0; block < n_blocks; ++block) {
      factors[block] *= std::exp(std::clamp(excess[block] / variances[block] / 2, -1.0, 1.0));
    }
  }
  double gain = 0;
  std::vector<double> ends(n_blocks, 1);
  std::vector<double> outer_ends(n_blocks, 1);
  for (const MarkedCell& cell : cells) {
    for (const BlockId block : {cell.r, cell.s}) {
      ends[block] += cell.all;
      outer_ends[block] += cell.r == cell.s ? 0 : cell.all;
    }
    if (opposite && cell.r == cell.s) continue;
    const double ratio = over_plain(cell);
    gain += cell.yes * std::log(ratio) - cell.all * std::log(1 - share + share * ratio);
  }
  // Opposite marks inside a block cancel, so its total is easier to hit than its entropy allows
  // for.
  for (BlockId block = 0; block < n_blocks && opposite; ++block) {
    gain -= (1 - 1.0 / n_blocks) * std::log(ends[block] / outer_ends[block]) / 2;
  }
  return gain;
}

}  // namespace sbmkit::blockmodel
