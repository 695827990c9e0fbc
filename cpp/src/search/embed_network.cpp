#include <cmath>
#include <utility>
#include <vector>

#include "mirrors.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/search/search.hpp"
#include "spectral/stack_embedding.hpp"

namespace sbmkit::blockmodel {
namespace {

// The non-backtracking operator has its short form only for signs. Those of the stronger half keep
// 81% of what a normal signal tells, and all signs only 64%.
Embedding embed_signal(const Adjacency& pairs, const Signal& signal, bool strong_only,
                       std::uint64_t seed, Control& control) {
  double squares = 0;
  for (const float value : signal.values) squares += value * value;
  const double least = 0.6 * std::sqrt(squares / static_cast<double>(signal.values.size() + 1));
  Adjacency edges;
  EdgeSigns signs{{}, signal.parity, strong_only};
  edges.offsets.push_back(0);
  for (Node node = 0; node < pairs.n_nodes(); ++node) {
    for (Count at = pairs.offsets[node]; at < pairs.offsets[node + 1]; ++at) {
      if (std::abs(signal.values[at]) <= least) continue;
      edges.neighbours.push_back(pairs.neighbours[at]);
      signs.values.push_back(signal.values[at] > 0 ? 1 : -1);
    }
    edges.offsets.push_back(static_cast<Count>(signs.values.size()));
  }
  return embed(edges, true, seed, control, &signs);
}

}  // namespace

Embedding embed_network(const Network& network, bool degree_corrected, std::uint64_t seed,
                        Control& control) {
  for (const auto& column : network.columns()) {
    if (column->implies_pairs()) return column->embedding();
  }
  const Adjacency& graph = *network.graph;
  Embedding embedding = network.stack() != nullptr ? embed_stack(*network.stack(), seed, control)
                                                   : embed(graph, degree_corrected, seed, control,
                                                           nullptr, network.unobserved());
  if (network.unobserved() != nullptr) discount_mirrors(*network.unobserved(), embedding);
  if (network.columns().empty()) return embedding;
  // Where the pairs clearly show blocks, splits of those can find what the columns add.
  const bool pairs_suffice = embedding.growth[network.n_sides() - 1] > Plan().beyond_chance;
  std::vector<Embedding> parts;
  for (const auto& column : network.columns()) {
    for (const Signal& signal : column->signals()) {
      Embedding part = embed_signal(column->pairs(), signal, pairs_suffice, ++seed, control);
      if (part.informative > 0) parts.push_back(std::move(part));
    }
  }
  if (parts.empty()) return embedding;
  if (!degree_corrected && embedding.informative > 0) even_out(embedding);
  parts.push_back(std::move(embedding));
  embedding = strongest_directions(parts);
  embedding.of_signs = !pairs_suffice;
  return embedding;
}

}  // namespace sbmkit::blockmodel
