#include "weights/strengths.hpp"

#include "common.hpp"

namespace sbmkit::bindings {
namespace {

using namespace blockmodel;

bool fit(Strengths& strengths, const Array<float>& values, const Array<float>& precisions,
         double least_noise, int most_sweeps) {
  const auto count = static_cast<py::ssize_t>(strengths.n_arcs());
  if (values.size() != count || precisions.size() != count) {
    throw std::invalid_argument("each arc needs a value and a precision");
  }
  return run_released(1, py::none(), [&](Control& control) {
    return strengths.fit(values.data(), precisions.data(), least_noise, most_sweeps, control);
  });
}

}  // namespace

void bind_strengths(py::module_& module) {
  py::class_<Strengths>(module, "Strengths")
      .def(py::init([](const Array<Node>& arcs, bool directed, const Array<BlockId>& blocks,
                       const Array<std::uint8_t>& sides, bool by_node) {
        return Strengths(to_edges(arcs), directed, to_vector(blocks), to_vector(sides), by_node);
      }))
      .def("fit", &fit)
      .def_property_readonly("noise", &Strengths::noise)
      .def("cost", &Strengths::cost)
      .def("effects", [](const Strengths& strengths) { return to_array(strengths.effects()); })
      .def("predictions", [](const Strengths& strengths) {
        return to_array(strengths.predictions(), {4, static_cast<py::ssize_t>(strengths.n_arcs())});
      });
}

}  // namespace sbmkit::bindings
