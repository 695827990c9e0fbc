#include "numbers.hpp"

#include <limits>
#include <stdexcept>

#include "blockmodel/hyperparameters.hpp"
#include "family.hpp"
#include "log_product.hpp"
#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace attributes {
namespace {

constexpr std::size_t lanes = sizeof(Doubles) / sizeof(double);
// The least variance v inside blocks, where all scores have 1. Cutting a normal column at its
// median saves 1 / (pi v) nats a node and costs log 2 in labels. So below v = 0.46, any column
// would be cut into blocks, whatever the edges.
constexpr double least_variance = 0.5;
constexpr double largest_ratio = 4;

// Scores with 0 in place of those that are missing, and 1 for each that is not.
struct Known {
  SBMKIT_INLINE explicit Known(const float* first) {
    using FourFloats = float __attribute__((vector_size(16)));
    const Doubles all = __builtin_convertvector(load_pack<FourFloats>(first), Doubles);
    const auto is_known = all < Doubles{} + std::numeric_limits<double>::infinity();
    scores = is_known ? all : Doubles{};
    ones = is_known ? Doubles{} + 1 : Doubles{};
  }

  Doubles scores;
  Doubles ones;
};

struct ColumnFit {
  double gain;
  double variance;
  double of_blocks;  // the part of the gain that is their values
};

// The log likelihood ratio of one column against one block, at the ratio r of numbers.hpp and the
// best variance v.
//
// The scores were centred on this network, so the mean of the blocks' means is no free parameter.
// The last term of `rest` takes its cost off again, as in restricted maximum likelihood.
ColumnFit fit_column(const std::vector<NumberFamily::Sums>& blocks,
                     const std::vector<NumberFamily::Direction>& directions, std::size_t column,
                     double n_known, double ratio) {
  double explained = 0;
  double of_common_mean = 0;
  LogProduct determinant;
  const auto inform = [&](double information, double overlap) {
    determinant.times(1 + ratio * information);
    of_common_mean += overlap * information / (1 + ratio * information);
  };
  for (const NumberFamily::Sums& block : blocks) {
    const double sum = block.scores[column];
    explained += ratio * sum * sum / (1 + ratio * block.counts[column]);
    if (directions.empty()) inform(block.counts[column], 1);
  }
  for (const auto [information, overlap] : directions) inform(information * n_known, overlap);
  const double variance = std::max(1 - explained / n_known, least_variance);
  const double of_blocks = explained / variance - determinant.log();
  const double rest =
      n_known * (1 - std::log(variance) - 1 / variance) - std::log(of_common_mean / n_known);
  return {(of_blocks + rest) / 2, variance, of_blocks / 2};
}

}  // namespace

NumberFamily::NumberFamily(const float* scores, Node n_nodes, int n_columns, double worth)
    : n_nodes_(n_nodes),
      n_columns_(n_columns),
      stride_((n_columns + lanes - 1) / lanes * lanes),
      worth_(worth) {
  if (n_nodes < 1 || n_columns < 1) throw std::invalid_argument("the scores are an empty matrix");
  scores_.assign(n_nodes * stride_, std::numeric_limits<float>::quiet_NaN());
  all_ = no_nodes();
  for (Node node = 0; node < n_nodes; ++node) {
    std::copy_n(scores + node * n_columns_, n_columns_, &scores_[node * stride_]);
    add(all_, node, 1);
  }
  // All columns together are taken to part the blocks by about one standard deviation.
  vague_ = {
      std::vector<double>(stride_, 1.0 / n_columns), std::vector<double>(stride_, 1), {}, false};
}

void NumberFamily::add(Sums& sums, Node node, double times) const {
  vectorised([&]() SBMKIT_LAMBDA {
    for (std::size_t at = 0; at < stride_; at += lanes) {
      const Known known(&scores_[node * stride_ + at]);
      store_pack(&sums.scores[at], load_pack<Doubles>(&sums.scores[at]) + times * known.scores);
      store_pack(&sums.counts[at], load_pack<Doubles>(&sums.counts[at]) + times * known.ones);
    }
  });
}

void NumberFamily::join(Sums& sums, const Sums& other, int sign) {
  for (std::size_t at = 0; at < sums.scores.size(); ++at) {
    sums.scores[at] += sign * other.scores[at];
    sums.counts[at] += sign * other.counts[at];
  }
}

