#include "sbmkit/metrics.hpp"

#include "common.hpp"

namespace sbmkit::bindings {
namespace {

Contingency make_contingency(const Array<Node>& a, const Array<Node>& b) {
  auto first = to_vector(a);
  auto second = to_vector(b);
  return run_released(1, py::none(), [&](Control& control) {
    return Contingency(std::move(first), std::move(second), control);
  });
}

template <double (Contingency::*score)(Control&) const>
double released(const Contingency& table) {
  return run_released(1, py::none(), [&](Control& control) { return (table.*score)(control); });
}

}  // namespace

void bind_metrics(py::module_& module) {
  py::class_<Contingency>(module, "Contingency")
      .def(py::init(&make_contingency))
      .def("nmi", &Contingency::nmi)
      .def("rnmi", &released<&Contingency::rnmi>)
      .def("ami", &released<&Contingency::ami>)
      .def("overlap", &released<&Contingency::overlap>)
      .def("expected_mutual_information", &released<&Contingency::expected_mutual_information>);
}

}  // namespace sbmkit::bindings
