#include "degree_code.hpp"

#include <numeric>

#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::blockmodel {

std::vector<Count> degree_histogram(const Network& network, int side, int cohort) {
  const Unobserved* mask = network.unobserved();
  if (mask == nullptr) return network.degree_histogram(side);
  std::vector<Count> times;
  for (Node node = 0; node < network.graph->n_nodes(); ++node) {
    if (network.side(node) != side || mask->cohort(node) != cohort) continue;
    const std::size_t degree = network.graph->degree(node);
    times.resize(std::max(times.size(), degree + 1), 0);
    ++times[degree];
  }
  return times;
}

DegreeCode::DegreeCode(const std::vector<Count>& histogram, int side)
    : side_(side),
      n_nodes_(std::accumulate(histogram.begin(), histogram.end(), 0.0)),
      log_orders_(log_factorial(n_nodes_)) {
  Count degree = 0;
  for (const Count nodes : histogram) {
    if (nodes > 0) {
      histogram_.emplace_back(degree, nodes);
      ends_ += static_cast<double>(nodes * degree);
      log_orders_ -= log_factorial(nodes);
      log_orders_of_ends_ += nodes * log_factorial(degree);
    }
    ++degree;
  }
}

// From one degree to the next is a short product.
double DegreeCode::log_risings(double shape) const {
  double total = 0;
  double rising = 0;
  Count before = 0;
  for (const auto& [degree, nodes] : histogram_) {
    RisingProduct step;
    step.times(shape + before, degree - before);
    rising += step.log();
    total += nodes * rising;
    before = degree;
  }
  return total;
}

// The sum comes first. A Dirichlet process then learns the distribution, whatever its tail, from a
// base about the mean that is heavy-tailed or Poisson with equal chances.
double DegreeCode::log_probability() const {
  const auto with_base = [&](auto base) {
    std::vector<double> chances;
    chances.reserve(histogram_.size());
    for (const auto& [degree, nodes] : histogram_) chances.push_back(base(degree));
    return learn_on_grid(1, 100 * n_nodes_, 0,
                         [&](double concentration) {
                           double total = -log_rising(concentration, n_nodes_);
                           for (std::size_t at = 0; at < chances.size(); ++at) {
                             total +=
                                 log_rising(concentration * chances[at], histogram_[at].second);
                           }
                           return total;
                         })
        .log_probability;
  };
  const double heavy = with_base([&](double degree) { return heavy_tailed(degree, mean()); });
  const double poisson = with_base([&](double degree) {
    return std::exp(std::max(degree * std::log(mean()) - mean() - log_factorial(degree), -600.0));
  });
  return std::log(heavy_tailed(ends_, 8 * n_nodes_) / 2) + log_sum(heavy, poisson);
}

double DegreeCode::shape_within(const BlockCounts& counts) const {
  return learn_shape([&](double shape) {
           double total = log_risings(shape);
           for (BlockId block = 0; block < counts.n_blocks(); ++block) {
             const Group& group = counts.group(block);
             if (counts.side(block) == side_)
               total -= log_rising(shape * group.size, group.degree_sum);
           }
           return total;
         })
      .value;
}

}  // namespace sbmkit::blockmodel
