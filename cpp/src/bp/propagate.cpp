// Runs the sweeps of belief propagation to a fixed point, learning the parameters if asked.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "messages.hpp"

namespace sbmkit {
namespace {

using belief::BlockStatistics;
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

double expected_log_likelihood(const BlockStatistics& found, const BeliefParameters& parameters) {
  double total = 0;
  for (std::size_t r = 0; r < found.sizes.size(); ++r) {
    total += found.sizes[r] * std::log(parameters.proportions[r] + 1e-30);
  }
  for (std::size_t pair = 0; pair < found.edges.size(); ++pair) {
    const double p = std::clamp(parameters.probabilities[pair], 1e-30, 1 - 1e-9);
    const double gaps = found.pairs[pair] - found.edges[pair];
    total += (found.edges[pair] * std::log(p) + gaps * std::log1p(-p)) / 2;
  }
  return total;
}

// Fitting a parameter to data drawn from the model gains half a nat on average.
bool fits(const BlockStatistics& found, const BeliefParameters& parameters) {
  const auto q = static_cast<double>(found.sizes.size());
  const double gain = expected_log_likelihood(found, learn_from(found)) -
                      expected_log_likelihood(found, parameters);
  return gain < 5 + q * (q + 3) / 2;
}

void converge(Messages& messages, Beliefs& beliefs, const BeliefOptions& options,
              Control& control) {
  double damping = options.damping;
  double earlier_change = 1;
  while (!beliefs.converged && beliefs.sweeps < options.most_sweeps) {
    const int sweep = beliefs.sweeps++;
    control.report(static_cast<double>(sweep) / options.most_sweeps);
    const bool learning = options.learn && sweep % 2 == 1;
    beliefs.change = messages.sweep(damping, learning);
    if (learning) {
      beliefs.parameters = learn_from(messages.expected());
      messages.set_parameters(beliefs.parameters);
    }
    // Only the sweep after a change of parameters shows whether they have come to rest.
    beliefs.converged = beliefs.change < options.tolerance && sweep > 1 && !learning;
    if (sweep % 50 != 48) continue;
    // Large changes that do not shrink are an oscillation, which damping cures.
    if (beliefs.change > 0.01 && beliefs.change > 0.9 * earlier_change) {
      damping = std::max(damping, std::min(0.9, (1 + damping) / 2));
    }
    earlier_change = beliefs.change;
  }
}

}  // namespace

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
  Messages messages(graph, static_cast<int>(q), control);
  Random random(options.seed);
  messages.set_parameters(parameters);
  messages.start(start, random);
  Beliefs beliefs{{}, parameters, 0, 0, 0, false, true};
  converge(messages, beliefs, options, control);
  if (!options.learn) {
    messages.sweep(options.damping, true);
    beliefs.consistent = fits(messages.expected(), parameters);
  }
  beliefs.log_evidence = messages.log_evidence();
  beliefs.marginals = messages.marginals();
  return beliefs;
}

}  // namespace sbmkit
