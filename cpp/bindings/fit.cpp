namespace pybind11 {
class module_;
}

namespace sbmkit::bindings {

void bind_fit(pybind11::module_& /*module*/) {}

}  // namespace sbmkit::bindings
