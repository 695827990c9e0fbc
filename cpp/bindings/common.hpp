// Conversions and the calling convention that all bindings share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/support/types.hpp"

namespace sbmkit::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// Runs `work(control)` without the GIL. Ctrl-C stops it, and `progress`, unless it is None,
/// is called with the fraction done.
template <class Work>
auto run_released(int threads, const py::object& progress, Work work) {
  Control control(threads, [&](double fraction) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(fraction);
  });
  const py::gil_scoped_release released;
  return work(control);
}

/// Hands a vector to NumPy without copying it; flat unless a shape is given.
template <class T, class Allocator>
py::array_t<T> to_array(std::vector<T, Allocator> values, std::vector<py::ssize_t> shape = {}) {
  using Vector = std::vector<T, Allocator>;
  if (shape.empty()) shape.push_back(static_cast<py::ssize_t>(values.size()));
  auto owned = std::make_unique<Vector>(std::move(values));
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Vector*>(held); });
  return py::array_t<T>(shape, owned.release()->data(), owner);
}

template <class T>
std::vector<T> to_vector(const Array<T>& values) {
  return {values.data(), values.data() + values.size()};
}

inline std::vector<Edge> to_edges(const Array<Node>& ends) {
  std::vector<Edge> pairs(ends.size() / 2);
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    pairs[pair] = {ends.data()[2 * pair], ends.data()[2 * pair + 1]};
  }
  return pairs;
}

inline py::array_t<Count> labels_to_array(const Labels& labels) {
  return to_array(std::vector<Count>(labels.begin(), labels.end()));
}

inline Labels to_labels(const Array<Count>& values) {
  Labels labels(values.size());
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const Count label = values.data()[node];
    if (label < 0 || label >= max_blocks) {
      throw std::invalid_argument("label " + std::to_string(label) + " is not between 0 and " +
                                  std::to_string(max_blocks - 1));
    }
    labels[node] = static_cast<Block>(label);
  }
  return labels;
}

}  // namespace sbmkit::bindings
