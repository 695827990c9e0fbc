// Many short searches from different starts. On a tiny graph they reach the best optimum far
// sooner than one long search, and how often they agree tells when to stop.
#pragma once

#include <functional>

#include "sbmkit/collapsed/search.hpp"

namespace sbmkit::collapsed {

/// Hands each search's optimum to `record`, on the calling thread. Returns whether enough searches
/// reached the best of them that a higher one is unlikely.
bool restart_repeatedly(const Adjacency& graph, const Objective& objective,
                        const Embedding& embedding, const SearchOptions& options, Random& random,
                        Control& control, const std::function<void(const Partition&)>& record);

}  // namespace sbmkit::collapsed
