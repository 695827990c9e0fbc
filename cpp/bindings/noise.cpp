#include "sbmkit/noise.hpp"

#include <cstdint>

#include "common.hpp"

namespace sbmkit::bindings {

void bind_noise(py::module_& module) {
  module.def("perturb", [](const Graph& graph, Count steps, double add, std::uint64_t seed,
                           const py::object& progress) {
    Random random(seed);
    return run_released(
        1, progress, [&](Control& control) { return perturb(graph, steps, add, random, control); });
  });
}

}  // namespace sbmkit::bindings
