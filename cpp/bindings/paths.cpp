#include "sampling/paths.hpp"

#include "common.hpp"

namespace sbmkit::bindings {
namespace {

template <auto Sum>
py::array_t<double> of_pairs(const Graph& graph, const Array<Node>& ends) {
  std::vector<Edge> pairs(ends.size() / 2);
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    pairs[pair] = {ends.data()[2 * pair], ends.data()[2 * pair + 1]};
  }
  return to_array(run_released(1, py::none(), [&](Control& control) {
    return Sum(graph.adjacency(control), pairs, control);
  }));
}

py::array_t<Node> closest(const Graph& graph, int length, Count count) {
  const std::vector<Edge> pairs = run_released(1, py::none(), [&](Control& control) {
    return closest_absent_pairs(graph.adjacency(control), length, count, control);
  });
  std::vector<Node> ends;
  for (const Edge pair : pairs) ends.insert(ends.end(), {pair.low, pair.high});
  return to_array(std::move(ends), {static_cast<py::ssize_t>(pairs.size()), 2});
}

}  // namespace

void bind_paths(py::module_& module) {
  module.def("of_two", &of_pairs<paths_of_two>);
  module.def("of_three", &of_pairs<paths_of_three>);
  module.def("closest", &closest);
}

}  // namespace sbmkit::bindings
