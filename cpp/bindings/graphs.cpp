#include <pybind11/stl.h>

#include <cstdint>
#include <cstring>
#include <optional>

#include "common.hpp"
#include "graph/merged_edges.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/model.hpp"
#include "support/resources.hpp"

namespace sbmkit::bindings {
namespace {

// With the undirected graph of the edges, which takes them over unless they are arcs.
struct MergedGraph : MergedEdges {
  Graph graph;
};

MergedGraph merge(Count n_nodes, const Array<Node>& ends,
                  const std::optional<Array<double>>& weights, bool directed) {
  if (weights && weights->size() != ends.size() / 2) {
    throw std::invalid_argument("there must be one weight for each edge");
  }
  Buffer<Edge> edges(ends.size() / 2);
  if (!edges.empty()) std::memcpy(edges.data(), ends.data(), edges.size() * sizeof(Edge));
  const double* values = weights ? weights->data() : nullptr;
  return run_released(1, py::none(), [&](Control& control) {
    MergedEdges merged = merge_edges(n_nodes, std::move(edges), values, directed, control);
    Graph graph =
        directed ? Graph(n_nodes, merged.edges, control)
                 : Graph::from_sorted(static_cast<Node>(n_nodes), std::exchange(merged.edges, {}));
    return MergedGraph{std::move(merged), std::move(graph)};
  });
}

template <class T>
py::array_t<T> read_only_view(const T* data, const std::vector<py::ssize_t>& shape,
                              const py::object& owner) {
  py::array_t<T> view(shape, data, owner);
  view.attr("setflags")(false);
  return view;
}

py::array_t<Node> view_pairs(const Buffer<Edge>& edges, const py::object& owner) {
  return read_only_view(reinterpret_cast<const Node*>(edges.data()),
                        {static_cast<Count>(edges.size()), 2}, owner);
}

py::array_t<Node> view_edges(const py::object& self) {
  return view_pairs(self.cast<const Graph&>().edges(), self);
}

py::array_t<Node> view_arcs(const py::object& self) {
  return view_pairs(self.cast<const MergedGraph&>().edges, self);
}

py::array_t<double> view_weights(const py::object& self) {
  const auto& weights = self.cast<const MergedGraph&>().weights;
  return read_only_view(weights.data(), {static_cast<Count>(weights.size())}, self);
}

py::tuple view_adjacency(const py::object& self) {
  const auto& graph = self.cast<const Graph&>();
  const Adjacency* rows =
      run_released(1, py::none(), [&](Control& control) { return &graph.adjacency(control); });
  return py::make_tuple(read_only_view(rows->offsets.data(), {Count{graph.n_nodes()} + 1}, self),
                        read_only_view(rows->neighbours.data(), {2 * graph.n_edges()}, self));
}

Graph extended(const Graph& graph, const Graph& more) {
  return run_released(1, py::none(),
                      [&](Control& control) { return graph.extended(more, control); });
}

py::array_t<Count> block_edges(const Graph& graph, const Array<Count>& blocks, int n_blocks) {
  const Labels labels = to_labels(blocks);
  auto counts = run_released(1, py::none(), [&](Control& control) {
    return count_block_edges(graph, labels, n_blocks, control);
  });
  return to_array(std::move(counts), {n_blocks, n_blocks});
}

Graph sample(const Model& model, std::uint64_t seed, const py::object& progress) {
  Random random(seed);
  return run_released(1, progress,
                      [&](Control& control) { return sample_graph(model, random, control); });
}

}  // namespace

void bind_graphs(py::module_& module) {
  module.attr("max_nodes") = max_nodes;
  module.attr("max_blocks") = max_blocks;
  module.def("require_memory", &require_memory);
  module.def("processor_quota", [] { return cgroup_quotas().processors; });

  py::class_<Graph>(module, "Graph")
      .def_property_readonly("n_nodes", &Graph::n_nodes)
      .def_property_readonly("n_edges", &Graph::n_edges)
      .def("edges", &view_edges)
      .def("adjacency", &view_adjacency)
      .def("extended", &extended)
      .def("block_edges", &block_edges);

  py::class_<MergedGraph>(module, "MergedEdges")
      .def(py::init(&merge))
      .def("arcs", &view_arcs)
      .def("weights", &view_weights)
      .def_readonly("graph", &MergedGraph::graph)
      .def_readonly("loops", &MergedGraph::loops)
      .def_readonly("repeats", &MergedGraph::repeats)
      .def_readonly("two_way", &MergedGraph::two_way)
      .def_readonly("mirrored", &MergedGraph::mirrored);

  py::class_<Model>(module, "Model")
      .def(py::init([](const Array<Count>& sizes, const Array<double>& probabilities) {
        return Model(to_vector(sizes), to_vector(probabilities));
      }))
      .def("sample", &sample);
}

}  // namespace sbmkit::bindings
