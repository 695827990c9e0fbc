#include "sbmkit/canonical/posterior.hpp"

#include <stdexcept>
#include <string>

namespace sbmkit::canonical {
namespace {

const Graph& matching(const Graph& graph, const Model& model) {
  if (graph.n_nodes() == model.n_nodes()) return graph;
  throw std::invalid_argument("the graph has " + std::to_string(graph.n_nodes()) +
                              " nodes, but the model's block sizes sum to " +
                              std::to_string(model.n_nodes()));
}

BitMatrix to_bits(const Adjacency& adjacency, Control& control) {
  const Count n = adjacency.n_nodes();
  const Count words = (n + 127) / 128 * 2;
  // A row of bits must be about as short as a list of neighbours, and its count fit 16 bits.
  if (n > UINT16_MAX || n * (words - 2) > 2 * adjacency.n_edges()) return {};
  require_memory(8.0 * static_cast<double>(n * words), "this graph");
  BitMatrix matrix{static_cast<int>(words), Buffer<std::uint64_t>(n * words, 0)};
  for (Node node = 0; node < n; ++node) {
    control.check();
    std::uint64_t* row = &matrix.bits[node * words];
    for (const std::size_t other : adjacency.row(node)) {
      row[other / 64] |= std::uint64_t{1} << (other % 64);
    }
  }
  return matrix;
}

}  // namespace

Prior prior_named(const std::string& name) {
  if (name == "uniform") return Prior::uniform;
  if (name == "proportional") return Prior::proportional;
  if (name == "fixed") return Prior::fixed;
  throw std::invalid_argument("prior must be one of proportional, uniform, fixed, not " + name);
}

Posterior::Posterior(const Graph& graph, const Model& model, Prior prior, Control& control)
    : graph(matching(graph, model)),
      model(model),
      prior(prior),
      adjacency(graph.adjacency(control)),
      matrix(to_bits(adjacency, control)),
      terms(model, prior),
      symmetry(model, prior) {}

}  // namespace sbmkit::canonical
