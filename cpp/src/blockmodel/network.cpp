#include "sbmkit/blockmodel/network.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// Sums of multiples of this are exact, so that no number of moves leaves an error in a cell.
constexpr float grain = 1.0F / 65536;

Count place_of(const Adjacency& graph, Node from, Node to) {
  if (from < 0 || from >= graph.n_nodes() || to < 0 || to >= graph.n_nodes() ||
      !graph.connected(from, to)) {
    throw std::invalid_argument("an arc is not an edge of the graph");
  }
  const Adjacency::Row row = graph.row(from);
  return std::lower_bound(row.first, row.last, to) - graph.neighbours.data();
}

void check_sides(const Adjacency& graph, const std::vector<std::uint8_t>& sides) {
  const auto on = [&](int side) { return std::count(sides.begin(), sides.end(), side); };
  if (static_cast<Node>(sides.size()) != graph.n_nodes() || on(0) == 0 || on(1) == 0 ||
      on(0) + on(1) != graph.n_nodes()) {
    throw std::invalid_argument("each node needs a side, 0 or 1, and each side a node");
  }
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    for (const Node other : graph.row(node)) {
      if (sides[node] == sides[other]) throw std::invalid_argument("an edge lies within a side");
    }
  }
}

}  // namespace

Kinds::Kinds(const Adjacency& graph, const std::vector<Edge>& arcs, bool directed,
             const std::vector<WeightScore>& scores, std::vector<std::uint8_t> sides)
    : directed(directed), weighted(!scores.empty()), sides(std::move(sides)) {
  if (!this->sides.empty()) check_sides(graph, this->sides);
  if (!directed && !weighted) return;
  if (weighted && scores.size() != arcs.size()) {
    throw std::invalid_argument("each arc needs a score");
  }
  require_memory(static_cast<double>(graph.neighbours.size()) * sizeof(Values), "the covariates");
  values.resize(graph.neighbours.size());
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    Values& near = values[place_of(graph, arcs[arc].low, arcs[arc].high)];
    const bool two_way = !directed || near.of[Values::edges] > 0;
    near.of[Values::edges] = 1;
    near.of[Values::only_out] = two_way ? 0 : 1;
    near.of[Values::only_in] = 0;
    if (weighted) {
      const auto [mean, square] = scores[arc];
      if (!std::isfinite(mean * mean + square))
        throw std::invalid_argument("a score is not finite");
      const float score = near.of[Values::score_out] = grain * std::round(mean / grain);
      near.of[Values::square_out] = grain * std::ceil(std::max(square, score * score) / grain);
      if (!directed) {
        near.of[Values::score_in] = score;
        near.of[Values::square_in] = near.of[Values::square_out];
      }
    }
    values[place_of(graph, arcs[arc].high, arcs[arc].low)] = near.reversed();
  }
  const auto unseen = [](const Values& edge) { return edge.of[Values::edges] == 0; };
  if (std::any_of(values.begin(), values.end(), unseen)) {
    throw std::invalid_argument("an edge of the graph has no arc");
  }
}

std::vector<Signal> Kinds::signals() const {
  std::vector<Signal> signals;
  const auto add = [&](int out, int in, float parity) {
    signals.push_back({{}, parity});
    signals.back().coefficients.of[out] = 1;
    signals.back().coefficients.of[in] = parity;
  };
  if (directed) add(Values::only_out, Values::only_in, -1);
  if (weighted) add(Values::score_out, Values::score_in, 1);
  if (directed && weighted) add(Values::score_out, Values::score_in, -1);
  return signals;
}

std::vector<Count> Network::degree_histogram(int side) const {
  std::vector<Count> times;
  for (Node node = 0; node < graph->n_nodes(); ++node) {
    if (this->side(node) != side) continue;
    const std::size_t degree = graph->degree(node);
    if (degree >= times.size()) times.resize(degree + 1, 0);
    ++times[degree];
  }
  return times;
}

}  // namespace sbmkit::blockmodel
