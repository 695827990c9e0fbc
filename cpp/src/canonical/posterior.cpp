#include "sbmkit/canonical/posterior.hpp"

#include <stdexcept>
#include <string>

namespace sbmkit::canonical {
namespace {

const Adjacency& checked_adjacency(const Graph& graph, const Model& model, Control& control) {
  if (graph.n_nodes() == model.n_nodes()) return graph.adjacency(control);
  throw std::invalid_argument("the graph has " + std::to_string(graph.n_nodes()) +
                              " nodes, but the model's block sizes sum to " +
                              std::to_string(model.n_nodes()));
}

BitMatrix to_bits(const Adjacency& adjacency, int n_blocks, Control& control) {
  const Count n = adjacency.n_nodes();
  // The cycles that a move takes with a row of bits, and with a list of neighbours.
  const Count with_bits = n / 8 + Count{4} * n_blocks;
  const Count with_lists = 40 + 5 * adjacency.n_edges() / n;
  if (n > UINT16_MAX || with_bits > with_lists) return {};
  const std::size_t packs = (n + 255) / 256;
  require_memory(static_cast<double>(sizeof(Shorts) * packs * n), "this graph");
  BitMatrix matrix{packs, Buffer<Shorts>(packs * n, Shorts{})};
  for (Node node = 0; node < n; ++node) {
    control.check();
    Shorts* row = &matrix.bits[node * packs];
    for (const std::size_t other : adjacency.row(node)) {
      row[other / 256][other % 16] |= 1U << (other / 16 % 16);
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
    : graph(graph),
      model(model),
      prior(prior),
      adjacency(checked_adjacency(graph, model, control)),
      matrix(to_bits(adjacency, model.n_blocks(), control)),
      terms(model, prior),
      symmetry(model, prior) {}

}  // namespace sbmkit::canonical
