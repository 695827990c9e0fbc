// Belief propagation for the block model, after Decelle, Krzakala, Moore and Zdeborová (2011).
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"

namespace sbmkit {

struct BeliefParameters {
  std::vector<double> proportions;    ///< the prior probability of each block
  std::vector<double> probabilities;  ///< symmetric, row-major
};

struct BeliefOptions {
  int most_sweeps = 1000;
  /// Converged once a sweep changes the marginals by less than this, on average over the nodes.
  double tolerance = 1e-6;
  /// The share of its old value that a message keeps.
  double damping = 0;
  /// Learn the parameters by expectation-maximisation, starting from those given.
  bool learn = false;
  std::uint64_t seed = 0;
};

struct Beliefs {
  std::vector<double> marginals;  ///< nodes by blocks
  BeliefParameters parameters;
  /// The Bethe estimate of log p(A | parameters), that is, minus the free energy.
  double log_evidence;
  int sweeps;
  double change;  ///< in the last sweep
  bool converged;
  /// False if the blocks' sizes or densities are at odds with the parameters: then either the
  /// start led to a poor fixed point, or the graph is not from this model.
  bool consistent;
};

/// The messages lean towards `start` at first, or are random if it is empty.
Beliefs propagate_beliefs(const Adjacency& graph, const BeliefParameters& parameters,
                          const Labels& start, const BeliefOptions& options, Control& control);

}  // namespace sbmkit
