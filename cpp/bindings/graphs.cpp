#include <cstdint>
#include <cstring>

#include "common.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/model.hpp"

namespace sbmkit::bindings {
namespace {

Graph make_graph(Count n_nodes, const Array<Node>& ends) {
  Buffer<Edge> edges(ends.size() / 2);
  if (!edges.empty()) std::memcpy(edges.data(), ends.data(), edges.size() * sizeof(Edge));
  return run_released(1, py::none(),
                      [&](Control& control) { return Graph(n_nodes, std::move(edges), control); });
}

template <class T>
py::array_t<T> read_only_view(const T* data, const std::vector<py::ssize_t>& shape,
                              const py::object& owner) {
  py::array_t<T> view(shape, data, owner);
  view.attr("setflags")(false);
  return view;
}

py::array_t<Node> view_edges(const py::object& self) {
  const auto& graph = self.cast<const Graph&>();
  return read_only_view(reinterpret_cast<const Node*>(graph.edges().data()), {graph.n_edges(), 2},
                        self);
}

py::tuple view_adjacency(const py::object& self) {
  const auto& graph = self.cast<const Graph&>();
  const Adjacency* rows =
      run_released(1, py::none(), [&](Control& control) { return &graph.adjacency(control); });
  return py::make_tuple(read_only_view(rows->offsets.data(), {Count{graph.n_nodes()} + 1}, self),
                        read_only_view(rows->neighbours.data(), {2 * graph.n_edges()}, self));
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

  py::class_<Graph>(module, "Graph")
      .def(py::init(&make_graph))
      .def_property_readonly("n_nodes", &Graph::n_nodes)
      .def_property_readonly("n_edges", &Graph::n_edges)
      .def_property_readonly("dropped_loops", &Graph::dropped_loops)
      .def_property_readonly("merged_repeats", &Graph::merged_repeats)
      .def("edges", &view_edges)
      .def("adjacency", &view_adjacency)
      .def("block_edges", &block_edges);

  py::class_<Model>(module, "Model")
      .def(py::init([](const Array<Count>& sizes, const Array<double>& probabilities) {
        return Model(to_vector(sizes), to_vector(probabilities));
      }))
      .def("sample", &sample);
}

}  // namespace sbmkit::bindings
