#include <pybind11/pybind11.h>

#include "sbmkit/support/simd.hpp"

namespace sbmkit::bindings {
void bind_graphs(pybind11::module_& module);
void bind_files(pybind11::module_& module);
void bind_formats(pybind11::module_& module);
void bind_metrics(pybind11::module_& module);
void bind_noise(pybind11::module_& module);
void bind_paths(pybind11::module_& module);
void bind_canonical(pybind11::module_& module);
void bind_sweep(pybind11::module_& module);
void bind_belief(pybind11::module_& module);
void bind_network(pybind11::module_& module);
void bind_attributes(pybind11::module_& module);
void bind_strengths(pybind11::module_& module);
void bind_fit(pybind11::module_& module);
}  // namespace sbmkit::bindings

PYBIND11_MODULE(_core, module) {
  using namespace sbmkit::bindings;
  module.attr("version") = SBMKIT_VERSION;
  module.def("uses_avx2", &sbmkit::uses_avx2);
  const auto add_topic = [&](const char* name, void (*bind)(pybind11::module_&)) {
    pybind11::module_ topic = module.def_submodule(name);
    bind(topic);
  };
  add_topic("graphs", bind_graphs);
  add_topic("files", bind_files);
  add_topic("formats", bind_formats);
  add_topic("metrics", bind_metrics);
  add_topic("noise", bind_noise);
  add_topic("paths", bind_paths);
  add_topic("canonical", bind_canonical);
  add_topic("sweep", bind_sweep);
  add_topic("belief", bind_belief);
  add_topic("network", bind_network);
  add_topic("attributes", bind_attributes);
  add_topic("strengths", bind_strengths);
  add_topic("fit", bind_fit);
}
