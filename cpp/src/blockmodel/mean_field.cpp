#include "mean_field.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "sbmkit/blockmodel/network.hpp"
#include "sbmkit/support/packs.hpp"

namespace sbmkit::blockmodel {
namespace {

// The nats by which a class may misfit its nodes' degrees, if that leaves no more classes than
// these.
constexpr double least_misfit = 0.2;
constexpr std::size_t most_classes = 48;
// The nats that a step must gain for another to follow.
constexpr double tolerance = 0.003;

}  // namespace

MeanField::MeanField(const Adjacency& graph, bool degree_corrected, const Unobserved* mask,
                     bool with_listed)
    : graph_(graph),
      mask_(mask),
      has_listed_(mask != nullptr && with_listed && mask->has_listed()),
      base_(degree_corrected ? 0 : 1),
      most_pull_(std::sqrt(2.0 * graph.n_edges())) {
  const double misfit = degree_corrected ? least_misfit : std::numeric_limits<double>::infinity();
  if (mask == nullptr) {
    make_classes(misfit);
  } else {
    make_classes_of_cohorts(misfit);
  }
  const double all_ends = 2.0 * graph.n_edges();
  for (std::size_t c = 0; c < nodes_.size(); ++c) {
    const double degree = degree_corrected || mask == nullptr ? mean_degree(c) : 1;
    propensities_.push_back((degree + 1e-9) / std::sqrt(all_ends + 1));
  }
  const Members all = members(1, [](Node) { return 0; });
  if (!degree_corrected && mask != nullptr) {
    // Each class is a cohort. If a part v of edges of the chance p shows, this is the odds' part.
    double pairs = 1;
    for (int c = 0; c < mask->n_cohorts(); ++c) {
      for (int d = 0; d < mask->n_cohorts(); ++d)
        pairs += all.pairs(c, 0, d, 0) * sight(c, d) * mask->visibility(c) * mask->visibility(d);
    }
    const double p = all_ends / std::max(pairs, all_ends + 1);
    for (int c = 0; c < mask->n_cohorts(); ++c)
      propensities_[c] *= mask->visibility(c) * (1 - p) / (1 - mask->visibility(c) * p);
  }
  fit(all, {all_ends});
  plain_rate_ = rates_[0];
  double on_listed = 0;
  for (std::size_t at = 0; at < all.listed.size(); ++at)
    on_listed += all.listed[at] * probability(at / n_classes(), at % n_classes());
  unlisted_share_ = 1 - on_listed / (on_listed + all_ends + 1e-9);
}

void MeanField::make_classes(double tolerance) {
  const std::vector<Count> histogram = Network(graph_).degree_histogram(0);
  double all_squares = 0;
  for (std::size_t degree = 0; degree < histogram.size(); ++degree)
    all_squares += std::pow(degree, 2) * histogram[degree];
  const double per_degree = all_squares / std::pow(2.0 * graph_.n_edges() + 1, 2);
  for (; nodes_.empty() || nodes_.size() > most_classes; tolerance *= 2) {
    nodes_.clear();
    ends_.clear();
    add_classes(histogram, per_degree, tolerance);
  }
  nodes_[0] += base_ * histogram[0];
  for (std::size_t c = 0; c < nodes_.size(); ++c)
    per_end_.push_back(base_ == 0 ? nodes_[c] / (ends_[c] + 1e-9) : 0);
}

// The same for each cohort, by the nodes' sizes.
void MeanField::make_classes_of_cohorts(double tolerance) {
  const Node n_nodes = graph_.n_nodes();
  sizes_ = mask_->propensities();
  std::array<Unobserved::ByCohort, 2> sums{};
  for (Node node = 0; node < n_nodes; ++node) {
    sums[0][mask_->cohort(node)] += sizes_[node];
    sums[1][mask_->cohort(node)] += graph_.degree(node);
  }
  std::vector<std::vector<Count>> histograms(mask_->n_cohorts());
  const auto rounded = [&](Node node) {
    return static_cast<std::size_t>(std::ceil(std::min<double>(sizes_[node], n_nodes) - 1e-6));
  };
  double total = 1;
  double squares = 0;
  for (Node node = 0; node < n_nodes; ++node) {
    const int cohort = mask_->cohort(node);
    if (!has_listed_)
      sizes_[node] = graph_.degree(node) * sums[0][cohort] / (sums[1][cohort] + 1e-9);
    histograms[cohort].resize(std::max(histograms[cohort].size(), rounded(node) + 1), 0);
    ++histograms[cohort][rounded(node)];
    total += sizes_[node];
    squares += sizes_[node] * sizes_[node];
  }
  std::vector<std::vector<std::uint8_t>> classes(histograms.size());
  std::vector<int> cohorts;
  for (; nodes_.empty() || nodes_.size() > most_classes; tolerance *= 2) {
    nodes_.clear();
    ends_.clear();
    cohorts.clear();
    for (int cohort = 0; cohort < mask_->n_cohorts(); ++cohort) {
      // Only the observed share of a size can misfit.
      add_classes(histograms[cohort], squares / (total * total),
                  tolerance * (sums[0][cohort] + 1) / (sums[1][cohort] + 1));
      classes[cohort] = classes_;
      cohorts.resize(nodes_.size(), cohort);
    }
  }
  for (auto* values : {&nodes_, &ends_, &per_end_}) values->assign(cohorts.size(), 1e-9);
  for (Node node = 0; node < n_nodes; ++node) {
    const std::size_t c =
        classes_of_nodes_.emplace_back(classes[mask_->cohort(node)][rounded(node)]);
    nodes_[c] += graph_.degree(node) > 0 ? 1 : base_;
    ends_[c] += graph_.degree(node);
    per_end_[c] += sizes_[node];
  }
  for (std::size_t c = 0; c < cohorts.size(); ++c) {
    per_end_[c] = (1 - base_) * nodes_[c] / per_end_[c];
    for (const int other : cohorts) sights_.push_back(mask_->hidden(cohorts[c], other) ? 0 : 1);
  }
}

// A weight in proportion to the degree is exact for Poisson counts. Where edges have the
// probability p, a degree that is d from its class's mean k misfits by about d^2 p / (2 k (1 - p))
// nats.
void MeanField::add_classes(const std::vector<Count>& histogram, double per_degree,
                            double tolerance) {
  classes_.assign(1, nodes_.size());
  nodes_.push_back(0);
  ends_.push_back(0);
  double squares = 0;
  for (std::size_t at = 1; at < histogram.size(); ++at) {
    const auto degree = static_cast<double>(at);
    const auto nodes = static_cast<double>(histogram[at]);
    const double ends = ends_.back() + nodes * degree;
    const double spread =
        squares + nodes * degree * degree - ends * ends / (nodes_.back() + nodes + 1e-9);
    const double p = std::min(degree * per_degree, 0.95);
    if (nodes > 0 && nodes_.back() > 0 && spread * p / (2 * degree * (1 - p)) > tolerance) {
      nodes_.push_back(0);
      ends_.push_back(0);
      squares = 0;
    }
    nodes_.back() += nodes;
    ends_.back() += nodes * degree;
    squares += nodes * degree * degree;
    classes_.push_back(nodes_.size() - 1);
  }
}

void MeanField::fit(const Members& members, const std::vector<double>& ends, int most_steps) {
  const std::size_t n_blocks = members.n_blocks;
  const std::size_t width = n_classes();
  if (n_blocks != n_blocks_) rates_.assign(n_blocks * n_blocks, plain_rate_);
  n_blocks_ = n_blocks;
  std::vector<double> means(width);
  std::vector<double> variances(width);
  // Returns the mean and variance of a cell's ends, and adds each class's part of them.
  const auto moments = [&](std::size_t r, std::size_t s) {
    std::pair<double, double> cell;
    for (std::size_t c = 0; c < width; ++c) {
      for (std::size_t d = 0; d < width; ++d) {
        const double p = probability(c, d, r, s);
        const double edges = members.pairs(c, r, d, s) * p;
        means[c] += edges;
        variances[c] += edges * (1 - p);
        cell = {cell.first + edges, cell.second + edges * (1 - p)};
      }
    }
    return cell;
  };
  double gain = 1;
  const auto step = [&](double target, double mean, double variance) {
    const double factor = odds_factor(target, mean, variance);
    gain += (target - mean) * (factor - 1) / (factor + 1);
    return factor;
  };
  for (int round = 0; round < most_steps && gain > tolerance; ++round) {
    gain = 0;
    for (std::size_t r = 0; r < n_blocks; ++r) {
      for (std::size_t s = 0; s <= r; ++s) {
        // A tenth of an edge at the rate of one block keeps an empty cell's rate finite.
        const auto [mean, variance] = moments(r, s);
        double& rate = rates_[r * n_blocks + s];
        const double prior = 0.1 * rate / plain_rate_;
        const double before = gain;
        const double free =
            rate * step(ends[r * n_blocks + s] + 0.1, mean + prior, variance + prior);
        rate = std::clamp(free, 1e-4 * plain_rate_, 1e3 * plain_rate_);
        if (rate != free) gain = before;
        rates_[s * n_blocks + r] = rate;
      }
    }
    if (width == 1 || base_ > 0) continue;
    means.assign(width, 0);
    variances.assign(width, 0);
    for (std::size_t cell = 0; cell < rates_.size(); ++cell)
      moments(cell / n_blocks, cell % n_blocks);
    for (std::size_t c = 0; c < width; ++c) {
      // Both ends of an edge move at once, so a whole step would overshoot.
      const double factor = step(ends_[c], means[c], variances[c]);
      propensities_[c] *= (1 + 7 * factor) / (7 + factor);
    }
  }
}

std::vector<double> MeanField::log_norms() const {
  const std::size_t width = n_classes() * n_blocks_;
  constexpr std::size_t lanes = sizeof(Doubles) / sizeof(double);
  std::vector<double> table(width * width + lanes, 0);
  double* entry = table.data();
  for (const double first : propensities_) {
    for (std::size_t r = 0; r < n_blocks_; ++r) {
      for (const double second : propensities_) {
        for (std::size_t s = 0; s < n_blocks_; ++s) *entry++ = first * second * rate(r, s);
      }
    }
  }
  vectorised([&]() SBMKIT_LAMBDA {
    for (std::size_t at = 0; at < width * width; at += lanes) {
      store_pack(&table[at], log_one_plus(load_pack<Doubles>(&table[at])));
    }
  });
  for (std::size_t at = 0; mask_ != nullptr && at < width * width; ++at)
    table[at] *= sight(at / width / n_blocks_, at % width / n_blocks_);
  return table;
}

double MeanField::log_propensities() const {
  double total = 0;
  for (std::size_t c = 0; c < n_classes(); ++c) total += ends_[c] * std::log(propensities_[c]);
  return total;
}

}  // namespace sbmkit::blockmodel
