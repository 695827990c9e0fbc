#include "sbmkit/belief.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

namespace {

using namespace sbmkit;

struct Exact {
  std::vector<double> marginals;
  double log_evidence;
};

Exact enumerate(const Adjacency& graph, const BeliefParameters& parameters) {
  const std::size_t q = parameters.proportions.size();
  const std::size_t n = graph.n_nodes();
  std::vector<double> marginals(n * q, 0);
  std::vector<std::size_t> labels(n, 0);
  double total = 0;
  for (std::size_t carry = 0; carry < n;) {
    double weight = 1;
    for (std::size_t a = 0; a < n; ++a) {
      weight *= parameters.proportions[labels[a]];
      for (std::size_t b = 0; b < a; ++b) {
        const double p = parameters.probabilities[labels[a] * q + labels[b]];
        weight *= graph.connected(a, b) ? p : 1 - p;
      }
    }
    total += weight;
    for (std::size_t a = 0; a < n; ++a) marginals[a * q + labels[a]] += weight;
    for (carry = 0; carry < n && ++labels[carry] == q; ++carry) labels[carry] = 0;
  }
  for (double& marginal : marginals) marginal /= total;
  return {marginals, std::log(total)};
}

void compare(const Graph& graph, const BeliefParameters& parameters, double tolerance) {
  Control control;
  const Exact exact = enumerate(graph.adjacency(control), parameters);
  const Beliefs beliefs = propagate_beliefs(graph.adjacency(control), parameters, {}, {}, control);
  CHECK(beliefs.converged);
  CHECK(std::abs(beliefs.log_evidence - exact.log_evidence) < tolerance);
  for (std::size_t index = 0; index < exact.marginals.size(); ++index) {
    CHECK(std::abs(beliefs.marginals[index] - exact.marginals[index]) < tolerance);
  }
}

}  // namespace

TEST_CASE("beliefs are exact on a tree whose absent edges say nothing") {
  Control control;
  const Graph tree(6, {{0, 1}, {0, 2}, {0, 3}, {3, 4}}, control);
  // Sizes 2 to 4 have unrolled kernels, and 5 takes the general one.
  for (const std::size_t q : {2, 3, 4, 5}) {
    BeliefParameters parameters;
    for (std::size_t r = 0; r < q; ++r) {
      parameters.proportions.push_back(2.0 * static_cast<double>(r + 1) /
                                       static_cast<double>(q * (q + 1)));
      for (std::size_t s = 0; s < q; ++s) {
        parameters.probabilities.push_back(1e-6 *
                                           static_cast<double>(r == s ? 9 - r : (r + s) % 3));
      }
    }
    compare(tree, parameters, 1e-4);
  }
}

TEST_CASE("beliefs are nearly exact on a dense graph of low contrast") {
  Control control;
  Buffer<Edge> edges;
  for (Node a = 0; a < 12; ++a) {
    for (Node b = 0; b < a; ++b) {
      if ((a * b + a + 2 * b) % 5 < 2) edges.push_back({a, b});
    }
  }
  // The density is 0.379. The error is of third order in the contrast.
  compare(Graph(12, edges, control), {{0.3, 0.7}, {0.404, 0.366, 0.366, 0.384}}, 0.0015);
}

TEST_CASE("a hub with a hundred thousand edges and a probability of 0 do not underflow") {
  Control control;
  Buffer<Edge> spokes;
  for (Node leaf = 1; leaf <= 100'000; ++leaf) spokes.push_back({0, leaf});
  const Graph star(100'001, spokes, control);
  const Beliefs beliefs = propagate_beliefs(star.adjacency(control),
                                            {{1e-5, 1 - 1e-5}, {0, 0.9, 0.9, 0}}, {}, {}, control);
  CHECK(beliefs.marginals[0] == doctest::Approx(1));
  CHECK(beliefs.marginals.back() == doctest::Approx(1));
  CHECK(beliefs.log_evidence == doctest::Approx(std::log(1e-5) - 1 + 1e5 * std::log(0.9)));
}
