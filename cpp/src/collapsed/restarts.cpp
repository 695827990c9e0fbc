#include "restarts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "climber.hpp"
#include "explorer.hpp"

namespace sbmkit::collapsed {
namespace {

// Searches run this many at a time, whatever the number of threads.
constexpr int batch = 4;

// All nodes in one block or, more often, too many clusters in some of the embedding's directions.
Labels varied_start(const Embedding& embedding, Node n_nodes, Random& random, Control& control) {
  if (random.below(3) == 0) return Labels(n_nodes, 0);
  const auto clusters = static_cast<int>(std::sqrt(n_nodes) * (1 + random.uniform()));
  const int dimensions = 1 + random.below(Embedding::width);
  return cluster(embedding, dimensions, clusters, 1, random, control);
}

}  // namespace

bool restart_repeatedly(const Adjacency& graph, const Objective& objective,
                        const Embedding& embedding, const SearchOptions& options, Random& random,
                        Control& control, const std::function<void(const Partition&)>& record) {
  const double most_searches = 32 * options.effort;
  const double enough_agreeing = 4 * options.effort;
  std::vector<Partition> optima(batch, Partition(graph, Labels(graph.n_nodes(), 0), 1, control));
  double best = -std::numeric_limits<double>::infinity();
  int agreeing = 0;
  for (int done = 0; done < most_searches && agreeing < enough_agreeing; done += batch) {
    control.report(done / most_searches);
    const std::uint64_t seed = random.bits();
    control.for_each(batch, [&](Count index) {
      Random stream(seed, index);
      Climber climber(objective, options.blocks, control);
      Labels labels = varied_start(embedding, graph.n_nodes(), stream, control);
      const int clusters = *std::max_element(labels.begin(), labels.end()) + 1;
      Partition& partition = optima[index];
      partition = climber.climb_from(graph, std::move(labels), clusters, stream);
      explore_briefly(partition, objective, options.blocks, stream, control);
      climber.finish(partition, stream);
    });
    for (const Partition& optimum : optima) {
      record(optimum);
      const double score = objective.score(optimum);
      if (score > best + least_improvement) agreeing = 0;
      best = std::max(best, score);
      agreeing += static_cast<int>(score >= best - least_improvement);
    }
  }
  return agreeing >= std::min(3.0, enough_agreeing);
}

}  // namespace sbmkit::collapsed
