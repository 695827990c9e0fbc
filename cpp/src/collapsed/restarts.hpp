// Many short searches from different starts. On a tiny graph they reach the best optimum far
// sooner than one long search, and how often they agree tells when to stop.
#pragma once

#include <vector>

#include "sbmkit/collapsed/search.hpp"

namespace sbmkit::collapsed {

struct Restarts {
  std::vector<Partition> optima;
  /// Whether enough searches reached the best of them that a higher one is unlikely.
  bool confirmed = false;
};

Restarts restart_repeatedly(const Adjacency& graph, const Objective& objective,
                            const Embedding& embedding, const SearchOptions& options,
                            Random& random, Control& control);

}  // namespace sbmkit::collapsed