// Columns share one ratio r, so that many weak ones pay for it once and can count together. A
// column gets its own if it gains more than the log(number of columns) nats that say which it is.
NumberFamily::Prior NumberFamily::learn(const std::vector<Sums>& blocks,
                                        const std::vector<Direction>& directions) const {
  Prior idle{std::vector<double>(stride_, 0), std::vector<double>(stride_, 1),
             std::vector<double>(n_columns_, 0)};
  if (blocks.size() < 2) return idle;
  const auto fit = [&](std::size_t column, double ratio) {
    return fit_column(blocks, directions, column, all_.counts[column], ratio);
  };
  // Learns one ratio for these columns. Returns their gain less `of_names`, the nats that say which
  // columns they are, or 0 if that is not positive.
  const auto share = [&](const std::vector<std::size_t>& columns, double of_names, Prior& prior) {
    const double points = 200 * std::sqrt(static_cast<double>(columns.size()));
    const Learnt ratio = learn_on_grid(0.05 / n_nodes_, largest_ratio, points, [&](double tried) {
      double total = 0;
      for (const std::size_t column : columns) total += fit(column, tried).gain;
      return worth_ * total;
    });
    if (columns.empty() || ratio.log_probability <= of_names) return 0.0;
    for (const std::size_t column : columns) {
      const ColumnFit fitted = fit(column, ratio.value);
      prior.ratios[column] = ratio.value;
      prior.precisions[column] = 1 / fitted.variance;
      prior.gains[column] =
          worth_ * fitted.gain - (ratio.cost + of_names) / static_cast<double>(columns.size());
      prior.constant += prior.gains[column] - worth_ * fitted.of_blocks;
    }
    prior.is_idle = false;
    return ratio.log_probability - of_names;
  };
  Prior apart = idle;
  double of_apart = 0;
  std::vector<std::size_t> all;
  std::vector<std::size_t> rest;
  for (std::size_t column = 0; column < n_columns_; ++column) {
    if (all_.counts[column] < 2) continue;
    all.push_back(column);
    const double own = share({column}, std::log(static_cast<double>(n_columns_)), apart);
    if (own == 0) rest.push_back(column);
    of_apart += own;
  }
  if (n_columns_ == 1) return apart;
  of_apart += share(rest, 0, apart);
  Prior together = idle;
  return rest.size() < all.size() && share(all, 0, together) > of_apart ? together : apart;
}

double NumberFamily::value(const Sums& sums, const Prior& prior) const {
  double explained = 0;
  LogProduct determinant;
  for (std::size_t column = 0; column < n_columns_; ++column) {
    const double ratio = prior.ratios[column];
    const double sum = sums.scores[column];
    explained += prior.precisions[column] * ratio * sum * sum / (1 + ratio * sums.counts[column]);
    determinant.times(1 + ratio * sums.counts[column]);
  }
  return worth_ * (explained - determinant.log()) / 2;
}

double NumberFamily::separation(const Sums& a, const Sums& b, const Prior& prior) const {
  Sums both = a;
  join(both, b, 1);
  return value(a, prior) + value(b, prior) - value(both, prior);
}

// With c = 1 + r n, a score is normal around r S / c, with the variance v (c + r) / c.
double NumberFamily::predictive(const Sums& sums, Node node, bool counted,
                                const Prior& prior) const {
  return vectorised([&]() SBMKIT_LAMBDA {
    const double own = counted ? 1 : 0;
    Doubles squares{};
    double logs = 0;
    // A factor is at most 1 + r, so the product of this many fits a double.
    constexpr std::size_t batch = 256;
    for (std::size_t first = 0; first < stride_; first += batch) {
      Doubles widening = Doubles{} + 1;
      for (std::size_t at = first; at < std::min(stride_, first + batch); at += lanes) {
        const Known known(&scores_[node * stride_ + at]);
        const auto ratio = load_pack<Doubles>(&prior.ratios[at]);
        const Doubles c = 1 + ratio * (load_pack<Doubles>(&sums.counts[at]) - own * known.ones);
        const Doubles sum = load_pack<Doubles>(&sums.scores[at]) - own * known.scores;
        const Doubles gap = c * known.scores - ratio * sum;
        const Doubles scale = known.ones / (c * (c + ratio));
        squares += load_pack<Doubles>(&prior.precisions[at]) * gap * gap * scale;
        widening *= 1 + ratio * (c + ratio) * scale;
      }
      logs += std::log((widening[0] * widening[1]) * (widening[2] * widening[3]));
    }
    return -worth_ * (sum_of(squares) + logs) / 2;
  });
}

double NumberFamily::linear(Node node, const double* slopes, const double* levels) const {
  return vectorised([&]() SBMKIT_LAMBDA {
    Doubles total{};
    for (std::size_t at = 0; at < stride_; at += lanes) {
      const Known known(&scores_[node * stride_ + at]);
      total += known.scores * load_pack<Doubles>(slopes + at) +
               known.ones * load_pack<Doubles>(levels + at);
    }
    return sum_of(total);
  });
}

std::vector<float> NumberFamily::likeness(const std::vector<Node>& nodes,
                                          const std::vector<float>& weights) const {
  Sums sums = no_nodes();
  for (std::size_t at = 0; at < nodes.size(); ++at) add(sums, nodes[at], weights[at]);
  const std::vector<double> zeros(stride_, 0);
  std::vector<float> found;
  found.reserve(nodes.size());
  for (const Node node : nodes) {
    found.push_back(static_cast<float>(linear(node, sums.scores.data(), zeros.data())));
  }
  return found;
}

}  // namespace attributes

std::shared_ptr<const Attribute> number_attribute(const float* scores, Node n_nodes, int n_columns,
                                                  double worth) {
  using attributes::NumberFamily;
  return std::make_shared<attributes::FamilyAttribute<NumberFamily>>(
      NumberFamily(scores, n_nodes, n_columns, worth));
}

}  // namespace sbmkit::blockmodel
