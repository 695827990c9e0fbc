namespace pybind11 {
class module_;
}

namespace sbmkit::bindings {

void bind_belief(pybind11::module_& /*module*/) {}

}  // namespace sbmkit::bindings
