#include <pybind11/stl.h>

#include <optional>

#include "common.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::bindings {
namespace {

using namespace blockmodel;

// Python has no constant objects, but nothing that it can call changes a column.
using HeldColumn = std::shared_ptr<Column>;

template <class Make>
HeldColumn column_on(const Graph& graph, Make make) {
  return std::const_pointer_cast<Column>(run_released(
      1, py::none(), [&](Control& control) { return make(graph.adjacency(control)); }));
}

HeldColumn directions(const Graph& graph, const Array<Node>& ends,
                      const Array<std::uint8_t>& one_way_seen) {
  const std::vector<Edge> arcs = to_edges(ends);
  const std::vector<std::uint8_t> marks = to_vector(one_way_seen);
  return column_on(graph,
                   [&](const Adjacency& pairs) { return direction_column(pairs, arcs, marks); });
}

HeldColumn weights(const Graph& graph, const Array<Node>& ends, bool directed,
                   const Array<float>& table, double log_probability) {
  const std::vector<Edge> arcs = to_edges(ends);
  std::vector<WeightScore> scores(table.size() / 3);
  for (std::size_t arc = 0; arc < scores.size(); ++arc) {
    const float* row = table.data() + 3 * arc;
    scores[arc] = {row[0], row[1], row[2]};
  }
  return column_on(graph, [&](const Adjacency& pairs) {
    return weight_column(pairs, arcs, directed, scores, log_probability);
  });
}

HeldColumn loadings(const Graph& graph, const Array<double>& rows, const Array<double>& lengths) {
  const std::vector<double> points = to_vector(rows);
  const std::vector<double> of_nodes = to_vector(lengths);
  return column_on(graph,
                   [&](const Adjacency& pairs) { return loading_column(pairs, points, of_nodes); });
}

// The arguments are those of `Unobserved`.
Network network_of(const Graph& graph, const std::vector<HeldColumn>& columns,
                   const Array<std::uint8_t>& sides, const Array<Node>& nonrespondents,
                   const Array<Node>& unobserved,
                   const std::optional<Array<Node>>& directed_edges) {
  const std::vector<std::uint8_t> of_nodes = to_vector(sides);
  const std::vector<Node> silent = to_vector(nonrespondents);
  std::vector<Edge> pairs = to_edges(unobserved);
  const bool masked = !silent.empty() || !pairs.empty();
  const bool directed = directed_edges.has_value();
  const std::vector<Edge> arcs =
      masked && directed ? to_edges(*directed_edges) : std::vector<Edge>();
  return run_released(1, py::none(), [&](Control& control) {
    Relation relation{&graph.adjacency(control), {columns.begin(), columns.end()}};
    if (masked) {
      relation.unobserved = std::make_shared<const Unobserved>(
          *relation.pairs, of_nodes, silent, std::move(pairs), directed ? &arcs : nullptr, control);
    }
    return Network({relation}, of_nodes);
  });
}

}  // namespace

void bind_network(py::module_& module) {
  const py::class_<Column, HeldColumn> column(module, "Column");
  module.def("directions", &directions, py::keep_alive<0, 1>());
  module.def("weights", &weights, py::keep_alive<0, 1>());
  module.def("loadings", &loadings, py::keep_alive<0, 1>());
  py::class_<Network>(module, "Network").def(py::init(&network_of), py::keep_alive<1, 2>());
}

}  // namespace sbmkit::bindings
