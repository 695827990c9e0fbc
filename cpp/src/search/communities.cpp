#include "communities.hpp"

#include <algorithm>
#include <cmath>

namespace sbmkit::blockmodel {
namespace {

// A community that trails by this many temperatures is not drawn.
constexpr float out_of_reach = 4;

}  // namespace

Communities::Communities(const Adjacency& graph, Random& random, Control& control)
    : graph_(graph),
      random_(random),
      control_(control),
      partition_(graph.n_nodes()),
      degree_sums_(graph.n_nodes()),
      neighbours_(graph.n_nodes()) {
  for (Node node = 0, isolated = -1; node < graph.n_nodes(); ++node) {
    if (isolated < 0 && graph.degree(node) == 0) isolated = node;
    partition_[node] = graph.degree(node) == 0 ? isolated : node;
    // The fraction breaks ties, differently in each run.
    degree_sums_[node] = static_cast<float>(graph.degree(node) + random.uniform());
  }
}

SBMKIT_INLINE bool Communities::move(Node node, float chance, float temperature) {
  neighbours_.clear();
  neighbours_.add(graph_, partition_, node);
  const auto degree = static_cast<float>(graph_.degree(node));
  const BlockId own = partition_[node];
  degree_sums_[own] -= degree;
  const auto gain_in = [&](BlockId block) SBMKIT_LAMBDA {
    return static_cast<float>(neighbours_[block]) - chance * degree * degree_sums_[block];
  };
  BlockId best = own;
  float top = gain_in(own);
  float second = -1e30F;
  for (const BlockId block : neighbours_) {
    if (static_cast<float>(neighbours_[block]) <= top - out_of_reach * temperature) continue;
    if (block == own) continue;
    const float gain = gain_in(block);
    second = std::max(second, std::min(top, gain));
    if (gain <= top) continue;
    top = gain;
    best = block;
  }
  const float least = top - out_of_reach * temperature;
  due_[node] = static_cast<char>(second > least);
  if (second > least) {
    float total = 0;
    for (const BlockId block : neighbours_) {
      const float gain = gain_in(block);
      if (gain <= least) continue;
      const float weight = std::exp((gain - top) / temperature);
      total += weight;
      if (random_.uniform() * total < weight) best = block;
    }
  }
  degree_sums_[best] += degree;
  partition_[node] = best;
  return best != own;
}

bool Communities::sweep(double resolution, double temperature) {
  const Node n = graph_.n_nodes();
  const auto chance = static_cast<float>(resolution / (2.0 * graph_.n_edges() + 1));
  const Node first = random_.below(n);
  Count moved = 0;
  for (Node step = 0; step < n; ++step) {
    if (step % 4096 == 0) control_.check();
    const Node node = step < n - first ? first + step : step - (n - first);
    if (due_[node] == 0 || !move(node, chance, static_cast<float>(temperature))) continue;
    ++moved;
    for (const Node neighbour : graph_.row(node)) {
      due_[neighbour] = partition_[neighbour] != partition_[node] ? char{1} : due_[neighbour];
    }
  }
  return moved > n / 100;
}

void Communities::settle(double resolution, int most_sweeps) {
  due_.assign(graph_.n_nodes(), 1);
  while (most_sweeps-- > 0 && sweep(resolution, 0)) continue;
}

void Communities::anneal(double resolution, double temperature, int sweeps) {
  due_.assign(graph_.n_nodes(), 1);
  for (int left = 2 * sweeps; left >= 0; --left) {
    if (!sweep(resolution, temperature * std::min(1.0, 1.0 * left / sweeps))) return;
  }
}

}  // namespace sbmkit::blockmodel
