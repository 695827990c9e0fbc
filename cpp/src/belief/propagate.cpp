// Runs the sweeps of belief propagation to a fixed point, learning the parameters if asked.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "messages.hpp"

namespace sbmkit {
namespace {

using belief::Messages;

// Posterior means under weak priors, which keep a vanishing block's parameters finite.
BeliefParameters learn_from(const BlockStatistics& expected) {
  const auto sum = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 1e-9);
  };
  const double nodes = sum(expected.sizes) + 0.5 * static_cast<double>(expected.sizes.size());
  const double density = sum(expected.edges) / sum(expected.pairs);
  BeliefParameters learnt;
  for (const double size : expected.sizes) learnt.proportions.push_back((size + 0.5) / nodes);
  for (std::size_t pair = 0; pair < expected.edges.size(); ++pair) {
    const double rate = (expected.edges[pair] + 0.1 * density) / (expected.pairs[pair] + 0.1);
    learnt.probabilities.push_back(std::min(rate, 1.0));
  }
  return learnt;
}

std::vector<int> unchanged(std::size_t count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// The expected log-likelihood when block r of the parameters is block from[r] of the statistics.
class Agreement {
 public:
  Agreement(const BlockStatistics& found, const BeliefParameters& parameters) : found_(found) {
    for (const double share : parameters.proportions) log_prior_.push_back(std::log(share + 1e-30));
    for (const double p : parameters.probabilities) {
      log_present_.push_back(std::log(p + 1e-30));
      log_absent_.push_back(std::log1p(-std::min(p, 1 - 1e-9)));
    }
  }

  double total() const {
    const std::vector<int> from = unchanged(log_prior_.size());
    double sum = 0;
    for (std::size_t r = 0; r < from.size(); ++r) sum += row(from, r, 0.5);
    return sum;
  }

  // The terms that change when r and s swap.
  double involving(const std::vector<int>& from, std::size_t r, std::size_t s) const {
    return row(from, r, 1) + row(from, s, 1) - (pair(from, r, r) + pair(from, s, s)) / 2 -
           pair(from, r, s);
  }

 private:
  double pair(const std::vector<int>& from, std::size_t r, std::size_t s) const {
    const std::size_t counted = from[r] * from.size() + from[s];
    return found_.edges[counted] * log_present_[r * from.size() + s] +
           (found_.pairs[counted] - found_.edges[counted]) * log_absent_[r * from.size() + s];
  }
  double row(const std::vector<int>& from, std::size_t r, double pair_weight) const {
    double sum = found_.sizes[from[r]] * log_prior_[r];
    for (std::size_t s = 0; s < from.size(); ++s) sum += pair_weight * pair(from, r, s);
    return sum;
  }

  const BlockStatistics& found_;
  std::vector<double> log_prior_;
  std::vector<double> log_present_;
  std::vector<double> log_absent_;
};

class Propagation {
 public:
  Propagation(const Adjacency& graph, const BeliefParameters& parameters,
              const BeliefOptions& options, Control& control)
      : given_(parameters),
        options_(options),
        control_(control),
        messages_(graph, static_cast<int>(parameters.proportions.size()), options.degree_corrected,
                  control) {}

  Beliefs run(const Labels& start) {
    Random random(options_.seed);
    Beliefs beliefs{{}, given_, 0, 0, 0, false, true};
    messages_.set_parameters(given_);
    messages_.start(start, random);
    converge(beliefs);
    if (!options_.learn)
      beliefs.consistent = start.empty() ? rename_blocks(beliefs) : fits(count());
    beliefs.log_evidence = messages_.log_evidence();
    beliefs.marginals = messages_.marginals();
    return beliefs;
  }

 private:
  void converge(Beliefs& beliefs) {
    beliefs.converged = false;
    double damping = options_.damping;
    double earlier_change = 1;
    for (int sweep = 0; !beliefs.converged && beliefs.sweeps < options_.most_sweeps; ++sweep) {
      control_.report(static_cast<double>(beliefs.sweeps++) / options_.most_sweeps);
      const bool learning = options_.learn && sweep % 2 == 1;
      beliefs.change = messages_.sweep(damping, learning);
      if (learning) {
        beliefs.parameters = learn_from(messages_.expected());
        messages_.set_parameters(beliefs.parameters);
      }
      // Only the sweep after a change of parameters shows whether they have come to rest.
      beliefs.converged = beliefs.change < options_.tolerance && sweep > 1 && !learning;
      if (sweep % 50 != 48) continue;
      // Large changes that do not shrink are an oscillation, which damping cures.
      if (beliefs.change > 0.01 && beliefs.change > 0.9 * earlier_change) {
        damping = std::max(damping, std::min(0.9, (1 + damping) / 2));
      }
      earlier_change = beliefs.change;
    }
  }

  // A random start may find the right blocks under the wrong names. This renames them, and returns
  // whether their sizes and densities then fit the parameters.
  bool rename_blocks(Beliefs& beliefs) {
    const std::size_t q = given_.proportions.size();
    const BlockStatistics expected = count();
    const std::vector<int> from = name_blocks(expected, given_, control_);
    if (from == unchanged(q)) return fits(expected);
    messages_.relabel(from);
    converge(beliefs);
    return fits(count());
  }

  BlockStatistics count() {
    messages_.sweep(options_.damping, true);
    return messages_.expected();
  }

  // Fitting a parameter to data drawn from the model gains half a nat on average.
  bool fits(const BlockStatistics& expected) const {
    const auto q = static_cast<double>(given_.proportions.size());
    const double gain =
        Agreement(expected, learn_from(expected)).total() - Agreement(expected, given_).total();
    return gain < 5 + q * (q + 3) / 2;
  }

  const BeliefParameters& given_;
  const BeliefOptions& options_;
  Control& control_;
  Messages messages_;
};

}  // namespace

std::vector<int> name_blocks(const BlockStatistics& found, const BeliefParameters& parameters,
                             Control& control) {
  const std::size_t q = found.sizes.size();
  if (parameters.proportions.size() != q || parameters.probabilities.size() != q * q ||
      found.edges.size() != q * q || found.pairs.size() != q * q) {
    throw std::invalid_argument("the statistics and the parameters differ in their blocks");
  }
  const Agreement agreement(found, parameters);
  std::vector<int> from = unchanged(q);
  for (bool improved = true; improved;) {
    improved = false;
    for (std::size_t r = 0; r < q; ++r) {
      control.check();
      for (std::size_t s = 0; s < r; ++s) {
        const double before = agreement.involving(from, r, s);
        std::swap(from[r], from[s]);
        if (agreement.involving(from, r, s) > before + 1e-3) {
          improved = true;
        } else {
          std::swap(from[r], from[s]);
        }
      }
    }
  }
  return from;
}

Beliefs propagate_beliefs(const Adjacency& graph, const BeliefParameters& parameters,
                          const Labels& start, const BeliefOptions& options, Control& control) {
  const std::size_t q = parameters.proportions.size();
  if (q == 0 || parameters.probabilities.size() != q * q || graph.n_nodes() == 0) {
    throw std::invalid_argument("belief propagation needs nodes, blocks and a square matrix");
  }
  if (!(options.damping >= 0 && options.damping < 1)) {
    throw std::invalid_argument("damping must be at least 0 and below 1");
  }
  if (!start.empty()) check_labels(start, graph.n_nodes(), static_cast<Count>(q));
  return Propagation(graph, parameters, options, control).run(start);
}

}  // namespace sbmkit
