#include <pybind11/stl.h>

#include <cmath>
#include <optional>
#include <tuple>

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

// A graph, its nodes' sites, its nonrespondents and its other unobserved pairs.
using SliceParts = std::tuple<const Graph*, Array<Node>, Array<Node>, Array<Node>>;
using RelationParts = std::pair<const Graph*, std::vector<HeldColumn>>;

// The other arguments are those of `Stack`.
Network stacked(const std::vector<RelationParts>& parts, const std::vector<SliceParts>& graphs,
                const Array<std::uint8_t>& follows, const Graph* across_time,
                const Array<std::uint8_t>& sides, double dispersion) {
  std::vector<Slice> slices;
  slices.reserve(graphs.size());
  for (const auto& [graph, sites, silent, unobserved] : graphs) {
    slices.push_back({graph, to_vector(sites), to_vector(silent), to_edges(unobserved)});
  }
  std::vector<std::uint8_t> tracks = to_vector(follows);
  const std::vector<std::uint8_t> of_sites = to_vector(sides);
  return run_released(1, py::none(), [&](Control& control) {
    std::vector<Relation> relations;
    relations.reserve(parts.size());
    for (const auto& [graph, columns] : parts) {
      relations.push_back({&graph->adjacency(control), {columns.begin(), columns.end()}});
    }
    auto stack = std::make_shared<const Stack>(
        slices, relations.at(0).pairs->n_nodes(), std::move(tracks),
        across_time == nullptr ? nullptr : &across_time->adjacency(control), of_sites, dispersion,
        control);
    return Network(std::move(relations), of_sites, std::move(stack));
  });
}

// Of one slice's members, as if each edge were a whole observation; 0 for the other sites.
py::array_t<double> propensities(const Network& network, int slice, const Array<Node>& sites) {
  const Stack* stack = network.stack();
  std::vector<double> values;
  for (const Node site : to_vector(sites)) {
    if (stack == nullptr || site < 0 || site >= stack->n_sites())
      throw std::invalid_argument("no such site");
    double& value = values.emplace_back(0);
    for (const auto& member : stack->members_of(site)) {
      if (member.slice == slice) value = member.propensity * std::sqrt(stack->dispersion());
    }
  }
  return to_array(std::move(values));
}

}  // namespace

void bind_network(py::module_& module) {
  const py::class_<Column, HeldColumn> column(module, "Column");
  module.def("directions", &directions, py::keep_alive<0, 1>());
  module.def("weights", &weights, py::keep_alive<0, 1>());
  module.def("loadings", &loadings, py::keep_alive<0, 1>());
  py::class_<Network>(module, "Network")
      .def(py::init(&network_of), py::keep_alive<1, 2>())
      .def("propensities", &propensities);
  module.def("stacked", &stacked, py::keep_alive<0, 1>(), py::keep_alive<0, 4>());
}

}  // namespace sbmkit::bindings
