// The loop of an experiment: draw a graph, edit it, infer its blocks and score them.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/canonical/prior.hpp"
#include "sbmkit/control.hpp"
#include "sbmkit/model.hpp"

namespace sbmkit::canonical {

struct Protocol {
  Count edits = 0;
  double add_probability = 0.5;
  bool blind = false;  ///< start from a random partition instead of the planted one
  Prior prior = Prior::uniform;
  Count burn_in = 200;
  Count sweeps = 1000;
  bool align = true;
  bool lanes = true;  ///< share vector registers among instances where the model suits it
};

/// One value a seed. rNMI and overlap are NaN if no allowed partition was found.
struct Scores {
  std::vector<double> rnmi;
  std::vector<double> overlap;
  std::vector<double> llr;
};

/// Graphs come from `drawn`; inference and L use `assumed`, which has the same sizes.
/// An instance's scores depend on its own seed alone.
Scores run_instances(const Model& drawn, const Model& assumed,
                     const std::vector<std::uint64_t>& seeds, const Protocol& protocol,
                     Control& control);

}  // namespace sbmkit::canonical
